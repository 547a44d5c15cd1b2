package report

import (
	"errors"
	"fmt"
	"io/fs"
	"math"
	"path/filepath"
	"slices"
	"strings"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg/draw"

	"github.com/valence-ml/valence/train"
	"github.com/valence-ml/valence/w2v"
)

// Words of each polarity, which get the first two colours.
var polarWords = [][]string{
	strings.Fields("good happy love best awesome nice excited thanks beautiful win"),
	strings.Fields("bad sad hate worst awful sick angry sorry ugly lose"),
}

func embeddingSection(folder string, words []string) (section, error) {
	s := section{Title: "Embeddings", Text: "The first two principal components of some words' embeddings, before and after the distant phase."}
	if words == nil {
		words = slices.Concat(polarWords...)
	}
	for i, file := range []string{train.BeforeDistantFile, train.AfterDistantFile} {
		vectors, err := w2v.Load(filepath.Join(folder, file))
		if errors.Is(err, fs.ErrNotExist) {
			return section{}, nil
		} else if err != nil {
			return s, err
		}
		when, known := []string{"Before", "After"}[i], slices.DeleteFunc(slices.Clone(words), func(word string) bool { return vectors.Vector(word) == nil })
		title := when + " the distant phase"
		if good, bad := unit(vectors, "good"), unit(vectors, "bad"); good != nil && bad != nil {
			title += fmt.Sprintf(": cos(good, bad) = %.2f", floats.Dot(good, bad))
		}
		if len(known) >= 3 && vectors.Dimension >= 2 {
			f := newFigure("embeddings-"+strings.ToLower(when), title, "", "")
			f.project(vectors, known)
			s.Plots = append(s.Plots, f)
		}
	}
	return s, nil
}

func unit(vectors *w2v.Vectors, word string) (v []float64) {
	for _, x := range vectors.Vector(word) {
		v = append(v, float64(x))
	}
	floats.Scale(1/max(floats.Norm(v, 2), 1e-30), v)
	return v
}

func (f *figure) project(vectors *w2v.Vectors, words []string) {
	rows := mat.NewDense(len(words), vectors.Dimension, nil)
	for i, word := range words {
		rows.SetRow(i, unit(vectors, word))
	}
	var analysis stat.PC
	var directions, projected mat.Dense
	if !analysis.PrincipalComponents(rows, nil) {
		f.err = errors.New("the embeddings have no principal components")
		return
	}
	analysis.VectorsTo(&directions)
	projected.Mul(rows, &directions)
	labels := plotter.XYLabels{}
	for i, word := range words {
		labels.XYs, labels.Labels = append(labels.XYs, plotter.XY{X: projected.At(i, 0), Y: projected.At(i, 1)}), append(labels.Labels, drawable(word))
	}
	places := slices.Clone(labels.XYs)
	spreadOut(labels.XYs)
	names, err := plotter.NewLabels(labels)
	if f.err = err; err != nil {
		return
	}
	for i, word := range words {
		style := &names.TextStyle[i]
		style.Font, style.YAlign, names.Offset.X = sans, draw.YCenter, 5
		if side := slices.IndexFunc(polarWords, func(words []string) bool { return slices.Contains(words, word) }); side >= 0 {
			style.Color = palette[side]
		}
		f.dots(places[i:i+1], style.Color)
		if leader, err := plotter.NewLine(plotter.XYs{places[i], labels.XYs[i]}); err == nil {
			leader.Color, leader.Width = style.Color, 0.3
			f.Add(leader)
		}
	}
	f.Add(names)
}

// spreadOut moves labels up or down until they no longer overlap.
func spreadOut(points plotter.XYs) {
	left, right, bottom, top := plotter.XYRange(points)
	width, height := (right-left)/6, (top-bottom)/14
	for i := range points {
		wanted := points[i].Y
		clashes := func(other plotter.XY) bool {
			return math.Abs(other.X-points[i].X) < width && math.Abs(other.Y-points[i].Y) < height
		}
		for try := 1; slices.ContainsFunc(points[:i], clashes); try++ {
			points[i].Y = wanted + float64((try+1)/2*(1-try%2*2))*height/3
		}
	}
}

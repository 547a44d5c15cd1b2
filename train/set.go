package train

import (
	"context"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/valence-ml/valence"
	"github.com/valence-ml/valence/text/datafile"
	"github.com/valence-ml/valence/train/metrics"
)

// A Set is labelled messages.
type Set struct {
	Name          string
	Texts, Labels []string
	places        []place
	opinions      [][]float32 // optional: other models' of each message
}

type place struct {
	file string
	line int
}

// ReadSet reads labelled files into one set, which is named after the first.
func ReadSet(options datafile.Options, paths ...string) (*Set, error) {
	s := new(Set)
	for _, path := range paths {
		records, err := datafile.ReadLabelled(path, options)
		if err != nil {
			return nil, err
		}
		for _, record := range records {
			s.add(record.Text, record.Label, place{path, record.Line})
			if len(record.Text) > valence.MaxMessage {
				return nil, s.fault(len(s.Texts)-1, valence.ErrTooLong)
			}
		}
		s.Name = paths[0]
	}
	return s, nil
}

func (s *Set) add(text, label string, from place) {
	s.Texts, s.Labels, s.places = append(s.Texts, text), append(s.Labels, label), append(s.places, from)
}

func (s *Set) fault(i int, err error) error {
	return &datafile.Error{File: s.placeOf(i).file, Line: s.placeOf(i).line, Err: err}
}

// placeOf allows for a set that was not read from files.
func (s *Set) placeOf(i int) place {
	if i < len(s.places) {
		return s.places[i]
	}
	return place{s.Name, i + 1}
}

// byLabel lists the messages that have each label.
func (s *Set) byLabel() map[string][]int {
	members := map[string][]int{}
	for i, label := range s.Labels {
		members[label] = append(members[label], i)
	}
	return members
}

// check reports the first message whose label is not among the known ones.
func (s *Set) check(known []string) error {
	sorted := slices.Sorted(slices.Values(known))
	for i, label := range s.Labels {
		if _, found := slices.BinarySearch(sorted, label); !found {
			return s.fault(i, fmt.Errorf("unknown label %.40q: the model's labels are %.20q; correct it, or rename it with --labels",
				label, known[:min(len(known), 20)]))
		}
	}
	return nil
}

// Predict labels the set's messages by a model, which must know their true labels. It keeps no Probabilities.
func (s *Set) Predict(ctx context.Context, model *valence.Model) (all []valence.Prediction, _ error) {
	const probabilitiesAtOnce = 1 << 23
	if err := s.check(model.Labels()); err != nil {
		return nil, err
	}
	for texts := range slices.Chunk(s.Texts, probabilitiesAtOnce/len(model.Labels())+1) {
		predictions, err := model.PredictAll(ctx, texts)
		if err != nil {
			return nil, err
		}
		for _, p := range predictions {
			all = append(all, valence.Prediction{Label: p.Label, Confidence: p.Confidence})
		}
	}
	return all, nil
}

// Evaluate scores a model on the set.
func (s *Set) Evaluate(ctx context.Context, model *valence.Model) (metrics.Score, error) {
	predictions, err := s.Predict(ctx, model)
	if err != nil {
		return metrics.Score{}, err
	}
	return s.score(predictions)
}

func (s *Set) score(predictions []valence.Prediction) (metrics.Score, error) {
	return metrics.Compare(s.Labels, valence.LabelsOf(predictions))
}

// numbered returns the place of each message's label among some.
func (s *Set) numbered(labels []string) []int {
	places, numbers := map[string]int{}, make([]int, len(s.Labels))
	for i, label := range labels {
		places[label] = i
	}
	for i, label := range s.Labels {
		numbers[i] = places[label]
	}
	return numbers
}

// byFile lists the messages from each file.
func (s *Set) byFile() (files []fold) {
	for i, from := range s.places {
		if i == 0 || from.file != s.places[i-1].file {
			files = append(files, fold{name: from.file})
		}
		files[len(files)-1].heldOut = append(files[len(files)-1].heldOut, i)
	}
	return files
}

// origins gives each message a 1 for its file, less each file's share. So a model that is given zeros follows the mean of the files.
func (s *Set) origins() (rows [][]float32) {
	files := s.byFile()
	for i, file := range files {
		row := make([]float32, len(files))
		for j, other := range files {
			row[j] = -float32(len(other.heldOut)) / float32(len(s.Texts))
		}
		row[i]++
		rows = append(rows, slices.Repeat([][]float32{row}, len(file.heldOut))...)
	}
	return rows
}

// withOpinions returns a copy to which opinions can be added.
func (s *Set) withOpinions() *Set {
	copied := *s
	copied.opinions = make([][]float32, len(s.Texts))
	copy(copied.opinions, s.opinions)
	return &copied
}

func (s *Set) subset(members []int) *Set {
	part := &Set{Name: s.Name}
	for _, i := range members {
		if part.add(s.Texts[i], s.Labels[i], s.placeOf(i)); s.opinions != nil {
			part.opinions = append(part.opinions, s.opinions[i])
		}
	}
	return part
}

func (s *Set) without(members []int) *Set {
	var rest []int
	for i, sorted := 0, slices.Sorted(slices.Values(members)); i < len(s.Texts); i++ {
		if _, found := slices.BinarySearch(sorted, i); !found {
			rest = append(rest, i)
		}
	}
	return s.subset(rest)
}

func (s *Set) within(sortedLabels []string) *Set {
	var members []int
	for i, label := range s.Labels {
		if _, found := slices.BinarySearch(sortedLabels, label); found {
			members = append(members, i)
		}
	}
	return s.subset(members)
}

// split holds out a share of each label's messages, but never the last.
func (s *Set) split(share float64, seed uint64) (kept, heldOut *Set) {
	random, members := rand.New(rand.NewPCG(seed, 0)), s.byLabel()
	var out []int
	for _, label := range slices.Sorted(maps.Keys(members)) {
		n := len(members[label])
		for _, i := range random.Perm(n)[:min(int(math.Round(share*float64(n))), n-1)] {
			out = append(out, members[label][i])
		}
	}
	slices.Sort(out)
	return s.without(out), s.subset(out)
}

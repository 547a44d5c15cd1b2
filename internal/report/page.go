// Package report describes a run or a sweep in one HTML file, which needs nothing else and runs no script.
package report

import (
	"context"
	_ "embed"
	"errors"
	"html/template"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/valence-ml/valence/internal/atomicfile"
	"github.com/valence-ml/valence/sweep"
	"github.com/valence-ml/valence/train"
)

// Options change what a run's report shows.
type Options struct {
	Sets      []*train.Set // in place of the run's own
	Words     []string     // of the embeddings' plots
	OnWarning func(message string)
}

// A Page is a report.
type Page struct {
	Title, Summary string
	Sections       []section
}

type section struct {
	Title, Text string
	Folded      bool
	Tables      []table
	Plots       []*figure
	Filters     []filter
}

type table struct {
	Caption string
	Rows    [][]string // the first has the headings
	Prose   bool       // whether the last column is text
}

// Of reports on the run or the sweep in a folder.
func Of(ctx context.Context, folder string, options Options) (*Page, error) {
	results, err := sweep.ReadResults(folder)
	if errors.Is(err, fs.ErrNotExist) {
		return ofRun(ctx, folder, options)
	} else if err != nil {
		return nil, err
	}
	return ofSweep(folder, results)
}

//go:embed page.html
var pageTemplate string

// Write writes the HTML.
func (p *Page) Write(w io.Writer) error {
	page, err := template.New("").Parse(pageTemplate)
	if err != nil {
		return err
	}
	return page.Execute(w, p)
}

// SavePlots writes each plot as SVG and as PNG.
func (p *Page) SavePlots(folder string) error {
	err := os.MkdirAll(folder, 0o777)
	for _, s := range p.Sections {
		for _, f := range s.Plots {
			for _, format := range []string{"svg", "png"} {
				if err == nil {
					err = atomicfile.Write(filepath.Join(folder, f.name+"."+format), func(w io.Writer) error { return f.write(w, format) })
				}
			}
		}
	}
	return err
}

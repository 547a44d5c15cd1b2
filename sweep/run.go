package sweep

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/valence-ml/valence/internal/atomicfile"
	"github.com/valence-ml/valence/train"
)

// ResultsFile is in the folder of a finished sweep.
const ResultsFile = "results.json"

// Results compare the cases of a sweep.
type Results struct {
	Title  string   `json:"title"`
	Axes   []string `json:"axes"`
	Figure string   `json:"figure"` // the name of the measure
	Sets   []string `json:"sets"`
	Rows   []Row    `json:"rows"`
}

// A Row is one case.
type Row struct {
	Names   []string             `json:"names"`
	Folders []string             `json:"folders"` // of each seed's run, within the sweep's
	Figures map[string][]float64 `json:"figures"` // by set, for each seed
}

// Summary returns the mean of the seeds' figures on a set and their standard deviation, which is 0 for one seed.
func (r Row) Summary(set string) (mean, spread float64, scored bool) {
	switch figures := r.Figures[set]; len(figures) {
	case 0:
		return 0, 0, false
	case 1:
		return figures[0], 0, true
	default:
		mean, spread = stat.MeanStdDev(figures, nil)
		return mean, spread, true
	}
}

// Run trains each case with each seed, in a folder named by its digest below that of the options. Runs share
// the phases that they have in common. So running it again, even with a larger grid, trains only what is missing.
func (s *Sweep) Run(ctx context.Context, cases []Case, options train.Options) (*Results, error) {
	results, root := &Results{Title: s.Title}, options.Folder
	for _, axis := range s.Axes {
		results.Axes = append(results.Axes, cmp.Or(axis.Key, "case"))
	}
	options.Shared, options.Resume = cmp.Or(options.Shared, filepath.Join(root, train.PartsFolder)), true
	options.Observer = cmp.Or[train.Observer](options.Observer, train.Silent{})
	for i, c := range cases {
		row, seeds := Row{Names: c.Names, Figures: map[string][]float64{}}, s.Seeds
		if seeds == nil {
			seeds = []int64{c.Recipe.Seed}
		}
		for _, c.Recipe.Seed = range seeds {
			name, err := c.Recipe.Digest()
			if err != nil {
				return nil, err
			}
			options.Folder = filepath.Join(root, name)
			options.Observer.Note(fmt.Sprintf("Case %d of %d: %v, seed %d, in %s.", i+1, len(cases), c, c.Recipe.Seed, options.Folder))
			result, err := train.Run(ctx, c.Recipe, options)
			if errors.Is(err, train.ErrDiverged) {
				options.Observer.Warning(fmt.Sprintf("%v has no score with seed %d: %v", c, c.Recipe.Seed, err))
				continue
			} else if err != nil {
				return nil, fmt.Errorf("%v: %w", c, err)
			}
			row.Folders = append(row.Folders, name)
			results.add(row, result.Scores, c.Recipe.Supervised.SelectBy)
		}
		results.Rows = append(results.Rows, row)
	}
	return results, atomicfile.Write(filepath.Join(root, ResultsFile), func(w io.Writer) error { return json.NewEncoder(w).Encode(results) })
}

func (r *Results) add(row Row, scores []train.SetScore, measure string) {
	for i, set := range train.ShortNames(scores) {
		var figure float64
		if figure, r.Figure = scores[i].Figure(measure); !slices.Contains(r.Sets, set) {
			r.Sets = append(r.Sets, set)
		}
		row.Figures[set] = append(row.Figures[set], figure)
	}
}

// ReadResults reads those of a finished sweep.
func ReadResults(folder string) (*Results, error) {
	content, err := os.ReadFile(filepath.Join(folder, ResultsFile))
	if err != nil {
		return nil, err
	}
	results := new(Results)
	if err := json.Unmarshal(content, results); err != nil {
		return nil, fmt.Errorf("%s in %s is damaged: %w; run the sweep again", ResultsFile, folder, err)
	}
	return results, nil
}

// Table has a row of headings, and then each case's names and its mean ± spread on each set.
func (r *Results) Table() [][]string {
	rows := [][]string{slices.Concat(r.Axes, r.Sets)}
	for _, row := range r.Rows {
		cells := slices.Clone(row.Names)
		for _, set := range r.Sets {
			switch mean, spread, scored := row.Summary(set); {
			case !scored:
				cells = append(cells, "-")
			case len(row.Figures[set]) == 1:
				cells = append(cells, fmt.Sprintf("%.2f", mean))
			default:
				cells = append(cells, fmt.Sprintf("%.2f ± %.2f", mean, spread))
			}
		}
		rows = append(rows, cells)
	}
	return rows
}

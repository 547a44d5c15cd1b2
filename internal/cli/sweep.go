package cli

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/valence-ml/valence/internal/atomicfile"
	"github.com/valence-ml/valence/sweep"
	"github.com/valence-ml/valence/train"
)

type sweepCommand struct {
	File   string `arg:"" help:"A TOML file of axes, each a recipe key and its values."`
	Out    string `placeholder:"DIR" help:"The sweep's folder (default: runs/ and the file's name)."`
	Shared string `placeholder:"DIR" help:"A folder for the phases that runs have in common, if other sweeps should find them too."`
	RecipeFlags
	DeviceFlags
}

func (*sweepCommand) Help() string {
	return `Run the same command again to resume. The flags give the data, and settings that the file may override.

Example:

	valence sweep bench/sweeps/architectures.toml --corpus raw.txt --distant raw.txt --train labelled.csv --test test.csv`
}

func (c *sweepCommand) Run() error {
	limitGarbage(trainingGarbage)
	s, err := sweep.Load(c.File)
	if err != nil {
		return err
	}
	base, err := c.recipe(s.Recipes...)
	if err != nil {
		return err
	}
	cases, err := s.Cases(base)
	for i := 0; err == nil && i < len(cases); i++ {
		err = cases[i].Recipe.Data.Resolve(c.Data)
	}
	if err != nil {
		return fmt.Errorf("%s: %w", c.File, err)
	}
	if c.Out == "" {
		c.Out = filepath.Join("runs", strings.TrimSuffix(filepath.Base(c.File), ".toml"))
	}
	var results *sweep.Results
	progress := newConsole(base)
	err = progress.follow("run the same command again", func(ctx context.Context) (err error) {
		results, err = s.Run(ctx, cases, c.trainOn(train.Options{Folder: c.Out, Shared: c.Shared, Observer: progress}))
		return err
	})
	if err != nil {
		return err
	}
	path := filepath.Join(c.Out, "results.csv")
	if err := atomicfile.Write(path, func(w io.Writer) error { return writeResults(w, results) }); err != nil {
		return err
	}
	fmt.Fprintf(os.Stderr, "The figures are %s. They are also in %s; for plots, run: valence report %s\n", results.Figure, path, c.Out)
	return output{text: []byte(table(results.Table()))}.write()
}

func writeResults(w io.Writer, results *sweep.Results) error {
	text := appendCSV(nil, slices.Concat(results.Axes, []string{"set", "measure", "mean", "standard_deviation", "seeds"}))
	for _, row := range results.Rows {
		for _, set := range results.Sets {
			if mean, spread, scored := row.Summary(set); scored {
				text = appendCSV(text, slices.Concat(row.Names, []string{set, results.Figure, figure(mean), figure(spread), fmt.Sprint(len(row.Figures[set]))}))
			}
		}
	}
	_, err := w.Write(text)
	return err
}

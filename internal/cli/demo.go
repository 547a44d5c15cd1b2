package cli

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/valence-ml/valence/internal/sample"
	"github.com/valence-ml/valence/train"
)

const demoAdvice = `
The sample is small and made from patterns, so these scores say nothing about real text.
To train on your own data, which can be as simple as lines of "label TAB text":

  go run ./cmd/train --train labelled.tsv --out runs/mine
  go run ./cmd/valence predict --model runs/mine --text "not bad at all"

Add raw tweets with --corpus and --distant for the first two phases. See --help.
`

// demonstrate runs the three phases on the built-in sample. It keeps the run only if there is --out.
func (c *TrainCommand) demonstrate(recipe train.Recipe) (err error) {
	folder, err := os.MkdirTemp("", "valence-demo-")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(folder)) }()
	if c.Out == "" {
		c.Out = filepath.Join(folder, "run")
	}
	files, err := sample.Write(folder)
	if err != nil {
		return err
	}
	recipe.Data.Corpus, recipe.Data.Distant, recipe.Data.Train = []string{files.Raw}, []string{files.Raw}, []string{files.Labelled}
	recipe.W2V.Sample = 0.01 // in a vocabulary this small, every word is frequent
	recipe.Distant.ReportsPerEpoch, recipe.Supervised.ReportsPerEpoch = 2, 1

	progress := newConsole(recipe)
	progress.Note("No data given: training on the built-in sample, which is model-written and model-labelled.")
	result, err := c.train(recipe, progress)
	if err != nil {
		return err
	}
	text := []byte("\n")
	for _, message := range sample.Unseen() {
		prediction, err := result.Model.Predict(message)
		if err != nil {
			return err
		}
		text = fmt.Appendf(text, "%-8s  %.2f  %s\n", prediction.Label, prediction.Confidence, message)
	}
	return output{text: append(text, demoAdvice...)}.write()
}

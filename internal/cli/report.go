package cli

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"

	"github.com/valence-ml/valence/internal/report"
	"github.com/valence-ml/valence/train"
)

type reportCommand struct {
	Folder string   `arg:"" name:"run|sweep" type:"existingdir" help:"The folder of a run or of a sweep."`
	Out    string   `placeholder:"FILE.html" help:"The file to write (default: report.html in the folder)."`
	Plots  string   `placeholder:"DIR" help:"Also save each plot there, as SVG and as PNG."`
	Test   []string `sep:"none" placeholder:"FILE" help:"Labelled messages to report on, in place of the run's own sets."`
	Words  []string `placeholder:"WORD" help:"The words of the embeddings' plots (default: common ones of each polarity)."`
	FileFlags
}

func (*reportCommand) Help() string {
	return `The report quotes messages from the data, so share it only with those who may see them.

Example:

	valence report runs/a --out a.html --plots plots`
}

func (c *reportCommand) Run() error {
	c.Out = cmp.Or(c.Out, filepath.Join(c.Folder, "report.html"))
	if err := checkOutput(c.Out, c.Test...); err != nil {
		return err
	}
	options := report.Options{Words: c.Words, OnWarning: func(message string) { warn("%s", message) }}
	for _, path := range c.Test {
		set, err := train.ReadSet(c.options(), path)
		if err != nil {
			return err
		}
		options.Sets = append(options.Sets, set)
	}
	page, err := report.Of(context.Background(), c.Folder, options)
	if err == nil {
		err = writeOutput(c.Out, page.Write)
	}
	if err == nil && c.Plots != "" {
		err = page.SavePlots(c.Plots)
	}
	if err == nil && c.Out != "-" {
		fmt.Fprintf(os.Stderr, "Wrote %s.\n", c.Out)
	}
	return err
}

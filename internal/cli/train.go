package cli

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/valence-ml/valence/kernels/profile"
	"github.com/valence-ml/valence/train"
)

// TrainCommand is exported so that kong can embed it in cmd/train's flags.
type TrainCommand struct {
	Out             string        `group:"Run" placeholder:"DIR" help:"The run folder (default: the first free one of runs/1, runs/2, ...)."`
	Resume          bool          `group:"Run" xor:"folder" help:"Go on from the run folder's checkpoint."`
	Overwrite       bool          `group:"Run" xor:"folder" help:"Replace the run that is in the folder."`
	Shared          string        `group:"Run" placeholder:"DIR" help:"A folder in which runs keep, and find, the phases that they have in common."`
	Features        string        `group:"Run" placeholder:"FILE" help:"For the SVM, also write the training features as a LIBSVM file."`
	Profile         bool          `group:"Run" help:"At the end, show where a step's time went, by operation."`
	CheckpointEvery time.Duration `group:"Run" default:"1m" help:"The time between checkpoints."`

	RecipeFlags
	DeviceFlags
}

// Help is called by kong.
func (*TrainCommand) Help() string {
	return `Each phase runs if its data is given. Flags for data files may be repeated, and take wildcards.

Examples:

	valence train --train labelled.csv --out runs/a
	valence train --corpus 'raw/*.txt' --distant 'raw/*.txt' --train labelled.csv --out runs/b
	valence train --init builtin --train labelled.csv --out runs/c
	valence train --out runs/b --resume`
}

// Run is called by kong.
func (c *TrainCommand) Run() error {
	limitGarbage(trainingGarbage)
	if c.Resume && c.Out == "" {
		return usage("--resume needs the run folder, with --out")
	}
	recipe, err := c.recipe(c.storedRecipe()...)
	if err != nil {
		return err
	}
	if len(recipe.Data.Paths()) == 0 && c.Data == "" && !recipe.CrossValidate && !c.Resume {
		return c.demonstrate(recipe)
	}
	for n := 1; c.Out == ""; n++ {
		if _, err := os.Lstat(filepath.Join("runs", fmt.Sprint(n))); err != nil {
			c.Out = filepath.Join("runs", fmt.Sprint(n))
		}
	}
	if _, err := c.train(recipe, newConsole(recipe)); err != nil || recipe.CrossValidate {
		return err
	}
	fmt.Fprintf(os.Stderr, "Saved the model. Use it with: valence predict --model %s FILE\n", c.Out)
	return nil
}

// storedRecipe is the one that a resumed run starts from.
func (c *TrainCommand) storedRecipe() []string {
	stored := filepath.Join(c.Out, train.RecipeFile)
	if _, err := os.Stat(stored); err != nil || !c.Resume {
		return nil
	}
	return []string{stored}
}

func (c *TrainCommand) train(recipe train.Recipe, progress *console) (result *train.Result, _ error) {
	options := c.trainOn(train.Options{
		Folder: c.Out, Shared: c.Shared, Resume: c.Resume, Overwrite: c.Overwrite, CheckpointEvery: cmp.Or(c.CheckpointEvery, 1),
		FeatureFile: c.Features, Observer: progress,
	})
	if c.Profile {
		options.Profile = new(profile.Profile)
	}
	err := progress.follow("run the same command with --resume --out "+c.Out, func(ctx context.Context) (err error) {
		result, err = train.Run(ctx, recipe, options)
		return err
	})
	if c.Profile && options.Profile.Steps > 0 {
		progress.Note(profileTable(options.Profile))
	}
	if err != nil {
		return nil, err
	}
	if len(result.Scores) > 0 {
		err = output{text: []byte(scoreTable(result.Scores))}.write()
	}
	return result, err
}

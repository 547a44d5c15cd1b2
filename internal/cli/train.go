package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"syscall"
	"time"

	"github.com/valence-ml/valence/kernels/profile"
	"github.com/valence-ml/valence/train"
)

type trainCommand struct {
	Recipe []string `sep:"none" placeholder:"NAME|FILE" help:"Settings: ${recipes}, or a TOML file. A later one overrides an earlier one, and flags override all."`
	Set    []string `sep:"none" placeholder:"KEY=VALUE" help:"Set a recipe's key, in TOML: --set distant.epochs=2."`
	Data   string   `placeholder:"DIR" help:"Where the paths in recipes start from (default: here)."`

	Out             string        `group:"Run" placeholder:"DIR" help:"The run folder (default: the first free one of runs/1, runs/2, ...)."`
	Resume          bool          `group:"Run" xor:"folder" help:"Go on from the run folder's checkpoint."`
	Overwrite       bool          `group:"Run" xor:"folder" help:"Replace the run that is in the folder."`
	Shared          string        `group:"Run" placeholder:"DIR" help:"A folder in which runs keep, and find, the phases that they have in common."`
	Features        string        `group:"Run" placeholder:"FILE" help:"For the SVM, also write the training features as a LIBSVM file."`
	Profile         bool          `group:"Run" help:"At the end, show where a step's time went, by operation."`
	CheckpointEvery time.Duration `group:"Run" default:"1m" help:"The time between checkpoints."`

	Corpus     []string `group:"Data" xor:"start" sep:"none" placeholder:"FILE" help:"Raw text, to train word vectors on."`
	Vectors    string   `group:"Data" xor:"start" placeholder:"FILE" help:"Word vectors, in word2vec's or GloVe's format."`
	Init       string   `group:"Data" xor:"start,shape" placeholder:"MODEL" help:"A network to go on training, or builtin."`
	Distant    []string `group:"Data" sep:"none" placeholder:"FILE" help:"Messages to label by their emoticons, for the distant phase."`
	Teacher    string   `group:"Data" placeholder:"MODEL" help:"A model to imitate, on --unlabelled and --train."`
	Unlabelled []string `group:"Data" sep:"none" placeholder:"FILE" help:"Messages for the teacher to label."`
	Train      []string `group:"Data" sep:"none" placeholder:"FILE" help:"Labelled messages, for the supervised phase."`
	Lexicon    []string `group:"Data" sep:"none" placeholder:"FILE" help:"Sentiment lexicons, the most reliable first, for an SVM or a network's channels."`
	Dev        []string `group:"Data" sep:"none" placeholder:"FILE" help:"Labelled messages that choose the weights (default: a tenth of --train)."`
	Monitor    []string `group:"Data" sep:"none" placeholder:"FILE" help:"Labelled messages to score along the way, which choose nothing."`
	Test       []string `group:"Data" sep:"none" placeholder:"FILE" help:"Labelled messages to score at the end."`

	Arch          string `group:"Settings" xor:"shape" placeholder:"NAME" help:"One of ${architectures}."`
	Epochs        *int   `group:"Settings" placeholder:"N" help:"The most epochs of the supervised phase."`
	Batch         *int   `group:"Settings" placeholder:"N" help:"The supervised phase's batch size."`
	Seed          *int64 `group:"Settings" placeholder:"N" help:"The seed of all that is random."`
	CrossValidate bool   `group:"Settings" help:"Score the recipe on folds of --train, in place of making a model."`
	FileFlags
	DeviceFlags
}

func (*trainCommand) Help() string {
	return `Each phase runs if its data is given. Flags for data files may be repeated, and take wildcards.

Examples:

	valence train --train labelled.csv --out runs/a
	valence train --corpus 'raw/*.txt' --distant 'raw/*.txt' --train labelled.csv --out runs/b
	valence train --init builtin --train labelled.csv --out runs/c
	valence train --out runs/b --resume`
}

func (c *trainCommand) Run() error {
	if c.Resume && c.Out == "" {
		return usage("--resume needs the run folder, with --out")
	}
	recipe, err := c.recipe()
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
	if _, err := c.train(recipe, newConsole()); err != nil || recipe.CrossValidate {
		return err
	}
	fmt.Fprintf(os.Stderr, "Saved the model. Use it with: valence predict --model %s FILE\n", c.Out)
	return nil
}

func (c *trainCommand) recipe() (train.Recipe, error) {
	sources := c.Recipe
	if stored := filepath.Join(c.Out, train.RecipeFile); c.Resume {
		if _, err := os.Stat(stored); err == nil {
			sources = append([]string{stored}, sources...)
		}
	}
	recipe, err := train.LoadRecipe(sources...)
	if err != nil {
		return recipe, err
	}
	for _, setting := range c.Set {
		if err := recipe.Override("--set "+setting, []byte(setting)); err != nil {
			return recipe, usageError{err}
		}
	}
	if err := errors.Join(recipe.Data.Resolve(c.Data), c.overrideData(&recipe.Data)); err != nil {
		return recipe, err
	}
	if c.Arch != "" {
		recipe.Network = recipe.Network.Named(c.Arch)
	}
	override(&recipe.Supervised.Epochs, c.Epochs)
	override(&recipe.Supervised.Batch, c.Batch)
	override(&recipe.Seed, c.Seed)
	recipe.CrossValidate = recipe.CrossValidate || c.CrossValidate
	if err := recipe.Validate(); err != nil {
		return recipe, usageError{err}
	}
	return recipe, nil
}

func override[T any](setting, flag *T) {
	if flag != nil {
		*setting = *flag
	}
}

func (c *trainCommand) overrideData(d *train.Data) error {
	if len(c.Corpus) > 0 || c.Vectors != "" || c.Init != "" {
		d.Corpus, d.Vectors, d.Init = c.Corpus, c.Vectors, c.Init
	}
	for list, flag := range map[*[]string][]string{&d.Distant: c.Distant, &d.Unlabelled: c.Unlabelled, &d.Train: c.Train, &d.Lexicons: c.Lexicon, &d.Dev: c.Dev, &d.Monitor: c.Monitor, &d.Test: c.Test} {
		if len(flag) > 0 {
			*list = flag
		}
	}
	d.Teacher, d.Options = cmp.Or(c.Teacher, d.Teacher), c.over(d.Options)
	return d.Resolve("")
}

func (c *trainCommand) train(recipe train.Recipe, progress *console) (*train.Result, error) {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	context.AfterFunc(ctx, stop) // a second interrupt does not wait for the checkpoint

	began := time.Now()
	progress.selectBy = recipe.Supervised.SelectBy
	options := train.Options{
		Folder: c.Out, Shared: c.Shared, Resume: c.Resume, Overwrite: c.Overwrite, CheckpointEvery: cmp.Or(c.CheckpointEvery, 1),
		Device: c.Device, Precision: c.Precision, Threads: c.threads(), FeatureFile: c.Features, Observer: progress,
	}
	if c.Profile {
		options.Profile = new(profile.Profile)
	}
	result, err := train.Run(ctx, recipe, options)
	if progress.clear(); c.Profile && options.Profile.Steps > 0 {
		progress.Note(profileTable(options.Profile))
	}
	if errors.Is(err, context.Canceled) {
		return nil, errors.New("interrupted; to go on, run the same command with --resume --out " + c.Out)
	} else if err != nil {
		return nil, err
	}
	progress.Note(fmt.Sprintf("Finished in %v.", time.Since(began).Round(100*time.Millisecond)))
	if len(result.Scores) > 0 {
		err = output{text: []byte(scoreTable(result.Scores))}.write()
	}
	return result, err
}

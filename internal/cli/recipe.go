package cli

import (
	"cmp"
	"errors"

	"github.com/valence-ml/valence/train"
)

// RecipeFlags say what to train, and on what.
type RecipeFlags struct {
	Recipe []string `sep:"none" placeholder:"NAME|FILE" help:"Settings: ${recipes}, or a TOML file. A later one overrides an earlier one, and flags override all."`
	Set    []string `sep:"none" placeholder:"KEY=VALUE" help:"Set a recipe's key, in TOML: --set distant.epochs=2."`
	Data   string   `placeholder:"DIR" help:"Where the paths in recipes start from (default: here)."`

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
}

// recipe lays the flags over some recipes.
func (c *RecipeFlags) recipe(sources ...string) (train.Recipe, error) {
	recipe, err := train.LoadRecipe(append(sources, c.Recipe...)...)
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
	if c.Lexicon != nil && recipe.Kind == "network" && !recipe.Network.Channels && !recipe.Tokenizer.Respell {
		warn("this network does not read --lexicon; add --set network.channels=true, or --recipe svm")
	}
	if c.Unlabelled != nil && recipe.Data.Teacher == "" {
		return recipe, usage("--unlabelled needs --teacher; for word vectors, give raw text as --corpus")
	}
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

func (c *RecipeFlags) overrideData(d *train.Data) error {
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

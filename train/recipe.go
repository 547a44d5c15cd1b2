package train

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/valence-ml/valence/kernels"
	"github.com/valence-ml/valence/layers"
	"github.com/valence-ml/valence/text"
	"github.com/valence-ml/valence/train/metrics"
	"github.com/valence-ml/valence/w2v"
)

// A Recipe is everything that decides what a run produces. Get one from
// [LoadRecipe]. docs/recipes.md explains each key.
type Recipe struct {
	Kind string `toml:"kind"` // of model: "network", "svm" or "ensemble"
	Seed int64  `toml:"seed"`
	// CrossValidate scores the recipe on folds of its training data, in place of making a model.
	CrossValidate bool    `toml:"cross_validate"`
	Half          bool    `toml:"half_precision"` // saves networks as bfloat16
	Weight        float64 `toml:"weight"`         // of a member, in an ensemble's average

	Data         Data           `toml:"data"`
	Tokenizer    text.Tokenizer `toml:"tokenizer"`
	Network      Network        `toml:"network"`
	W2V          w2v.Options    `toml:"w2v"`
	Distant      Distant        `toml:"distant"`
	Distillation Distillation   `toml:"distillation"`
	Supervised   Supervised     `toml:"supervised"`
	SVM          SVM            `toml:"svm"`
	Ensemble     Ensemble       `toml:"ensemble"`
}

const (
	networkKind  = "network"
	svmKind      = "svm"
	ensembleKind = "ensemble"
)

// Network is an architecture, by name or layer by layer.
type Network struct {
	Architecture string         `toml:"architecture,omitempty"`
	Layers       []layers.Layer `toml:"layers,omitempty,inline"`
	Hidden       *[]int         `toml:"hidden,omitempty"` // by default, one layer as wide as the last convolution
	// MinCount is how often a word without a vector must occur to get an embedding.
	MinCount int `toml:"min_count"`
	// EmbeddingRange bounds the random start of such an embedding.
	EmbeddingRange float64 `toml:"embedding_range"`

	MaxWords  int      `toml:"max_words"`        // 0 for no limit
	Ignore    []string `toml:"ignore,omitempty"` // words that get no embedding
	Anonymous bool     `toml:"anonymous"`        // nor do those that look like addresses, user names or long numbers
	Pieces    bool     `toml:"pieces"`           // unknown words and hashtags are split into known ones
	Channels  bool     `toml:"channels"`         // each token also has its scores in the lexicons, and a flag for negation
}

// Named returns these settings with another architecture, or with none for "".
func (n Network) Named(architecture string) Network {
	n.Architecture, n.Layers, n.Hidden = architecture, nil, nil
	return n
}

func (n Network) architecture() (a layers.Architecture, err error) {
	if len(n.Layers) > 0 {
		a = layers.Architecture{Layers: n.Layers, Hidden: []int{n.Layers[len(n.Layers)-1].Filters}}
	} else if a, err = layers.Named(n.Architecture); err != nil {
		return a, err
	}
	if n.Hidden != nil {
		a.Hidden = *n.Hidden
	}
	return a, a.Validate()
}

// A Phase is the settings for one stretch of gradient descent.
type Phase struct {
	Epochs           int     `toml:"epochs"`
	Batch            int     `toml:"batch"` // 0 suits it to the data
	ReportsPerEpoch  int     `toml:"reports_per_epoch"`
	Anneal           bool    `toml:"anneal"` // the rates fall in a line to 0
	EmbeddingDropout float64 `toml:"embedding_dropout"`
	PooledDropout    float64 `toml:"pooled_dropout"`
	Averaging        float64 `toml:"averaging"` // the decay of a moving average of the weights, or 0
	// Negatives, unless it is 0, replaces the softmax's loss by the margin ranking loss against so many random labels.
	Negatives  int       `toml:"negatives,omitempty"`
	Optimiser  Optimiser `toml:"optimiser,inline"`
	Embeddings Optimiser `toml:"embeddings,inline"`
}

// Supervised is the phase on labelled messages. Each report scores the development set.
type Supervised struct {
	Phase
	SelectBy         string  `toml:"select_by"`
	Patience         int     `toml:"patience"`           // epochs without a better score; 0 never stops early
	KeepLast         bool    `toml:"keep_last"`          // the development data chooses nothing
	ClassWeightPower float64 `toml:"class_weight_power"` // a class weighs frequency^-power
}

// An Optimiser is "sgd", "adagrad", "adadelta" or "adam", or "frozen" for no
// updates. A setting left at 0 takes the rule's usual value.
type Optimiser struct {
	Rule    string  `toml:"rule"`
	Rate    float64 `toml:"rate,omitempty"`
	Epsilon float64 `toml:"epsilon,omitempty"`
	Rho     float64 `toml:"rho,omitempty"`
	Beta1   float64 `toml:"beta1,omitempty"`
	Beta2   float64 `toml:"beta2,omitempty"`
	L2      float64 `toml:"l2,omitempty"`
}

const frozen = "frozen"

var rules = map[string]kernels.Optimiser{
	"sgd":      {Rule: kernels.SGD, Rate: 0.1},
	"adagrad":  {Rule: kernels.AdaGrad, Rate: 0.01, Epsilon: 1e-10},
	"adadelta": {Rule: kernels.AdaDelta, Rate: 1, Epsilon: 1e-6, Decay1: 0.95},
	"adam":     {Rule: kernels.Adam, Rate: 1e-3, Epsilon: 1e-8, Decay1: 0.9, Decay2: 0.999},
	frozen:     {},
}

func (o Optimiser) kernel() kernels.Optimiser {
	k := rules[o.Rule]
	k.Rate, k.Epsilon, k.L2 = cmp.Or(o.Rate, k.Rate), cmp.Or(o.Epsilon, k.Epsilon), o.L2
	k.Decay1, k.Decay2 = cmp.Or(o.Rho, o.Beta1, k.Decay1), cmp.Or(o.Beta2, k.Decay2)
	return k
}

// faults collects what is wrong with a recipe.
type faults []error

func (f *faults) require(ok bool, key, want string) {
	if !ok {
		*f = append(*f, fmt.Errorf("%s must be %s", key, want))
	}
}

func (f *faults) atLeast(value, least int, key string) {
	f.require(value >= least, key, fmt.Sprintf("at least %d, not %d", least, value))
}

func (f *faults) share(value float64, key string) {
	f.require(0 <= value && value < 1, key, fmt.Sprintf("at least 0 and below 1, not %v", value))
}

func (f *faults) in(section string, err error) {
	if err != nil {
		*f = append(*f, fmt.Errorf("%s: %w", section, err))
	}
}

// Validate reports the settings that cannot be used. It does not look at files.
func (r Recipe) Validate() error {
	var f faults
	if f.require(!r.SVM.ReadsEarlier, "svm.reads_earlier", "set only for a member of a stack"); r.Kind == ensembleKind {
		_, err := r.members()
		f.in("ensemble", err)
	}
	if err := r.validateAlone(); err != nil {
		return err
	}
	return errors.Join(f...)
}

func (r Recipe) validateAlone() error {
	var f faults
	_, err := r.Network.architecture()
	f.in("network", err)
	f.in("w2v", r.W2V.Validate())
	f.in("distant", r.Distant.validate())
	f.in("distillation", r.Distillation.validate())
	f.in("supervised", r.Supervised.validate())
	f.in("svm", r.SVM.validate())
	f.require(r.Kind == networkKind || r.Kind == svmKind || r.Kind == ensembleKind, "kind", `"network", "svm" or "ensemble"`)
	f.require(r.Weight > 0 && r.Weight <= mostWeight, "weight", "above 0, and at most a million")
	f.require(0 <= r.Data.Hashtags && r.Data.Hashtags <= metrics.MaxLabels, "data.hashtags", fmt.Sprint("from 0 to ", metrics.MaxLabels))
	f.require(r.Distillation.Negatives == 0, "distillation.negatives", "0")
	f.require(r.Supervised.Negatives == 0 || !r.Data.BiasByFile, "supervised.negatives", "0 with data.bias_by_file")
	f.atLeast(r.Data.Folds, 2, "data.folds")
	f.atLeast(r.Network.MaxWords, 0, "network.max_words")
	f.require(0 <= r.Distant.Symbols && r.Distant.Symbols < metrics.MaxLabels, "distant.symbols", fmt.Sprint("at least 0 and below ", metrics.MaxLabels))
	f.share(r.Distant.KeepSymbols, "distant.keep_symbols")
	f.atLeast(r.Distillation.MaxMessages, 0, "distillation.max_messages")
	f.atLeast(r.Distillation.Spliced, 0, "distillation.spliced")
	f.atLeast(r.Distillation.Epochs, 1, "distillation.epochs")
	f.share(r.Data.DevShare, "data.dev_share")
	f.atLeast(r.Network.MinCount, 1, "network.min_count")
	f.share(r.Network.EmbeddingRange, "network.embedding_range")
	f.atLeast(r.Tokenizer.MaxRepeat, 0, "tokenizer.max_repeat")
	f.atLeast(r.Distant.MaxMessages, 0, "distant.max_messages")
	f.atLeast(r.Supervised.Patience, 0, "supervised.patience")
	f.require(0 <= r.Supervised.ClassWeightPower && r.Supervised.ClassWeightPower <= 2, "supervised.class_weight_power", "from 0 to 2")
	f.require(slices.Contains(metrics.Names(), r.Supervised.SelectBy), "supervised.select_by", fmt.Sprint("one of ", metrics.Names()))
	return errors.Join(f...)
}

func (p Phase) validate() error {
	var f faults
	f.atLeast(p.Epochs, 0, "epochs")
	f.atLeast(p.Negatives, 0, "negatives")
	f.atLeast(p.Batch, 0, "batch")
	f.atLeast(p.ReportsPerEpoch, 1, "reports_per_epoch")
	f.share(p.EmbeddingDropout, "embedding_dropout")
	f.share(p.PooledDropout, "pooled_dropout")
	f.share(p.Averaging, "averaging")
	f.in("optimiser", p.Optimiser.validate())
	f.in("embeddings", p.Embeddings.validate())
	return errors.Join(f...)
}

func (o Optimiser) validate() error {
	var f faults
	_, known := rules[o.Rule]
	f.require(known, "rule", fmt.Sprintf("one of %v, not %q", slices.Sorted(maps.Keys(rules)), o.Rule))
	f.require(o.Rate >= 0 && o.Epsilon >= 0 && o.L2 >= 0, "rate, epsilon and l2", "at least 0")
	f.require(o.Rho == 0 || o.Rule == "adadelta", "rho", "used only with adadelta")
	f.require(o.Beta1 == 0 && o.Beta2 == 0 || o.Rule == "adam", "beta1 and beta2", "used only with adam")
	f.share(o.Rho, "rho")
	f.share(o.Beta1, "beta1")
	f.share(o.Beta2, "beta2")
	return errors.Join(f...)
}

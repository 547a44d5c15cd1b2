package train_test

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/pelletier/go-toml/v2"

	"github.com/valence-ml/valence/internal/must"
	"github.com/valence-ml/valence/train"
)

func TestBuiltinRecipesAreValidAndNameNoData(t *testing.T) {
	for _, name := range train.RecipeNames() {
		recipe := must.Get(train.LoadRecipe(name))(t)
		must.Succeed(t, recipe.Validate())
		if diff := cmp.Diff(train.Data{DevShare: recipe.Data.DevShare, Folds: 5, BiasByFile: recipe.Data.BiasByFile, Hashtags: recipe.Data.Hashtags}, recipe.Data); diff != "" {
			t.Errorf("%s:\n%s", name, diff)
		}
	}
}

func TestAStoredRecipeReadsBackTheSame(t *testing.T) {
	for _, source := range []string{"thesis", "poster", "best", "testdata/small.toml"} {
		recipe, back := must.Get(train.LoadRecipe(source, "../bench/semeval.toml"))(t), must.Get(train.LoadRecipe())(t)
		must.Succeed(t, recipe.Override("extra", []byte("network.hidden = []\ndata.labels = {0 = 'negative'}")))
		must.Succeed(t, back.Override("stored", must.Get(toml.Marshal(recipe))(t)))
		if diff := cmp.Diff(recipe, back); diff != "" {
			t.Errorf("%s:\n%s", source, diff)
		}
	}
}

func TestANewChoiceDropsTheOldOnesDetails(t *testing.T) {
	recipe := must.Get(train.LoadRecipe("testdata/small.toml"))(t)
	must.Succeed(t, recipe.Override("test", []byte("network.architecture = 'L1A'\nsupervised.optimiser.rule = 'sgd'\ndistant.optimiser.rate = 0.5")))
	if recipe.Network.Layers != nil || recipe.Supervised.Optimiser != (train.Optimiser{Rule: "sgd"}) ||
		recipe.Distant.Optimiser != (train.Optimiser{Rule: "adam", Rate: 0.5}) || recipe.Supervised.Batch != 20 {
		t.Errorf("got %+v", recipe)
	}
}

func TestRecipeFaultsNameTheKey(t *testing.T) {
	for document, want := range map[string]string{
		"\n[supervised]\nepocs = 3":          "r.toml:3: unknown key supervised.epocs",
		"seed = 'one'":                       "r.toml:1:",
		"supervised.pooled_dropout = nan":    "supervised: pooled_dropout must be at least 0 and below 1",
		"distant.optimiser.rule = 'rmsprop'": `distant: optimiser: rule must be one of [adadelta adagrad adam frozen sgd], not "rmsprop"`,
		"distant.optimiser.rho = 0.9":        "rho must be used only with adadelta",
		"network.architecture = 'L9'":        `unknown architecture "L9"`,
		"w2v.window = 0":                     "w2v: window is 0",
	} {
		recipe := must.Get(train.LoadRecipe())(t)
		err := recipe.Override("r.toml", []byte(document))
		if err == nil {
			err = recipe.Validate()
		}
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", document, err, want)
		}
	}
}

func TestADigestFollowsTheContentsOfFiles(t *testing.T) {
	digest := func(content string, changed time.Time) string {
		path := filepath.Join(t.TempDir(), "data.tsv")
		must.Succeed(t, errors.Join(os.WriteFile(path, []byte(content), 0o600), os.Chtimes(path, changed, changed)))
		return must.Get(train.Recipe{Data: train.Data{Train: []string{path}}}.Digest())(t)
	}
	early, late := time.Unix(1e9, 0), time.Unix(2e9, 0)
	if first := digest("a\tgood", early); first != digest("a\tgood", late) || first == digest("b\tgood", early) {
		t.Error("a copy must have the same digest, and another file of the same name, size and time must not")
	}
	if _, err := (train.Recipe{Data: train.Data{Corpus: []string{"-"}}}).Digest(); err == nil {
		t.Error("standard input has no digest")
	}
}

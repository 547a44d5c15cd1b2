package train_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/valence-ml/valence"
	"github.com/valence-ml/valence/internal/must"
	"github.com/valence-ml/valence/train"
)

func TestRankingLearnsManyTagsFromFewNegativesAndResumes(t *testing.T) {
	const tags = 60
	var raw []byte
	for i := range 40 * tags {
		letters := func(n int) string { return string([]rune{'a' + rune(n%26), 'a' + rune(n/26)}) }
		raw = fmt.Appendf(raw, "about q%s z%s #tag%d\n", letters(i%tags), letters(i/tags), i%tags)
	}
	recipe := with(t, must.Get(train.LoadRecipe("hashtags", "testdata/small.toml"))(t), "network.layers = [{ filters = 64, width = 2 }]\nsupervised = { negatives = 10, epochs = 12, embedding_dropout = 0, pooled_dropout = 0 }")
	recipe.Data.Train = []string{filepath.Join(t.TempDir(), "raw.txt")}
	must.Succeed(t, os.WriteFile(recipe.Data.Train[0], raw, 0o600))
	whole, cut := t.TempDir(), t.TempDir()
	if score := runIn(t, whole, recipe).Scores[0]; len(score.Labels) != tags || !(score.Accuracy > 90) {
		t.Errorf("%d labels, and an accuracy of %v", len(score.Labels), score.Accuracy)
	}
	ctx, cancel := context.WithCancel(t.Context())
	if _, err := train.Run(ctx, recipe, train.Options{Folder: cut, Observer: &watcher{left: 150, cancel: cancel}}); !errors.Is(err, context.Canceled) {
		t.Fatal(err)
	}
	must.Get(train.Run(t.Context(), recipe, train.Options{Folder: cut, Resume: true}))(t)
	if !bytes.Equal(contentOf(t, whole, valence.FileName), contentOf(t, cut, valence.FileName)) {
		t.Error("the resumed model differs")
	}
}

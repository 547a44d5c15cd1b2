package pos_test

import (
	"flag"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/valence-ml/valence/internal/must"
	"github.com/valence-ml/valence/internal/realdata"
	"github.com/valence-ml/valence/text/pos"
)

var retrain = flag.Bool("retrain", false, "write the built-in weights")

func Example() {
	fmt.Println(pos.Builtin().Tag(strings.Fields("@sam I love the new album :)")))
	// Output: [@ O V D A N E]
}

func ark(t *testing.T, name string) []pos.Sentence {
	t.Helper()
	return must.Get(pos.ReadSentences(realdata.Path(t, "pos/ark/"+name)))(t)
}

func scores(t *testing.T, tagger *pos.Tagger, set string, least float64) {
	t.Helper()
	accuracy := 100 * tagger.Accuracy(ark(t, set))
	if t.Logf("%s: %.2f%%", set, accuracy); !(accuracy >= least) {
		t.Errorf("want at least %v", least)
	}
}

func TestBuiltinOnDaily547(t *testing.T) { scores(t, pos.Builtin(), "daily547.conll", 87.5) }

func TestClustersOnDaily547(t *testing.T) {
	t.Parallel()
	clusters := must.Get(pos.ReadClusters(realdata.Path(t, "pos/ark/50mpaths2.txt.gz")))(t)
	scores(t, must.Get(pos.Train(t.Context(), ark(t, "oct27.conll"), clusters))(t), "daily547.conll", 92)
}

func TestTrainingGivesTheBuiltinTagger(t *testing.T) {
	t.Parallel()
	stored := must.Get(must.Get(pos.Train(t.Context(), ark(t, "oct27.conll"), nil))(t).MarshalBinary())(t)
	if *retrain {
		must.Get(0, os.WriteFile("oct27.bin", stored, 0o600))(t)
		return
	}
	var trained pos.Tagger
	must.Get(0, trained.UnmarshalBinary(stored))(t)
	sentences := ark(t, "daily547.conll")
	for i, s := range sentences {
		sentences[i].Tags = pos.Builtin().Tag(s.Tokens)
	}
	// Other processors round differently, and so take a slightly different path.
	if agreement := trained.Accuracy(sentences); !(agreement > 0.98) {
		t.Errorf("they agree on only %v of the tags; run make tagger", agreement)
	}
}

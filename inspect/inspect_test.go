package inspect_test

import (
	"cmp"
	"context"
	"fmt"
	"log"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/valence-ml/valence"
	"github.com/valence-ml/valence/inspect"
	"github.com/valence-ml/valence/internal/must"
	"github.com/valence-ml/valence/internal/realdata"
	"github.com/valence-ml/valence/text/datafile"
	"github.com/valence-ml/valence/train"
)

func byWeight(a, b inspect.Token) int { return cmp.Compare(a.Weight, b.Weight) }

func Example() {
	model, err := valence.Builtin()
	if err != nil {
		log.Fatal(err)
	}
	e, err := inspect.Explain(context.Background(), model, "the soup on Tuesday was dreadful")
	fmt.Println(e.Label, slices.MaxFunc(e.Tokens, byWeight).Text, err)
	// Output: negative dreadful <nil>
}

func TestTheHighestTokensMatterFarMoreThanRandomOnes(t *testing.T) {
	set := must.Get(train.ReadSet(datafile.Options{}, realdata.Path(t, "semeval/thesis/task-A-dev-2016.tsv")))(t)
	builtin, svm := must.Get(valence.Builtin())(t), must.Get(valence.Load("../testdata/v1/svm.safetensors"))(t)
	both := must.Get(valence.FromEnsemble(valence.Ensemble{Members: []*valence.Model{builtin, svm}, Weights: []float32{1, 0.1}}))(t)
	for name, model := range map[string]*valence.Model{"network": builtin, "svm": svm, "ensemble": both} {
		const messages, removed = 200, 3
		random, highest, chance := rand.New(rand.NewPCG(1, 1)), 0, 0
		for _, message := range set.Texts[:messages] {
			e := must.Get(inspect.Explain(t.Context(), model, message))(t)
			changes := func(places []int) int {
				var kept []string
				for i, token := range e.Tokens {
					if !slices.Contains(places[:min(removed, len(places))], i) {
						kept = append(kept, token.Text)
					}
				}
				if must.Get(model.Predict(strings.Join(kept, " ")))(t).Label == e.Label {
					return 0
				}
				return 1
			}
			places := random.Perm(len(e.Tokens))
			chance += changes(places)
			slices.SortFunc(places, func(a, b int) int { return byWeight(e.Tokens[b], e.Tokens[a]) })
			highest += changes(places)
		}
		t.Logf("%s: of %d labels, %d change without the highest tokens, and %d without random ones", name, messages, highest, chance)
		if highest < 3*chance || highest < messages/2 {
			t.Fail()
		}
	}
}

func TestProbe(t *testing.T) {
	model := must.Get(valence.Builtin())(t)
	prober := inspect.Prober{Model: model, Filler: strings.Fields("table chair on the road"), Sentences: 50, Length: 10}
	for phrase, want := range map[string]string{"very good": "positive", "very bad": "negative", "train": "neutral"} {
		if e := must.Get(prober.Probe(t.Context(), phrase))(t); e.Label != want || !(e.Shares[want] > 80 && e.Confidence > 0.4) {
			t.Errorf("got %+v", e)
		}
	}
}

func TestFiltersNameTheWindowsThatTheySaw(t *testing.T) {
	model := must.Get(valence.Builtin())(t)
	network, _ := model.Network()
	messages := []string{"", "what a good day", "bad", "one two three four five six"}
	for f, filter := range must.Get(inspect.Filters(network, model.Tokenizer(), messages, 2))(t) {
		top := filter.NGrams[0]
		alone := must.Get(inspect.Filters(network, model.Tokenizer(), []string{strings.ReplaceAll(top.Text, inspect.Outside, "")}, 1))(t)[f].NGrams[0]
		if len(filter.NGrams) != 2 || !(top.Activation >= filter.NGrams[1].Activation && alone.Activation > top.Activation-1e-4) {
			t.Fatalf("filter %d has %v, but alone %v", f, filter.NGrams, alone)
		}
	}
}

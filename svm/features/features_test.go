package features

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/valence-ml/valence/internal/must"
	"github.com/valence-ml/valence/internal/sample"
	"github.com/valence-ml/valence/svm"
	"github.com/valence-ml/valence/text"
	"github.com/valence-ml/valence/text/datafile"
	"github.com/valence-ml/valence/text/lexicon"
	"github.com/valence-ml/valence/w2v"
)

func Example() {
	ctx, messages := context.Background(), []string{"a sad day", "not a sad day", "a good day", "not a good day"}
	table, _ := new(Extractor).Tabulate(ctx, text.Tokenizer{}, messages, []int{0, 1, 1, 0}, false, 0)
	model, _, _ := svm.Train(ctx, &table.Problem, svm.Defaults())

	scores := make([]float32, 2)
	table.Classifier(model).Score(scores, text.Tokenizer{}, "Not a sad day at all")
	fmt.Println(scores[1] > scores[0])
	// Output: true
}

func scan(e Extractor, message string, only ...Group) *scanner {
	e.Without = slices.DeleteFunc(Groups(), func(g Group) bool { return slices.Contains(only, g) })
	s := e.scanners(text.Tokenizer{})()
	s.read(message, nil)
	s.findKeys()
	s.findNumbers()
	return s
}

func TestEachGroupHasItsNGrams(t *testing.T) {
	// Seven words have 6, 5, 4, 3 and 2 runs of 2 to 6. Their 15 characters have 13, 12, 11 and 10 of 3 to 6.
	var all []uint64
	for group, want := range map[Group]int{
		Words: 7, WordNGrams: 6 + 5 + 4 + 3 + 2, SkipGrams: 5*1 + 4*2 + 3*3 + 2*4, CharNGrams: 13 + 12 + 11 + 10,
		POSNGrams: 5*3 + 4*(6+4) + 3*(10+10) + 2*(15+20), Counts: 0,
	} {
		keys := scan(Extractor{}, "a b c d e f g", group).keys
		if all = append(all, keys...); len(keys) != want {
			t.Errorf("%s has %d features, want %d", group, len(keys), want)
		}
	}
	if slices.Sort(all); len(slices.Compact(slices.Clone(all))) != len(all) {
		t.Error("two features have one hash")
	}
	if a, b := scan(Extractor{}, "so very good", SkipGrams).keys, scan(Extractor{}, "so not good", SkipGrams).keys; a[0] != b[0] {
		t.Error("a skip-gram depends on the word that it skips")
	}
}

func lexiconOf(scores map[string]float32) *lexicon.Lexicon {
	l := new(lexicon.Lexicon)
	for term, score := range scores {
		l.Terms.Add([]byte(term))
		l.Scores = append(l.Scores, score)
	}
	return l
}

func TestNumbers(t *testing.T) {
	e := Extractor{
		Lexicons: []*lexicon.Lexicon{lexiconOf(map[string]float32{"good": 3, "fine": 1, "bad": -2, "bad_NEG": -0.5, "so good": 4})},
		Vectors:  &w2v.Vectors{Words: text.NewVocabulary("good", "bad"), Dimension: 1, Data: []float32{4, 1}},
	}
	const message = "so good, fine. Not good or bad #meh :( :P sooo 😊"
	for _, c := range []struct {
		groups     []Group
		first, end int
		want       string
	}{
		{[]Group{Counts}, 0, fixedNumbers, "[1 3 1 1 1 0 0 0 0 0 0]"},
		{[]Group{Negation, LastToken}, 0, fixedNumbers, "[0 0 0 0 0 5 0 0 1 1 0]"},
		{[]Group{Lexicons}, fixedNumbers, fixedNumbers + 12, "[3 7 3 3 1 2 2 2 1 4 4 4]"},
		{[]Group{Lexicons, Negation}, fixedNumbers, fixedNumbers + 8, "[2 4 3 1 2 3.5 3 0.5]"},
		{[]Group{Vectors, Negation}, e.vectorStart(), e.numbers(), "[3]"},
	} {
		if got := fmt.Sprint(scan(e, message, c.groups...).numbers[c.first:c.end]); got != c.want {
			t.Errorf("%v: got %s, want %s", c.groups, got, c.want)
		}
	}
}

func TestTheThesisClassWeights(t *testing.T) {
	labels := slices.Concat(slices.Repeat([]int{0}, 2748), slices.Repeat([]int{1}, 7544), slices.Repeat([]int{2}, 7752))
	// The thesis cuts its figures short, to 0.581, 0.211 and 0.206.
	for scheme, want := range map[Weighting]string{
		Inverse: "map[0:0.5818 1:0.2119 2:0.2062]", SwissChocolate: "map[0:4.3775 1:1.5946 2:1.5518]", Unweighted: "map[0:1.0000 1:1.0000 2:1.0000]",
	} {
		w := must.Get(scheme.Weights(labels))(t)
		if got := fmt.Sprintf("map[0:%.4f 1:%.4f 2:%.4f]", w[0], w[1], w[2]); got != want {
			t.Errorf("%s: got %s", scheme, got)
		}
	}
}

func TestBuiltLexiconsAndThePrunedClassifier(t *testing.T) {
	files, builder := must.Get(sample.Write(t.TempDir()))(t), Builder{MinCount: 3}
	drawn := must.Get(DrawSample(t.Context(), []string{files.Raw}, datafile.Options{}, 1500, 1))(t)
	pmi, weights := must.Get(builder.PMI(t.Context(), drawn))(t), must.Get(builder.SVM(t.Context(), drawn))(t)
	for term, class := range map[string]int{"awful": 0, "not great_NEG": 0, "opens": 1, "great": 2, "awful_NEG": 2} {
		scores, score := weights.Lookup([]byte(term)), pmi.Lookup([]byte(term))
		if scores == nil || scores[class] != slices.Max(scores) || class != 1 && !(score[0]*float32(class-1) > 0.5) {
			t.Errorf("%q has the scores %v and %v", term, score, scores)
		}
	}
	if pmi.Lookup([]byte(":)")) != nil || !hasTags(weights) {
		t.Error("an emoticon has a score, or no term has a part of speech")
	}

	var messages []string
	var labels []int
	for _, record := range must.Get(datafile.ReadLabelled(files.Labelled, datafile.Options{}))(t)[:300] {
		messages, labels = append(messages, record.Text), append(labels, 2-slices.Index(sampleClasses, record.Label))
	}
	for i := 0; i < len(messages); i += 20 { // which only an n-gram can explain
		messages[i], labels[i] = messages[i]+" #sarcasm", 2
	}
	e := &Extractor{
		Lexicons: []*lexicon.Lexicon{lexiconOf(map[string]float32{"zebra": 1}), pmi, weights},
		Vectors:  must.Get(w2v.Read(strings.NewReader("good 30 0\nlove 50 9\nbad -30 4\nhate -50 0\n")))(t),
	}
	table := must.Get(e.Tabulate(t.Context(), text.Tokenizer{}, messages, labels, true, 3))(t)
	model, _, err := svm.Train(t.Context(), &table.Problem, svm.Options{Solver: svm.L1SquaredHinge, C: 10, Bias: 2})
	c := table.Classifier(must.Get(model, err)(t))
	if len(c.Lexicons) != 2 || c.Vectors == nil || len(c.Keys) == 0 || len(c.Keys) > table.X.Columns()/20 {
		t.Fatalf("it keeps %d lexicons and %d of %d features", len(c.Lexicons), len(c.Keys), table.X.Columns())
	}
	got := make([]float32, 3)
	for i, message := range messages {
		var indices []int32
		var values []float64
		table.X.Row(i, func(index int32, value float32) {
			indices, values = append(indices, index), append(values, float64(value))
		})
		c.Score(got, text.Tokenizer{}, message)
		for vector, want := range model.Scores(nil, indices, values) {
			if !(math.Abs(float64(got[model.Labels[vector]])-want) < 1e-4) {
				t.Fatalf("%q scores %v, and %v for label %d in the table", message, got, want, model.Labels[vector])
			}
		}
	}
}

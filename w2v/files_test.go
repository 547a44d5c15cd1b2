package w2v_test

import (
	"fmt"
	"math"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/valence-ml/valence/internal/must"
	"github.com/valence-ml/valence/internal/realdata"
	"github.com/valence-ml/valence/kernels"
	"github.com/valence-ml/valence/text"
	"github.com/valence-ml/valence/w2v"
)

func describe(v *w2v.Vectors) string {
	var all strings.Builder
	for id := range int32(v.Words.Len()) {
		fmt.Fprintf(&all, "%q%v", v.Words.Word(id), v.Row(id))
	}
	return all.String()
}

func raw(values ...float32) string { return string(kernels.Bytes(values)) }

// One word is cut inside a character, and one contains a no-break space.
func TestEveryLayoutLoadsWithEveryRow(t *testing.T) {
	const want = `"a"[1 -2.5]"caf\xc3"[0 1e-08]"1\u00a02"[3 4]`
	for name, content := range map[string]string{
		"text":             "3 2\na 1 -2.5\ncaf\xc3 0 1e-08\n1\u00a02 3 4\n",
		"text from C":      "3 2\na 1.000000 -2.500000 \ncaf\xc3 0 1e-08 \n1\u00a02 3 4 \n",
		"text in Windows":  "\ufeff3 2\r\na\t1\t-2.5\r\n\r\ncaf\xc3 0 1e-08\r\n1\u00a02 3 4",
		"GloVe":            "a 1 -2.5\ncaf\xc3 0 1e-08\n1\u00a02 3 4\na 9 9\n",
		"binary":           "3 2\na " + raw(1, -2.5) + "\ncaf\xc3 " + raw(0, 1e-8) + "\n1\u00a02 " + raw(3, 4) + "\n",
		"binary, unbroken": "3 2\na " + raw(1, -2.5) + "caf\xc3 " + raw(0, 1e-8) + "1\u00a02 " + raw(3, 4),
	} {
		if v, err := w2v.Read(strings.NewReader(content)); err != nil || describe(v) != want {
			t.Errorf("%s: got %v, %v", name, v, err)
		}
	}
	if v := must.Get(w2v.Read(strings.NewReader("a 1 2\n. . . 3 4\n")))(t); v.Vector(". . .")[1] != 4 {
		t.Errorf("a word with spaces gave %s", describe(v))
	}
}

func TestSavedVectorsComeBackExactly(t *testing.T) {
	// The first row's bytes are spaces and line breaks.
	data := []float32{math.Float32frombits(0x200a200a), math.Float32frombits(0x0a200a20), math.MaxFloat32, 1e-45, 0.1, -1.0 / 3}
	v := &w2v.Vectors{Words: text.NewVocabulary("10", "😀", "\xff"), Dimension: 2, Data: data}
	for _, name := range []string{"v.bin", "v.txt", "v.vec.gz", "v.bin.zst"} {
		for _, format := range []w2v.Format{w2v.FormatOf(name), w2v.GloVe} {
			path := filepath.Join(t.TempDir(), name)
			must.Get(0, v.Save(path, format))(t)
			if back := must.Get(w2v.Load(path))(t); describe(back) != describe(v) {
				t.Errorf("%s as %s: got %s", name, format, describe(back))
			}
		}
	}
}

func TestDamagedFilesAreRefused(t *testing.T) {
	for content, want := range map[string]string{
		"":                                     "not a file of word vectors",
		"5 99999999999\n":                      "not a file of word vectors",
		"4000000000000 2\na " + raw(1, 2):      "it has 1 whole vectors, but should have 4000000000000",
		"2 2\na " + raw(1, 2) + "\nb \x00\x00": "it has 1 whole vectors, but should have 2",
		"2 2\na 1 2\nb 1\n":                    "line 3: expected a word and 2 numbers",
		"2 2\na 1 x\nb 1 2\n":                  `line 2: expected a word and 2 numbers, but found "x"`,
		"a 1 2\nb 0.1 0.2 0.3\n":               "line 2: expected a word and 2 numbers, but found more",
		"a 1 2\nb 1 nan\n":                     `line 2: the vector of "b" is not finite`,
	} {
		if _, err := w2v.Read(strings.NewReader(content)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", content, err, want)
		}
	}
}

func FuzzRead(f *testing.F) {
	f.Add("2 2\na 1 2\nb 3 4\n")
	f.Add("1 1\na " + raw(1))
	f.Fuzz(func(t *testing.T, content string) {
		if v, err := w2v.Read(strings.NewReader(content)); err == nil && len(v.Data) != v.Words.Len()*v.Dimension {
			t.Errorf("%d values for %d words of %d", len(v.Data), v.Words.Len(), v.Dimension)
		}
	})
}

func TestQuestionsAndScores(t *testing.T) {
	const vectors = "man 1 0 0\nwoman 1 1 0\nKing 1 0 2\nqueen 1 1 2\nking 1 0.1 2\nnothing 0 0 0\n"
	space := must.Get(w2v.NewSpace(must.Get(w2v.Read(strings.NewReader(vectors)))(t), 0, 0))(t)
	if got := must.Get(space.Analogy("MAN", "King", "woman", 9))(t); len(got) != 2 || got[0].Word != "queen" || got[1].Similarity != 0 {
		t.Errorf("got %v", got)
	}
	for content, want := range map[string]string{
		"Word 1,Word 2,Human\nman,woman,3\nking,queen,3\nman,king,1\nman,dog,2\n": "spearman 0.866, 3 of 4",
		": royal\nman king woman queen\nman woman king nothing\na b c d\n":        "accuracy 0.500, 2 of 3",
	} {
		s := space.Evaluate(must.Get(w2v.ReadBenchmark(fileOf(t, "set", content)))(t))
		if got := fmt.Sprintf("%s %.3f, %d of %d", s.Metric, *s.Value, s.Covered, s.Questions); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
	if _, err := w2v.ReadBenchmark(fileOf(t, "set", "a b 1\nc d\n")); err == nil || !strings.Contains(err.Error(), "set:2:") {
		t.Errorf("got %v", err)
	}
}

func TestRealGloVe(t *testing.T) {
	v := must.Get(w2v.Load(realdata.Path(t, "vectors/glove.twitter.27B.25d.subset.txt.gz")))(t)
	nearest := must.Get(must.Get(w2v.NewSpace(v, 0, 0))(t).Similar("monday", 5))(t)
	if v.Words.Len() != 11925 || v.Dimension != 25 || !slices.ContainsFunc(nearest, func(n w2v.Neighbour) bool { return n.Word == "tuesday" }) {
		t.Errorf("%d words of %d, and monday is near %v", v.Words.Len(), v.Dimension, nearest)
	}
}

package svm_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/valence-ml/valence/internal/must"
	"github.com/valence-ml/valence/svm"
)

func fileOf(t *testing.T, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "f")
	must.Get(0, os.WriteFile(path, []byte(content), 0o600))(t)
	return path
}

func rewritten(t *testing.T, content string) (string, error) {
	t.Helper()
	p, err := svm.ReadProblem(t.Context(), fileOf(t, content), 3)
	if err != nil {
		return "", err
	}
	var out strings.Builder
	err = p.Write(&out)
	return out.String(), err
}

// The matrix changes how it stores itself as rows come that are not full, or not all ones.
func TestProblemsReadBack(t *testing.T) {
	for content, want := range map[string]string{
		"\ufeff+1 1:1\t2:.50 # note\r\n\r\n# note\n-1.0 1:1e0 2:-3.": "1 1:1 2:0.5\n-1 1:1 2:-3\n",
		"1 1:2 2:3\n2 1:4\n3\n4 1:1 2:1 3:1\n":                       "",
		"1 5:1\n2 1:1 9:1\n3 2:0.25\n":                               "",
		"1\n" + strings.Repeat("2 3:1 70000:1\n", 100_000):           "",
	} {
		if want == "" {
			want = content
		}
		if got, err := rewritten(t, content); got != want || err != nil {
			t.Errorf("%.60q: got %.60q, %v", content, got, err)
		}
	}
}

func TestNumbersAreReadExactly(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	var content strings.Builder
	var want []float64
	for range 20_000 {
		number := strconv.FormatFloat(random.NormFloat64()*math.Pow10(random.IntN(12)-4), 'f', random.IntN(19), 64)
		fmt.Fprintf(&content, "0 1:%s\n", number)
		want = append(want, must.Get(strconv.ParseFloat(number, 64))(t))
	}
	must.Get(0, svm.ReadExamples(t.Context(), fileOf(t, content.String()), 0, func(e svm.Example) error {
		if e.Values[0] != want[0] {
			return fmt.Errorf("got %v, want %v", e.Values[0], want[0])
		}
		want = want[1:]
		return nil
	}))(t)
}

func TestMalformedLinesGetTheirLineAndCause(t *testing.T) {
	before := strings.Repeat("1 1:1 2:1\n", 60_000) // several batches
	for line, want := range map[string]string{
		"yes 1:1":        `the label "yes" is not a number`,
		"0.5 1:1":        "the label 0.5 is not a whole number",
		"1 0:1":          "index 0 follows 0; indices must start from 1",
		"1 3:1 2:1":      "index 2 follows 3",
		"1 3":            `expected index:value with an index up to 1073741824, but found "3"`,
		"1 4294967297:1": "expected index:value with an index up to",
		"1 1:":           `the value in "1:" is not a finite number`,
		"1 1:nan":        `the value in "1:nan" is not a finite number`,
		"1 1:1e300":      "the value 1e+300 is too large",
	} {
		if _, err := rewritten(t, before+line); err == nil || !strings.Contains(err.Error(), "f:60001: "+want) {
			t.Errorf("%q: got %v, want %q", line, err, want)
		}
	}
}

func TestModelsReadBackExactly(t *testing.T) {
	for labels := 2; labels <= 3; labels++ {
		model, _ := train(t, randomProblem(1, "real", 100, labels), svm.Options{Solver: svm.L1Logistic, C: 1, Bias: float64(2*labels - 5)})
		path := filepath.Join(t.TempDir(), "model.gz")
		must.Get(0, model.Save(path))(t)
		if diff := cmp.Diff(model, must.Get(svm.LoadModel(path))(t)); diff != "" {
			t.Error(diff)
		}
	}
}

const modelFile = "solver_type L2R_LR\nnr_class 2\nlabel 1 -1\nnr_feature 2\nbias -1\nw\n0.5 \n-1 \n"

func TestMalformedModelsGetTheirLineAndCause(t *testing.T) {
	for _, c := range [][3]string{
		{"L2R_LR", "L2R_L2LOSS_SVR", `f:1: "L2R_L2LOSS_SVR" is not one of LIBLINEAR's classifiers`},
		{"nr_class 2", "nr_class two", `f:2: nr_class is "two"`},
		{"nr_class 2", "nr_class 2000000000", "f:6: nr_class is 2000000000, but there are 2 labels"},
		{"nr_feature 2", "nr_feature 1000000000", "f:8: it ends after 2 of its 1000000000 weights"},
		{"nr_feature 2", "nr_feature 9000000000000", "f:6: nr_feature is 9000000000000, and the limit"},
		{"bias -1\n", "", "f:5: the header has no bias"},
		{"0.5", "inf", `f:7: the weight "inf" is not a finite number`},
		{"0.5", "0.5 3", "f:8: there are more than the 2 weights"},
		{"solver_type", "svm_type", `f:1: unknown key "svm_type"`},
	} {
		if _, err := svm.LoadModel(fileOf(t, strings.Replace(modelFile, c[0], c[1], 1))); err == nil || !strings.Contains(err.Error(), c[2]) {
			t.Errorf("got %v, want %q", err, c[2])
		}
	}
}

func FuzzProblem(f *testing.F) {
	f.Add("1 1:0.5 3:1\n-1 2:1e-3 # c\n")
	f.Fuzz(func(t *testing.T, content string) {
		if once, err := rewritten(t, content); err == nil {
			if twice, err := rewritten(t, once); twice != once || err != nil {
				t.Errorf("%q becomes %q, %v", once, twice, err)
			}
		}
	})
}

func FuzzModel(f *testing.F) {
	f.Add(modelFile)
	f.Fuzz(func(t *testing.T, content string) {
		if model, err := svm.LoadModel(fileOf(t, content)); err == nil && len(model.Scores(nil, []int32{0, 5}, []float64{1, 1})) != len(model.Weights) {
			t.Error("a score is missing")
		}
	})
}

package metrics_test

import (
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/valence-ml/valence/train/metrics"
)

func Example() {
	score, _ := metrics.Compare(
		[]string{"positive", "positive", "negative", "neutral"},
		[]string{"positive", "neutral", "negative", "neutral"},
	)
	fmt.Printf("F1PN %.1f, accuracy %.1f, %v\n", *score.F1PN, score.Accuracy, score.Confusion)
	// Output: F1PN 83.3, accuracy 75.0, [[1 0 0] [0 1 0] [0 1 1]]
}

func TestOtherLabelsAndEmptyClasses(t *testing.T) {
	score, err := metrics.Compare(strings.Fields("a a a b"), strings.Fields("a a c c"))
	figure, name := score.Figure("f1_pn")
	if got := fmt.Sprintf("%s %.2f, recall %.2f", name, figure, score.AverageRecall); got != "macro_f1 26.67, recall 33.33" || err != nil {
		t.Errorf("got %s, %v", got, err)
	}
	if _, err := metrics.Compare([]string{"a"}, nil); err == nil {
		t.Error("a missing prediction was scored")
	}
}

func TestBootstrap(t *testing.T) {
	const n = 3000
	truth, good, worse := make([]string, n), make([]string, n), make([]string, n)
	for i := range truth {
		labels := []string{"negative", "positive"}
		truth[i], good[i], worse[i] = labels[i%2], labels[(i+i/2%5/4)%2], labels[(i+i/2%5/3)%2]
	}
	// With balanced errors F1PN is the accuracy, whose interval is 80 ± 196·√(0.8·0.2/n), or ± 1.43.
	if e, err := metrics.Interval(truth, good); err != nil || e.Value != 80 || !(math.Abs(e.Low-78.57) < 0.2 && math.Abs(e.High-81.43) < 0.2) {
		t.Errorf("got %+v, %v", e, err)
	}
	if e, err := metrics.Difference(truth, good, worse); err != nil || e.Value != 20 || !(e.Low > 18 && e.High < 22 && e.P < 0.001) {
		t.Errorf("got %+v, %v", e, err)
	}
	if e, err := metrics.Difference(truth, good, good); err != nil || e != (metrics.Estimate{Figure: "f1_pn", P: 1}) {
		t.Errorf("got %+v, %v", e, err)
	}
}

package metrics_test

import (
	"fmt"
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

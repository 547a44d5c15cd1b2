package kerneltest

import (
	"math"
	"strings"
	"testing"

	"github.com/valence-ml/valence/kernels"
	"github.com/valence-ml/valence/kernels/ref"
)

func TestAgreeRejectsWhatIsNotClose(t *testing.T) {
	for _, got := range []float64{1.001, math.NaN(), math.Inf(1), unwritten} {
		if agree([]float64{got}, []float64{1}, Tolerance) == nil {
			t.Errorf("%v passed for 1", got)
		}
	}
}

func TestGuardsCatchAStrayWrite(t *testing.T) {
	w := &workspace{Backend: ref.Backend[float32]{}}
	y := w.output(3)
	w.Clear(kernels.Buffer{Host: y.Host, Size: y.Size + 4})
	if _, err := w.contents(); err == nil || !strings.Contains(err.Error(), "outside") {
		t.Errorf("got %v", err)
	}
}

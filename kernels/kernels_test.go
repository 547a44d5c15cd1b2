package kernels_test

import (
	"fmt"
	"math"
	"testing"

	"github.com/valence-ml/valence/kernels"
)

func ExampleWindow() {
	pool := kernels.Window{Width: 4, Stride: 2}
	for t := range pool.Outputs(7) {
		fmt.Println(pool.Span(t, 7))
	}
	// Output:
	// 0 4
	// 2 6
	// 4 7
}

func TestWindowFollowsTheRule(t *testing.T) {
	for width := 1; width <= 6; width++ {
		for stride := 1; stride <= 7; stride++ {
			for padding := range width {
				for length := 1; length <= 16; length++ {
					checkWindow(t, kernels.Window{Width: width, Stride: stride, Padding: padding}, length)
				}
			}
		}
	}
	if first, end := kernels.Global.Span(0, 9); kernels.Global.Outputs(9) != 1 || first != 0 || end != 9 {
		t.Errorf("the global window spans %d to %d", first, end)
	}
}

func checkWindow(t *testing.T, w kernels.Window, length int) {
	t.Helper()
	want := max(1, int(math.Ceil(float64(length+2*w.Padding-w.Width)/float64(w.Stride)))+1)
	for w.Start(want-1) >= length {
		want--
	}
	if got := w.Outputs(length); got != want {
		t.Fatalf("%+v on %d has %d outputs, want %d", w, length, got, want)
	}
}

func TestDropoutDropsItsShareIndependently(t *testing.T) {
	const n = 200_000
	a, b := kernels.Dropout{Rate: 0.2, Seed: 0x243f6a8885a308d3}, kernels.Dropout{Rate: 0.2, Seed: 0x13198a2e85a308d3}
	var dropped, neighbours, underBothSeeds float64
	for i := range n {
		if a.Keeps(i) {
			continue
		}
		dropped++
		if !a.Keeps(i + 1) {
			neighbours++
		}
		if !b.Keeps(i) {
			underBothSeeds++
		}
	}
	for i, share := range []float64{dropped / n, neighbours / dropped, underBothSeeds / dropped} {
		if !(math.Abs(share-0.2) < 0.01) {
			t.Errorf("share %d is %v, want 0.2", i, share)
		}
	}
}

package train

import (
	"math"
	"testing"
)

func TestPermutationVisitsEachIndexOnce(t *testing.T) {
	for _, n := range []int{1, 2, 3, 16, 17, 1000, 4097} {
		seen, p := make([]bool, n), newPermutation(n, 1)
		for i := range n {
			if seen[p.at(i)] {
				t.Fatalf("n = %d: %d comes twice", n, p.at(i))
			}
			seen[p.at(i)] = true
		}
	}
}

// A corpus sorted by label, of any size, gives batches that are evenly mixed.
func TestPermutationMixesTheWholeCorpus(t *testing.T) {
	const batch, batches = 1000, 200
	for _, n := range []int{batch * batches * 20, 2_700_000_000} {
		p, chiSquared := newPermutation(n, 7, 0), 0.0
		for b := range batches {
			inFirstHalf := 0.0
			for i := range batch {
				if p.at(b*batch+i) < n/2 {
					inFirstHalf++
				}
			}
			excess := inFirstHalf - batch/2
			chiSquared += excess * excess / (batch / 4)
		}
		if !(math.Abs(chiSquared-batches) < 4*math.Sqrt(2*batches)) {
			t.Errorf("n = %d: χ² is %v on %d degrees of freedom", n, chiSquared, batches)
		}
	}
}

package reservoir_test

import (
	"math/rand/v2"
	"testing"

	"github.com/valence-ml/valence/internal/reservoir"
)

func TestEveryItemIsAsLikelyToBeKept(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	var kept [10]int
	for range 10_000 {
		s := reservoir.Sample[int]{Most: 3, Random: random}
		for i := range kept {
			s.Offer(func() int { return i })
		}
		for _, i := range s.Items {
			kept[i]++
		}
	}
	for i, times := range kept {
		if times < 2800 || times > 3200 {
			t.Errorf("item %d was kept %d times, want about 3000", i, times)
		}
	}
}

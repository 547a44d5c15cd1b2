package sweep_test

import (
	"fmt"
	"log"
	"path/filepath"
	"testing"

	"github.com/valence-ml/valence/sweep"
	"github.com/valence-ml/valence/train"
)

func Example() {
	s := sweep.Sweep{Axes: []sweep.Axis{
		{Key: "network.architecture", Values: []any{"L1A", "L3A"}},
		{Key: "supervised.batch", Values: []any{100, 1000}},
	}}
	base, err := train.LoadRecipe("thesis")
	if err != nil {
		log.Fatal(err)
	}
	cases, err := s.Cases(base) // which s.Run would train
	fmt.Printf("%q %v %v\n", cases, cases[2].Recipe.Supervised.Batch, err)
	// Output: ["L1A, 100" "L1A, 1000" "L3A, 100" "L3A, 1000"] 100 <nil>
}

func TestTheShippedSweepsAreValid(t *testing.T) {
	paths, _ := filepath.Glob("../bench/sweeps/*.toml")
	if len(paths) == 0 {
		t.Fatal("there are none")
	}
	for _, path := range paths {
		s, err := sweep.Load(path)
		if err != nil {
			t.Fatal(err)
		}
		base, err := train.LoadRecipe(s.Recipes...)
		if err != nil {
			t.Fatal(err)
		}
		if cases, err := s.Cases(base); err != nil || len(cases) < 2 {
			t.Errorf("%s: %d cases, %v", path, len(cases), err)
		}
	}
}

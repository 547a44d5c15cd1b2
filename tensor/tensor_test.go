package tensor_test

import (
	"fmt"
	"log"
	"slices"
	"strings"
	"testing"

	"github.com/valence-ml/valence/kernels"
	"github.com/valence-ml/valence/tensor"
)

func Example() {
	device, err := tensor.Open("cpu", 0)
	if err != nil {
		log.Fatal(err)
	}
	t := tensor.From(device, []float64{1, 2, 3, 4, 5, 6}, 3, 2)
	values, err := tensor.Read[float32](t.Slice(1, 3))
	fmt.Println(t, values, err)
	// Output: float32[3 2] [3 4 5 6] <nil>
}

func TestArenaReusesItsMemory(t *testing.T) {
	arena := tensor.NewArena(tensor.Reference())
	values := []float32{1, 2, 3}
	step := func() {
		arena.Reset()
		tensor.From(arena, values)
		tensor.NewSequences(arena, 2, 5).Slide(arena, kernels.Global)
	}
	step()
	if allocations := testing.AllocsPerRun(5, step); allocations != 0 {
		t.Errorf("a repeated step makes %v allocations", allocations)
	}
	arena.Reset()
	if got, err := tensor.Read[int32](tensor.Zeros(arena, 3)); err != nil || !slices.Equal(got, []int32{0, 0, 0}) {
		t.Errorf("zeros in used memory are %v, %v", got, err)
	}
}

func TestMistakesPanicWithTheirCause(t *testing.T) {
	device := tensor.Reference()
	matrix := tensor.Zeros(device, 3, 2)
	for want, mistake := range map[string]func(){
		"each at least 1":        func() { tensor.Zeros(device, 2, 0) },
		"1 values for the shape": func() { tensor.From(device, []float32{1}, 2) },
		"cannot reshape":         func() { matrix.Reshape(5) },
		"cannot copy":            func() { matrix.CopyFrom(tensor.Zeros(tensor.Reference(), 3, 2)) },
		"has length 0":           func() { tensor.NewSequences(device, 1, 0) },
		"do not fit":             func() { matrix.Split(tensor.NewSequences(device, 4)) },
		"padding below":          func() { tensor.NewSequences(device, 4).Slide(device, kernels.Window{Width: 2}) },
	} {
		t.Run(want, func(t *testing.T) {
			defer func() {
				if got := fmt.Sprint(recover()); !strings.Contains(got, want) {
					t.Errorf("got %q", got)
				}
			}()
			mistake()
		})
	}
}

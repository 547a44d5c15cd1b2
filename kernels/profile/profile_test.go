package profile_test

import (
	"fmt"

	"github.com/valence-ml/valence/kernels"
	"github.com/valence-ml/valence/kernels/profile"
	"github.com/valence-ml/valence/kernels/ref"
)

func Example() {
	var p profile.Profile
	backend, x := p.Watch(ref.Backend[float32]{}), kernels.HostBuffer(make([]float32, 100))
	backend.Affine(x, x, 2, 1) // outside a step, so it does not count
	err := p.Step(func() error {
		backend.Map(kernels.Tanh, x, x)
		backend.Map(kernels.Exp, x, x)
		return backend.Sync()
	})
	for _, e := range p.Entries() {
		fmt.Println(e.Operation, e.Calls, e.Time <= p.Total, err)
	}
	// Output: Map 2 true <nil>
}

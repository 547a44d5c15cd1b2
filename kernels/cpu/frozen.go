package cpu

import (
	"sync"
	"unsafe"

	"github.com/valence-ml/valence/kernels"
)

// frozen is what a backend and its forks keep of weights that will not change.
type frozen struct {
	inBytes bool
	methods sync.Map // of func() method, by layer
}

// A layer is all that preparing a method depends on.
type layer struct {
	weights, table    unsafe.Pointer
	window            kernels.Window
	channels, filters int
}

// Frozen implements [kernels.Freezer].
func (b *Backend) Frozen(inBytes bool) kernels.Backend {
	fork := newBackend(b.simd, 1)
	fork.frozen = &frozen{inBytes: inBytes}
	return fork
}

func (f *frozen) method(b *Backend, block kernels.Block) method {
	key := layer{block.Conv.Weights.Host, nil, block.Conv.Window, block.Conv.Channels, block.Conv.Filters}
	if block.IDs.Present() {
		key.table = block.Conv.X.Host
	}
	if once, ok := f.methods.Load(key); ok {
		return once.(func() method)()
	}
	return f.prepare(b, key, block.Conv)
}

func (f *frozen) prepare(b *Backend, key layer, c kernels.Conv) method {
	once, _ := f.methods.LoadOrStore(key, sync.OnceValue(func() method {
		switch {
		case key.table != nil:
			return new(tapTable).keepFirst(b, c)
		case f.inBytes:
			return newQuantised(b.simd, c)
		default:
			return new(methods).floats(b, c)
		}
	}))
	return once.(func() method)()
}

// Package layers is the convolutional text classifier: its architectures as
// data, its parameters, and its forward pass.
package layers

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// A Layer is a convolution, a max-pooling and a ReLU.
type Layer struct {
	Filters int `json:"filters" toml:"filters"`
	Width   int `json:"width" toml:"width"`
	// The last layer pools over the whole message, and leaves these at 0.
	PoolWidth  int `json:"pool_width,omitempty" toml:"pool_width,omitempty"`
	PoolStride int `json:"pool_stride,omitempty" toml:"pool_stride,omitempty"`
}

// An Architecture is the part of a network between the embeddings and the softmax.
type Architecture struct {
	Layers []Layer `json:"layers" toml:"layers,omitempty,inline"`
	Hidden []int   `json:"hidden" toml:"hidden"` // the sizes of the fully connected ReLU layers
}

// named is Table 5.1 of Deriu's thesis.
var named = map[string][]Layer{
	"L1A": {{300, 5, 0, 0}},
	"L1B": {{200, 5, 0, 0}},
	"L2A": {{200, 4, 4, 2}, {200, 3, 0, 0}},
	"L2B": {{200, 6, 6, 2}, {200, 4, 0, 0}},
	"L3A": {{200, 4, 4, 2}, {200, 3, 3, 1}, {200, 2, 0, 0}},
	"L3B": {{200, 3, 3, 1}, {200, 3, 3, 1}, {200, 3, 0, 0}},
	"L3C": {{200, 3, 3, 2}, {200, 4, 4, 1}, {200, 5, 0, 0}},
	"L3D": {{200, 3, 3, 1}, {200, 5, 5, 3}, {200, 7, 0, 0}},
	"L3E": {{200, 7, 7, 4}, {200, 5, 5, 2}, {200, 3, 0, 0}},
	"L3F": {{200, 6, 6, 3}, {200, 3, 4, 2}, {200, 3, 0, 0}},
	"L3G": {{200, 8, 3, 2}, {200, 6, 4, 1}, {200, 3, 0, 0}},
	"L3H": {{300, 4, 4, 2}, {300, 3, 3, 1}, {300, 2, 0, 0}},
}

// Names lists the architectures that [Named] knows.
func Names() []string { return slices.Sorted(maps.Keys(named)) }

// Named returns one of the thesis's twelve architectures, such as "L3A".
func Named(name string) (Architecture, error) {
	layers, ok := named[strings.ToUpper(name)]
	if !ok {
		return Architecture{}, fmt.Errorf("unknown architecture %q; choose one of %s", name, strings.Join(Names(), ", "))
	}
	return Architecture{Layers: slices.Clone(layers), Hidden: []int{layers[len(layers)-1].Filters}}, nil
}

// Limits on an architecture, far above real use. They keep a damaged file from asking for terabytes.
const (
	maxLayers = 64
	maxWindow = 256
	maxUnits  = 16384
)

// Validate reports the first setting that makes no network.
func (a Architecture) Validate() error {
	if len(a.Layers) == 0 || len(a.Layers)+len(a.Hidden) > maxLayers {
		return fmt.Errorf("an architecture needs a convolutional layer, and at most %d layers in all", maxLayers)
	}
	within := func(n, limit int) bool { return 1 <= n && n <= limit }
	for i, l := range a.Layers {
		switch last := i == len(a.Layers)-1; {
		case !within(l.Filters, maxUnits) || !within(l.Width, maxWindow):
			return fmt.Errorf("layer %d needs 1 to %d filters and a width of 1 to %d", i+1, maxUnits, maxWindow)
		case last && (l.PoolWidth != 0 || l.PoolStride != 0):
			return errors.New("the last layer pools over the whole message; remove its pool_width and pool_stride")
		case !last && (!within(l.PoolWidth, maxWindow) || !within(l.PoolStride, maxWindow)):
			return fmt.Errorf("layer %d needs a pool_width and a pool_stride of 1 to %d", i+1, maxWindow)
		}
	}
	for i, units := range a.Hidden {
		if !within(units, maxUnits) {
			return fmt.Errorf("hidden layer %d needs 1 to %d units", i+1, maxUnits)
		}
	}
	return nil
}

package kernels

import "math"

// Dropout decides the fate of each element from its index alone, so every
// backend draws the same mask, in any order, and need not store it.
type Dropout struct {
	Rate float64 // the share that is dropped, in [0, 1)
	Seed uint64  // well mixed: its halves are used as they are
}

// Keeps reports whether the element at index survives.
func (d Dropout) Keeps(index int) bool {
	// Wellons's lowbias32 hash, keyed between its rounds.
	x := d.Counter(index)
	x = (x^x>>16)*0x7feb352d ^ d.Key()
	x = (x ^ x>>15) * 0x846ca68b
	return int32((x^x>>16)&math.MaxInt32) > d.Threshold()
}

// Counter is the hash's input for an element.
func (d Dropout) Counter(index int) uint32 { return uint32(d.Seed) + uint32(index) }

// Key is the hash's key.
func (d Dropout) Key() uint32 { return uint32(d.Seed >> 32) }

// Threshold is the greatest 31-bit draw that is dropped.
func (d Dropout) Threshold() int32 { return int32(d.Rate*(1<<31)) - 1 }

// Scale is the factor on kept elements, which preserves the expected value.
func (d Dropout) Scale() float64 { return 1 / (1 - d.Rate) }

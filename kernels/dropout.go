package kernels

import "math"

// Dropout decides the fate of each element from its index alone, so every
// backend draws the same mask, in any order, and need not store it.
type Dropout struct {
	Rate float64 // the share that is dropped, in [0, 1)
	Seed uint64  // from Scramble: its halves are used as they are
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

// Scramble turns related numbers, such as a count of steps, into unrelated
// seeds. It is a step of SplitMix64.
func Scramble(x uint64) uint64 {
	x += 0x9e3779b97f4a7c15
	x = (x ^ x>>30) * 0xbf58476d1ce4e5b9
	x = (x ^ x>>27) * 0x94d049bb133111eb
	return x ^ x>>31
}

package train

import (
	"math/bits"

	"github.com/valence-ml/valence/kernels"
)

// A permutation shuffles 0 to n-1 in no memory, so a corpus of any size is
// shuffled whole, and a run can resume at any place in it. It is a Feistel
// network on the next power of four, applied until the result is below n.
type permutation struct {
	n, key   uint64
	halfBits int
}

func newPermutation(n int, keys ...uint64) permutation {
	p := permutation{n: uint64(n), halfBits: max((bits.Len(uint(n-1))+1)/2, 2)}
	for _, key := range keys {
		p.key = kernels.Scramble(p.key ^ key)
	}
	return p
}

func (p permutation) at(i int) int {
	const rounds = 6
	mask := uint64(1)<<p.halfBits - 1
	for x := uint64(i); ; {
		left, right := x>>p.halfBits, x&mask
		for round := range uint64(rounds) {
			left, right = right, left^kernels.Scramble(p.key^round<<56^right)&mask
		}
		if x = left<<p.halfBits | right; x < p.n {
			return int(x)
		}
	}
}

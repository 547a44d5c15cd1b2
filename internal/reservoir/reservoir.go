// Package reservoir keeps a uniform random choice from a stream of unknown length.
package reservoir

import "math/rand/v2"

// A Sample has up to Most of the items that it was offered.
type Sample[T any] struct {
	Most    int
	Random  *rand.Rand
	Items   []T
	offered int
}

// Offer calls item only if it keeps the result.
func (s *Sample[T]) Offer(item func() T) {
	if s.offered++; len(s.Items) < s.Most {
		s.Items = append(s.Items, item())
	} else if i := s.Random.IntN(s.offered); i < s.Most {
		s.Items[i] = item()
	}
}

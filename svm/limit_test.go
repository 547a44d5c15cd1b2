package svm

import (
	"errors"
	"testing"
)

// Full rows of ones take no memory, so this is a real problem of that size.
func TestOver2To31EntriesAreRefused(t *testing.T) {
	const width = 1 << 29
	p := &Problem{X: Matrix{width: width, ends: []int{width, 2 * width, 3 * width, 4 * width}}, Labels: []int{1, 2, 1, 2}}
	if _, _, err := Train(t.Context(), p, Defaults()); !errors.Is(err, errTooManyEntries) {
		t.Errorf("got %v", err)
	}
}

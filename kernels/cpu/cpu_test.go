package cpu

import (
	"strings"
	"testing"

	"github.com/valence-ml/valence/internal/simd"
	"github.com/valence-ml/valence/kernels/kerneltest"
)

// The suite also compares each backend with its one-thread fork, to the bit.
func TestConformance(t *testing.T) {
	for _, set := range simd.Supported() {
		t.Run(set.String(), func(t *testing.T) { kerneltest.Run(t, newBackend(set, 3)) })
	}
}

func TestEnvironmentPicksTheInstructionSet(t *testing.T) {
	t.Setenv(simd.LevelVariable, "portable")
	if b, err := New(1); err != nil || b.Name() != "cpu (portable, 1 thread)" {
		t.Errorf("got %v, %v", b, err)
	}
	t.Setenv(simd.LevelVariable, "mmx")
	if _, err := New(1); err == nil || !strings.Contains(err.Error(), "portable") {
		t.Errorf("the error should list what can run; got %v", err)
	}
}

package cuda_test

import (
	"errors"
	"io/fs"
	"strconv"
	"testing"

	"github.com/valence-ml/valence/internal/must"
	"github.com/valence-ml/valence/kernels/cuda"
	"github.com/valence-ml/valence/kernels/cuda/internal/emulator"
	"github.com/valence-ml/valence/kernels/cuda/internal/ptx"
	"github.com/valence-ml/valence/kernels/kerneltest"
)

// oldest is the first architecture for each precision.
var oldest = map[cuda.Precision]int{cuda.Float32: 70, cuda.TF32: 80}

func eachPrecision(t *testing.T, test func(*testing.T, *emulator.Driver, *cuda.Backend)) {
	t.Helper()
	for precision, capability := range oldest {
		t.Run(string(precision), func(t *testing.T) {
			t.Parallel()
			card := emulator.New(capability)
			test(t, card, must.Get(cuda.OpenOn(card, precision))(t))
		})
	}
}

func TestConformanceOnTheInterpreter(t *testing.T) {
	eachPrecision(t, func(t *testing.T, _ *emulator.Driver, b *cuda.Backend) { kerneltest.Run(t, b) })
}

func realGPU(tb testing.TB, precision cuda.Precision) *cuda.Backend {
	tb.Helper()
	devices, _, err := cuda.Devices()
	if errors.Is(err, cuda.ErrNoDriver) || len(devices) == 0 || devices[0].Capability < oldest[precision] {
		tb.Skip("no GPU for this precision: ", err)
	}
	return must.Get(cuda.OpenReal(precision))(tb)
}

func TestConformanceOnAGPU(t *testing.T) {
	for precision := range oldest {
		t.Run(string(precision), func(t *testing.T) { kerneltest.Run(t, realGPU(t, precision)) })
	}
}

// ISA 8.0 is the newest that every driver for CUDA 12 can load.
func TestThePTXLoadsOnEveryCUDA12Driver(t *testing.T) {
	for precision, capability := range oldest {
		module := must.Get(ptx.Parse(string(must.Get(fs.ReadFile(cuda.Embedded, "ptx/"+string(precision)+".ptx"))(t))))(t)
		if version := must.Get(strconv.ParseFloat(module.Version, 64))(t); !(version <= 8.0) || module.Target != capability {
			t.Errorf("%s is ISA %s for sm_%d", precision, module.Version, module.Target)
		}
	}
}

package cuda

import (
	"embed"
	"fmt"
	"io/fs"
	"os"
	"runtime"

	"github.com/valence-ml/valence/kernels/cuda/internal/driver"
)

//go:embed ptx/*.ptx
var embedded embed.FS

// PTXVariable names the environment variable for a folder whose float32.ptx and
// tf32.ptx are loaded in place of the embedded ones.
const PTXVariable = "VALENCE_PTX"

// A kernel is an entry point of the PTX.
type kernel uint8

// The kernels whose results nothing needs until a step's end come last, in the
// order in which they are wanted. They wait, so that each has one launch for all layers.
const (
	copyKernel kernel = iota
	elementwiseKernel
	gatherKernel
	normaliseKernel
	planKernel
	poolKernel
	unpoolKernel
	averagedKernel
	productNN
	productNT
	productTT
	productTN
	sumGroupsKernel
	updateKernel
	kernelCount

	firstPatient = productTN
)

var kernelNames = [kernelCount]string{
	"copy", "elementwise", "gather", "normalise", "plan", "pool", "unpool", "averaged",
	"product_nn", "product_nt", "product_tt", "product_tn", "sum_groups", "update",
}

func (k kernel) isProduct() bool { return productNN <= k && k <= productTN }

// The sizes of blocks, as in the source.
const (
	blockThreads   = 256
	blockWarps     = blockThreads / 32
	productThreads = 128
)

func (k kernel) threads() int {
	if k.isProduct() {
		return productThreads
	}
	return blockThreads
}

// A card is a GPU with the kernels loaded. A backend and its forks share one.
type card struct {
	driver.Driver
	driver.Info
	number    int
	precision Precision
	context   driver.Context
	functions [kernelCount]driver.Function
}

// within makes driver calls. A context is current on one OS thread, and a
// goroutine may be on another each time.
func (c *card) within(calls func() error) error {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	if err := c.SetContext(c.context); err != nil {
		return err
	}
	return calls()
}

func (c *card) loadKernels() error {
	folder, _ := fs.Sub(embedded, "ptx") // the name is valid
	if path := os.Getenv(PTXVariable); path != "" {
		folder = os.DirFS(path)
	}
	modules := map[Precision]driver.Module{}
	for k := range kernelCount {
		precision := Float32
		if k.isProduct() {
			precision = c.precision
		}
		if _, loaded := modules[precision]; !loaded {
			source, err := fs.ReadFile(folder, string(precision)+".ptx")
			if err != nil {
				return fmt.Errorf("%s: %w", PTXVariable, err)
			}
			if modules[precision], err = c.LoadModule(string(source)); err != nil {
				return fmt.Errorf("%s.ptx: %w", precision, err)
			}
		}
		var err error
		if c.functions[k], err = c.Function(modules[precision], kernelNames[k]); err != nil {
			return fmt.Errorf("%s in %s.ptx: %w", kernelNames[k], precision, err)
		}
	}
	return nil
}

package cuda

import (
	"testing"

	"github.com/valence-ml/valence/kernels/cuda/internal/driver"
)

// Embedded is the PTX.
var Embedded = embedded

// OpenOn skips the self-test.
func OpenOn(d driver.Driver, precision Precision) (*Backend, error) { return open(d, 0, precision) }

// UseDriver makes d the machine's driver for the length of a test, which must not be parallel.
func UseDriver(t *testing.T, d driver.Driver, err error) {
	t.Helper()
	before := openDriver
	openDriver = func() (driver.Driver, error) { return d, err }
	t.Cleanup(func() { openDriver = before })
}

// OpenReal skips the self-test too, so that the suite can say which operation is wrong.
func OpenReal(precision Precision) (*Backend, error) {
	d, err := openDriver()
	if err != nil {
		return nil, err
	}
	return open(d, 0, precision)
}

//go:build !((linux || windows) && (amd64 || arm64) && !nocuda)

package driver

import "fmt"

// Open fails: this build has no binding.
func Open() (Driver, error) { return nil, fmt.Errorf("%w: this build leaves CUDA out", ErrNoDriver) }

//go:build (linux || windows) && (amd64 || arm64) && !nocuda && !gorgonia

package driver

// Open loads and initialises the driver.
func Open() (Driver, error) { return openDynamic() }

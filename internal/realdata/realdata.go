// Package realdata finds the public data sets for the tests and benchmarks that
// use them. They cannot be redistributed, so they live outside the repository.
package realdata

import (
	"os"
	"path/filepath"
	"runtime"
	"testing"
)

// Path returns a path in the data folder, and skips the test if there is no such
// folder. It is $VALENCE_DATA, or ../shared/data beside the checkout.
func Path(tb testing.TB, name string) string {
	tb.Helper()
	folder := os.Getenv("VALENCE_DATA")
	if folder == "" {
		_, thisFile, _, _ := runtime.Caller(0)
		folder = filepath.Join(filepath.Dir(thisFile), "..", "..", "..", "shared", "data")
	}
	if _, err := os.Stat(folder); err != nil {
		tb.Skip("no data folder: set VALENCE_DATA")
	}
	return filepath.Join(folder, name)
}

//go:build (amd64 || arm64) && !nocuda

package driver

import "github.com/ebitengine/purego"

func openLibrary() (lookUp func(string) (uintptr, error), _ error) {
	library, err := purego.Dlopen("libcuda.so.1", purego.RTLD_NOW)
	return func(name string) (uintptr, error) { return purego.Dlsym(library, name) }, err
}

//go:build (amd64 || arm64) && !nocuda

package driver

import "golang.org/x/sys/windows"

func openLibrary() (lookUp func(string) (uintptr, error), _ error) {
	library, err := windows.LoadLibraryEx("nvcuda.dll", 0, windows.LOAD_LIBRARY_SEARCH_SYSTEM32)
	return func(name string) (uintptr, error) { return windows.GetProcAddress(library, name) }, err
}

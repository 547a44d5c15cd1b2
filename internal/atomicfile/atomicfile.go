// Package atomicfile replaces a file whole or not at all.
package atomicfile

import (
	"bufio"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

const partial = ".partial"

// Write gives fill a temporary file beside path, and renames it once it is on disk.
// A path that is not a regular file, such as a pipe, is written directly.
func Write(path string, fill func(io.Writer) error) error {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return write(path, os.O_WRONLY, fill)
	}
	temporary := path + "." + rand.Text()[:8] + partial
	err := write(temporary, os.O_WRONLY|os.O_CREATE|os.O_EXCL, fill)
	if err == nil {
		err = os.Rename(temporary, path)
	}
	if err == nil {
		return nil
	}
	_ = os.Remove(temporary) // it may never have been made
	if cause, ok := errors.AsType[*fs.PathError](err); ok && cause.Path == temporary {
		return fmt.Errorf("cannot write %s: %w", path, cause.Err)
	}
	return err
}

func write(path string, flags int, fill func(io.Writer) error) error {
	file, err := os.OpenFile(path, flags, 0o666)
	if err != nil {
		return err
	}
	buffered := bufio.NewWriterSize(file, 1<<20)
	if err = fill(buffered); err == nil {
		err = buffered.Flush()
	}
	if err == nil && flags&os.O_CREATE != 0 {
		err = file.Sync()
	}
	return errors.Join(err, file.Close())
}

// Clean removes the temporary files that a killed process left while writing path.
func Clean(path string) error {
	folder, name := filepath.Split(path)
	entries, err := os.ReadDir(filepath.Clean(folder))
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), name+".") && strings.HasSuffix(entry.Name(), partial) {
			err = errors.Join(err, os.Remove(filepath.Join(folder, entry.Name())))
		}
	}
	return err
}

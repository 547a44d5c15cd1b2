package datafile

import (
	"cmp"
	"fmt"
	"io"
	"path/filepath"
	"strings"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"

	"github.com/valence-ml/valence/internal/atomicfile"
)

func lastExtension(name string) string { return strings.ToLower(filepath.Ext(name)) }

// Extension returns a name's extension in lower case, passing over that of any compression.
func Extension(name string) string {
	if last := lastExtension(name); last == ".gz" || last == ".zst" {
		name = name[:len(name)-len(last)]
	}
	return lastExtension(name)
}

// Decompress undoes the compression that a file's name shows, if any. Closing the result leaves stream open.
func Decompress(stream io.Reader, name string) (io.ReadCloser, error) {
	switch lastExtension(name) {
	case ".gz":
		unzipped, err := gzip.NewReader(stream)
		if err != nil {
			return nil, fmt.Errorf("not a gzip file, in spite of its name (%w)", err)
		}
		return unzipped, nil
	case ".zst":
		decoder, err := zstd.NewReader(stream)
		if err != nil {
			return nil, err
		}
		return decoder.IOReadCloser(), nil
	}
	return io.NopCloser(stream), nil
}

// Create writes a file atomically, with the compression that its name shows, if any.
func Create(path string, fill func(io.Writer) error) error {
	return atomicfile.Write(path, func(w io.Writer) error { return compress(w, path, fill) })
}

func compress(stream io.Writer, name string, fill func(io.Writer) error) error {
	var compressor io.WriteCloser
	switch lastExtension(name) {
	case ".gz":
		compressor = gzip.NewWriter(stream)
	case ".zst":
		compressor, _ = zstd.NewWriter(stream) // only an option can be wrong
	default:
		return fill(stream)
	}
	return cmp.Or(fill(compressor), compressor.Close())
}

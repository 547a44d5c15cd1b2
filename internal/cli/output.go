package cli

import (
	"bufio"
	"cmp"
	"errors"
	"io"
	"os"

	"github.com/valence-ml/valence/internal/atomicfile"
	"github.com/valence-ml/valence/text/datafile"
)

// checkOutput finds out before the work, and not after it, whether a file can be written, and is not an input.
func checkOutput(path string, inputs ...string) error {
	out, err := os.Stat(path)
	for _, input := range inputs {
		if in, inErr := os.Stat(input); err == nil && inErr == nil && os.SameFile(in, out) && out.Mode().IsRegular() {
			return usage("the output, %s, is also an input", path)
		}
	}
	if path == "-" || err == nil && !out.Mode().IsRegular() && !out.IsDir() {
		return nil
	}
	trial := errors.New("only a trial")
	if err := atomicfile.Write(path, func(io.Writer) error { return trial }); !errors.Is(err, trial) {
		return err
	}
	return nil
}

// writeOutput writes a file atomically, compressed if its name says so, or standard output for "-".
func writeOutput(path string, fill func(io.Writer) error) error {
	if path != "-" {
		return datafile.Create(path, fill)
	}
	out := bufio.NewWriter(os.Stdout)
	return cmp.Or(fill(out), out.Flush())
}

// output is what some records turned into, up to any that failed.
type output struct {
	text []byte
	err  error
}

func (o output) write() error {
	if _, err := os.Stdout.Write(o.text); err != nil {
		return err
	}
	return o.err
}

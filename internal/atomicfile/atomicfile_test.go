package atomicfile_test

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/valence-ml/valence/internal/atomicfile"
)

func TestAFailedWriteLeavesTheOldFileAndNothingElse(t *testing.T) {
	folder, full := t.TempDir(), errors.New("disk full")
	path := filepath.Join(folder, "model")
	for _, c := range []struct {
		content string
		failure error
	}{{"old", nil}, {strings.Repeat("new", 1<<20), full}} {
		err := atomicfile.Write(path, func(w io.Writer) error {
			_, err := io.WriteString(w, c.content)
			return errors.Join(err, c.failure)
		})
		content, _ := os.ReadFile(path)
		entries, _ := os.ReadDir(folder)
		if !errors.Is(err, c.failure) || string(content) != "old" || len(entries) != 1 {
			t.Errorf("got %v, with %d bytes in the file and %d files", err, len(content), len(entries))
		}
	}
}

package valence_test

import (
	"os/exec"
	"slices"
	"strings"
	"testing"
)

// storeys has the packages from the bottom up. One may import its own folder's and those of lower storeys.
var storeys = [][]string{
	{"kernels", "internal/atomicfile", "internal/memory", "internal/must", "internal/pipeline", "internal/realdata", "internal/reservoir", "internal/sample"},
	{"internal/simd", "text"},
	{"kernels/ref", "text/datafile"},
	{"kernels/cpu", "kernels/kerneltest", "kernels/profile", "text/corpus", "text/lexicon", "svm", "svm/structured"},
	{"kernels/cuda"},
	{"tensor", "gonumblas", "w2v", "text/pos"},
	{"autodiff", "internal/safetensors", "svm/features"},
	{"layers", "autodiff/gradcheck"},
	{""},
	{"train/metrics"},
	{"train", "inspect"},
	{"sweep"},
	{"internal/report"},
	{"internal/cli"},
	{"cmd/train", "cmd/valence", "bench", "bench/drills"},
}

func TestImportsRunOneWay(t *testing.T) {
	const module = "github.com/valence-ml/valence"
	listed, err := exec.CommandContext(t.Context(), "go", "list", "-f", `{{.ImportPath}} {{join .Imports " "}}`, "./...").Output()
	if err != nil {
		t.Fatal(err)
	}
	storeyOf := func(path string) (string, int) {
		path = strings.TrimPrefix(strings.TrimPrefix(path, module), "/")
		owner, _, _ := strings.Cut(path, "/internal/")
		return owner, slices.IndexFunc(storeys, func(storey []string) bool { return slices.Contains(storey, owner) })
	}
	for line := range strings.Lines(string(listed)) {
		paths := strings.Fields(line)
		name, storey := storeyOf(paths[0])
		if storey < 0 {
			t.Errorf("%s is on no storey", name)
		}
		for _, path := range paths[1:] {
			if other, below := storeyOf(path); strings.HasPrefix(path, module) && other != name && below >= storey {
				t.Errorf("%q imports %q", name, other)
			}
		}
	}
}

package cli_test

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"

	"github.com/valence-ml/valence/internal/realdata"
)

func threeClasses(t *testing.T) string {
	t.Helper()
	random, path := rand.New(rand.NewPCG(1, 1)), filepath.Join(t.TempDir(), "three")
	var content []byte
	for i := range 400 {
		content = fmt.Append(content, []int{5, -2, 0}[i%3])
		for j := range 12 {
			if random.IntN(2) == 0 {
				content = fmt.Appendf(content, " %d:%v", j+1, random.NormFloat64()+float64((i+j)%3))
			}
		}
		content = append(content, '\n')
	}
	if err := os.WriteFile(path, content, 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

// Whichever program trained a model, both must write the same file from it, to the byte.
func TestLIBLINEARReadsOurModelsAndWeReadItsOwn(t *testing.T) {
	if _, err := exec.LookPath("liblinear-train"); err != nil {
		t.Skip("needs Debian's liblinear-tools")
	}
	for name, find := range map[string]func(*testing.T) string{
		"heart_scale": func(t *testing.T) string { return realdata.Path(t, "libsvm/heart_scale") }, "three classes": threeClasses,
	} {
		t.Run(name, func(t *testing.T) {
			data, model, out := find(t), filepath.Join(t.TempDir(), "model"), filepath.Join(t.TempDir(), "out")
			run := func(command []string, arguments ...string) []byte {
				printed, err := exec.CommandContext(t.Context(), command[0], slices.Concat(command[1:], arguments)...).Output()
				if err != nil {
					t.Fatal(command, arguments, err)
				}
				written, _ := os.ReadFile(out)
				return append(printed, written...)
			}
			for solver := range 8 {
				trainers := [][]string{{"liblinear-train"}, {"valence", "svm", "train"}}
				if solver == 4 || solver == 7 {
					trainers = trainers[:1]
				}
				for _, trainer := range trainers {
					run(trainer, "-q", "-s", fmt.Sprint(solver), "-B", fmt.Sprint(solver%3-1), data, model)
					probabilities := map[bool]string{true: "1", false: "0"}[solver == 0 || solver >= 6]
					theirs := run([]string{"liblinear-predict"}, "-b", probabilities, data, model, out)
					if ours := run([]string{"valence", "svm", "predict"}, "-b", probabilities, data, model, out); !bytes.Equal(ours, theirs) {
						t.Errorf("%v -s %d:\n%.200s\nwant\n%.200s", trainer, solver, ours, theirs)
					}
				}
			}
		})
	}
}

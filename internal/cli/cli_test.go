package cli_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/valence-ml/valence"
	"github.com/valence-ml/valence/internal/cli"
	"github.com/valence-ml/valence/internal/realdata"
	"github.com/valence-ml/valence/internal/sample"
	"github.com/valence-ml/valence/train"
)

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){
		"valence": func() { os.Exit(cli.Valence(os.Args[1:])) },
		"train":   func() { os.Exit(cli.Train(os.Args[1:])) },
	})
}

func TestScripts(t *testing.T) {
	root, err := filepath.Abs("../..")
	if err != nil {
		t.Fatal(err)
	}
	testscript.Run(t, testscript.Params{
		Dir: "testdata",
		Setup: func(env *testscript.Env) error {
			env.Setenv("SMALL", filepath.Join(root, "train/testdata/small.toml"))
			env.Setenv("V1", filepath.Join(root, "testdata/v1"))
			env.Setenv("MODEL", filepath.Join(root, "testdata/v1/finished"))
			_, err := sample.Write(env.WorkDir)
			return err
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){"fails": fails},
	})
}

// fails runs a command that must end with the exit status given first.
func fails(ts *testscript.TestScript, _ bool, arguments []string) {
	if err := ts.Exec(arguments[1], arguments[2:]...); fmt.Sprint(err) != "exit status "+arguments[0] {
		ts.Fatalf("got %v, want exit status %s", err, arguments[0])
	}
}

func succeed(t *testing.T, arguments ...string) []byte {
	t.Helper()
	var messages bytes.Buffer
	command := exec.CommandContext(t.Context(), "valence", arguments...)
	command.Stderr = &messages
	output, err := command.Output()
	if err != nil {
		t.Fatalf("%v: %v\n%s", arguments, err, &messages)
	}
	return output
}

func TestAKilledRunResumesToTheSameModel(t *testing.T) {
	folder := t.TempDir()
	files, err := sample.Write(folder)
	if err != nil {
		t.Fatal(err)
	}
	command := func(out string) []string {
		return []string{
			"train", "--recipe=../../train/testdata/small.toml", "--epochs=12", "--threads=1", "--resume", "--checkpoint-every=5ms",
			"--corpus", files.Raw, "--distant", files.Raw, "--train", files.Labelled, "--out", filepath.Join(folder, out),
		}
	}
	began := time.Now()
	succeed(t, command("whole")...)
	duration, random := time.Since(began), rand.New(rand.NewPCG(1, 1))
	whole, _ := os.ReadFile(filepath.Join(folder, "whole", valence.FileName))
	for round := range 10 {
		out := fmt.Sprint("killed", round)
		for range 5 {
			process := exec.CommandContext(t.Context(), "valence", command(out)...)
			if err := process.Start(); err != nil {
				t.Fatal(err)
			}
			time.Sleep(time.Duration(random.Float64() * float64(duration) / 3))
			_ = process.Process.Kill() // it may have finished
			if _ = process.Wait(); process.ProcessState.ExitCode() > 0 && process.ProcessState.Exited() {
				t.Fatalf("a resumed run failed: %v", process.ProcessState)
			}
		}
		succeed(t, command(out)...)
		killed, err := os.ReadFile(filepath.Join(folder, out, valence.FileName))
		entries, _ := os.ReadDir(filepath.Join(folder, out))
		if wanted, _ := os.ReadDir(filepath.Join(folder, "whole")); err != nil || !bytes.Equal(whole, killed) || fmt.Sprint(entries) != fmt.Sprint(wanted) {
			t.Errorf("the models differ (%v), or the files: %v", err, entries)
		}
	}
}

func scoreOf(t *testing.T, arguments ...string) (score train.SetScore) {
	t.Helper()
	if err := json.Unmarshal(succeed(t, append([]string{"eval", "--json"}, arguments...)...), &score); err != nil {
		t.Fatal(err)
	}
	return score
}

// The figures are those of SemEval's scorer, and the matrix is the thesis's Table 6.2.
func TestEvalMatchesTheOfficialScorer(t *testing.T) {
	for predictions, want := range map[string]string{
		"L3A":         "63.58 66.7 64.7 [[2265 755 211] [1915 6025 2402] [347 1643 5069]]",
		"allpositive": "25.49 33.3 34.2 [[0 0 3231] [0 0 10342] [0 0 7059]]",
	} {
		for _, gold := range []string{"scorer/gold-2016test.txt", "thesis/SemEval2016-task4-test.subtask-A.tsv.gz"} {
			s := scoreOf(t, "--predictions", realdata.Path(t, "semeval/scorer/"+predictions+"-2016test.txt"), realdata.Path(t, "semeval/"+gold))
			if got := fmt.Sprintf("%.2f %.1f %.1f %v", *s.F1PN, s.AverageRecall, s.Accuracy, s.Confusion); got != want {
				t.Errorf("%s on %s: got %s, want %s", predictions, gold, got, want)
			}
		}
	}
}

// A part of the real data, so that it is quick. It scores development data only.
func TestThreePhasesLearnFromRealTweets(t *testing.T) {
	raw, out := realdata.Path(t, "distant/emoticon-2011.tsv.gz"), t.TempDir()
	succeed(t, "train", "--corpus", raw, "--distant", raw, "--arch=L1B", "--set=distant.epochs=1", "--epochs=5", "--out", out,
		"--train", realdata.Path(t, "semeval/thesis/task-B-train.20140221.tsv.gz"))
	if s := scoreOf(t, "--model", out, realdata.Path(t, "semeval/twitter-2013dev-A.tsv")); !(*s.F1PN > 52) {
		t.Errorf("F1PN is %v", *s.F1PN)
	}
}

package cli_test

import (
	"bufio"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/valence-ml/valence/internal/must"
	"github.com/valence-ml/valence/internal/sample"
	"github.com/valence-ml/valence/train"
)

func longRun(t *testing.T) (arguments []string, out string) {
	t.Helper()
	files, err := sample.Write(t.TempDir())
	must.Succeed(t, err)
	out = t.TempDir()
	return []string{"train", "--recipe=../../train/testdata/small.toml", "--epochs=30", "--set=supervised.patience=0", "--train", files.Labelled, "--out", out}, out
}

// mustFail runs a shell's command, in which "$@" is the arguments.
func mustFail(t *testing.T, want, script string, arguments ...string) {
	t.Helper()
	command := exec.CommandContext(t.Context(), "bash", append([]string{"-o", "pipefail", "-c", script, "bash"}, arguments...)...)
	if output, _ := command.CombinedOutput(); command.ProcessState.ExitCode() != 1 || !strings.Contains(string(output), want) {
		t.Errorf("%s: %v, and want %q in\n%.500s", script, command.ProcessState, want, output)
	}
}

func TestAnInterruptSavesACheckpoint(t *testing.T) {
	arguments, out := longRun(t)
	command := exec.CommandContext(t.Context(), "valence", arguments...)
	messages, err := command.StderrPipe()
	must.Succeed(t, err)
	must.Succeed(t, command.Start())
	lines := bufio.NewReader(messages)
	for line := ""; !strings.Contains(line, "epoch"); {
		line, err = lines.ReadString('\n')
		must.Succeed(t, err)
	}
	must.Succeed(t, command.Process.Signal(os.Interrupt))
	if rest, _ := io.ReadAll(lines); command.Wait() == nil || !strings.Contains(string(rest), "--resume") {
		t.Errorf("got %s", rest)
	}
	_, err = os.Stat(filepath.Join(out, train.CheckpointFile))
	must.Succeed(t, err)
	succeed(t, "train", "--resume", "--out", out)
}

// A limit on a file's size fails a write part of the way through, as a full disk does.
func TestAFullDiskLeavesNoHalfFile(t *testing.T) {
	arguments, out := longRun(t)
	mustFail(t, "cannot write "+filepath.Join(out, train.CheckpointFile), `ulimit -f 40; valence "$@" --checkpoint-every=1ms`, arguments...)
	entries, err := os.ReadDir(out)
	if err != nil || slices.ContainsFunc(entries, func(e os.DirEntry) bool { return strings.Contains(e.Name(), "safetensors") }) {
		t.Errorf("left behind: %v, %v", entries, err)
	}
	succeed(t, "train", "--resume", "--out", out)
	mustFail(t, "no space left", `valence predict --text hello >/dev/full`)
}

func TestAClosedPipeIsReportedAndDoesNotEndTraining(t *testing.T) {
	mustFail(t, "the output was closed", `valence predict < <(yes good) | head -1 >/dev/null`)
	arguments, out := longRun(t)
	mustFail(t, "", `valence "$@" 2>&1 | head -1`, arguments...)
	succeed(t, "predict", "--model", out, "--text", "hello")
}

func TestAFolderThatCannotBeWrittenIsRefusedAtOnce(t *testing.T) {
	arguments, _ := longRun(t)
	mustFail(t, "cannot use the run folder", `valence "$@" --out /proc/valence`, arguments...)
}

func TestLimitsAreRefusedInLittleMemory(t *testing.T) {
	const capped = "ulimit -d 1000000; "
	arguments, _ := longRun(t)
	mustFail(t, "longer than", capped+`valence predict < <(yes good | tr '\n' ' ')`)
	mustFail(t, "longer than", capped+`valence predict --input-format csv < <(echo text; echo '"a'; yes good)`)
	mustFail(t, "weights", capped+`valence "$@" --set 'w2v.dimension=16000' --set 'network.layers=[{filters=16000, width=200}]'`, arguments...)
	mustFail(t, "different labels", capped+`valence train --train - --out "$1" < <(seq 50000 | sed 's/.*/c&\ta b\nc&\tc d/')`, t.TempDir())
}

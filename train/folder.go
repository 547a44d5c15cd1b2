package train

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/gofrs/flock"
	"github.com/pelletier/go-toml/v2"

	"github.com/valence-ml/valence"
	"github.com/valence-ml/valence/internal/atomicfile"
)

// The files of a run, beside [valence.FileName].
const (
	RecipeFile     = "recipe.toml"
	MetricsFile    = "metrics.jsonl"
	VectorsFile    = "vectors.bin"
	CheckpointFile = "checkpoint.safetensors"
	OutOfFoldFile  = "out-of-fold.jsonl"
	PartsFolder    = "parts"
)

// runFiles has the model first, so a folder that is half cleared never looks finished.
var runFiles = []string{valence.FileName, OutOfFoldFile, CheckpointFile, VectorsFile, BeforeDistantFile, AfterDistantFile, MetricsFile, RecipeFile}

// A folder is where a run keeps its files. One run at a time holds it.
type folder struct {
	dir  string
	lock *flock.Flock
}

func (f *folder) path(name string) string { return filepath.Join(f.dir, name) }

func (f *folder) has(name string) bool {
	_, err := os.Stat(f.path(name))
	return err == nil
}

// acquire makes the folder, and locks it.
func (f *folder) acquire() error {
	err := os.MkdirAll(f.dir, 0o777)
	locked := false
	if err == nil {
		f.lock = flock.New(f.path(".lock"))
		locked, err = f.lock.TryLock()
	}
	switch {
	case err != nil:
		return fmt.Errorf("cannot use the run folder: %w; choose another with --out", err)
	case !locked:
		return fmt.Errorf("another run is using %s; wait for it, or choose another folder with --out", f.dir)
	}
	return nil
}

// claim acquires the folder, and makes sure that the run would destroy nothing unasked.
func (f *folder) claim(recipe Recipe, o Options) error {
	switch err := f.acquire(); {
	case err != nil:
		return err
	case o.Overwrite:
		return f.refuseOwnInputs(recipe.Data)
	case o.Resume && f.has(RecipeFile):
		before, err := LoadRecipe(f.path(RecipeFile))
		if err == nil {
			err = sameSettings(before, recipe)
		}
		return f.cannotResume(err)
	case f.has(valence.FileName) || f.has(OutOfFoldFile):
		return fmt.Errorf("%s holds a finished run; choose another folder with --out, or replace it with --overwrite", f.dir)
	}
	for _, name := range runFiles {
		if f.has(name) {
			return fmt.Errorf("%s holds an unfinished run (%s); go on with --resume, or start again with --overwrite", f.dir, name)
		}
	}
	return nil
}

func (f *folder) cannotResume(cause error) error {
	if cause == nil {
		return nil
	}
	return fmt.Errorf("cannot resume the run in %s: %w; give it what it started with, or start again with --overwrite", f.dir, cause)
}

func (f *folder) refuseOwnInputs(d Data) error {
	for _, input := range []string{d.Vectors, d.Init, filepath.Join(d.Init, valence.FileName), d.Teacher, filepath.Join(d.Teacher, valence.FileName)} {
		for _, name := range []string{VectorsFile, valence.FileName} {
			given, errGiven := os.Stat(input)
			own, errOwn := os.Stat(f.path(name))
			if errGiven == nil && errOwn == nil && os.SameFile(given, own) && input != valence.FileName {
				return fmt.Errorf("--overwrite would delete this run's own input, %s; choose another folder with --out", input)
			}
		}
	}
	return nil
}

func (f *folder) release() error {
	if f.lock == nil {
		return nil
	}
	return f.lock.Unlock()
}

func (f *folder) remove(name string) error {
	if err := os.Remove(f.path(name)); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

// begin clears what must go, and records the recipe.
func (f *folder) begin(recipe Recipe, overwrite bool) error {
	for _, name := range runFiles {
		if err := atomicfile.Clean(f.path(name)); err != nil {
			return err
		}
		if !overwrite {
			continue
		}
		if err := f.remove(name); err != nil {
			return err
		}
	}
	if f.has(RecipeFile) {
		return nil
	}
	return atomicfile.Write(f.path(RecipeFile), func(w io.Writer) error { return toml.NewEncoder(w).Encode(recipe) })
}

func (f *folder) log(r Report) error {
	line, err := json.Marshal(r)
	if err != nil {
		return err
	}
	file, err := os.OpenFile(f.path(MetricsFile), os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o666)
	if err != nil {
		return err
	}
	_, err = file.Write(append(line, '\n'))
	return errors.Join(err, file.Close())
}

// rewindLog drops the reports from the first that a resumed run will make again.
func (f *folder) rewindLog(keep func(Report) bool) error {
	if !f.has(MetricsFile) {
		return nil
	}
	_, size, err := f.readLog(keep)
	if err != nil {
		return err
	}
	return os.Truncate(f.path(MetricsFile), size)
}

// readLog returns the reports before the first that is cut short or unwanted, and the bytes that they take.
func (f *folder) readLog(keep func(Report) bool) (reports []Report, size int64, _ error) {
	content, err := os.ReadFile(f.path(MetricsFile))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, 0, nil
	}
	for line := range bytes.Lines(content) {
		var r Report
		if json.Unmarshal(line, &r) != nil || !keep(r) {
			break
		}
		reports, size = append(reports, r), size+int64(len(line))
	}
	return reports, size, err
}

package train

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/valence-ml/valence"
	"github.com/valence-ml/valence/internal/atomicfile"
	"github.com/valence-ml/valence/internal/safetensors"
)

// A part is a run within a run: word vectors, a distant phase, an ensemble's member or a fold. Its
// folder is named by a digest of all that decides it. So it is trained once for every run that
// shares the folder above, a resumed run finds it, and it can never be out of date.

// vectorsKind is a part that ends after the first phase.
const vectorsKind = "vectors"

// part makes sure that a part is finished, and returns its folder.
func (r *run) part(ctx context.Context, name string, recipe Recipe, data labelledData) (_ string, err error) {
	folderName, err := partName(recipe, data)
	if err != nil {
		return "", err
	}
	options := r.Options
	options.Folder = filepath.Join(r.Shared, folderName)
	options.Resume, options.Overwrite, options.FeatureFile = true, false, ""
	p := &run{Recipe: recipe, Options: options, labelledData: data, folder: folder{dir: options.Folder}, isPart: true}
	if p.finished() {
		return p.Folder, nil
	}
	r.note("Training %s, in %s.", name, p.Folder)
	defer func() { err = errors.Join(err, p.close()) }()
	if err := p.folder.acquire(); err != nil {
		return "", err
	}
	if err := p.produce(ctx); err != nil {
		return "", err
	}
	return p.Folder, p.folder.remove(CheckpointFile)
}

func (r *run) partModel(ctx context.Context, name string, recipe Recipe, data labelledData) (*valence.Model, error) {
	folder, err := r.part(ctx, name, recipe, data)
	if err != nil {
		return nil, err
	}
	return r.loadOnCPU(filepath.Join(folder, valence.FileName))
}

// beginParts starts a run that is made of parts. Like any other, it reads all its files
// before it changes the folder, and resumes only on the data that it began with.
func (r *run) beginParts(ctx context.Context) error {
	name, err := partName(r.Recipe, r.labelledData)
	if err != nil {
		return err
	}
	if r.Resume && r.folder.has(CheckpointFile) {
		c, err := r.readCheckpoint(name, nil)
		if err != nil {
			return err
		}
		return errors.Join(c.close(), r.folder.begin(r.Recipe, false))
	}
	if !r.isPart {
		if err := r.checkInputs(ctx); err != nil {
			return err
		}
	}
	if err := r.folder.begin(r.Recipe, r.Overwrite); err != nil {
		return err
	}
	return r.saveCheckpoint(safetensors.NewWriter(checkpointFormat), position{Fingerprint: name})
}

func (r Recipe) usesLexicons() bool {
	return r.Kind == svmKind || r.Tokenizer.Respell || r.Kind == networkKind && r.Network.Channels
}

// borrowPhases replaces the run's first phases by parts. The vectors are the same for every seed.
func (r *run) borrowPhases(ctx context.Context) error {
	unlabelled := labelledData{train: new(Set), dev: new(Set)}
	if d := &r.Data; len(d.Corpus) > 0 && r.Kind != vectorsKind {
		recipe := Recipe{Kind: vectorsKind, Seed: 1, Tokenizer: r.Tokenizer, W2V: r.W2V, Data: Data{Corpus: d.Corpus, Lexicons: d.Lexicons, Options: d.Options, Hashtags: min(d.Hashtags, 1)}}
		folder, err := r.part(ctx, "the word vectors", recipe, unlabelled)
		if err != nil {
			return err
		}
		d.Corpus, d.Vectors = nil, filepath.Join(folder, VectorsFile)
	}
	if !r.hasDistantPhase() || len(r.train.Texts) == 0 {
		return nil
	}
	recipe := r.Recipe
	recipe.Seed, recipe.Distant.Seed, recipe.Half = int64(r.startSeed()), 0, false
	recipe.Supervised, recipe.Data.Teacher, recipe.Data.BiasByFile, recipe.Network.Pieces = Supervised{}, "", false, false
	recipe.Data.Train, recipe.Data.Dev, recipe.Data.Monitor, recipe.Data.Test = nil, nil, nil, nil
	folder, err := r.part(ctx, "the distant phase", recipe, unlabelled)
	r.Data.Distant, r.Data.Vectors, r.Data.Init, r.borrowed = nil, "", folder, folder
	return err
}

// adoptHistory copies what a borrowed distant phase recorded, so that the run's folder tells the whole story.
func (r *run) adoptHistory() error {
	for _, name := range []string{BeforeDistantFile, AfterDistantFile, MetricsFile} {
		if r.borrowed == "" || r.folder.has(name) {
			continue
		}
		content, err := os.ReadFile(filepath.Join(r.borrowed, name))
		if err == nil {
			err = atomicfile.Write(r.folder.path(name), func(w io.Writer) error {
				_, err := w.Write(content)
				return err
			})
		}
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}

func (r *run) hasDistantPhase() bool {
	return r.Kind == networkKind && len(r.Data.Distant) > 0 && r.Distant.Epochs > 0
}

func (r *run) needsParts() bool {
	return r.Kind == ensembleKind || r.CrossValidate
}

package train

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"math/rand/v2"
	"slices"

	"github.com/valence-ml/valence"
	"github.com/valence-ml/valence/internal/atomicfile"
)

// A fold is the messages of a training set that one model does not see.
type fold struct {
	name    string
	heldOut []int
}

// folds are the training files, which keeps their topics and years apart, or seeded and stratified shares.
func (r *run) folds() (folds []fold) {
	if r.Data.FoldByFile {
		return r.train.byFile()
	}
	for i := range min(r.Data.Folds, len(r.train.Texts)) {
		folds = append(folds, fold{name: fmt.Sprint("fold ", i+1)})
	}
	random, members, dealt := rand.New(rand.NewPCG(r.seed(), 1)), r.train.byLabel(), 0
	for _, label := range slices.Sorted(maps.Keys(members)) {
		for _, i := range random.Perm(len(members[label])) {
			f := &folds[dealt%len(folds)]
			f.heldOut, dealt = append(f.heldOut, members[label][i]), dealt+1
		}
	}
	return folds
}

// eachFold trains a recipe on all but each fold in turn.
func (r *run) eachFold(ctx context.Context, name string, recipe Recipe, data labelledData, visit func(fold, *valence.Model) error) error {
	recipe.CrossValidate = false
	for _, f := range r.folds() {
		rest := data
		rest.train = data.train.without(f.heldOut)
		if present := rest.train.byLabel(); len(present) < len(r.labels) {
			return fmt.Errorf("without %s, the training data has only %d of its %d labels; each label must be in two folds", f.name, len(present), len(r.labels))
		}
		model, err := r.partModel(ctx, name+" without "+f.name, recipe, rest)
		if err != nil {
			return err
		}
		if err := visit(f, model); err != nil {
			return err
		}
	}
	return nil
}

// An outOfFold is a line of OutOfFoldFile.
type outOfFold struct {
	Fold          string    `json:"fold"`
	Truth         string    `json:"truth"`
	Label         string    `json:"label"`
	Probabilities []float32 `json:"probabilities"`
}

// crossValidate scores the recipe on each fold, and on all of them together.
func (r *run) crossValidate(ctx context.Context) (*Result, error) {
	result, lines, all := new(Result), make([]outOfFold, len(r.train.Texts)), make([]valence.Prediction, len(r.train.Texts))
	if err := r.beginParts(ctx); err != nil {
		return nil, err
	}
	err := r.eachFold(ctx, "the recipe", r.Recipe, r.labelledData, func(f fold, model *valence.Model) error {
		heldOut := r.train.subset(f.heldOut)
		predictions, err := model.PredictAll(ctx, heldOut.Texts)
		if err != nil {
			return err
		}
		for i, p := range predictions {
			all[f.heldOut[i]], lines[f.heldOut[i]] = p, outOfFold{f.name, heldOut.Labels[i], p.Label, p.Probabilities}
		}
		score, err := heldOut.score(predictions)
		result.Scores = append(result.Scores, SetScore{f.name, score})
		return err
	})
	if err != nil {
		return nil, err
	}
	score, err := r.train.score(all)
	if result.Scores = append(result.Scores, SetScore{"all folds", score}); err != nil {
		return nil, err
	}
	err = atomicfile.Write(r.folder.path(OutOfFoldFile), func(w io.Writer) (err error) {
		for i, encoder := 0, json.NewEncoder(w); i < len(lines) && err == nil; i++ {
			err = encoder.Encode(lines[i])
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	return result, r.logScores(result.Scores)
}

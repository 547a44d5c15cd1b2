package train

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/pelletier/go-toml/v2"

	"github.com/valence-ml/valence"
)

// Ensemble is the settings of a model that is made of others.
type Ensemble struct {
	// Stack combines the members by a linear SVM on their out-of-fold opinions, in place of their average.
	Stack bool `toml:"stack"`
	// Each member is recipe keys, laid over the ensemble's own with the kind "network" and a seed of its own.
	Members []map[string]any `toml:"members,omitempty"`
}

// members returns the recipe of each.
func (r Recipe) members() ([]Recipe, error) {
	if n := len(r.Ensemble.Members); n == 0 || n > valence.MaxMembers {
		return nil, fmt.Errorf("members must be 1 to %d tables, not %d", valence.MaxMembers, n)
	}
	base := r
	base.Kind, base.Ensemble, base.CrossValidate, base.Half = networkKind, Ensemble{}, false, false
	members := make([]Recipe, len(r.Ensemble.Members))
	for i, keys := range r.Ensemble.Members {
		name, base := fmt.Sprint("member ", i+1), base
		base.Seed += int64(i)
		member, err := base.With(name, keys)
		if err != nil {
			return nil, err
		}
		if keys["data"] != nil || member.CrossValidate || member.Kind == ensembleKind || member.SVM.ReadsEarlier && !r.Ensemble.Stack {
			return nil, fmt.Errorf("%s cannot set data or cross_validate, or be an ensemble, and only in a stack can it read the earlier ones", name)
		}
		if err := member.validateAlone(); err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
		members[i] = member
	}
	return members, nil
}

// With returns a copy of the recipe with some keys changed, as [Recipe.Override] would. It shares no memory with r.
func (r Recipe) With(name string, keys map[string]any) (changed Recipe, _ error) {
	own, errOwn := toml.Marshal(r)
	changes, errChanges := toml.Marshal(keys)
	if err := errors.Join(errOwn, errChanges, toml.Unmarshal(own, &changed)); err != nil {
		return changed, err
	}
	err := changed.Override(name, changes)
	return changed, err
}

func (r *run) trainEnsemble(ctx context.Context) (*valence.Model, error) {
	if err := r.beginParts(ctx); err != nil {
		return nil, err
	}
	recipes, _ := r.members() // checked with the recipe
	var e valence.Ensemble
	outOfFold, dev := r.train.withOpinions(), r.dev.withOpinions()
	for i, recipe := range recipes {
		name, data := fmt.Sprintf("member %d of %d", i+1, len(recipes)), r.labelledData
		if data.monitor = nil; recipe.SVM.ReadsEarlier {
			data.train, data.dev = outOfFold.withOpinions(), dev.withOpinions()
		}
		member, err := r.partModel(ctx, name, recipe, data)
		if err == nil && r.Ensemble.Stack {
			err = r.eachFold(ctx, name, recipe, data, func(f fold, model *valence.Model) error {
				heldOut := outOfFold.subset(f.heldOut)
				err := model.Consult(ctx, heldOut.Texts, heldOut.opinions)
				for j, place := range f.heldOut {
					outOfFold.opinions[place] = heldOut.opinions[j]
				}
				return err
			})
			err = errors.Join(err, member.Consult(ctx, dev.Texts, dev.opinions))
		}
		if err != nil {
			return nil, err
		}
		e.Members, e.Weights = append(e.Members, member), append(e.Weights, float32(recipe.Weight))
	}
	if r.Ensemble.Stack {
		return r.stack(ctx, e.Members, outOfFold, dev)
	}
	return Average(ctx, e.Members, e.Weights, r.dev)
}

// Average combines models by the weighted mean of their log-probabilities. If dev has messages, which
// no member may have trained on, it also scales that mean so that the probabilities are calibrated.
func Average(ctx context.Context, members []*valence.Model, weights []float32, dev *Set) (*valence.Model, error) {
	e, total := valence.Ensemble{Members: members, Weights: slices.Clone(weights)}, float32(0)
	for _, weight := range weights {
		if total += weight; !(weight > 0 && weight <= mostWeight) {
			return nil, fmt.Errorf("a member's weight must be above 0 and at most %v, not %v", mostWeight, weight)
		}
	}
	scale(e.Weights, 1/total)
	model, err := valence.FromEnsemble(e)
	if err != nil || len(dev.Texts) == 0 {
		return model, err
	}
	scores, err := model.Scores(ctx, dev.Texts)
	if err := errors.Join(err, dev.check(model.Labels())); err != nil {
		return nil, err
	}
	scale(e.Weights, sharpness(scores, dev.numbered(model.Labels())))
	return valence.FromEnsemble(e)
}

const mostWeight = 1e6

func scale(values []float32, factor float32) {
	for i := range values {
		values[i] *= factor
	}
}

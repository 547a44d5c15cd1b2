package report

import (
	"context"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/valence-ml/valence"
	"github.com/valence-ml/valence/train"
)

func ofRun(ctx context.Context, folder string, o Options) (*Page, error) {
	folder, err := filepath.Abs(folder)
	if err != nil {
		return nil, err
	}
	model, err := valence.Load(folder)
	if err != nil {
		return nil, err
	}
	recipe, err := train.LoadRecipe(filepath.Join(folder, train.RecipeFile))
	if err != nil {
		return nil, err
	}
	log, err := train.ReadLog(folder)
	if err != nil {
		return nil, err
	}
	if o.Sets == nil {
		if o.Sets, err = train.ReadScoredSets(recipe); err != nil {
			o.OnWarning(fmt.Sprintf("the report has no scores, since the run's data cannot be read (%v); give some with --test", err))
		}
	}
	scores, err := scoreSections(ctx, model, o.Sets)
	if err != nil {
		return nil, err
	}
	embeddings, err := embeddingSection(folder, o.Words)
	if err != nil {
		return nil, err
	}
	filters, err := filterSection(model, o.Sets)
	page := &Page{Title: filepath.Join(filepath.Base(filepath.Dir(folder)), filepath.Base(folder)), Summary: summary(model, recipe)}
	page.add(scores[0], curveSection(log, recipe.Supervised.SelectBy), embeddings, gradientSection(log))
	page.add(scores[1:]...)
	page.add(filters)
	return page, err
}

// add passes over sections that have nothing to show.
func (p *Page) add(sections ...section) {
	for _, s := range sections {
		if len(s.Tables)+len(s.Plots)+len(s.Filters) > 0 {
			p.Sections = append(p.Sections, s)
		}
	}
}

func summary(model *valence.Model, recipe train.Recipe) string {
	what := map[string]string{"svm": "A feature-based SVM", "ensemble": fmt.Sprintf("An ensemble of %d models", len(recipe.Ensemble.Members))}[recipe.Kind]
	if n, ok := model.Network(); ok {
		var layers []string
		for _, l := range n.Layers {
			layers = append(layers, fmt.Sprintf("%d × %d", l.Filters, l.Width))
		}
		what = fmt.Sprintf("A network with %d words of %d dimensions, and filters × width of %s", n.Spec.Words, n.Dimension, strings.Join(layers, ", "))
	}
	return fmt.Sprintf("%s. It has %d labels, and was trained with seed %d.", what, len(model.Labels()), recipe.Seed)
}

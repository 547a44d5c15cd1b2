package train

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/valence-ml/valence"
	"github.com/valence-ml/valence/internal/reservoir"
	"github.com/valence-ml/valence/text/datafile"
)

// Distillation is the phase in which a network imitates a teacher's probabilities.
type Distillation struct {
	Phase
	MaxMessages int `toml:"max_messages"` // drawn from the unlabelled files
	// Spliced is how many more are made from the labelled ones, as the start of one and the end of another.
	Spliced int `toml:"spliced"`
}

// A lesson is messages, and a teacher's probabilities for them.
type lesson struct {
	texts         []string
	probabilities []float32
}

func (r *run) prepareLesson(ctx context.Context) (*lesson, error) {
	teacher, err := r.loadOnCPU(r.Data.Teacher)
	if err != nil {
		return nil, err
	} else if !slices.Equal(teacher.Labels(), r.labels) {
		return nil, fmt.Errorf("the teacher has the labels %.20q, but the training data has %.20q", teacher.Labels(), r.labels)
	}
	drills, err := ReadSet(r.Data.Options, r.Data.Drills...)
	if err == nil {
		err = drills.check(r.labels)
	}
	if err != nil {
		return nil, err
	}
	random := rand.New(rand.NewPCG(r.seed(), 2))
	unlabelled := reservoir.Sample[string]{Most: r.Distillation.MaxMessages, Random: random}
	for _, path := range r.Data.Unlabelled {
		err := datafile.Each(path, r.Data.Options, func(record datafile.Record) error {
			unlabelled.Offer(func() string { return clipped(record.Text) })
			return ctx.Err()
		})
		if err != nil {
			return nil, err
		}
	}
	l := &lesson{texts: append(unlabelled.Items, r.train.Texts...)}
	for range r.Distillation.Spliced {
		first, second := strings.Fields(r.train.Texts[random.IntN(len(r.train.Texts))]), strings.Fields(r.train.Texts[random.IntN(len(r.train.Texts))])
		l.texts = append(l.texts, clipped(strings.Join(append(first[:random.IntN(len(first)+1)], second[random.IntN(len(second)+1):]...), " ")))
	}
	r.note("Distillation: the teacher labels %d messages.", len(l.texts))
	scores, err := teacher.Scores(ctx, l.texts)
	l.texts, l.probabilities = append(l.texts, drills.Texts...), valence.Softmax(scores, len(r.labels))
	for _, label := range drills.numbered(r.labels) {
		const doubt = 0.15 // so that the student is no surer of these than its teacher is of anything
		row := slices.Repeat([]float32{doubt / float32(len(r.labels))}, len(r.labels))
		row[label] += 1 - doubt
		l.probabilities = append(l.probabilities, row...)
	}
	return l, err
}

// clipped also lets go of the chunk of the file that a text came in.
func clipped(text string) string { return strings.Clone(text[:min(len(text), valence.MaxMessage)]) }

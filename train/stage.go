package train

import (
	"cmp"

	"github.com/valence-ml/valence"
	"github.com/valence-ml/valence/kernels"
)

// A stage is a phase of gradient descent, with its data.
type stage struct {
	Phase
	name         string
	seed         uint64
	examples     examples
	labels       []string
	classWeights []float64
	sets         []*Set // scored at each report; the first chooses the weights, unless it is empty
}

func (s *stage) stepsPerEpoch() int { return (s.examples.size()-1)/s.Batch + 1 }

func (s *stage) steps() int { return s.Epochs * s.stepsPerEpoch() }

// seen is the number of examples in so many steps.
func (s *stage) seen(steps int) int64 {
	return int64(steps/s.stepsPerEpoch())*int64(s.examples.size()) + int64(steps%s.stepsPerEpoch()*s.Batch)
}

func (s *stage) reportsAfter(step int) bool {
	reports := func(step int) int { return step * min(s.ReportsPerEpoch, s.stepsPerEpoch()) / s.stepsPerEpoch() }
	return reports(step) > reports(step-1)
}

// fill makes the batch of the step after so many, which depends on nothing but that number.
func (s *stage) fill(m *meal, steps int) {
	epoch, first := steps/s.stepsPerEpoch(), steps%s.stepsPerEpoch()*s.Batch
	order := newPermutation(s.examples.size(), s.seed, uint64(epoch))
	m.Reset()
	m.labels = m.labels[:0]
	for i := range min(s.Batch, s.examples.size()-first) {
		var label int32
		m.ids, label = s.examples.at(m.ids[:0], epoch, order.at(first+i))
		m.Add(m.ids)
		m.labels = append(m.labels, label)
	}
}

func (r *run) stages(network valence.Network) (stages []*stage) {
	seed := kernels.Scramble(r.seed())
	if r.weak != nil {
		examples := newDistantExamples(r.weak, network.Words, r.Distant.MaxMessages, seed)
		r.note("Distant: %d negative and %d positive messages, of which an epoch takes %d each.",
			r.weak.Parts[0].Len(), r.weak.Parts[1].Len(), examples.each)
		stages = append(stages, &stage{Phase: r.Distant.Phase, name: DistantPhase, seed: seed + 1, examples: examples, labels: polarities})
	}
	if len(r.train.Texts) > 0 {
		examples := encodeSet(r.train, r.labels, r.Tokenizer, network.Words)
		r.note("Supervised: %d messages with %d labels, and %d for development.", examples.size(), len(r.labels), len(r.dev.Texts))
		stages = append(stages, &stage{
			Phase: r.Supervised.Phase, name: SupervisedPhase, seed: seed + 2, examples: examples, labels: r.labels,
			classWeights: examples.classWeights(len(r.labels), r.Supervised.ClassWeightPower), sets: append([]*Set{r.dev}, r.monitor...),
		})
	}
	for _, s := range stages {
		// A small set needs small batches, or it gets too few steps to learn from.
		s.Batch = cmp.Or(s.Batch, min(max(s.examples.size()/100, 8), 100))
	}
	return stages
}

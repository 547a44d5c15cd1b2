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
	files        int    // that have a bias of their own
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
	m.labels, m.targets, m.origins = m.labels[:0], m.targets[:0], m.origins[:0]
	for i := range min(s.Batch, s.examples.size()-first) {
		s.examples.add(m, epoch, order.at(first+i))
	}
}

func (r *run) stages(network valence.Network, from start) (stages []*stage, _ error) {
	seed, watched := kernels.Scramble(r.seed()), append([]*Set{r.dev}, r.monitor...)
	if r.weak != nil {
		s, err := r.distantStage(network, kernels.Scramble(r.startSeed()))
		if err != nil {
			return nil, err
		}
		stages = append(stages, s)
	}
	if from.lesson != nil {
		examples := encode(from.lesson.texts, r.Tokenizer, network)
		examples.targets = from.lesson.probabilities
		stages = append(stages, &stage{
			Phase: r.Distillation.Phase, name: DistillationPhase, seed: seed + 3, examples: examples, labels: r.labels,
			sets: append([]*Set{{}}, watched...),
		})
	}
	if len(r.train.Texts) > 0 && r.Supervised.Epochs > 0 {
		if r.Supervised.KeepLast {
			watched = append([]*Set{{}}, watched...)
		}
		examples := encode(r.train.Texts, r.Tokenizer, network)
		for _, label := range r.train.numbered(r.labels) {
			examples.labels = append(examples.labels, int32(label))
		}
		files := 0
		if r.Data.BiasByFile {
			examples.origins = r.train.origins()
			files = len(examples.origins[0])
		}
		r.note("Supervised: %d messages with %d labels, and %d for development.", examples.size(), len(r.labels), len(r.dev.Texts))
		stages = append(stages, &stage{
			Phase: r.Supervised.Phase, name: SupervisedPhase, seed: seed + 2, examples: examples, labels: r.labels,
			classWeights: examples.classWeights(len(r.labels), r.Supervised.ClassWeightPower), sets: watched, files: files,
		})
	}
	for _, s := range stages {
		// A small set needs small batches, or it gets too few steps to learn from.
		s.Batch = cmp.Or(s.Batch, min(max(s.examples.size()/100, 8), 100))
	}
	return stages, nil
}

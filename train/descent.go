package train

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/valence-ml/valence"
	"github.com/valence-ml/valence/internal/safetensors"
	"github.com/valence-ml/valence/kernels"
	"github.com/valence-ml/valence/layers"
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
func (s *stage) fill(batch *layers.Batch, labels []int32, steps int) []int32 {
	epoch, first := steps/s.stepsPerEpoch(), steps%s.stepsPerEpoch()*s.Batch
	order := newPermutation(s.examples.size(), s.seed, uint64(epoch))
	batch.Reset()
	for i := range min(s.Batch, s.examples.size()-first) {
		ids, label := s.examples.at(epoch, order.at(first+i))
		batch.Add(ids)
		labels = append(labels, label)
	}
	return labels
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

// descend runs the phases of gradient descent, from the checkpoint if there is
// one. headLabels are the classes that the network has already been trained for.
func (r *run) descend(ctx context.Context, network valence.Network, headLabels []string) (_ *layers.Network, err error) {
	stages := r.stages(network)
	fingerprint, err := fingerprintOf(network, stages)
	if err != nil {
		return nil, err
	}
	saved, err := r.openCheckpoint(fingerprint, stages)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, saved.close()) }()

	for _, s := range stages {
		if saved.isAfter(s.name) {
			continue
		}
		if !slices.Equal(headLabels, s.labels) {
			network.Network = network.WithNewHead(len(s.labels))
		}
		d := &descent{run: r, stage: s, network: network, position: position{Fingerprint: fingerprint, Phase: s.name}}
		if network.Network, err = d.complete(ctx, saved); err != nil {
			return nil, d.explain(err)
		}
		headLabels = s.labels
	}
	return network.Network, nil
}

// A descent is a stage under way.
type descent struct {
	run     *run
	stage   *stage
	network valence.Network
	position
	trainer         *Trainer
	candidate, best *layers.Network

	lastSave   time.Time
	lastReport time.Time
	reported   int // the step of the last report
}

// complete returns the chosen weights, and frees the network that it started from.
func (d *descent) complete(ctx context.Context, saved *checkpoint) (_ *layers.Network, err error) {
	if d.trainer, err = NewTrainer(d.network.Network, d.stage.Phase, d.stage.seed); err != nil {
		return nil, err
	}
	defer d.trainer.Free()
	d.trainer.ClassWeights, d.best = d.stage.classWeights, d.network.Blank()
	if err := d.restore(saved); err != nil {
		return nil, err
	}
	if !d.Finished {
		if err := d.train(ctx); err != nil {
			return nil, err
		}
	}
	d.network.Free()
	if d.candidate != nil {
		d.candidate.Free()
	}
	if d.BestStep > 0 {
		d.run.note("Chose the weights from epoch %.1f.", d.epoch(d.BestStep))
	}
	return d.best, nil
}

func (d *descent) epoch(step int) float64 { return float64(step) / float64(d.stage.stepsPerEpoch()) }

func (d *descent) train(ctx context.Context) error {
	var batch layers.Batch
	var labels []int32
	d.lastSave, d.lastReport, d.reported = time.Now(), time.Now(), d.Step
	for total := d.stage.steps(); d.Step < total && !d.outOfPatience(); {
		if ctx.Err() != nil || time.Since(d.lastSave) >= d.run.CheckpointEvery {
			if err := cmp.Or(d.save(), ctx.Err()); err != nil {
				return err
			}
		}
		if d.stage.Anneal {
			d.trainer.RateFactor = 1 - float64(d.Step)/float64(total)
		}
		labels = d.stage.fill(&batch, labels[:0], d.Step)
		if err := d.trainer.Step(&batch, labels); err != nil {
			return err
		}
		d.Step++
		d.run.Observer.Progress(d.stage.name, d.stage.seen(d.Step), d.stage.seen(total))
		if d.stage.reportsAfter(d.Step) {
			// A report is never cut short, or a checkpoint could not be told from one made before it.
			if err := d.report(context.WithoutCancel(ctx)); err != nil {
				return err
			}
		}
	}
	if d.BestStep == 0 {
		if err := d.trainer.Snapshot(d.best); err != nil {
			return err
		}
	}
	d.Finished = true
	return d.save()
}

func (d *descent) outOfPatience() bool {
	patience := d.run.Supervised.Patience
	return d.BestStep > 0 && patience > 0 && d.epoch(d.Step-d.BestStep) >= float64(patience)
}

func (d *descent) report(ctx context.Context) (err error) {
	report := Report{Phase: d.stage.name, Step: d.Step, Epoch: d.epoch(d.Step)}
	if report.Loss, err = d.trainer.Loss(); err != nil {
		return err
	}
	report.Rate = float64(d.stage.seen(d.Step)-d.stage.seen(d.reported)) / max(time.Since(d.lastReport).Seconds(), 1e-9)
	if report.Scores, err = d.scoreCandidate(ctx); err != nil {
		return err
	}
	if len(report.Scores) > 0 && len(d.stage.sets[0].Texts) > 0 {
		// A tie goes to the later weights: a small set soon stops telling them apart.
		figure, _ := report.Scores[0].Figure(d.run.Supervised.SelectBy)
		if report.Best = d.BestStep == 0 || figure >= d.BestFigure; report.Best {
			d.BestStep, d.BestFigure, d.best, d.candidate = d.Step, figure, d.candidate, d.best
		}
	}
	err = d.run.report(report)
	d.lastReport, d.reported = time.Now(), d.Step
	return err
}

func (d *descent) scoreCandidate(ctx context.Context) ([]SetScore, error) {
	if !slices.ContainsFunc(d.stage.sets, func(s *Set) bool { return len(s.Texts) > 0 }) {
		return nil, nil
	}
	if d.candidate == nil {
		d.candidate = d.network.Blank()
	}
	if err := d.trainer.Snapshot(d.candidate); err != nil {
		return nil, err
	}
	model, err := valence.FromNetwork(valence.Network{Network: d.candidate, Words: d.network.Words}, d.run.Tokenizer, d.stage.labels, d.run.Threads)
	if err != nil {
		return nil, err
	}
	return evaluate(ctx, model, d.stage.sets)
}

// explain adds the remedy to an error from training.
func (d *descent) explain(err error) error {
	if errors.Is(err, valence.ErrOverflow) || errors.Is(err, safetensors.ErrNotFinite) {
		err = fmt.Errorf("%w: the weights overflowed by step %d", ErrDiverged, d.Step)
	}
	if errors.Is(err, ErrDiverged) {
		return fmt.Errorf("%w; lower %s.optimiser.rate or %[2]s.embeddings.rate (any checkpoint is the last good one)", err, d.stage.name)
	}
	return err
}

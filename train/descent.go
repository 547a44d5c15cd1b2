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
	"github.com/valence-ml/valence/layers"
	"github.com/valence-ml/valence/tensor"
)

// descend runs the phases of gradient descent, from the checkpoint if there is one.
func (r *run) descend(ctx context.Context, network valence.Network, from start) (_ *layers.Network, err error) {
	stages, headLabels := r.stages(network), from.labels
	fingerprint := fingerprintOf(network.Words, from.vectors, stages)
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
	cooks := 0
	if device := d.run.device; device.Backend().Traits().Accelerator {
		cooks = max(device.Threads()-1, 1)
	}
	feeder := newFeeder(d.stage, d.Step, cooks)
	defer feeder.close()
	step := func() error {
		batch := feeder.next()
		return d.trainer.Step(&batch.Batch, batch.labels)
	}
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
		if err := d.run.Profile.Step(step); err != nil {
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
			d.BestStep, d.BestFigure = d.Step, figure
			for i, weights := range d.candidate.Weights {
				d.best.Weights[i].CopyFrom(weights)
			}
		}
	}
	err = d.run.report(report)
	d.lastReport, d.reported = time.Now(), d.Step
	return err
}

func (d *descent) scoreCandidate(ctx context.Context) (_ []SetScore, err error) {
	if !slices.ContainsFunc(d.stage.sets, func(s *Set) bool { return len(s.Texts) > 0 }) {
		return nil, nil
	}
	if d.candidate == nil {
		d.candidate = d.network.Blank()
	}
	if err := d.trainer.Snapshot(d.candidate); err != nil {
		return nil, err
	}
	model, err := valence.FromNetwork(valence.Network{Network: d.candidate, Words: d.network.Words}, d.run.Tokenizer, d.stage.labels)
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
	if errors.Is(err, tensor.ErrOutOfMemory) && d.run.folder.has(CheckpointFile) {
		return fmt.Errorf("%w; the checkpoint is kept, and --resume works on any device", err)
	}
	if errors.Is(err, ErrDiverged) {
		return fmt.Errorf("%w; lower %s.optimiser.rate or %[2]s.embeddings.rate (any checkpoint is the last good one)", err, d.stage.name)
	}
	return err
}

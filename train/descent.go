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
func (r *run) descend(ctx context.Context, network valence.Network, from start) (_ *valence.Model, err error) {
	stages, err := r.stages(network, from)
	if err != nil {
		return nil, err
	}
	fingerprint, headLabels := fingerprintOf(network.Words, from.vectors, stages), from.labels
	saved, err := r.openCheckpoint(fingerprint, stages)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, saved.close()) }()

	for _, s := range stages {
		if saved.isAfter(s.name) {
			continue
		}
		if network.Network, err = withHead(network.Network, headLabels, s.labels); err != nil {
			return nil, err
		}
		d := &descent{run: r, stage: s, network: network, position: position{Fingerprint: fingerprint, Phase: s.name}}
		if s.name == DistantPhase {
			err = r.sampleEmbeddings(BeforeDistantFile, network)
		}
		if err == nil {
			network.Network, err = d.complete(ctx, saved)
		}
		if err == nil && s.name == DistantPhase {
			err = r.sampleEmbeddings(AfterDistantFile, network)
		}
		if err != nil {
			return nil, d.explain(err)
		}
		headLabels = s.labels
	}
	if network, err = withIgnored(network, r.Network.Ignore); err != nil {
		return nil, err
	}
	return valence.FromNetwork(network, r.Tokenizer, headLabels)
}

// withHead keeps what the output layer knows of the wanted labels, if it has them all, and otherwise starts a new one.
func withHead(n *layers.Network, known, wanted []string) (*layers.Network, error) {
	if slices.Equal(known, wanted) {
		return n, nil
	}
	headed := n.WithNewHead(len(wanted))
	if slices.ContainsFunc(wanted, func(label string) bool { return !slices.Contains(known, label) }) {
		return headed, nil
	}
	for i := len(n.Weights) - 2; i < len(n.Weights); i++ {
		all, err := tensor.Read[float32](n.Weights[i])
		if err != nil {
			return nil, err
		}
		var kept []float32
		for row := range slices.Chunk(all, len(known)) {
			for _, label := range wanted {
				kept = append(kept, row[slices.Index(known, label)])
			}
		}
		tensor.Write(headed.Weights[i], kept)
	}
	return headed, nil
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
	if d.stage.files > 0 {
		d.trainer.addFileBiases(d.stage.files)
	}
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
	device := d.run.device
	feeder := newFeeder(d.stage, d.Step, device.Backend(), device.Threads(), func(m *meal) error { return d.trainer.step(&m.Batch, m.goal) })
	defer feeder.close()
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
		if err := d.run.Profile.Step(feeder.serve); err != nil {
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
	if report.Gradients, err = d.trainer.gradientNorms(); err != nil {
		return err
	}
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
	network := d.network
	network.Network = d.candidate
	model, err := valence.FromNetwork(network, d.run.Tokenizer, d.stage.labels)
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

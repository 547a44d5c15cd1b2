package train

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/valence-ml/valence/internal/safetensors"
	"github.com/valence-ml/valence/kernels"
	"github.com/valence-ml/valence/tensor"
	"github.com/valence-ml/valence/text"
	"github.com/valence-ml/valence/w2v"
)

// checkpointFormat is described in docs/files.md.
var checkpointFormat = safetensors.Format{Name: "valence-checkpoint", Version: 1}

// A position is how far a run has come. Batches and dropout follow from the
// step, so there is no random state to keep.
type position struct {
	Fingerprint string  `json:"fingerprint"` // of the data
	Phase       string  `json:"phase"`
	Step        int     `json:"step"`
	Finished    bool    `json:"finished"`
	BestStep    int     `json:"best_step"` // 0 until weights have been chosen
	BestFigure  float64 `json:"best_figure"`
	LossSum     float64 `json:"loss_sum"` // since the last report
	LossSteps   int     `json:"loss_steps"`
}

// fingerprintOf digests the vocabulary, any word vectors and the examples.
func fingerprintOf(words *text.Vocabulary, vectors *w2v.Vectors, stages []*stage) string {
	h := sha256.New()
	for id := range int32(words.Len()) {
		h.Write(words.Bytes(id))
		h.Write([]byte{'\n'})
	}
	if vectors != nil {
		h.Write(kernels.Bytes(vectors.Data))
	}
	for _, s := range stages {
		s.examples.digest(h)
		if h.Write(fmt.Appendf(nil, "%q", s.labels)); len(s.sets) > 0 {
			h.Write(fmt.Appendf(nil, "%q%q", s.sets[0].Texts, s.sets[0].Labels))
		}
	}
	return fmt.Sprintf("%x", h.Sum(nil))
}

// A checkpoint is open for reading. Without a file it is the start of the run.
type checkpoint struct {
	file *safetensors.File
	position
}

// readCheckpoint refuses one that was made from other data. A run of parts has no stages.
func (r *run) readCheckpoint(fingerprint string, stages []*stage) (c *checkpoint, err error) {
	c = new(checkpoint)
	if c.file, err = safetensors.Open(r.folder.path(CheckpointFile), checkpointFormat); err != nil {
		return nil, r.folder.cannotResume(err)
	}
	err = c.file.JSON("position", &c.position)
	if err == nil && (c.Fingerprint != fingerprint || stages != nil && !slices.ContainsFunc(stages, c.isIn)) {
		err = errors.New("its training data or its word vectors have changed")
	}
	if err != nil {
		return nil, errors.Join(r.folder.cannotResume(err), c.close())
	}
	return c, nil
}

func (r *run) saveCheckpoint(w *safetensors.Writer, at position) error {
	if err := w.SetJSON("position", at); err != nil {
		return err
	}
	return w.Save(r.folder.path(CheckpointFile))
}

// openCheckpoint also rewinds the log to it.
func (r *run) openCheckpoint(fingerprint string, stages []*stage) (c *checkpoint, err error) {
	c = new(checkpoint)
	if r.folder.has(CheckpointFile) {
		if c, err = r.readCheckpoint(fingerprint, stages); err != nil {
			return nil, err
		}
		r.note("Resuming after step %d of the %s phase.", c.Step, c.Phase)
	}
	err = r.folder.rewindLog(func(report Report) bool {
		borrowed := report.Phase == DistantPhase && r.borrowed != ""
		return report.Phase == EmbeddingPhase || borrowed || c.isAfter(report.Phase) || report.Phase == c.Phase && report.Step <= c.Step
	})
	if err != nil {
		return nil, errors.Join(err, c.close())
	}
	return c, nil
}

func (c *checkpoint) isIn(s *stage) bool { return c.Phase == s.name && c.Step >= 0 }

func (c *checkpoint) isAfter(phase string) bool {
	order := []string{DistantPhase, DistillationPhase, SupervisedPhase}
	return slices.Contains(order[:max(slices.Index(order, c.Phase), 0)], phase)
}

func (c *checkpoint) close() error {
	file := c.file
	if c.file = nil; file == nil {
		return nil
	}
	return file.Close()
}

// state names the tensors of a checkpoint. A finished phase leaves only its chosen weights.
func (d *descent) state(visit func(name string, t tensor.Tensor)) {
	if !d.Finished {
		d.trainer.state(visit)
	}
	if d.Finished || d.BestStep > 0 {
		for i, p := range d.best.Parameters() {
			visit(p.Name+".best", d.best.Weights[i])
		}
	}
}

func (d *descent) save() error {
	if err := d.trainer.readLosses(); err != nil {
		return err
	}
	d.LossSum, d.LossSteps = d.trainer.lossSum, d.trainer.lossRead
	w := safetensors.NewWriter(checkpointFormat)
	d.state(w.Add)
	err := d.run.saveCheckpoint(w, d.position)
	d.lastSave = time.Now()
	return err
}

// restore takes the checkpoint's state if it is from this stage, and then closes it so that it can be replaced.
func (d *descent) restore(c *checkpoint) (err error) {
	if !c.isIn(d.stage) {
		return nil
	}
	d.position = c.position
	d.trainer.steps, d.trainer.lossSum, d.trainer.lossRead = d.Step, d.LossSum, d.LossSteps
	d.state(func(name string, t tensor.Tensor) {
		if err == nil {
			err = c.file.ReadInto(name, t)
		}
	})
	if err != nil {
		return d.run.folder.cannotResume(fmt.Errorf("its checkpoint is damaged: %v", err)) //nolint:errorlint // this is not divergence
	}
	return c.close()
}

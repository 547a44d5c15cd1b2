package train

import "github.com/valence-ml/valence/train/metrics"

// The phases, as a Report names them.
const (
	EmbeddingPhase    = "embeddings"
	DistantPhase      = "distant"
	DistillationPhase = "distillation"
	SupervisedPhase   = "supervised"
	TestPhase         = "test"
)

// A Report is one line of a run's metrics.jsonl.
type Report struct {
	Phase string  `json:"phase"`
	Step  int     `json:"step,omitempty"`
	Epoch float64 `json:"epoch,omitempty"`
	// Loss is the mean since the last report. Rate is the messages trained on in
	// a second, or for the embeddings the tokens.
	Loss   float64    `json:"loss,omitempty"`
	Rate   float64    `json:"rate,omitempty"`
	Scores []SetScore `json:"scores,omitempty"` // the development set's comes first
	// Gradients has the norm of the last step's gradient, for each tensor of weights.
	Gradients map[string]float64 `json:"gradients,omitempty"`
	Best      bool               `json:"best,omitempty"` // whether these weights are the choice so far
}

// A SetScore is a model's score on one set.
type SetScore struct {
	File string `json:"file"`
	metrics.Score
}

// An Observer follows a run. Its methods are never called at the same time.
type Observer interface {
	// Note tells what the run has found or done, and Warning what looks wrong.
	Note(message string)
	Warning(message string)
	// Progress is called often, with a count of messages, or of tokens for the embeddings.
	Progress(phase string, done, total int64)
	Report(Report)
}

// Silent is an Observer that does nothing. Embed it to write part of one.
type Silent struct{}

// Note implements [Observer].
func (Silent) Note(string) {}

// Warning implements [Observer].
func (Silent) Warning(string) {}

// Progress implements [Observer].
func (Silent) Progress(string, int64, int64) {}

// Report implements [Observer].
func (Silent) Report(Report) {}

// Package valence classifies short texts with a trained model.
//
//	model, err := valence.Builtin() // or valence.Load("runs/a")
//	prediction, err := model.Predict("not bad at all :)")
//	fmt.Println(prediction.Label)
//
// Package train makes the models.
package valence

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/valence-ml/valence/internal/pipeline"
	"github.com/valence-ml/valence/internal/safetensors"
	"github.com/valence-ml/valence/kernels"
	"github.com/valence-ml/valence/kernels/ref"
	"github.com/valence-ml/valence/tensor"
	"github.com/valence-ml/valence/text"
)

// A Model is a tokeniser, labels and a classifier. Any number of goroutines may use it at once.
type Model struct {
	tokenizer  text.Tokenizer
	labels     []string
	classifier classifier
	device     *tensor.Device
}

// A classifier is one kind of model. It is safe for concurrent use.
type classifier interface {
	kind() string
	// score fills in a row for each message, whose softmax is its probabilities.
	score(scores []float32, tokenizer text.Tokenizer, messages []string) error
	store(*safetensors.Writer) error
}

// A Prediction is a model's verdict on one message.
type Prediction struct {
	Label         string
	Confidence    float32   // the probability of Label
	Probabilities []float32 // in the order of [Model.Labels]
}

// LabelsOf returns the label of each prediction.
func LabelsOf(predictions []Prediction) []string {
	labels := make([]string, len(predictions))
	for i, prediction := range predictions {
		labels[i] = prediction.Label
	}
	return labels
}

// Labels returns the classes that the model tells apart.
func (m *Model) Labels() []string { return slices.Clone(m.labels) }

// Tokenizer returns the settings that the model was trained with.
func (m *Model) Tokenizer() text.Tokenizer { return m.tokenizer }

// MaxMessage is the size in bytes of the longest message that can be classified.
const MaxMessage = 256 << 10

// ErrTooLong is the error for a message over MaxMessage.
var ErrTooLong = fmt.Errorf("the message is longer than %d bytes; split it", MaxMessage)

// Predict classifies one message. The answer is the same, to the bit, as in any batch.
func (m *Model) Predict(message string) (Prediction, error) {
	predictions, err := m.predict(m.score([]string{message}))
	if err != nil {
		return Prediction{}, err
	}
	return predictions[0], nil
}

// BatchSize is the most messages, and about the most text, that a thread takes at once.
// On the CPU that is enough to fill the tiles of a product, and little enough to stay in cache.
func (m *Model) BatchSize() (messages, bytes int) {
	if m.device.Backend().Traits().Accelerator {
		return 2048, 384 << 10
	}
	return 48, 8 << 10
}

// PredictAll classifies messages on all the device's threads.
func (m *Model) PredictAll(ctx context.Context, messages []string) ([]Prediction, error) {
	return m.predict(m.Scores(ctx, messages))
}

// Scores is PredictAll before the softmax. It returns a row for each message, with a score for each label.
func (m *Model) Scores(ctx context.Context, messages []string) ([]float32, error) {
	mostMessages, mostBytes := m.BatchSize()
	nextBatch := func() ([]string, error) {
		n := 0
		for size := 0; n < min(len(messages), mostMessages) && size < mostBytes; n++ {
			size += len(messages[n])
		}
		batch := messages[:n]
		if messages = messages[n:]; n == 0 {
			return nil, io.EOF
		}
		return batch, nil
	}
	type result struct {
		scores []float32
		err    error
	}
	all := make([]float32, 0, len(messages)*len(m.labels))
	err := pipeline.Run(ctx, m.device.Threads(), nextBatch, func() func([]string) result {
		return func(batch []string) (r result) {
			r.scores, r.err = m.score(batch)
			return r
		}
	}, func(r result) error {
		all = append(all, r.scores...)
		return r.err
	})
	if err != nil {
		return nil, err
	}
	return all, nil
}

func (m *Model) score(messages []string) ([]float32, error) {
	if slices.ContainsFunc(messages, func(message string) bool { return len(message) > MaxMessage }) {
		return nil, ErrTooLong
	}
	scores := make([]float32, len(messages)*len(m.labels))
	return scores, m.classifier.score(scores, m.tokenizer, messages)
}

// Softmax returns the probabilities for rows of scores.
func Softmax(scores []float32, labels int) []float32 {
	probabilities := make([]float32, len(scores))
	ref.Backend[float32]{}.Softmax(kernels.HostBuffer(probabilities), kernels.HostBuffer(scores), labels)
	return probabilities
}

func (m *Model) predict(scores []float32, err error) ([]Prediction, error) {
	if err != nil {
		return nil, err
	}
	predictions := make([]Prediction, 0, len(scores)/len(m.labels))
	for row := range slices.Chunk(Softmax(scores, len(m.labels)), len(m.labels)) {
		top := slices.Max(row)
		best := slices.Index(row, top)
		if best < 0 {
			return nil, ErrOverflow
		}
		predictions = append(predictions, Prediction{m.labels[best], top, row})
	}
	return predictions, nil
}

// ErrOverflow is the error of a model whose weights are so large that its probabilities are NaN.
var ErrOverflow = errors.New("the model's scores overflow; train it again at a lower rate")

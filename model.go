// Package valence classifies short texts with a trained model.
//
//	model, err := valence.Load("runs/a")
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
	// classify fills in a row of probabilities for each message.
	classify(probabilities []float32, tokenizer text.Tokenizer, messages []string) error
	store(*safetensors.Writer) error
}

// A Prediction is a model's verdict on one message.
type Prediction struct {
	Label         string
	Confidence    float32   // the probability of Label
	Probabilities []float32 // in the order of [Model.Labels]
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
	predictions, err := m.predict([]string{message})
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
	return 256, 48 << 10
}

// PredictAll classifies messages on all the device's threads.
func (m *Model) PredictAll(ctx context.Context, messages []string) ([]Prediction, error) {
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
		predictions []Prediction
		err         error
	}
	all := make([]Prediction, 0, len(messages))
	err := pipeline.Run(ctx, m.device.Threads(), nextBatch, func() func([]string) result {
		return func(batch []string) (r result) {
			r.predictions, r.err = m.predict(batch)
			return r
		}
	}, func(r result) error {
		all = append(all, r.predictions...)
		return r.err
	})
	if err != nil {
		return nil, err
	}
	return all, nil
}

func (m *Model) predict(messages []string) ([]Prediction, error) {
	if slices.ContainsFunc(messages, func(message string) bool { return len(message) > MaxMessage }) {
		return nil, ErrTooLong
	}
	probabilities := make([]float32, len(messages)*len(m.labels))
	if err := m.classifier.classify(probabilities, m.tokenizer, messages); err != nil {
		return nil, err
	}
	predictions := make([]Prediction, 0, len(messages))
	for row := range slices.Chunk(probabilities, len(m.labels)) {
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

package features

import (
	"math"
	"slices"
	"sync"

	"github.com/valence-ml/valence/svm"
	"github.com/valence-ml/valence/text"
	"github.com/valence-ml/valence/w2v"
)

// A Classifier is a trained linear model that holds only what has a weight. Any
// number of goroutines may use it at once.
type Classifier struct {
	Extractor
	Classes int
	// Each of these has a row of Classes: for each of the extractor's numbers, for each key, and one for the bias.
	NumberWeights, KeyWeights, Bias []float32
	Keys                            []uint64

	prepare sync.Once
	index   keyIndex
	pool    sync.Pool
}

// Classifier keeps the part of the table's extractor to which a model gives weight.
func (t *Table) Classifier(m *svm.Model) *Classifier {
	c := &Classifier{Extractor: Extractor{Without: t.extractor.Without, Tagger: t.extractor.Tagger}, Classes: len(m.Labels)}
	rows := func(first, end int) (all []float32) {
		for column := first; column < end; column++ {
			all = append(all, weightsOf(m, column)...)
		}
		return all
	}
	used := func(weights []float32) bool {
		return slices.ContainsFunc(weights, func(w float32) bool { return w != 0 })
	}

	c.NumberWeights, c.Bias = rows(0, fixedNumbers), make([]float32, c.Classes)
	for i, l := range t.extractor.Lexicons {
		if weights := rows(t.extractor.lexiconStart(i), t.extractor.lexiconStart(i+1)); used(weights) {
			c.Lexicons, c.NumberWeights = append(c.Lexicons, l), append(c.NumberWeights, weights...)
		}
	}
	if weights := rows(t.extractor.vectorStart(), t.extractor.numbers()); used(weights) {
		c.projectVectors(t.extractor.Vectors, weights)
	}
	for id, key := range t.index.keys {
		if column := t.extractor.numbers() + id; slices.ContainsFunc(m.Weights, func(w []float64) bool { return w[column] != 0 }) {
			c.Keys, c.KeyWeights = append(c.Keys, key), append(c.KeyWeights, weightsOf(m, column)...)
		}
	}
	if m.Bias >= 0 {
		c.Bias = classRow(m, m.Features, m.Bias)
	}
	return c
}

// weightsOf allows for a last number that no message had, and that the model therefore lacks.
func weightsOf(m *svm.Model, column int) []float32 {
	if column >= m.Features {
		return make([]float32, len(m.Labels))
	}
	return classRow(m, column, 1)
}

// classRow orders weights by label. With two labels, the second gets the negative of the first's.
func classRow(m *svm.Model, column int, scale float64) []float32 {
	row := make([]float32, len(m.Labels))
	for i, label := range m.Labels {
		if i < len(m.Weights) {
			row[label] = float32(scale * m.Weights[i][column])
		} else {
			row[label] = -row[m.Labels[0]]
		}
	}
	return row
}

// projectVectors keeps each word's score for each class in place of its vector, since the mean is linear.
func (c *Classifier) projectVectors(v *w2v.Vectors, weights []float32) {
	c.Vectors = &w2v.Vectors{Words: v.Words, Dimension: c.Classes, Data: make([]float32, v.Words.Len()*c.Classes)}
	for id := range int32(v.Words.Len()) {
		addRows(c.Vectors.Row(id), v.Row(id), weights)
	}
	for class := range c.Classes {
		c.NumberWeights = append(c.NumberWeights, make([]float32, c.Classes)...)
		c.NumberWeights[len(c.NumberWeights)-c.Classes+class] = 1
	}
}

func addRows(sum, factors, rows []float32) {
	for i, factor := range factors {
		for class := 0; factor != 0 && class < len(sum); class++ {
			sum[class] += factor * rows[i*len(sum)+class]
		}
	}
}

// Fits reports whether the weights have the sizes that the rest calls for.
func (c *Classifier) Fits() bool {
	return c.Classes >= 2 && len(c.NumberWeights) == c.numbers()*c.Classes && len(c.KeyWeights) == len(c.Keys)*c.Classes && len(c.Bias) == c.Classes
}

// Score fills in a message's score for each class. The tokenizer must be the same every time.
func (c *Classifier) Score(scores []float32, tokenizer text.Tokenizer, message string) {
	c.prepare.Do(func() {
		for _, key := range c.Keys {
			c.index.add(key)
		}
		newScanner := c.scanners(tokenizer)
		c.pool.New = func() any { return newScanner() }
	})
	s := c.pool.Get().(*scanner)
	defer c.pool.Put(s)
	s.read(message, nil)
	s.findKeys()
	s.findNumbers()

	copy(scores, c.Bias)
	addRows(scores, s.numbers, c.NumberWeights)
	var present []int32
	for _, key := range s.keys {
		if id := c.index.find(key); id >= 0 {
			present = append(present, id)
		}
	}
	slices.Sort(present)
	for _, id := range slices.Compact(present) {
		addRows(scores, []float32{1}, c.KeyWeights[int(id)*c.Classes:])
	}
}

// Calibrate scales the weights so that the softmax of the scores best predicts some labels. It changes no decision.
func (c *Classifier) Calibrate(tokenizer text.Tokenizer, messages []string, labels []int) {
	scores := make([]float32, len(messages)*c.Classes)
	for i, message := range messages {
		c.Score(scores[i*c.Classes:][:c.Classes], tokenizer, message)
	}
	// The log-likelihood is concave in the scale, so bisection on its slope finds the top.
	// The range is narrow, so that a few easy messages cannot make a model certain.
	low, high := 0.5, 8.0
	for range 20 {
		scale, slope := (low+high)/2, 0.0
		for i, label := range labels {
			row := scores[i*c.Classes:][:c.Classes]
			top, total, expected := slices.Max(row), 0.0, 0.0
			for _, score := range row {
				weight := math.Exp(scale * float64(score-top))
				total, expected = total+weight, expected+weight*float64(score)
			}
			slope += float64(row[label]) - expected/total
		}
		if slope > 0 {
			low = scale
		} else {
			high = scale
		}
	}
	for _, weights := range [][]float32{c.NumberWeights, c.KeyWeights, c.Bias} {
		for i := range weights {
			weights[i] *= float32(low)
		}
	}
}

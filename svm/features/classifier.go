package features

import (
	"slices"
	"sync"

	"github.com/valence-ml/valence/internal/simd"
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
	// InputWeights has such a row for each input from [Table.AddInputs]. Score leaves them to its caller.
	InputWeights []float32

	prepare sync.Once
	index   keyIndex
	pool    sync.Pool
}

// Classifier keeps the part of the table's extractor to which a model gives weight.
func (t *Table) Classifier(m *svm.Model) *Classifier {
	c := &Classifier{Extractor: Extractor{Without: t.extractor.Without, Lengths: t.extractor.Lengths, Tagger: t.extractor.Tagger}, Classes: len(m.Labels)}
	rows := func(first, end int) (all []float32) {
		for column := first; column < end; column++ {
			all = append(all, m.ByClass(column)...)
		}
		return all
	}
	used := func(weights []float32) bool {
		return slices.ContainsFunc(weights, func(w float32) bool { return w != 0 })
	}

	c.NumberWeights, c.Bias = rows(0, fixedNumbers), m.BiasByClass()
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
			c.Keys, c.KeyWeights = append(c.Keys, key), append(c.KeyWeights, m.ByClass(column)...)
		}
	}
	c.InputWeights = rows(t.firstInput(), t.firstInput()+t.inputs)
	return c
}

// projectVectors keeps each word's score for each class in place of its vector, since the mean is linear.
func (c *Classifier) projectVectors(v *w2v.Vectors, weights []float32) {
	c.Vectors = &w2v.Vectors{Words: v.Words, Dimension: c.Classes, Data: make([]float32, v.Words.Len()*c.Classes)}
	for id := range int32(v.Words.Len()) {
		simd.AddRows(c.Vectors.Row(id), v.Row(id), weights)
	}
	for class := range c.Classes {
		c.NumberWeights = append(c.NumberWeights, make([]float32, c.Classes)...)
		c.NumberWeights[len(c.NumberWeights)-c.Classes+class] = 1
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
	simd.AddRows(scores, s.numbers, c.NumberWeights)
	var present []int32
	for _, key := range s.keys {
		if id := c.index.find(key); id >= 0 {
			present = append(present, id)
		}
	}
	slices.Sort(present)
	for _, id := range slices.Compact(present) {
		simd.AddRows(scores, []float32{1}, c.KeyWeights[int(id)*c.Classes:])
	}
}

// Scale multiplies every score by a factor, as calibration needs.
func (c *Classifier) Scale(factor float32) {
	for _, weights := range [][]float32{c.NumberWeights, c.KeyWeights, c.Bias, c.InputWeights} {
		for i := range weights {
			weights[i] *= factor
		}
	}
}

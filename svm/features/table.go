package features

import (
	"context"
	"fmt"
	"io"
	"maps"
	"slices"

	"github.com/valence-ml/valence/internal/pipeline"
	"github.com/valence-ml/valence/svm"
	"github.com/valence-ml/valence/text"
)

// A Table is the features of some messages, ready for package svm. Its first
// columns are the extractor's numbers.
type Table struct {
	svm.Problem
	extractor *Extractor
	tokenizer text.Tokenizer
	index     keyIndex
	inputs    int
}

// inBatches passes ranges of messages through a scanner on each thread, and emits the results in order.
func inBatches[Out any](ctx context.Context, threads, n int, newScanner func() *scanner, work func(s *scanner, first, end int) Out, emit func(Out)) error {
	const size = 64
	next := -size
	return pipeline.Run(ctx, threads, func() (int, error) {
		if next += size; next >= n {
			return 0, io.EOF
		}
		return next, nil
	}, func() func(int) Out {
		s := newScanner()
		return func(first int) Out { return work(s, first, min(first+size, n)) }
	}, func(out Out) error {
		emit(out)
		return nil
	})
}

// Tabulate extracts the features of messages, whose labels are numbered from 0.
// With dropSingletons it leaves out nearly all the n-grams that occur only once.
func (e *Extractor) Tabulate(ctx context.Context, tokenizer text.Tokenizer, messages []string, labels []int, dropSingletons bool, threads int) (*Table, error) {
	if err := e.Validate(); err != nil {
		return nil, err
	}
	t := &Table{Problem: svm.Problem{Labels: labels}, extractor: e, tokenizer: tokenizer}
	newScanner, tags := e.scanners(tokenizer), make([][]string, len(messages))
	var filter repeatFilter
	if dropSingletons {
		const keysForEachByte = 18
		size := 0
		for _, message := range messages {
			size += len(message)
		}
		filter = newRepeatFilter(keysForEachByte * size)
		err := inBatches(ctx, threads, len(messages), newScanner, func(s *scanner, first, end int) (keys []uint64) {
			for i := first; i < end; i++ {
				s.read(messages[i], nil)
				s.findKeys()
				tags[i], keys = s.tags, append(slices.Grow(keys, len(s.keys)*(end-i)), s.keys...)
			}
			return keys
		}, func(keys []uint64) {
			for _, key := range keys {
				filter.see(key)
			}
		})
		if err != nil {
			return nil, err
		}
	}
	return t, inBatches(ctx, threads, len(messages), newScanner, func(s *scanner, first, end int) (rows []row) {
		for i := first; i < end; i++ {
			s.read(messages[i], tags[i])
			s.findKeys()
			s.findNumbers()
			if filter != nil {
				s.keys = filter.repeated(s.keys)
			}
			rows = append(rows, row{slices.Clone(s.keys), slices.Clone(s.numbers)})
		}
		return rows
	}, t.append)
}

type row struct {
	keys    []uint64
	numbers []float32
}

func (t *Table) append(rows []row) {
	var indices []int32
	var values []float32
	for _, r := range rows {
		indices, values = indices[:0], values[:0]
		for i, number := range r.numbers {
			if number != 0 {
				indices, values = append(indices, int32(i)), append(values, number)
			}
		}
		indices = t.index.appendIDs(indices, r.keys, int32(len(r.numbers)))
		slices.Sort(indices[len(values):])
		for indices = slices.Compact(indices); len(values) < len(indices); {
			values = append(values, 1)
		}
		const sampled = 16
		if t.X.Append(indices, values); t.X.Rows() == len(t.Labels)/sampled {
			t.X.Grow(1.2 * sampled) // growing by steps would fault in several times the memory
		}
	}
}

func (t *Table) firstInput() int { return t.extractor.numbers() + len(t.index.keys) }

// AddInputs gives each message a row of further features, such as other models' opinions of it.
func (t *Table) AddInputs(rows [][]float32) {
	var wider svm.Matrix
	var indices []int32
	var values []float32
	add := func(index int32, value float32) { indices, values = append(indices, index), append(values, value) }
	for i, row := range rows {
		indices, values = indices[:0], values[:0]
		t.X.Row(i, add)
		for j, value := range row {
			add(int32(t.firstInput()+t.inputs+j), value)
		}
		wider.Append(indices, values)
	}
	t.X, t.inputs = wider, t.inputs+len(rows[0])
}

// A Weighting is one of the schemes for class weights in section 4.2.2.
type Weighting string

// The schemes.
const (
	Unweighted     Weighting = "none"
	SwissChocolate Weighting = "swiss-chocolate" // twice the mean frequency over the class's
	Inverse        Weighting = "inverse"         // inverse frequencies that sum to 1
)

// Weights returns the weight of each label.
func (w Weighting) Weights(labels []int) (map[int]float64, error) {
	counts, weights, inverses := map[int]float64{}, map[int]float64{}, 0.0
	for _, label := range labels {
		counts[label]++
	}
	for _, label := range slices.Sorted(maps.Keys(counts)) {
		inverses += 1 / counts[label]
	}
	if w != Unweighted && w != SwissChocolate && w != Inverse {
		return nil, fmt.Errorf("unknown class weights %q; use none, swiss-chocolate or inverse", w)
	}
	for label, count := range counts {
		weights[label] = map[Weighting]float64{
			Unweighted: 1, SwissChocolate: 2 * float64(len(labels)) / float64(len(counts)) / count, Inverse: 1 / count / inverses,
		}[w]
	}
	return weights, nil
}

package svm

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"strconv"
	"sync"

	"github.com/valence-ml/valence/internal/pipeline"
	"github.com/valence-ml/valence/text/datafile"
)

// An Example is a line of a LIBSVM file: "label index:value …", with indices that rise from 1.
type Example struct {
	Line    int
	Label   float64
	Indices []int32 // less one, so from 0
	Values  []float64
}

// A batch is a stretch of whole lines, and then their examples up to any fault.
type batch struct {
	text     []byte
	examples []Example // with lines counted within the batch
	lines    int
	indices  []int32
	values   []float64
	err      error
}

const batchBytes = 256 << 10

// ReadExamples parses a LIBSVM file on so many threads, or all cores for 0, and
// passes visit each example in order. Its slices last until visit returns. Blank lines,
// and anything after a #, are passed over. The file may be compressed, or "-".
func ReadExamples(ctx context.Context, path string, threads int, visit func(Example) error) error {
	return readBatches(ctx, path, threads, func(b *batch, _ float64) error { return b.each(visit) })
}

func (b *batch) each(visit func(Example) error) error {
	for _, example := range b.examples {
		if err := visit(example); err != nil {
			return &datafile.Error{Line: example.Line, Err: err}
		}
	}
	return nil
}

// readBatches also tells visit how many such batches the file is long, if that is known.
func readBatches(ctx context.Context, path string, threads int, visit func(b *batch, times float64) error) (err error) {
	file, err := datafile.OpenText(path, "")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, file.Close()) }()
	spare, linesBefore := sync.Pool{New: func() any { return new(batch) }}, 0
	next := func() (*batch, error) {
		b := spare.Get().(*batch)
		var err error
		b.text, err = file.Lines(b.text[:0], batchBytes)
		return b, err
	}
	return pipeline.Run(ctx, threads, next, func() func(*batch) *batch { return (*batch).parse }, func(b *batch) error {
		defer spare.Put(b)
		err := cmp.Or(visit(b, float64(file.Size())/float64(len(b.text))), b.err)
		if fault, ok := errors.AsType[*datafile.Error](err); ok {
			fault.File, fault.Line = file.Name(), linesBefore+fault.Line
		}
		linesBefore += b.lines
		return err
	})
}

func (b *batch) parse() *batch {
	// Room for every entry at once, so that the examples' slices stay where they are.
	entries := bytes.Count(b.text, []byte(":"))
	if cap(b.indices) < entries {
		b.indices, b.values = make([]int32, 0, entries+entries/8), make([]float64, 0, entries+entries/8)
	}
	b.examples, b.indices, b.values, b.lines, b.err = b.examples[:0], b.indices[:0], b.values[:0], 0, nil
	for line := range bytes.Lines(b.text) {
		b.lines++
		if err := b.parseLine(line); err != nil {
			b.err = &datafile.Error{Line: b.lines, Err: err}
			break
		}
	}
	return b
}

func skipSpace(line []byte, i int) int {
	for i < len(line) && line[i] <= ' ' {
		i++
	}
	return i
}

func field(line []byte, start int) []byte {
	end := start
	for end < len(line) && line[end] > ' ' {
		end++
	}
	return line[start:end]
}

func (b *batch) parseLine(line []byte) error {
	i := skipSpace(line, 0)
	if i == len(line) || line[i] == '#' {
		return nil
	}
	label, end := parseNumber(line, i)
	if end < 0 {
		return fmt.Errorf("the label %.40q is not a number", field(line, i))
	}
	first, previous := len(b.indices), 0
	for i = skipSpace(line, end); i < len(line) && line[i] != '#'; i = skipSpace(line, end) {
		index, colon := 0, i
		for ; colon < len(line) && line[colon]-'0' < 10 && index <= MaxWeights; colon++ {
			index = 10*index + int(line[colon]-'0')
		}
		if colon == i || colon == len(line) || line[colon] != ':' || index > MaxWeights {
			return fmt.Errorf("expected index:value with an index up to %d, but found %.40q", MaxWeights, field(line, i))
		}
		if index <= previous {
			return fmt.Errorf("index %d follows %d; indices must start from 1, and rise", index, previous)
		}
		var value float64
		if value, end = parseNumber(line, colon+1); end < 0 {
			return fmt.Errorf("the value in %.40q is not a finite number", field(line, i))
		}
		b.indices, b.values, previous = append(b.indices, int32(index-1)), append(b.values, value), index
	}
	b.examples = append(b.examples, Example{b.lines, label, b.indices[first:], b.values[first:]})
	return nil
}

var powersOfTen = [...]float64{1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15}

// parseNumber returns the end of the field, or -1. A short decimal is one exact
// integer over another, so a division rounds it correctly (Clinger, 1990).
func parseNumber(line []byte, start int) (value float64, end int) {
	digits, point, sign := int64(0), -1, 1.0
	if end = start; end < len(line) && line[end] == '-' {
		sign, end = -1, end+1
	}
	count := 0
	for ; end < len(line); end++ {
		if digit := line[end] - '0'; digit < 10 {
			digits, count = 10*digits+int64(digit), count+1
		} else if line[end] == '.' && point < 0 {
			point = count
		} else {
			break
		}
	}
	if (end == len(line) || line[end] <= ' ') && 0 < count && count < len(powersOfTen) {
		if point < 0 {
			return sign * float64(digits), end
		}
		return sign * float64(digits) / powersOfTen[count-point], end
	}
	text := field(line, start)
	value, err := strconv.ParseFloat(string(text), 64)
	if err != nil || math.IsNaN(value) || math.IsInf(value, 0) {
		return 0, -1
	}
	return value, start + len(text)
}

// ReadProblem reads a whole LIBSVM file, as [ReadExamples] does. Labels must be
// whole numbers. Values are kept as float32.
func ReadProblem(ctx context.Context, path string, threads int) (*Problem, error) {
	p := new(Problem)
	var values []float32
	add := func(e Example) error {
		if e.Label != math.Trunc(e.Label) || math.Abs(e.Label) > math.MaxInt32 {
			return fmt.Errorf("the label %v is not a whole number of 32 bits; these solvers classify", e.Label)
		}
		values = values[:0]
		for _, value := range e.Values {
			if math.Abs(value) > math.MaxFloat32 {
				return fmt.Errorf("the value %v is too large; scale the features", value)
			}
			values = append(values, float32(value))
		}
		if p.X.Entries()+len(values) > MaxEntries {
			return errTooManyEntries
		}
		p.Labels = append(p.Labels, int(e.Label))
		p.X.Append(e.Indices, values)
		return nil
	}
	err := readBatches(ctx, path, threads, func(b *batch, times float64) error {
		first := p.Labels == nil
		err := b.each(add)
		if first && err == nil {
			p.X.Grow(1.05 * times)
		}
		return err
	})
	if err == nil && p.Labels == nil {
		err = &datafile.Error{File: path, Err: errors.New("there are no examples in it")}
	}
	return p, err
}

// Write writes the problem as a LIBSVM file.
func (p *Problem) Write(w io.Writer) error {
	out := bufio.NewWriter(w)
	var line []byte
	for i, label := range p.Labels {
		line = strconv.AppendInt(line[:0], int64(label), 10)
		p.X.Row(i, func(index int32, value float32) {
			line = append(strconv.AppendInt(append(line, ' '), int64(index)+1, 10), ':')
			line = strconv.AppendFloat(line, float64(value), 'g', -1, 32)
		})
		if _, err := out.Write(append(line, '\n')); err != nil {
			return err
		}
	}
	return out.Flush()
}

package svm

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"

	"github.com/valence-ml/valence/internal/pipeline"
	"github.com/valence-ml/valence/text/datafile"
)

// Save writes the model in LIBLINEAR's format, atomically.
func (m *Model) Save(path string) error { return datafile.Create(path, m.write) }

func (m *Model) write(w io.Writer) error {
	labels := strings.Trim(fmt.Sprint(m.Labels), "[]")
	if _, err := fmt.Fprintf(w, "solver_type %v\nnr_class %d\nlabel %s\nnr_feature %d\nbias %v\nw\n", m.Solver, len(m.Labels), labels, m.Features, m.Bias); err != nil {
		return err
	}
	const rowsAtOnce = 1 << 13
	next := -rowsAtOnce
	return pipeline.Run(context.Background(), 0, func() (int, error) {
		if next += rowsAtOnce; next >= len(m.Weights[0]) {
			return 0, io.EOF
		}
		return next, nil
	}, func() func(int) []byte {
		return func(first int) []byte {
			return m.appendRows(make([]byte, 0, 24*rowsAtOnce), first, min(first+rowsAtOnce, len(m.Weights[0])))
		}
	}, func(text []byte) error {
		_, err := w.Write(text)
		return err
	})
}

func (m *Model) appendRows(text []byte, first, end int) []byte {
	for row := first; row < end; row++ {
		for _, weights := range m.Weights {
			if weights[row] == 0 {
				text = append(text, '0', ' ')
			} else {
				text = append(strconv.AppendFloat(text, weights[row], 'g', -1, 64), ' ')
			}
		}
		text = append(text, '\n')
	}
	return text
}

// LoadModel reads a classifier in LIBLINEAR's format, from any of its solvers.
func LoadModel(path string) (_ *Model, err error) {
	file, err := datafile.OpenText(path, "")
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, file.Close()) }()
	r := modelReader{header: map[string][]string{}}
	var text []byte
	for err == nil {
		if text, err = file.Lines(text[:0], batchBytes); errors.Is(err, io.EOF) {
			if err = r.finish(); err == nil {
				return &r.Model, nil
			}
		} else if err != nil {
			return nil, err
		} else {
			err = r.read(text)
		}
	}
	return nil, &datafile.Error{File: path, Line: r.line, Err: err}
}

// A modelReader grows the weights as they arrive, so a header cannot make it allocate.
type modelReader struct {
	Model
	header             map[string][]string
	line               int
	classes, seen, due int
}

func (r *modelReader) read(text []byte) (err error) {
	for line := range bytes.Lines(text) {
		if r.line++; r.Weights != nil {
			err = r.readWeights(line)
		} else if fields := strings.Fields(string(line)); len(fields) > 0 {
			err = r.readHeader(fields[0], fields[1:])
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (r *modelReader) readHeader(key string, values []string) (err error) {
	value := strings.Join(values, " ")
	switch r.header[key] = values; key {
	case "solver_type":
		for solver, name := range solverNames {
			if name == value && solver <= logisticDual {
				r.Solver = solver
				return nil
			}
		}
		return fmt.Errorf("%.40q is not one of LIBLINEAR's classifiers", value)
	case "nr_class":
		r.classes, err = strconv.Atoi(value)
	case "nr_feature":
		r.Features, err = strconv.Atoi(value)
	case "bias":
		r.Bias, err = strconv.ParseFloat(value, 64)
	case "label":
		r.Labels = make([]int, len(values))
		for i := 0; i < len(values) && err == nil; i++ {
			r.Labels[i], err = strconv.Atoi(values[i])
		}
	case "w":
		return r.endHeader()
	default:
		return fmt.Errorf("unknown key %.40q; is this a LIBLINEAR model?", key)
	}
	if err != nil {
		return fmt.Errorf("%s is %.40q, which is not a number", key, value)
	}
	return nil
}

func (r *modelReader) endHeader() error {
	for _, key := range []string{"solver_type", "nr_class", "label", "nr_feature", "bias"} {
		if r.header[key] == nil {
			return fmt.Errorf("the header has no %s", key)
		}
	}
	vectors := vectorsFor(r.Solver, r.classes)
	if r.classes < 1 || len(r.Labels) != r.classes {
		return fmt.Errorf("nr_class is %d, but there are %d labels", r.classes, len(r.Labels))
	} else if r.Features < 0 || r.Features > MaxWeights/vectors {
		return fmt.Errorf("nr_feature is %d, and the limit is %d weights in all", r.Features, MaxWeights)
	}
	if r.Weights, r.due = make([][]float64, vectors), r.Features*vectors; r.Bias >= 0 {
		r.due += vectors
	}
	return nil
}

func (r *modelReader) readWeights(line []byte) error {
	for i := skipSpace(line, 0); i < len(line); r.seen++ {
		weight, end := parseNumber(line, i)
		if end < 0 {
			return fmt.Errorf("the weight %.40q is not a finite number", field(line, i))
		} else if r.seen == r.due {
			return fmt.Errorf("there are more than the %d weights that the header promises", r.due)
		}
		vector := &r.Weights[r.seen%len(r.Weights)]
		*vector, i = append(*vector, weight), skipSpace(line, end)
	}
	return nil
}

func (r *modelReader) finish() error {
	if r.Weights == nil {
		return errors.New(`it ends before the line "w"; is this a LIBLINEAR model?`)
	} else if r.seen < r.due {
		return fmt.Errorf("it ends after %d of its %d weights; copy it again", r.seen, r.due)
	}
	return nil
}

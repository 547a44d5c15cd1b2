package autodiff

import (
	"fmt"

	"github.com/valence-ml/valence/kernels"
	"github.com/valence-ml/valence/tensor"
)

// MatMul is the matrix product of v, [rows, n], and w, [n, m].
func (v *Value) MatMul(w *Value) *Value { return v.Linear(w, nil) }

// Linear is v·weights + bias, for weights [inputs, outputs] and a bias [outputs] or nil.
func (v *Value) Linear(weights, bias *Value) *Value {
	if weights.data.Rank() != 2 || weights.data.Rows() != v.data.Columns() {
		mismatch("a matrix product", "[rows, n] and [n, m]", v, weights)
	}
	m := kernels.MatMul{A: v.buffer(), B: weights.buffer(), M: v.data.Rows(), N: weights.data.Columns(), K: v.data.Columns()}
	inputs := append(make([]*Value, 0, 3), v, weights)
	if bias != nil {
		if bias.data.Len() != m.N {
			mismatch("Linear", "a bias for each output", v, weights, bias)
		}
		inputs, m.Bias = append(inputs, bias), bias.buffer()
	}
	y := v.tape.record(tensor.Empty(v.tape, m.M, m.N).Split(v.data.Sequences()), linearBackward, inputs...)
	m.C = y.buffer()
	v.tape.backend.MatMul(m)
	return y
}

func linearBackward(y *Value) {
	x, weights, dy, backend := y.inputs[0], y.inputs[1], y.grad.Buffer(), y.tape.backend
	rows, inputs, outputs := x.data.Rows(), x.data.Columns(), y.data.Columns()
	x.receive(func(dx kernels.Buffer) {
		backend.MatMul(kernels.MatMul{C: dx, A: dy, B: weights.buffer(), M: rows, N: inputs, K: outputs, TransposeB: true})
	})
	weights.receive(func(dw kernels.Buffer) {
		backend.MatMul(kernels.MatMul{C: dw, A: x.buffer(), B: dy, M: inputs, N: outputs, K: rows, TransposeA: true})
	})
	for _, bias := range y.inputs[2:] {
		bias.receive(func(db kernels.Buffer) { backend.SumRows(db, dy, outputs) })
	}
}

// Dots returns the dot product of each row of v with each row of w, which is v·wᵀ.
func (v *Value) Dots(w *Value) *Value {
	if v.data.Columns() != w.data.Columns() {
		mismatch("Dots", "rows of one length", v, w)
	}
	y := v.tape.record(tensor.Empty(v.tape, v.data.Rows(), w.data.Rows()), dotsBackward, v, w)
	v.tape.backend.MatMul(kernels.MatMul{C: y.buffer(), A: v.buffer(), B: w.buffer(), M: v.data.Rows(), N: w.data.Rows(), K: v.data.Columns(), TransposeB: true})
	return y
}

func dotsBackward(y *Value) {
	for i, x := range y.inputs {
		other := y.inputs[1-i]
		x.receive(func(dx kernels.Buffer) {
			y.tape.backend.MatMul(kernels.MatMul{
				C: dx, A: y.grad.Buffer(), B: other.buffer(), M: x.data.Rows(), N: x.data.Columns(), K: other.data.Rows(), TransposeA: i == 1,
			})
		})
	}
}

// Beside returns each row of v followed by that of w.
func (v *Value) Beside(w *Value) *Value {
	if v.data.Rows() != w.data.Rows() {
		mismatch("Beside", "as many rows in each", v, w)
	}
	columns := v.data.Columns() + w.data.Columns()
	return v.widen(0, columns).Add(w.widen(v.data.Columns(), columns))
}

// widen moves the columns of v to those from first on, among zeros. As a product it needs no kernel of its own.
func (v *Value) widen(first, columns int) *Value {
	n := v.data.Columns()
	shift := tensor.Scratch[float32](v.tape, n*columns)
	clear(shift)
	for i := range n {
		shift[i*columns+first+i] = 1
	}
	return v.MatMul(v.tape.Constant(tensor.From(v.tape, shift, n, columns)))
}

// Embedding returns the rows of the table v that ids names. The gradient has the
// size of v: for a large table, make a variable of only the rows that a step
// uses, with [Tape.Rows].
func (v *Value) Embedding(ids []int32) *Value {
	y := v.tape.record(v.tape.Rows(v.data, ids), embeddingBackward, v)
	y.keepIDs(ids)
	return y
}

// Rows copies the rows of a table that ids names, outside differentiation.
func (t *Tape) Rows(table tensor.Tensor, ids []int32) tensor.Tensor {
	rows := tensor.Empty(t, len(ids), table.Columns())
	t.backend.Gather(rows.Buffer(), table.Buffer(), t.indices("id", ids, table.Rows()), table.Columns())
	return rows
}

// indices copies to the device, having checked what kernels take on trust.
func (t *Tape) indices(kind string, values []int32, limit int) kernels.Buffer {
	for _, value := range values {
		if value < 0 || int(value) >= limit {
			panic(fmt.Sprintf("autodiff: %s %d is outside 0 to %d", kind, value, limit-1))
		}
	}
	return tensor.From(t, values).Buffer()
}

func (v *Value) keepIDs(ids []int32) {
	if v.tracked {
		v.saved.ids = tensor.Scratch[int32](v.tape, len(ids))
		copy(v.saved.ids, ids)
	}
}

// groups inverts the ids with which v looked up rows of its first input.
func (v *Value) groups() kernels.Groups {
	starts := tensor.Scratch[int32](v.tape, v.inputs[0].data.Rows()+1)
	members := tensor.Scratch[int32](v.tape, len(v.saved.ids))
	kernels.Invert(starts, members, v.saved.ids)
	return kernels.Groups{Starts: tensor.From(v.tape, starts).Buffer(), Members: tensor.From(v.tape, members).Buffer()}
}

func embeddingBackward(y *Value) {
	y.inputs[0].receive(func(d kernels.Buffer) {
		y.tape.backend.SumGroups(d, y.grad.Buffer(), y.groups(), y.data.Columns())
	})
}

// Softmax turns each row into probabilities.
func (v *Value) Softmax() *Value {
	y := v.tape.record(v.like(), softmaxBackward, v)
	v.tape.backend.Softmax(y.buffer(), v.buffer(), v.data.Columns())
	return y
}

func softmaxBackward(y *Value) {
	y.inputs[0].receive(func(dx kernels.Buffer) {
		y.tape.backend.SoftmaxBackward(dx, y.grad.Buffer(), y.buffer(), y.data.Columns())
	})
}

// CrossEntropy is the mean of −log softmax(row)[label] over the rows of logits.
// With classWeights the mean is weighted by each row's label, as in PyTorch.
func (v *Value) CrossEntropy(labels []int32, classWeights []float64) *Value {
	if len(labels) != v.data.Rows() || classWeights != nil && len(classWeights) != v.data.Columns() {
		mismatch("CrossEntropy", "a label for each row, and a weight for each column or none", v)
	}
	onDevice, weights := v.tape.indices("label", labels, v.data.Columns()), tensor.Scratch[float64](v.tape, len(labels))
	for i, label := range labels {
		if weights[i] = 1; classWeights != nil {
			weights[i] = classWeights[label]
		}
	}
	return v.crossEntropy(onDevice, weights)
}

// SoftCrossEntropy is CrossEntropy where each row has a probability for each label, in place of one label.
func (v *Value) SoftCrossEntropy(targets []float32) *Value {
	t, classes := v.tape, v.data.Columns()
	if len(targets) != v.data.Len() {
		mismatch("SoftCrossEntropy", "a target for each element", v)
	}
	rows, labels, weights := tensor.Scratch[int32](t, len(targets)), tensor.Scratch[int32](t, len(targets)), tensor.Scratch[float64](t, len(targets))
	for i, target := range targets {
		rows[i], labels[i], weights[i] = int32(i/classes), int32(i%classes), float64(target)
	}
	return v.Embedding(rows).crossEntropy(tensor.From(t, labels).Buffer(), weights)
}

func (v *Value) crossEntropy(labels kernels.Buffer, weights []float64) *Value {
	t, total := v.tape, 0.0
	for _, weight := range weights {
		total += weight
	}
	for i := range weights {
		weights[i] /= total
	}
	loss := t.record(tensor.Empty(t), crossEntropyBackward, v)
	loss.saved.loss = kernels.CrossEntropy{Logits: v.buffer(), Labels: labels, Weights: tensor.From(t, weights).Buffer(), Classes: v.data.Columns()}
	losses := tensor.Empty(t, len(weights)).Buffer()
	t.backend.CrossEntropy(losses, loss.saved.loss)
	t.backend.SumRows(loss.buffer(), losses, 1)
	return loss
}

func crossEntropyBackward(loss *Value) {
	loss.inputs[0].receive(func(d kernels.Buffer) {
		loss.tape.backend.CrossEntropyBackward(d, loss.grad.Buffer(), loss.saved.loss)
	})
}

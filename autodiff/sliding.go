package autodiff

import (
	"github.com/valence-ml/valence/kernels"
	"github.com/valence-ml/valence/tensor"
)

// A Window slides along each sequence. On a sequence of length L it gives
// max(1, ⌈(L + 2·Padding − Width)/Stride⌉ + 1) outputs, less any that would start past the end.
type Window = kernels.Window

// Split divides the rows of v into sequences of the given lengths, which makes
// it a ragged batch. Rows that were never split are one sequence.
func (v *Value) Split(lengths ...int) *Value {
	return v.view(v.data.Split(tensor.NewSequences(v.tape, lengths...)))
}

func (v *Value) sequences() tensor.Sequences {
	if s := v.data.Sequences(); s.Count() > 0 {
		return s
	}
	return tensor.NewSequences(v.tape, v.data.Rows())
}

func (t *Tape) slide(in tensor.Sequences, w Window) (kernels.Slide, tensor.Sequences) {
	out := in.Slide(t, w)
	return kernels.Slide{Window: w, In: in.Ragged(), Out: out.Ragged()}, out
}

// A Filter is the parameters and settings of a convolution.
type Filter struct {
	Weights *Value // [width, channels, filters]
	Bias    *Value // [filters]
	Stride  int    // 1 if 0
	Padding int    // zero rows at each end of a sequence, fewer than the width
}

func (f Filter) operands(x *Value, in tensor.Sequences) (kernels.Conv, tensor.Sequences) {
	weights := f.Weights.data
	if weights.Rank() != 3 || weights.Dim(1) != x.data.Columns() || f.Bias.data.Len() != weights.Columns() {
		mismatch("a convolution", "[rows, channels], [width, channels, filters] and [filters]", x, f.Weights, f.Bias)
	}
	window := Window{Width: weights.Dim(0), Stride: f.Stride, Padding: f.Padding}
	if window.Stride == 0 {
		window.Stride = 1
	}
	slide, out := x.tape.slide(in, window)
	return kernels.Conv{
		Slide: slide, Channels: weights.Dim(1), Filters: weights.Dim(2),
		X: x.buffer(), Weights: weights.Buffer(), Bias: f.Bias.buffer(),
	}, out
}

// Conv1D convolves each sequence of v. It reads zeros outside a sequence, never the next one.
func (v *Value) Conv1D(f Filter) *Value {
	c, out := f.operands(v, v.sequences())
	y := v.tape.record(tensor.Empty(v.tape, out.Rows(), c.Filters).Split(out), convBackward, v, f.Weights, f.Bias)
	y.saved.block.Conv = c
	v.tape.backend.Conv(y.buffer(), c)
	return y
}

func convBackward(y *Value) {
	y.receiveConv(func(d kernels.ConvGradients) { y.tape.backend.ConvBackward(d, y.grad.Buffer(), y.saved.block.Conv) })
}

// receiveConv is receive for the three inputs of a convolution at once.
func (v *Value) receiveConv(fill func(kernels.ConvGradients)) {
	terms := [3]tensor.Tensor{1: v.inputs[1].like(), 2: v.inputs[2].like()}
	if v.inputs[0].tracked {
		terms[0] = v.inputs[0].like()
	}
	fill(kernels.ConvGradients{X: terms[0].Buffer(), Weights: terms[1].Buffer(), Bias: terms[2].Buffer()})
	for i, term := range terms {
		v.inputs[i].accumulate(term)
	}
}

// MaxPool takes each column's maximum within each window. A tie goes to the first row.
func (v *Value) MaxPool(w Window) *Value {
	slide, out := v.tape.slide(v.sequences(), w)
	y := v.tape.record(tensor.Empty(v.tape, out.Rows(), v.data.Columns()).Split(out), maxPoolBackward, v)
	y.saved.block.Pool = kernels.Pool{Slide: slide, Channels: v.data.Columns()}
	y.saved.winners = tensor.EmptyInts(v.tape, y.data.Len()).Buffer()
	v.tape.backend.MaxPool(y.buffer(), y.saved.winners, v.buffer(), y.saved.block.Pool)
	return y
}

// GlobalMaxPool takes each column's maximum over each sequence, which leaves one row for each.
func (v *Value) GlobalMaxPool() *Value { return v.MaxPool(kernels.Global) }

func maxPoolBackward(y *Value) {
	y.inputs[0].receive(func(dx kernels.Buffer) {
		y.tape.backend.MaxPoolBackward(dx, y.grad.Buffer(), y.saved.winners, y.saved.block.Pool)
	})
}

// Block is v.Conv1D(f).MaxPool(pool).ReLU(), fused where the backend can.
// The zero Window pools globally.
func (v *Value) Block(f Filter, pool Window) *Value { return v.block(nil, v.sequences(), f, pool) }

// EmbeddedBlock is v.Embedding(ids).Split(lengths...).Block(f, pool), fused where
// the backend can. Then each row of v is multiplied once, however often ids names it.
func (v *Value) EmbeddedBlock(ids []int32, lengths []int, f Filter, pool Window) *Value {
	in := tensor.NewSequences(v.tape, lengths...)
	if in.Rows() != len(ids) || len(ids) == 0 {
		mismatch("EmbeddedBlock", "lengths that add up to the number of ids", v)
	}
	return v.block(ids, in, f, pool)
}

func (v *Value) block(ids []int32, in tensor.Sequences, f Filter, pool Window) *Value {
	if pool == (Window{}) {
		pool = kernels.Global
	}
	t := v.tape
	fuser, ok := t.backend.(kernels.BlockFuser)
	if !ok {
		if ids != nil {
			v = v.Embedding(ids)
		}
		return v.view(v.data.Split(in)).Conv1D(f).MaxPool(pool).ReLU()
	}

	c, convolved := f.operands(v, in)
	slide, out := t.slide(convolved, pool)
	y := t.record(tensor.Empty(t, out.Rows(), c.Filters).Split(out), blockBackward, v, f.Weights, f.Bias)
	y.saved.block = kernels.Block{Conv: c, Pool: kernels.Pool{Slide: slide, Channels: c.Filters}}
	if ids != nil {
		y.saved.block.IDs = t.indices("id", ids, v.data.Rows())
		y.keepIDs(ids)
	}
	if y.tracked {
		y.saved.winners = tensor.EmptyInts(t, y.data.Len()).Buffer()
	}
	fuser.Block(y.buffer(), y.saved.winners, y.saved.block)
	return y
}

func blockBackward(y *Value) {
	var groups kernels.Groups
	if y.saved.ids != nil {
		groups = y.groups()
	}
	y.receiveConv(func(d kernels.ConvGradients) {
		y.tape.backend.(kernels.BlockFuser).BlockBackward(d, y.grad.Buffer(), y.saved.winners, groups, y.saved.block)
	})
}

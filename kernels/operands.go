package kernels

import "slices"

// A Function is applied to each element by Map.
type Function int

// The functions. ReLU keeps NaN, so that a fault is never hidden.
const (
	ReLU Function = iota
	Tanh
	Sigmoid
	Exp
	Log
	Sqrt
)

// An Operator joins two elements in Combine.
type Operator int

// The operators.
const (
	Add Operator = iota
	Subtract
	Multiply
	Divide
)

// MatMul is C = A·B + Bias, where A is M×K and B is K×N once transposed as asked.
type MatMul struct {
	C, A, B                Buffer
	Bias                   Buffer // optional: one row, added to each row of C
	M, N, K                int
	TransposeA, TransposeB bool
}

// Groups is the inverse of a list of ids: group g is Members[Starts[g]:Starts[g+1]],
// the places that hold id g, in rising order. With it, gradients are summed in
// a fixed order and without atomics.
type Groups struct {
	Starts, Members Buffer
}

// Invert fills in the Groups of ids on the host. len(starts) is one more than the number of groups.
func Invert(starts, members, ids []int32) {
	clear(starts)
	for _, id := range ids {
		starts[id]++
	}
	for g := 1; g < len(starts); g++ {
		starts[g] += starts[g-1]
	}
	for i, id := range slices.Backward(ids) {
		starts[id]--
		members[starts[id]] = int32(i)
	}
}

// Ragged lays out a batch of sequences in one matrix: sequence i is rows
// Offsets[i] to Offsets[i+1]. No sequence is empty.
type Ragged struct {
	Count, Rows int
	Offsets     Buffer
}

// A Slide is a window's passage over a ragged batch.
type Slide struct {
	Window
	In, Out Ragged
}

// Conv is y[t] = Bias + Σₖ X[Start(t)+k]·Weights[k], reading zeros outside the sequence.
type Conv struct {
	Slide
	Channels, Filters int
	X                 Buffer // [In.Rows, Channels]
	Weights           Buffer // [Width, Channels, Filters]
	Bias              Buffer // [Filters]
}

// ConvGradients receives the gradients of a Conv's operands. X is optional.
type ConvGradients struct {
	X, Weights, Bias Buffer
}

// Pool is the maximum of each channel within each window. It reads nothing
// outside the sequence. A tie goes to the first position, and NaN always wins.
type Pool struct {
	Slide
	Channels int
}

// Block is one layer of the network: ReLU(MaxPool(Conv(x))).
type Block struct {
	Conv Conv
	Pool Pool
	// With IDs, x is Gather(Conv.X, IDs). A backend can then multiply each row
	// of Conv.X once, however often it occurs.
	IDs Buffer
}

// CrossEntropy holds the operands of the loss.
type CrossEntropy struct {
	Logits  Buffer // [rows, Classes]
	Labels  Buffer // [rows]
	Weights Buffer // [rows]
	Classes int
}

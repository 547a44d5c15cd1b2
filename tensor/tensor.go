// Package tensor gives shape and type to a device's memory, and picks the
// backend. Package autodiff does the arithmetic.
//
// A mistake in a shape is a bug in the calling program and panics, as an index
// out of range does. A device's failure is an error, returned by the next read.
package tensor

import (
	"fmt"
	"slices"

	"github.com/valence-ml/valence/kernels"
)

const maxRank = 4

// A Tensor is a dense, row-major array on a device. It is a handle: copies share
// their elements. The zero Tensor stands for none.
//
// Operations see a tensor as a matrix: Columns is its last dimension, and Rows
// the product of the others.
type Tensor struct {
	device    *Device
	buffer    kernels.Buffer
	integer   bool
	rank      int
	shape     [maxRank]int
	sequences Sequences
}

// Number is a type that can be copied to and from a tensor.
type Number interface{ int32 | float32 | float64 }

func allocate(a Allocator, integer, zeroed bool, shape []int) Tensor {
	t := Tensor{device: a.Device(), integer: integer}.withShape(shape)
	buffer, clean := a.alloc(t.Len() * t.elementSize())
	if t.buffer = buffer; zeroed && !clean {
		t.device.backend.Clear(buffer)
	}
	return t
}

func (t Tensor) withShape(shape []int) Tensor {
	if len(shape) > maxRank || slices.ContainsFunc(shape, func(n int) bool { return n < 1 }) {
		panic(fmt.Sprintf("tensor: shape %v: want at most %d dimensions, each at least 1", slices.Clone(shape), maxRank))
	}
	t.shape = [maxRank]int{}
	t.rank = copy(t.shape[:], shape)
	return t
}

// Zeros returns a tensor of the device's floating-point type. With no dimensions it is a scalar.
func Zeros(a Allocator, shape ...int) Tensor { return allocate(a, false, true, shape) }

// Empty is Zeros with unspecified elements.
func Empty(a Allocator, shape ...int) Tensor { return allocate(a, false, false, shape) }

// ZeroInts is Zeros for int32.
func ZeroInts(a Allocator, shape ...int) Tensor { return allocate(a, true, true, shape) }

// EmptyInts is Empty for int32.
func EmptyInts(a Allocator, shape ...int) Tensor { return allocate(a, true, false, shape) }

// EmptyLike is Empty with the shape, type and sequences of t.
func EmptyLike(a Allocator, t Tensor) Tensor {
	like := allocate(a, t.integer, false, t.shape[:t.rank])
	like.sequences = t.sequences
	return like
}

// From copies values to a new tensor: of int32 if they are, and otherwise of the
// device's floating-point type. Without a shape it is a vector.
func From[T Number](a Allocator, values []T, shape ...int) Tensor {
	if len(shape) == 0 {
		shape = []int{len(values)}
	}
	_, integer := any(T(0)).(int32)
	t := allocate(a, integer, false, shape)
	write(a, t, values)
	return t
}

// Write replaces the elements of t, converting them to its type.
func Write[T Number](t Tensor, values []T) { write(t.device, t, values) }

func write[T Number](a Allocator, t Tensor, values []T) {
	if len(values) != t.Len() {
		panic(fmt.Sprintf("tensor: %d values for the shape %v", len(values), t.Shape()))
	}
	switch {
	case t.integer:
		upload[int32](a, t, values)
	case t.elementSize() == int(kernels.Float32):
		upload[float32](a, t, values)
	default:
		upload[float64](a, t, values)
	}
}

func upload[Stored, T Number](a Allocator, t Tensor, values []T) {
	if _, same := any(T(0)).(Stored); same {
		a.Device().backend.Upload(t.buffer, kernels.Bytes(values))
		return
	}
	stored := Scratch[Stored](a, len(values))
	convert(stored, values)
	a.Device().backend.Upload(t.buffer, kernels.Bytes(stored))
}

// Read waits for the device and returns the elements of t, converted to T.
func Read[T Number](t Tensor) ([]T, error) {
	values := make([]T, t.Len())
	return values, ReadInto(values, t)
}

// ReadInto is Read into the first elements of values.
func ReadInto[T Number](values []T, t Tensor) error {
	switch values = values[:t.Len()]; {
	case t.integer:
		return download[int32](values, t)
	case t.elementSize() == int(kernels.Float32):
		return download[float32](values, t)
	default:
		return download[float64](values, t)
	}
}

func download[Stored, T Number](values []T, t Tensor) error {
	if _, same := any(T(0)).(Stored); same {
		return t.device.backend.Download(kernels.Bytes(values), t.buffer)
	}
	stored := make([]Stored, len(values))
	err := t.device.backend.Download(kernels.Bytes(stored), t.buffer)
	convert(values, stored)
	return err
}

func convert[To, From Number](to []To, from []From) {
	for i, value := range from {
		to[i] = To(value)
	}
}

// CopyFrom replaces the elements of t with those of a like tensor on the same device.
func (t Tensor) CopyFrom(source Tensor) {
	if !t.SameShape(source) || t.integer != source.integer || !t.device.Holds(source) {
		panic(fmt.Sprintf("tensor: cannot copy %v to %v", source, t))
	}
	t.device.backend.Copy(t.buffer, source.buffer)
}

// Free releases a tensor that came straight from a [Device]. The host's memory is
// collected in any case.
func (t Tensor) Free() {
	if t.Present() {
		t.device.backend.Free(t.buffer)
	}
}

// Present reports whether t is not the zero Tensor.
func (t Tensor) Present() bool { return t.device != nil }

// Device returns the device that made t.
func (t Tensor) Device() *Device { return t.device }

// Buffer returns the tensor's memory, for calling a backend directly.
func (t Tensor) Buffer() kernels.Buffer { return t.buffer }

// IsInteger reports whether the elements are int32.
func (t Tensor) IsInteger() bool { return t.integer }

// Shape returns a copy of the dimensions.
func (t Tensor) Shape() []int { return slices.Clone(t.shape[:t.rank]) }

// SameShape reports whether two tensors have the same dimensions.
func (t Tensor) SameShape(other Tensor) bool { return t.shape == other.shape }

// Rank is the number of dimensions.
func (t Tensor) Rank() int { return t.rank }

// Dim returns dimension i.
func (t Tensor) Dim(i int) int { return t.shape[:t.rank][i] }

// Len is the number of elements.
func (t Tensor) Len() int { return t.Rows() * t.Columns() }

// Columns is the last dimension, or 1 for a scalar.
func (t Tensor) Columns() int { return max(t.shape[max(t.rank-1, 0)], 1) }

// Rows is the product of the dimensions before the last.
func (t Tensor) Rows() int {
	rows := 1
	for i := range t.rank - 1 {
		rows *= t.shape[i]
	}
	return rows
}

func (t Tensor) elementSize() int {
	if t.integer {
		return 4
	}
	return int(t.device.backend.Float())
}

// Reshape returns the same elements in another shape, without sequences.
func (t Tensor) Reshape(shape ...int) Tensor {
	reshaped := t.withShape(shape)
	if reshaped.Len() != t.Len() {
		panic(fmt.Sprintf("tensor: cannot reshape %v to %v", t.Shape(), reshaped.Shape()))
	}
	reshaped.sequences = Sequences{}
	return reshaped
}

// Slice returns a view of indices [first, end) of the first dimension.
func (t Tensor) Slice(first, end int) Tensor {
	size, shape := t.buffer.Size/t.Dim(0), t.shape
	shape[0] = end - first
	t.buffer, t.sequences = t.buffer.Span(first*size, shape[0]*size), Sequences{}
	return t.withShape(shape[:t.rank])
}

// String gives the type and the shape.
func (t Tensor) String() string {
	switch {
	case !t.Present():
		return "no tensor"
	case t.integer:
		return fmt.Sprintf("int32%v", t.Shape())
	default:
		return fmt.Sprintf("float%d%v", 8*t.elementSize(), t.Shape())
	}
}

// As returns the same elements with the shape and sequences of another tensor.
func (t Tensor) As(other Tensor) Tensor {
	return t.Reshape(other.shape[:other.rank]...).Split(other.sequences)
}

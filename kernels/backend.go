// Package kernels defines what a device must do to run Valence: the Backend
// interface, and the operands of each operation. Package ref is the reference
// for what every operation computes, and kerneltest holds a backend to it.
//
// Matrices are dense and row-major. Indices are int32. Every operation
// overwrites its outputs, which come first in its arguments and share no
// memory with its inputs, except that an element-wise operation may work in
// place. An optional buffer is left out by passing the zero Buffer. Operands
// are not checked here: that is package autodiff's job.
package kernels

import "time"

// A Backend is a queue of work on one device, for one goroutine at a time.
type Backend interface {
	Queue
	Elementwise
	Dense
	Sliding
	Learning
}

// A Queue runs operations in the order given, but maybe after the call
// returns: only Download and Sync wait. So operations return no error. The
// first failure stops the queue, and every later wait reports it.
type Queue interface {
	// Name describes the device to a user.
	Name() string
	// Float is the type of every floating-point buffer.
	Float() Float
	Traits() Traits
	// Fork returns a queue that can run beside this one, on memory that this one
	// has finished with. It uses one host thread. Any goroutine may call Fork.
	Fork() Backend

	// Alloc returns zeroed memory, aligned to Alignment.
	Alloc(bytes int) Buffer
	// Free releases what Alloc returned, once the queue has finished with it.
	Free(Buffer)
	// Upload copies from the host. The caller may reuse src at once.
	Upload(dst Buffer, src []byte)
	// Copy copies within the device.
	Copy(dst, src Buffer)
	// Clear zeroes a buffer.
	Clear(dst Buffer)
	// Flush starts the work so far, without waiting for it. A backend may hold
	// work back until then, to launch it together.
	Flush()
	// Download waits for the queue, then copies to the host.
	Download(dst []byte, src Buffer) error
	// Sync waits for the queue.
	Sync() error
}

// Traits are what a caller may want to know of a device.
type Traits struct {
	// Accelerator is a device that works while the host does, and needs large batches.
	Accelerator bool
	// TF32 rounds the operands of matrix products and convolutions to 10 bits of fraction.
	TF32 bool
}

// A Timer is a Backend with a clock of its own, which leaves out the host's part in the work.
type Timer interface {
	Time(work func()) (time.Duration, error)
}

// Time waits for some work, and returns how long it took: by the backend's own clock, if it has one.
func Time(backend Backend, work func()) (time.Duration, error) {
	if timer, ok := backend.(Timer); ok {
		return timer.Time(work)
	}
	began := time.Now()
	work()
	err := backend.Sync()
	return time.Since(began), err
}

// A Sharer is a Backend that divides its work among the host's threads.
type Sharer interface {
	// Shared is the time so far of the work that it could divide.
	Shared() time.Duration
	// Alongside calls main, and has one of its threads call side meanwhile, which must not use the backend.
	Alongside(main, side func())
}

// Elementwise operations take buffers of one length.
type Elementwise interface {
	// Map sets y = f(x).
	Map(f Function, y, x Buffer)
	// MapBackward sets dx = dy·f′(x), given y = f(x).
	MapBackward(f Function, dx, dy, x, y Buffer)
	// Combine sets z = x op y.
	Combine(op Operator, z, x, y Buffer)
	// Affine sets y = scale·x + shift.
	Affine(y, x Buffer, scale, shift float64)
	// Dropout scales the elements that d keeps and zeroes the rest. It is its own backward pass.
	Dropout(y, x Buffer, d Dropout)
}

// Dense operations work on matrices with the given number of columns.
type Dense interface {
	MatMul(MatMul)
	// SumRows sets the row y to the sum of the rows of x.
	SumRows(y, x Buffer, columns int)
	// RepeatRow sets every row of y to x.
	RepeatRow(y, x Buffer)
	// Gather sets y[i] = table[ids[i]].
	Gather(y, table, ids Buffer, columns int)
	// SumGroups sets y[g] to the sum of the rows of x in group g. It is the backward pass of Gather.
	SumGroups(y, x Buffer, groups Groups, columns int)
	// Softmax normalises each row.
	Softmax(y, x Buffer, columns int)
	// SoftmaxBackward sets dx = y·(dy − Σ dy·y) in each row.
	SoftmaxBackward(dx, dy, y Buffer, columns int)
}

// Sliding operations move a Window along each sequence of a ragged batch.
type Sliding interface {
	Conv(y Buffer, c Conv)
	ConvBackward(d ConvGradients, dy Buffer, c Conv)
	// MaxPool also records each maximum's position within its sequence, as an int32.
	MaxPool(y, winners, x Buffer, p Pool)
	MaxPoolBackward(dx, dy, winners Buffer, p Pool)
}

// Learning is the loss and the optimisers.
type Learning interface {
	// CrossEntropy sets losses[i] = weights[i]·−log softmax(logits[i])[labels[i]].
	CrossEntropy(losses Buffer, c CrossEntropy)
	// CrossEntropyBackward gives the gradient of the losses' sum, times the scalar dSum.
	CrossEntropyBackward(dLogits, dSum Buffer, c CrossEntropy)
	Update(Update)
	// Averaged sets y to the moving average of the weights as of u.Step,
	// corrected for having started at zero. It ignores u.Gradient and u.Rows.
	Averaged(y Buffer, u Update)
}

// A BlockFuser is a Backend that runs a whole Block at once. Where a backend is
// not one, autodiff composes the block from the primitive operations.
type BlockFuser interface {
	// Block also sets winners, an int32 for each element of y, which means
	// something only to BlockBackward. Without them there is no backward pass.
	Block(y, winners Buffer, b Block)
	// BlockBackward needs groups, the inverse of b.IDs, if the block has IDs.
	BlockBackward(d ConvGradients, dy, winners Buffer, groups Groups, b Block)
}

// A Freezer is a Backend that predicts faster once it knows that the weights will not change.
type Freezer interface {
	// Frozen returns a fork that may keep, and share with its own forks, whatever it works out
	// from a Block's Weights, or from its X if it has IDs. That X may be far larger than the batch.
	//
	// With inBytes, a Block without IDs multiplies bytes, and takes negative inputs for 0.
	Frozen(inBytes bool) Backend
}

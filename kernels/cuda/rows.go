package cuda

import "github.com/valence-ml/valence/kernels"

// Gather implements [kernels.Dense].
func (b *Backend) Gather(y, table, ids kernels.Buffer, columns int) {
	var o operands
	rows := elements(y) / columns
	record(b.q, gatherKernel, ceilDiv(rows, blockWarps), &gatherArguments{o.out(y), o.in(table), o.in(ids), int32(rows), int32(columns)}, &o)
}

// RepeatRow implements [kernels.Dense].
func (b *Backend) RepeatRow(y, x kernels.Buffer) { b.Gather(y, x, kernels.Buffer{}, elements(x)) }

// SumGroups implements [kernels.Dense].
func (b *Backend) SumGroups(y, x kernels.Buffer, groups kernels.Groups, columns int) {
	b.sumGroups(y, x, groups, columns, 0)
}

// sumGroups takes consecutive groups of the given size, if it has no list of them.
func (b *Backend) sumGroups(y, x kernels.Buffer, groups kernels.Groups, columns, groupSize int) {
	const blockColumns = 64
	var o operands
	count := elements(y) / columns
	record(b.q, sumGroupsKernel, count*ceilDiv(columns, blockColumns), &sumGroupsArguments{
		o.out(y), o.in(x), o.in(groups.Starts), o.in(groups.Members),
		int32(count), int32(columns), int32(elements(x) / columns), int32(groupSize),
	}, &o)
}

// SumRows implements [kernels.Dense].
func (b *Backend) SumRows(y, x kernels.Buffer, columns int) {
	b.beginScratch()
	b.sumRows(y, x, columns)
}

// sumRows adds in a tree, so that a tall matrix keeps many blocks busy.
func (b *Backend) sumRows(y, x kernels.Buffer, columns int) {
	const fanIn = 256
	for rows := elements(x) / columns; rows > fanIn; {
		rows = ceilDiv(rows, fanIn)
		partial := b.temporary(rows * columns)
		b.sumGroups(partial, x, kernels.Groups{}, columns, fanIn)
		x = partial
	}
	b.sumGroups(y, x, kernels.Groups{}, columns, fanIn)
}

func (b *Backend) normalise(what normalisation, out, gradient kernels.Buffer, c kernels.CrossEntropy) {
	var o operands
	rows := elements(c.Logits) / c.Classes
	record(b.q, normaliseKernel, ceilDiv(rows, blockWarps), &normaliseArguments{
		o.out(out), o.in(c.Logits), o.in(gradient), o.in(c.Weights), o.in(c.Labels), int32(rows), int32(c.Classes), what,
	}, &o)
}

// Softmax implements [kernels.Dense].
func (b *Backend) Softmax(y, x kernels.Buffer, columns int) {
	b.normalise(softmax, y, kernels.Buffer{}, kernels.CrossEntropy{Logits: x, Classes: columns})
}

// SoftmaxBackward implements [kernels.Dense].
func (b *Backend) SoftmaxBackward(dx, dy, y kernels.Buffer, columns int) {
	b.normalise(softmaxBackward, dx, dy, kernels.CrossEntropy{Logits: y, Classes: columns})
}

// CrossEntropy implements [kernels.Learning].
func (b *Backend) CrossEntropy(losses kernels.Buffer, c kernels.CrossEntropy) {
	b.normalise(crossEntropy, losses, kernels.Buffer{}, c)
}

// CrossEntropyBackward implements [kernels.Learning].
func (b *Backend) CrossEntropyBackward(dLogits, dSum kernels.Buffer, c kernels.CrossEntropy) {
	b.normalise(crossEntropyBackward, dLogits, dSum, c)
}

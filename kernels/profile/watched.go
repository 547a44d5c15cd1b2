package profile

import (
	"fmt"

	"github.com/valence-ml/valence/kernels"
)

type watched struct {
	kernels.Backend
	profile *Profile
}

type watchedFuser struct {
	watched
	fuser kernels.BlockFuser
}

type watchedSharer struct {
	watchedFuser
	kernels.Sharer
}

func shape(c kernels.Conv) string { return fmt.Sprintf(" %d×%d×%d", c.Width, c.Channels, c.Filters) }

func (w watchedFuser) Block(y, winners kernels.Buffer, b kernels.Block) {
	w.profile.time("Block"+shape(b.Conv), func() { w.fuser.Block(y, winners, b) })
}

func (w watchedFuser) BlockBackward(d kernels.ConvGradients, dy, winners kernels.Buffer, groups kernels.Groups, b kernels.Block) {
	w.profile.time("BlockBackward"+shape(b.Conv), func() { w.fuser.BlockBackward(d, dy, winners, groups, b) })
}

func (w watched) Update(u kernels.Update) {
	name := "Update"
	if u.Rows.Present() {
		name = "Update of rows"
	}
	w.profile.time(name, func() { w.Backend.Update(u) })
}

func (w watched) Map(f kernels.Function, y, x kernels.Buffer) {
	w.profile.time("Map", func() { w.Backend.Map(f, y, x) })
}

func (w watched) MapBackward(f kernels.Function, dx, dy, x, y kernels.Buffer) {
	w.profile.time("MapBackward", func() { w.Backend.MapBackward(f, dx, dy, x, y) })
}

func (w watched) Combine(op kernels.Operator, z, x, y kernels.Buffer) {
	w.profile.time("Combine", func() { w.Backend.Combine(op, z, x, y) })
}

func (w watched) Affine(y, x kernels.Buffer, scale, shift float64) {
	w.profile.time("Affine", func() { w.Backend.Affine(y, x, scale, shift) })
}

func (w watched) Dropout(y, x kernels.Buffer, d kernels.Dropout) {
	w.profile.time("Dropout", func() { w.Backend.Dropout(y, x, d) })
}

func (w watched) MatMul(m kernels.MatMul) {
	w.profile.time("MatMul", func() { w.Backend.MatMul(m) })
}

func (w watched) SumRows(y, x kernels.Buffer, columns int) {
	w.profile.time("SumRows", func() { w.Backend.SumRows(y, x, columns) })
}

func (w watched) RepeatRow(y, x kernels.Buffer) {
	w.profile.time("RepeatRow", func() { w.Backend.RepeatRow(y, x) })
}

func (w watched) Gather(y, table, ids kernels.Buffer, columns int) {
	w.profile.time("Gather", func() { w.Backend.Gather(y, table, ids, columns) })
}

func (w watched) SumGroups(y, x kernels.Buffer, groups kernels.Groups, columns int) {
	w.profile.time("SumGroups", func() { w.Backend.SumGroups(y, x, groups, columns) })
}

func (w watched) Softmax(y, x kernels.Buffer, columns int) {
	w.profile.time("Softmax", func() { w.Backend.Softmax(y, x, columns) })
}

func (w watched) SoftmaxBackward(dx, dy, y kernels.Buffer, columns int) {
	w.profile.time("SoftmaxBackward", func() { w.Backend.SoftmaxBackward(dx, dy, y, columns) })
}

func (w watched) Conv(y kernels.Buffer, c kernels.Conv) {
	w.profile.time("Conv"+shape(c), func() { w.Backend.Conv(y, c) })
}

func (w watched) ConvBackward(d kernels.ConvGradients, dy kernels.Buffer, c kernels.Conv) {
	w.profile.time("ConvBackward"+shape(c), func() { w.Backend.ConvBackward(d, dy, c) })
}

func (w watched) MaxPool(y, winners, x kernels.Buffer, p kernels.Pool) {
	w.profile.time("MaxPool", func() { w.Backend.MaxPool(y, winners, x, p) })
}

func (w watched) MaxPoolBackward(dx, dy, winners kernels.Buffer, p kernels.Pool) {
	w.profile.time("MaxPoolBackward", func() { w.Backend.MaxPoolBackward(dx, dy, winners, p) })
}

func (w watched) CrossEntropy(losses kernels.Buffer, c kernels.CrossEntropy) {
	w.profile.time("CrossEntropy", func() { w.Backend.CrossEntropy(losses, c) })
}

func (w watched) CrossEntropyBackward(dLogits, dSum kernels.Buffer, c kernels.CrossEntropy) {
	w.profile.time("CrossEntropyBackward", func() { w.Backend.CrossEntropyBackward(dLogits, dSum, c) })
}

package simd

// SumRows sets each y[g] to init plus the rows of x that
// members[starts[g]:starts[g+1]] names. A nil init is zeros. The caller vouches
// for the members.
func (s Set) SumRows(y, x Matrix, width int, starts, members []int32, init []float32) {
	groups, panels := len(starts)-1, s.RowPanels(width)
	for i := range panels.Count {
		panel, first := panels.At(i), zeros[:]
		if init != nil {
			first = init[panel.Start:]
		}
		y, x, first := y.From(0, panel.Start), x.From(0, panel.Start), first[:panel.Width]
		if r := s.assembly; r != nil {
			member, tail := r.split(panel.Width)
			r.sumRows[member](y.checked(groups, panel.Width), y.Stride, &x.Data[0], x.Stride,
				&starts[0], &members[0], &first[0], groups, tail)
			continue
		}
		for g := range groups {
			sum := y.Row(g, panel.Width)
			copy(sum, first)
			for _, row := range members[starts[g]:starts[g+1]] {
				addScaled(sum, 1, x.Row(int(row), panel.Width))
			}
		}
	}
}

// AddRows adds a multiple of each row to sum, for as many as there are both factors and rows.
// It has only this form, since it is for rows of a few classes.
func AddRows(sum, factors, rows []float32) {
	for i, factor := range factors[:min(len(factors), len(rows)/len(sum))] {
		if factor != 0 {
			addScaled(sum, factor, rows[i*len(sum):])
		}
	}
}

// SumDiagonals sets each y[t] to init plus, for each k below width, as many floats of x[t+k] from k·step on.
// That is a convolution, if x holds each position's products with every tap. The caller vouches for the rows of x.
func (s Set) SumDiagonals(y Matrix, x [][]float32, step, width int, init []float32) {
	outputs, n := len(x)-width+1, len(init)
	if r, panels := s.assembly, s.RowPanels(n); r != nil {
		for i := range panels.Count {
			panel := panels.At(i)
			member, tail := r.split(panel.Width)
			r.sumDiagonals[member](y.From(0, panel.Start).checked(outputs, panel.Width), y.Stride,
				&x[0], panel.Start, step, width, &init[panel.Start], outputs, tail)
		}
		return
	}
	for t := range outputs {
		copy(y.Row(t, n), init)
		for k, row := range x[t:][:width] {
			addScaled(y.Row(t, n), 1, row[k*step:])
		}
	}
}

// MostBlended is the most inputs that Blend takes.
const MostBlended = 9

// Blend sets the first n floats of each output to scale times a weighted sum of the
// inputs. There is a row of weights for each output. The caller vouches for the lengths.
func (s Set) Blend(outputs, inputs [][]float32, n int, weights []float32, scale float32) {
	if weights = weights[:len(outputs)*len(inputs)]; s.assembly != nil {
		s.assembly.blend[len(inputs)-1](&outputs[0], &inputs[0], &weights[0], len(outputs), n, scale)
		return
	}
	for i, output := range outputs {
		clear(output[:n])
		for k, input := range inputs {
			addScaled(output[:n], weights[i*len(inputs)+k], input)
		}
		for c := range output[:n] {
			output[c] *= scale
		}
	}
}

// Dot is the sum of x·y. Each set has its own order for it.
func (s Set) Dot(x, y []float32) (sum float32) {
	if y = y[:len(x)]; s.assembly != nil {
		return s.assembly.dot(&x[0], &y[0], len(x))
	}
	for i, value := range x {
		sum += value * y[i]
	}
	return sum
}

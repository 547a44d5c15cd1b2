package svm

import (
	"slices"

	"github.com/valence-ml/valence/internal/memory"
)

// A Matrix is sparse rows. Its zero value is empty; fill it with Append.
//
// It keeps no values while they are all 1, and no indices while every row is
// full, so that binary and dense data each take 4 bytes an entry.
type Matrix struct {
	width   int
	ends    []int
	indices []int32
	values  []float32
	sparse  bool // whether indices is in use
	valued  bool // and values
}

// A line is a row or a column. Without indices it is full, and without values it is ones.
type line struct {
	indices []int32
	values  []float32
}

// Rows is the number of rows.
func (m *Matrix) Rows() int { return len(m.ends) }

// Columns is one more than the greatest index.
func (m *Matrix) Columns() int { return m.width }

// Entries is the number of stored elements.
func (m *Matrix) Entries() int { return m.start(m.Rows()) }

func (m *Matrix) start(row int) int {
	if row == 0 {
		return 0
	}
	return m.ends[row-1]
}

// Append adds a row. Its indices count from 0 and must rise. Nil values are all 1.
func (m *Matrix) Append(indices []int32, values []float32) {
	n := len(indices)
	if !m.sparse && (n == 0 || int(indices[n-1]) != n-1 || m.Rows() > 0 && n != m.width) {
		m.sparse = true
		for i := range m.Entries() {
			m.indices = append(m.indices, int32(i%m.width))
		}
		if allOnes(m.values) {
			m.valued, m.values = false, nil
		}
	}
	if !m.valued && (!m.sparse || !allOnes(values)) {
		m.valued, m.values = true, appendOnes(m.values, m.Entries())
	}
	if m.sparse {
		m.indices = append(m.indices, indices...)
	}
	if m.valued && values == nil {
		m.values = appendOnes(m.values, n)
	} else if m.valued {
		m.values = append(m.values, values...)
	}
	if n > 0 {
		m.width = max(m.width, int(indices[n-1])+1)
	}
	m.ends = append(m.ends, m.Entries()+n)
}

func allOnes(values []float32) bool {
	return !slices.ContainsFunc(values, func(v float32) bool { return v != 1 })
}

func appendOnes(values []float32, n int) []float32 {
	for range n {
		values = append(values, 1)
	}
	return values
}

// Grow makes room for the matrix to become so many times its size, without being moved again.
func (m *Matrix) Grow(times float64) {
	m.ends, m.indices, m.values = grown(m.ends, times), grown(m.indices, times), grown(m.values, times)
}

func grown[T any](s []T, times float64) []T {
	if room := int(float64(len(s)) * times); room > cap(s) {
		return append(memory.Aligned[T](room)[:0], s...)
	}
	return s
}

// Row calls visit for each entry of a row.
func (m *Matrix) Row(row int, visit func(index int32, value float32)) {
	l := m.line(row)
	for k := range l.len() {
		visit(l.index(k), l.value(k))
	}
}

func (m *Matrix) line(row int) line { return m.span(m.start(row), m.ends[row]) }

func (m *Matrix) span(start, end int) (l line) {
	if m.sparse {
		l.indices = m.indices[start:end]
	}
	if m.valued {
		l.values = m.values[start:end]
	}
	return l
}

// transposed has each thread make a range of the columns, with about as many entries in each.
func (m *Matrix) transposed(threads int) *Matrix {
	t := &Matrix{width: m.Rows(), ends: memory.Aligned[int](m.width), sparse: m.sparse, valued: m.valued}
	if m.valued {
		t.values = memory.Aligned[float32](m.Entries())
	}
	if !m.sparse {
		for c := range t.ends {
			t.ends[c] = (c + 1) * t.width
		}
		parallel(threads, m.Rows(), 256, func(first, end int) {
			for c := range m.width {
				for r := first; r < end; r++ {
					t.values[c*t.width+r] = m.values[r*m.width+c]
				}
			}
		})
		return t
	}
	t.indices = memory.Aligned[int32](m.Entries())
	for _, c := range m.indices {
		t.ends[c]++
	}
	// Each column's end starts at its beginning, and is moved along as it fills.
	cuts, total := make([]int32, threads+1), 0
	for c, count := range t.ends {
		t.ends[c], total = total, total+count
		for part := threads; part > 0 && t.ends[c] <= m.Entries()/threads*part || part == threads; part-- {
			cuts[part] = int32(c + 1)
		}
	}
	parallel(threads, threads, 1, func(part, _ int) { t.fill(m, cuts[part], cuts[part+1]) })
	return t
}

// fill copies in the source's columns from first to end.
func (m *Matrix) fill(source *Matrix, first, end int32) {
	for r := range source.Rows() {
		row := source.line(r)
		k, _ := slices.BinarySearch(row.indices, first)
		for ; k < len(row.indices) && row.indices[k] < end; k++ {
			at := &m.ends[row.indices[k]]
			if m.indices[*at] = int32(r); m.valued {
				m.values[*at] = row.values[k]
			}
			*at++
		}
	}
}

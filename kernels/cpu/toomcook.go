package cpu

// Convolving m outputs with a filter of width w is the transpose of multiplying
// two polynomials. Toom and Cook do that with m+w-1 products, at as many points.
// See Lavin and Gray, "Fast algorithms for convolutional neural networks".
//
// A tile with fewer outputs takes only the first points, so all sizes share the filter's values.
// Every coefficient is an integer, and the one division comes last. So where the plain
// sums are exact, these have the same ties and the same zeros.

// A point is a/b, which may be infinite.
type point struct{ a, b int }

var points = [...]point{{0, 1}, {1, 0}, {1, 1}, {-1, 1}, {2, 1}, {-2, 1}, {1, 2}, {-1, 2}}

// powers evaluates each term of a polynomial with so many, scaled to be integers.
func (p point) powers(terms int) []int {
	all := make([]int, terms)
	for k := range all {
		all[k] = 1
		for i := range terms - 1 {
			if i < k {
				all[k] *= p.a
			} else {
				all[k] *= p.b
			}
		}
	}
	return all
}

// lagrange returns the polynomial that is zero at the first n points but for point i, and its value there.
func lagrange(i, n int) (polynomial []int, value int) {
	polynomial, value = make([]int, n), 1
	polynomial[0] = 1
	for j, root := range points[:n] {
		if j == i {
			continue
		}
		value *= root.b*points[i].a - root.a*points[i].b
		for k, lower := 0, 0; k < n; k++ {
			polynomial[k], lower = root.b*lower-root.a*polynomial[k], polynomial[k]
		}
	}
	return polynomial, value
}

// A transform has the matrices for one width of filter.
type transform struct {
	points int
	filter []float32 // [points, width]
	tiles  []tile    // by their outputs
	scale  float32   // of every output
}

type tile struct {
	input  []float32 // [points, points]
	output []float32 // [outputs, points+1], whose last column is for the bias
}

func newTransform(width int) *transform {
	// More points lose more precision and take more cache, so only wide filters get them all.
	t, denominator := &transform{points: min(2*width, 6)}, 24
	if width > 4 {
		t.points, denominator = len(points), 360
	}
	t.scale, t.tiles = 1/float32(denominator), make([]tile, t.points-width+2)
	for _, p := range points[:t.points] {
		t.filter = appendFloats(t.filter, p.powers(width)...)
	}
	for outputs := 1; outputs < len(t.tiles); outputs++ {
		n, input := outputs+width-1, []float32(nil)
		output := make([]float32, outputs*(n+1))
		for i := range n {
			polynomial, value := lagrange(i, n)
			input = appendFloats(input, polynomial...)
			for o, power := range points[i].powers(outputs) {
				output[o*(n+1)+i], output[o*(n+1)+n] = float32(power*denominator/value), float32(denominator)
			}
		}
		t.tiles[outputs] = tile{input, output}
	}
	return t
}

func appendFloats(to []float32, values ...int) []float32 {
	for _, value := range values {
		to = append(to, float32(value))
	}
	return to
}

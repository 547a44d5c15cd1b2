package main

import "math"

// The layout of simd.Lesson, in bytes.
const (
	lessonOutputs = 6
	lessonSlots   = 8 // floats for each input, in scores and in errors
	maxInputs     = 32

	lessonLabels   = 0
	lessonRates    = lessonLabels + 4*2*lessonSlots
	lessonScores   = lessonRates + 4*2*lessonSlots
	lessonErrors   = lessonScores + 4*maxInputs*lessonSlots
	lessonInputs   = lessonErrors + 4*maxInputs*lessonSlots
	lessonTargets  = lessonInputs + 4*maxInputs
	lessonUpcoming = lessonTargets + 4*lessonSlots
)

// learn is simd.Set.Learn, in three passes over rows that stay in the first-level cache.
func (s *isa) learn() {
	s.routine("learn", "(lesson, in, out *float32, stride, inputs, width int)")
	s.toBytes("stride", "width")
	lesson := s.get("lesson")
	upcoming := append(s.outputRows(at(lesson).plus(lessonUpcoming)), s.wordRow(at(lesson).plus(lessonUpcoming+4*lessonOutputs), "in"))
	s.eachColumn(64, func(offset register) {
		for _, row := range upcoming {
			s.prefetch(indexed(row, offset, 1))
		}
	})
	outputs := s.outputRows(at(lesson).plus(lessonTargets))
	s.score(lesson, outputs)
	s.scoresToErrors(lesson)
	s.correct(lesson, outputs)
	s.leave()
}

func (s *isa) wordRow(number address, matrix argument) register {
	return s.rowAddress(number, matrix, argument("stride"))
}

func (s *isa) outputRows(numbers address) (rows []register) {
	for j := range lessonOutputs {
		rows = append(rows, s.wordRow(numbers.plus(4*j), "out"))
	}
	return rows
}

// eachInput passes each input's row, and a pointer that moves by lessonSlots floats from lesson.
func (s *isa) eachInput(lesson register, body func(row, slots register)) {
	i, slots := s.clone(constant(0)), s.clone(lesson)
	s.count(i, argument("inputs"), 1, func() {
		body(s.wordRow(indexed(lesson, i, 4).plus(lessonInputs), "in"), slots)
		s.change(slots, plus, constant(4*lessonSlots))
	})
}

func (s *isa) eachColumn(step int, body func(offset register)) {
	offset := s.clone(constant(0))
	s.count(offset, argument("width"), step, func() { body(offset) })
}

func (s *isa) score(lesson register, outputs []register) {
	s.eachInput(lesson, func(row, slots register) {
		sums := several(len(outputs), s.zero)
		s.eachColumn(s.bytes(), func(offset register) {
			x := s.load(indexed(row, offset, 1), whole)
			for j, sum := range sums {
				s.compute(sum, addProduct, x, indexed(outputs[j], offset, 1))
			}
		})
		s.storeTotals(sums, at(slots).plus(lessonScores))
	})
}

func (s *isa) scoresToErrors(lesson register) {
	vectors := max(lessonSlots/s.lanes, 1)
	labels, rates := s.loadRow(at(lesson).plus(lessonLabels), vectors, whole), s.loadRow(at(lesson).plus(lessonRates), vectors, whole)
	i, slots := s.clone(constant(0)), s.get("inputs")
	s.change(slots, shiftLeft, constant(3))
	s.count(i, slots, vectors*s.lanes, func() {
		row := s.loadRow(indexed(lesson, i, 4).plus(lessonScores), vectors, whole)
		for j, score := range row {
			row[j] = s.apply(multiply, s.apply(subtract, labels[j], s.roughSigmoid(score)), rates[j])
		}
		s.storeRow(row, indexed(lesson, i, 4).plus(lessonErrors), whole)
	})
}

// roughSigmoid is good to 10⁻⁴. It makes e⁻ˣ from a power of two and a cubic for the fraction.
func (s *isa) roughSigmoid(x vector) vector {
	exponent := s.apply(maximum, s.apply(minimum, s.apply(multiply, x, s.float(-math.Log2E)), s.float(24)), s.float(-24))
	rounded := s.apply(toInts, exponent, nil)
	cubic := s.polynomial(s.apply(subtract, exponent, s.apply(toFloats, rounded, nil)), 0.0555041, 0.2426403, 0.6931472, 1)
	one := s.float(1)
	return s.apply(divide, one, s.apply(add, s.apply(addInts, cubic, s.shift(rounded, 23)), one))
}

func (s *isa) correct(lesson register, outputs []register) {
	s.eachColumn(s.bytes(), func(offset register) {
		var before, changes []vector
		for _, output := range outputs {
			before, changes = append(before, s.load(indexed(output, offset, 1), whole)), append(changes, s.zero())
		}
		s.eachInput(lesson, func(row, slots register) {
			x := s.load(indexed(row, offset, 1), whole)
			corrected := s.apply(same, x, nil)
			for j := range outputs {
				miss := s.broadcast(at(slots).plus(lessonErrors + 4*j))
				s.compute(changes[j], addProduct, miss, x)
				s.compute(corrected, addProduct, miss, before[j])
			}
			s.store(corrected, indexed(row, offset, 1), whole)
		})
		// Adding to memory, not to before, is right when an output is there twice.
		for j, output := range outputs {
			s.store(s.apply(add, changes[j], indexed(output, offset, 1)), indexed(output, offset, 1), whole)
		}
	})
}

package main

import (
	"math"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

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
	s.routine("learn", "lesson, in, out *float32, stride, inputs, width int")
	toBytes("stride", "width")
	lesson := argument("lesson")
	prefetchUpcoming(lesson)
	outputs := make([]reg.GPVirtual, lessonOutputs)
	for j := range outputs {
		outputs[j] = rowAddress(at(lesson).Offset(lessonTargets+4*j), "out")
	}
	s.score(lesson, outputs)
	s.scoresToErrors(lesson)
	s.correct(lesson, outputs)
	end()
}

func rowAddress(number Mem, matrix string) reg.GPVirtual {
	row := GP64()
	MOVLQSX(number, row)
	IMULQ(slot("stride"), row)
	ADDQ(slot(matrix), row)
	return row
}

func prefetchUpcoming(lesson reg.GPVirtual) {
	rows := make([]reg.GPVirtual, lessonOutputs+1)
	for j := range lessonOutputs {
		rows[j] = rowAddress(at(lesson).Offset(lessonUpcoming+4*j), "out")
	}
	rows[lessonOutputs] = rowAddress(at(lesson).Offset(lessonUpcoming+4*lessonOutputs), "in")
	offset := zeroed()
	while(offset, slot("width"), func() {
		for _, row := range rows {
			PREFETCHT0(indexed(row, offset, 1))
		}
		ADDQ(U8(64), offset)
	})
}

// eachInput passes each input's row, and a pointer that moves by lessonSlots floats from lesson.
func eachInput(lesson reg.GPVirtual, body func(row, slots reg.GPVirtual)) {
	i, slots := zeroed(), clone(lesson)
	while(i, slot("inputs"), func() {
		body(rowAddress(indexed(lesson, i, 4).Offset(lessonInputs), "in"), slots)
		ADDQ(U8(4*lessonSlots), slots)
		INCQ(i)
	})
}

func (s *isa) eachColumn(body func(offset reg.GPVirtual)) {
	offset := zeroed()
	while(offset, slot("width"), func() {
		body(offset)
		ADDQ(U8(uint8(s.bytes())), offset)
	})
}

func (s *isa) score(lesson reg.GPVirtual, outputs []reg.GPVirtual) {
	eachInput(lesson, func(row, slots reg.GPVirtual) {
		var sums []vector
		for range outputs {
			sums = append(sums, s.zero())
		}
		s.eachColumn(func(offset reg.GPVirtual) {
			x := s.load(indexed(row, offset, 1), nil)
			for j, sum := range sums {
				VFMADD231PS(indexed(outputs[j], offset, 1), x, sum)
			}
		})
		VMOVUPS(s.totals(sums).AsY(), at(slots).Offset(lessonScores))
	})
}

// totals puts the sum of each of six vectors in a lane of its own.
func (s *isa) totals(v []vector) vector {
	fold := func(a, b vector, low, high func(...Op)) vector {
		return s.apply(VADDPS, s.apply(low, a, b), s.apply(high, a, b))
	}
	pair := func(i int) vector { return fold(v[i], v[i+1], VUNPCKLPS, VUNPCKHPS) }
	last := pair(4)
	low, high := fold(pair(0), pair(2), VUNPCKLPD, VUNPCKHPD), fold(last, last, VUNPCKLPD, VUNPCKHPD)
	if s.lanes == 8 {
		return fold(low, high, permuteHalves(0x20), permuteHalves(0x31))
	}
	quarters := func(selection uint8) func(...Op) {
		return func(o ...Op) { VSHUFF32X4(U8(selection), o[0], o[1], o[2]) }
	}
	both := fold(low, high, quarters(0x88), quarters(0xdd))
	return fold(both, both, quarters(0x88), quarters(0xdd))
}

func (s *isa) scoresToErrors(lesson reg.GPVirtual) {
	labels, rates := s.load(at(lesson).Offset(lessonLabels), nil), s.load(at(lesson).Offset(lessonRates), nil)
	i, count := zeroed(), argument("inputs")
	SHLQ(U8(3), count)
	while(i, count, func() {
		miss := s.apply(VSUBPS, labels, s.sigmoid(s.load(indexed(lesson, i, 4).Offset(lessonScores), nil)))
		s.store(s.apply(VMULPS, miss, rates), indexed(lesson, i, 4).Offset(lessonErrors), nil)
		ADDQ(U8(uint8(s.lanes)), i)
	})
}

// sigmoid is good to 10⁻⁴. It makes e⁻ˣ from a power of two and a cubic for the fraction.
func (s *isa) sigmoid(x vector) vector {
	var words []uint32
	for _, value := range []float32{-math.Log2E, 24, -24, 0.0555041, 0.2426403, 0.6931472, 1} {
		words = append(words, math.Float32bits(value))
	}
	table := constants("sigmoid", words...)
	constant := func(i int) vector { return s.broadcast(table.Offset(4 * i)) }

	exponent := s.apply(VMAXPS, s.apply(VMINPS, s.apply(VMULPS, x, constant(0)), constant(1)), constant(2))
	whole, rounded := s.vector(), s.vector()
	VCVTPS2DQ(exponent, whole)
	VCVTDQ2PS(whole, rounded)
	fraction, power, one := s.apply(VSUBPS, exponent, rounded), constant(3), constant(6)
	for _, coefficient := range []vector{constant(4), constant(5), one} {
		VFMADD213PS(coefficient, fraction, power)
	}
	power = s.apply(VPADDD, power, s.apply(VPSLLD, whole, U8(23)))
	return s.apply(VDIVPS, one, s.apply(VADDPS, power, one))
}

func (s *isa) correct(lesson reg.GPVirtual, outputs []reg.GPVirtual) {
	s.eachColumn(func(offset reg.GPVirtual) {
		var before, changes []vector
		for _, output := range outputs {
			before, changes = append(before, s.load(indexed(output, offset, 1), nil)), append(changes, s.zero())
		}
		eachInput(lesson, func(row, slots reg.GPVirtual) {
			x, corrected := s.load(indexed(row, offset, 1), nil), s.vector()
			VMOVAPS(x, corrected)
			for j := range outputs {
				miss := s.broadcast(at(slots).Offset(lessonErrors + 4*j))
				VFMADD231PS(x, miss, changes[j])
				VFMADD231PS(before[j], miss, corrected)
			}
			s.store(corrected, indexed(row, offset, 1), nil)
		})
		// Adding to memory, not to before, is right when an output is there twice.
		for j, output := range outputs {
			s.store(s.apply(VADDPS, changes[j], indexed(output, offset, 1)), indexed(output, offset, 1), nil)
		}
	})
}

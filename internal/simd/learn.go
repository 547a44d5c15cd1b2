package simd

import "math"

// The size of a Lesson.
const (
	LessonInputs  = 32
	LessonOutputs = 6
	lessonSlots   = 8
)

// A Lesson is one step of word2vec: logistic regression of each input row on
// each output row. Its layout is known to the assembly. Get one from [Aligned].
type Lesson struct {
	// labels and rates stand twice, to fill the widest vector.
	labels, rates [2][lessonSlots]float32
	// Scores receives each dot product, as it was before the step.
	Scores [LessonInputs][lessonSlots]float32
	errors [LessonInputs][lessonSlots]float32

	Inputs  [LessonInputs]int32
	Outputs [lessonSlots]int32 // the first LessonOutputs count
	// Upcoming are the output rows, and then an input row, of a later lesson, to fetch into cache.
	Upcoming [lessonSlots]int32
	_        [64]byte
}

// Teach sets the label of output j, 0 or 1, and its learning rate, which is 0 to leave it out.
func (l *Lesson) Teach(j int, label, rate float32) {
	l.labels[0][j], l.labels[1][j], l.rates[0][j], l.rates[1][j] = label, label, rate, rate
}

// Loss is the logistic loss of the lesson just learnt, summed over its pairs of rows.
func (l *Lesson) Loss(inputs int) (loss float64) {
	for _, scores := range l.Scores[:inputs] {
		product := 1.0 // so that one logarithm serves
		for j, score := range scores[:LessonOutputs] {
			if l.rates[0][j] > 0 {
				margin := float64(score * (1 - 2*l.labels[0][j]))
				loss, product = loss+max(margin, 0), product*(1+math.Exp(-math.Abs(margin)))
			}
		}
		loss += math.Log(product)
	}
	return loss
}

// Learn takes the lesson's step on its first inputs. The matrices have one stride,
// and width is whole vectors. The caller vouches for the row numbers.
func (s Set) Learn(l *Lesson, in, out Matrix, inputs, width int) {
	if s.assembly != nil {
		s.assembly.learn(&l.labels[0][0], &in.Data[0], &out.Data[0], in.Stride, len(l.Inputs[:inputs]), width)
		return
	}
	var outputs [LessonOutputs][]float32
	for j := range outputs {
		outputs[j] = out.Row(int(l.Outputs[j]), width)
	}
	for i, row := range l.Inputs[:inputs] {
		for j, output := range outputs {
			var score float32
			for c, x := range in.Row(int(row), width) {
				score += x * output[c]
			}
			l.Scores[i][j] = score
			l.errors[i][j] = l.rates[0][j] * (l.labels[0][j] - float32(1/(1+math.Exp(-float64(score)))))
		}
	}
	for c := range width {
		var changes [LessonOutputs]float32
		for i, row := range l.Inputs[:inputs] {
			x := &in.Data[int(row)*in.Stride+c]
			before := *x
			for j, output := range outputs {
				changes[j] += l.errors[i][j] * before
				*x += l.errors[i][j] * output[c]
			}
		}
		for j, output := range outputs {
			output[c] += changes[j]
		}
	}
}

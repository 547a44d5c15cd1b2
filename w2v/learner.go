package w2v

import (
	"math/bits"
	"slices"

	"github.com/valence-ml/valence/internal/memory"
	"github.com/valence-ml/valence/internal/simd"
	"github.com/valence-ml/valence/kernels"
)

const (
	// lookAhead is how many words early a lesson's rows are fetched.
	lookAhead = 2
	// spareRows keeps the rows that threads use for scratch apart.
	spareRows = 4
	lossEvery = 128
)

// A learner is one thread.
type learner struct {
	*model
	lesson *simd.Lesson
	width  int
	spare  int32 // its row of in for CBOW's mean, and of out for outputs that are left out
	random wyrand
	rate   float32

	words, ends []int32 // the job's surviving words, and where each message ends among them
	fated       []fate
	samples     []int32 // Negative for each word
	window      []int32
	mean        []float32

	windows, measured int
	loss              float64
	_                 [64]byte
}

func newLearner(m *model, thread int) *learner {
	l := &learner{
		model: m, lesson: &memory.Aligned[simd.Lesson](1)[0], width: m.simd.Pad(m.Dimension),
		spare: int32(len(m.counts) + spareRows*thread), random: wyrand(kernels.Scramble(kernels.Scramble(m.Seed) + uint64(thread))),
	}
	// Memory that is written at every word must not share a cache line with another thread's.
	l.mean, l.window = memory.Aligned[float32](l.width), memory.Aligned[int32](2*m.Window)
	return l
}

// wyrand gives 64 good bits for one multiplication.
type wyrand uint64

func (r *wyrand) next() uint64 {
	*r += 0xa0761d6478bd642f
	high, low := bits.Mul64(uint64(*r), uint64(*r)^0xe7037ed1a0b428db)
	return high ^ low
}

func (l *learner) learn(j job, rate float32) {
	l.rate = rate
	l.thin(j)
	l.drawSamples()
	start := 0
	for _, end := range l.ends {
		for centre := start; centre < int(end) && int(end) > start+1; centre++ {
			reach := 1 + int(l.random.next()>>32*uint64(l.Window)>>32)
			l.window = l.window[:0]
			for i := max(centre-reach, start); i < min(centre+reach+1, int(end)); i++ {
				if i != centre {
					l.window = append(l.window, l.words[i])
				}
			}
			if l.windows++; l.CBOW {
				l.learnFromMean(centre)
			} else {
				l.learnFromEach(centre)
			}
		}
		start = int(end)
	}
}

func resize[T any](s []T, n int) []T { return slices.Grow(s[:0], n)[:n] }

// thin drops the rare words and subsamples the frequent ones.
func (l *learner) thin(j job) {
	ids := j.store.Range(j.first, j.end)
	fated, words, fates := resize(l.fated, len(ids)), resize(l.words, len(ids)+lookAhead), l.fates
	for i, id := range ids { // apart from the loop below, so that its cache misses overlap
		fated[i] = fates[id]
	}
	start, kept := 0, 0
	l.ends = l.ends[:0]
	for end := range j.store.Cuts(j.first, j.end) {
		for _, fate := range fated[start:end] {
			words[kept] = fate.row
			kept += int((l.random.next()>>33 - uint64(fate.threshold)) >> 63)
		}
		start, l.ends = end, append(l.ends, int32(kept))
	}
	l.fated, l.words = fated, words[:kept+lookAhead]
}

// drawSamples draws for the whole job in one loop, where the table's cache misses overlap.
func (l *learner) drawSamples() {
	if l.Hierarchical {
		return
	}
	samples, table, random := resize(l.samples, len(l.words)*l.Negative+simd.LessonOutputs), l.negatives, l.random
	for i := range samples {
		samples[i] = table.draw(random.next())
	}
	l.samples, l.random = samples, random
}

func (l *learner) learnFromEach(centre int) {
	for window := l.window; len(window) > 0; {
		inputs := copy(l.lesson.Inputs[:], window)
		l.predict(centre, inputs)
		window = window[inputs:]
	}
}

// learnFromMean gives each word of the window the whole of the mean's correction, as word2vec does.
func (l *learner) learnFromMean(centre int) {
	corrected := l.in.Row(int(l.spare), l.width)
	l.lesson.Inputs[0], l.lesson.Inputs[1], l.lesson.Inputs[2] = l.spare, 0, int32(len(l.window))
	l.simd.SumRows(simd.Matrix{Data: l.mean}, l.in, l.width, l.lesson.Inputs[1:3], l.window, nil)
	share := 1 / float32(len(l.window))
	l.simd.Mix(corrected, share, l.mean, 0, l.mean)
	l.predict(centre, 1)
	l.simd.Mix(l.mean, 1, corrected, -share, l.mean)
	for _, word := range l.window {
		row := l.in.Row(int(word), l.width)
		l.simd.Add(row, row, l.mean)
	}
}

// predict trains the lesson's inputs to predict the word at centre.
func (l *learner) predict(centre, inputs int) {
	lesson, word, upcoming := l.lesson, l.words[centre], l.words[centre+lookAhead]
	lesson.Upcoming[simd.LessonOutputs] = l.words[min(centre+l.Window+lookAhead, len(l.words)-1)]
	if l.windows%lossEvery == 1 {
		l.measured += inputs
	}
	filled := 0
	if l.Hierarchical {
		deepest := l.tree.path(upcoming)
		for j, step := range deepest[max(len(deepest)-simd.LessonOutputs, 0):] {
			lesson.Upcoming[j] = step >> 1
		}
		for _, step := range l.tree.path(word) {
			filled = l.addOutput(filled, inputs, step>>1, float32(step&1))
		}
	} else {
		lesson.Upcoming[0] = upcoming
		for j, sample := range l.samples[(centre+lookAhead)*l.Negative:][:simd.LessonOutputs-1] {
			lesson.Upcoming[j+1] = sample
		}
		filled = l.addOutput(filled, inputs, word, 1)
		for _, sample := range l.samples[centre*l.Negative:][:l.Negative] {
			if sample != word {
				filled = l.addOutput(filled, inputs, sample, 0)
			}
		}
	}
	for ; filled < simd.LessonOutputs; filled++ {
		lesson.Outputs[filled] = l.spare
		lesson.Teach(filled, 0, 0)
	}
	l.step(inputs)
}

// addOutput first takes the step for the outputs so far, if the lesson is full.
func (l *learner) addOutput(filled, inputs int, row int32, label float32) int {
	if filled == simd.LessonOutputs {
		l.step(inputs)
		filled = 0
	}
	l.lesson.Outputs[filled] = row
	l.lesson.Teach(filled, label, l.rate)
	return filled + 1
}

func (l *learner) step(inputs int) {
	l.simd.Learn(l.lesson, l.in, l.out, inputs, l.width)
	if l.windows%lossEvery == 1 {
		l.loss += l.lesson.Loss(inputs)
	}
}

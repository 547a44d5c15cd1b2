package structured

import "gonum.org/v1/gonum/floats"

// Chain is the Task of tagging a sequence, with a loss of 1 for each wrong tag.
// An input lists the features that each position has, and an output is tags
// numbered from 0. The weights are a row of Tags for each feature, then for each
// previous tag, and last for the start.
type Chain struct {
	Tags, Width int // Width is the number of input features
}

// Dimension implements [Task].
func (c Chain) Dimension() int { return (c.Width + c.Tags + 1) * c.Tags }

// Features implements [Task].
func (c Chain) Features(x [][]int32, tags []int, add func(int, float64)) {
	previous := c.Tags
	for i, tag := range tags {
		for _, feature := range x[i] {
			add(int(feature)*c.Tags+tag, 1)
		}
		add((c.Width+previous)*c.Tags+tag, 1)
		previous = tag
	}
}

// Loss implements [Task].
func (Chain) Loss(truth, tags []int) (wrong float64) {
	for i, tag := range tags {
		if tag != truth[i] {
			wrong++
		}
	}
	return wrong
}

// Decode implements [Task] with Viterbi's algorithm.
func (c Chain) Decode(w []float64, x [][]int32, truth *[]int) []int {
	row := func(of []float64, i int) []float64 { return of[i*c.Tags:][:c.Tags] }
	// best has the score of the best way to each tag at each position. The way
	// itself is found again on the way back, for one tag and not for all.
	best := make([]float64, len(x)*c.Tags)
	transitions := w[c.Width*c.Tags:][:c.Tags*c.Tags]
	spread := floats.Max(transitions) - floats.Min(transitions)
	for i, features := range x {
		scores := row(best, i)
		if i == 0 {
			copy(scores, row(w, c.Width+c.Tags))
		} else {
			follow(scores, row(best, i-1), transitions, spread)
		}
		for _, feature := range features {
			floats.Add(scores, row(w, int(feature)))
		}
		if truth != nil {
			scores[(*truth)[i]]-- // which is to add 1 to the others
		}
	}
	tags := make([]int, len(x))
	for i := len(x) - 1; i >= 0; i-- {
		scores := row(best, i)
		for tag := 0; i+1 < len(x) && tag < c.Tags; tag++ {
			scores[tag] += row(w, c.Width+tag)[tags[i+1]]
		}
		tags[i] = floats.MaxIdx(scores)
	}
	return tags
}

// follow finds the best score of each tag from those before it. One that trails the leader by more than the transitions' spread cannot give it.
func follow(scores, before, transitions []float64, spread float64) {
	leader := floats.MaxIdx(before)
	copy(scores, transitions[leader*len(scores):])
	floats.AddConst(before[leader], scores)
	for previous, start := range before {
		if previous == leader || start+spread < before[leader] {
			continue
		}
		for tag, weight := range transitions[previous*len(scores):][:len(scores)] {
			if start+weight > scores[tag] {
				scores[tag] = start + weight
			}
		}
	}
}

// Package metrics scores predictions as SemEval's sentiment tasks do.
package metrics

import (
	"fmt"
	"slices"
)

// A Score is how well predictions match the truth. Figures are in percent.
type Score struct {
	N int `json:"n"`
	// F1PN is the mean F1 of the labels positive and negative, or nil without them.
	F1PN *float64 `json:"f1_pn"`
	// AverageRecall is over the labels that are true of some message, and
	// MacroF1 over those that are true of or predicted for one.
	AverageRecall float64               `json:"avg_recall"`
	MacroF1       float64               `json:"macro_f1"`
	Accuracy      float64               `json:"accuracy"`
	Classes       map[string]ClassScore `json:"classes"`
	Labels        []string              `json:"labels"`
	// Confusion counts messages by true and then by predicted label, in the order of Labels. It is nil for over 1,000 labels.
	Confusion [][]int `json:"confusion"`
}

// A ClassScore is the score for one label. A ratio with nothing to divide by is 0.
type ClassScore struct {
	Precision float64 `json:"precision"`
	Recall    float64 `json:"recall"`
	F1        float64 `json:"f1"`
	Support   int     `json:"support"`
	Predicted int     `json:"predicted"`
}

// Compare scores one prediction for each true label.
func Compare(truth, predicted []string) (Score, error) {
	if len(truth) != len(predicted) || len(truth) == 0 {
		return Score{}, fmt.Errorf("cannot score %d predictions against %d labels", len(predicted), len(truth))
	}
	s := Score{N: len(truth), Classes: map[string]ClassScore{}}
	s.Labels = slices.Clone(slices.Compact(slices.Sorted(slices.Values(slices.Concat(truth, predicted)))))
	if len(s.Labels) > MaxLabels {
		return Score{}, fmt.Errorf("there are %d different labels, and the limit is %d; is the label column the right one?", len(s.Labels), MaxLabels)
	}
	for i := 0; i < len(s.Labels) && len(s.Labels) <= mostConfused; i++ {
		s.Confusion = append(s.Confusion, make([]int, len(s.Labels)))
	}
	counts := make([]tally, len(s.Labels))
	for _, p := range s.numbered(truth, predicted) {
		if p.count(counts, 1); s.Confusion != nil {
			s.Confusion[p.truth][p.predicted]++
		}
	}
	s.summarise(counts)
	return s, nil
}

// A pair is a message's labels, as places in Score.Labels.
type pair struct{ truth, predicted int }

// A tally counts messages for one label.
type tally struct{ hits, support, predicted int }

func (s *Score) numbered(truth, predicted []string) []pair {
	pairs := make([]pair, len(truth))
	for i := range pairs {
		pairs[i].truth, _ = slices.BinarySearch(s.Labels, truth[i])
		pairs[i].predicted, _ = slices.BinarySearch(s.Labels, predicted[i])
	}
	return pairs
}

func (p pair) count(counts []tally, times int) {
	counts[p.truth].support += times
	if counts[p.predicted].predicted += times; p.truth == p.predicted {
		counts[p.truth].hits += times
	}
}

func (t tally) f1() float64 { return percent(2*t.hits, t.predicted+t.support) }

// MaxLabels is the most labels that a task may have.
const MaxLabels = 10_000

const mostConfused = 1000

func (s *Score) summarise(counts []tally) {
	correct, present := 0, 0
	for i, t := range counts {
		c := ClassScore{percent(t.hits, t.predicted), percent(t.hits, t.support), t.f1(), t.support, t.predicted}
		s.Classes[s.Labels[i]] = c
		s.AverageRecall, s.MacroF1 = s.AverageRecall+c.Recall, s.MacroF1+c.F1
		correct, present = correct+t.hits, present+min(c.Support, 1)
	}
	s.AverageRecall, s.MacroF1, s.Accuracy = s.AverageRecall/float64(present), s.MacroF1/float64(len(counts)), percent(correct, s.N)
	positive, hasPositive := s.Classes["positive"]
	negative, hasNegative := s.Classes["negative"]
	if hasPositive && hasNegative {
		s.F1PN = new((positive.F1 + negative.F1) / 2)
	}
}

func percent(part, whole int) float64 {
	if whole == 0 {
		return 0
	}
	return 100 * float64(part) / float64(whole)
}

// Names lists the figures that [Score.Figure] knows.
func Names() []string { return []string{"f1_pn", "avg_recall", "macro_f1", "accuracy"} }

// Figure returns a figure by its name in JSON, and the name of the one that it
// returned: macro_f1 stands in for f1_pn where the labels are not polarities.
func (s Score) Figure(name string) (float64, string) {
	switch {
	case name == "accuracy":
		return s.Accuracy, name
	case name == "avg_recall":
		return s.AverageRecall, name
	case name == "f1_pn" && s.F1PN != nil:
		return *s.F1PN, name
	}
	return s.MacroF1, "macro_f1"
}

// OnlyPrediction returns the label that was predicted for every message, if one was.
func (s Score) OnlyPrediction() (string, bool) {
	for label, c := range s.Classes {
		if c.Predicted == s.N && c.Support < s.N {
			return label, true
		}
	}
	return "", false
}

package train

import (
	"context"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/valence-ml/valence"
	"github.com/valence-ml/valence/text/datafile"
	"github.com/valence-ml/valence/train/metrics"
)

// A Set is labelled messages.
type Set struct {
	Name          string
	Texts, Labels []string
	places        []place
}

type place struct {
	file string
	line int
}

// ReadSet reads labelled files into one set, which is named after the first.
func ReadSet(options datafile.Options, paths ...string) (*Set, error) {
	s := new(Set)
	for _, path := range paths {
		records, err := datafile.ReadLabelled(path, options)
		if err != nil {
			return nil, err
		}
		for _, record := range records {
			s.add(record.Text, record.Label, place{path, record.Line})
			if len(record.Text) > valence.MaxMessage {
				return nil, s.fault(len(s.Texts)-1, valence.ErrTooLong)
			}
		}
		s.Name = paths[0]
	}
	return s, nil
}

func (s *Set) add(text, label string, from place) {
	s.Texts, s.Labels, s.places = append(s.Texts, text), append(s.Labels, label), append(s.places, from)
}

func (s *Set) fault(i int, err error) error {
	return &datafile.Error{File: s.places[i].file, Line: s.places[i].line, Err: err}
}

// byLabel lists the messages that have each label.
func (s *Set) byLabel() map[string][]int {
	members := map[string][]int{}
	for i, label := range s.Labels {
		members[label] = append(members[label], i)
	}
	return members
}

// check reports the first message whose label is not among the known ones.
func (s *Set) check(known []string) error {
	sorted := slices.Sorted(slices.Values(known))
	for i, label := range s.Labels {
		if _, found := slices.BinarySearch(sorted, label); !found {
			return s.fault(i, fmt.Errorf("unknown label %.40q: the model's labels are %.20q; correct it, or rename it with --labels",
				label, known[:min(len(known), 20)]))
		}
	}
	return nil
}

// Evaluate scores a model on the set, whose labels it must know.
func (s *Set) Evaluate(ctx context.Context, model *valence.Model) (metrics.Score, error) {
	if err := s.check(model.Labels()); err != nil {
		return metrics.Score{}, err
	}
	predictions, err := model.PredictAll(ctx, s.Texts)
	if err != nil {
		return metrics.Score{}, err
	}
	labels := make([]string, len(predictions))
	for i, prediction := range predictions {
		labels[i] = prediction.Label
	}
	return metrics.Compare(s.Labels, labels)
}

// split holds out a share of each label's messages, but never the last.
func (s *Set) split(share float64, seed uint64) (kept, heldOut *Set) {
	random, members, out := rand.New(rand.NewPCG(seed, 0)), s.byLabel(), make([]bool, len(s.Texts))
	for _, label := range slices.Sorted(maps.Keys(members)) {
		n := len(members[label])
		for _, i := range random.Perm(n)[:min(int(math.Round(share*float64(n))), n-1)] {
			out[members[label][i]] = true
		}
	}
	kept, heldOut = &Set{Name: s.Name}, new(Set)
	for i := range s.Texts {
		part := kept
		if out[i] {
			part = heldOut
		}
		part.add(s.Texts[i], s.Labels[i], s.places[i])
	}
	return kept, heldOut
}

// labelledData is the sets of a run.
type labelledData struct {
	labels        []string
	train, dev    *Set // maybe empty
	monitor, test []*Set
}

var polarities = []string{"negative", "positive"}

func readLabelledData(d Data, seed uint64, observer Observer) (data labelledData, err error) {
	if data.train, err = ReadSet(d.Options, d.Train...); err != nil {
		return data, err
	}
	if data.labels = polarities; len(d.Train) > 0 {
		if data.labels, err = data.train.classes(d.Classes, observer); err != nil {
			return data, err
		}
	}
	read := func(paths ...string) (*Set, error) {
		s, err := ReadSet(d.Options, paths...)
		if err != nil {
			return nil, err
		}
		return s, s.check(data.labels)
	}
	if len(d.Dev) == 0 {
		data.train, data.dev = data.train.split(d.DevShare, seed)
	} else if data.dev, err = read(d.Dev...); err != nil {
		return data, err
	}
	data.dev.Name = "development"
	var sets []*Set
	for _, path := range slices.Concat(d.Monitor, d.Test) {
		s, err := read(path)
		if err != nil {
			return data, err
		}
		sets = append(sets, s)
	}
	data.monitor, data.test = sets[:len(d.Monitor)], sets[len(d.Monitor):]
	return data, nil
}

// classes returns the labels of a training set, in order.
func (s *Set) classes(allowed []string, observer Observer) ([]string, error) {
	if len(allowed) > 0 {
		normal := make([]string, len(allowed))
		for i, label := range allowed {
			normal[i] = datafile.NormaliseLabel(label)
		}
		if err := s.check(normal); err != nil {
			return nil, err
		}
	}
	members := s.byLabel()
	labels := slices.Sorted(maps.Keys(members))
	switch n := len(labels); {
	case n == 1:
		return nil, fmt.Errorf("%s: every message is labelled %q; training needs at least two labels", s.Name, labels[0])
	case n > metrics.MaxLabels || n > 20 && 2*n > len(s.Texts):
		return nil, fmt.Errorf("%s: %d messages have %d different labels, such as %.40q; name the right column with --label-column "+
			"(a label needs several messages, and there can be %d labels)", s.Name, len(s.Texts), n, labels[0], metrics.MaxLabels)
	}
	// Among a few common labels, one that is used once is a slip, or a header taken for a row.
	const common = 50
	for _, label := range labels {
		if len(members[label]) > 1 || len(allowed) > 0 {
			continue
		}
		err := s.fault(members[label][0], fmt.Errorf("unknown label %.40q: no other message has it; correct it, "+
			"rename it with --labels, or list every label in the recipe's data.classes", label))
		if len(labels) <= 10 && len(s.Texts) >= common*len(labels) {
			return nil, err
		}
		observer.Warning(err.Error())
	}
	return labels, nil
}

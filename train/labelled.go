package train

import (
	"fmt"
	"maps"
	"slices"

	"github.com/valence-ml/valence/text/datafile"
	"github.com/valence-ml/valence/train/metrics"
)

// labelledData is the sets of a run.
type labelledData struct {
	labels        []string
	train, dev    *Set // maybe empty
	monitor, test []*Set
}

var polarities = []string{"negative", "positive"}

func readLabelledData(recipe Recipe, observer Observer) (data labelledData, err error) {
	d, seed, readSet := recipe.Data, uint64(recipe.Seed), ReadSet
	if d.Hashtags > 0 {
		labeller, err := NewHashtagLabeller(d.Options, d.Hashtags, d.Train...)
		if err != nil {
			return data, err
		}
		readSet = labeller.Read
	}
	if data.train, err = readSet(d.Options, d.Train...); err != nil {
		return data, err
	}
	if data.labels = polarities; d.Hashtags > 0 {
		data.labels = slices.Sorted(maps.Keys(data.train.byLabel()))
		observer.Note(fmt.Sprintf("Hashtags: %d messages have one of %d tags, and are not near-duplicates.", len(data.train.Texts), len(data.labels)))
	} else if len(d.Train) > 0 {
		if data.labels, err = data.train.classes(d.Classes, observer); err != nil {
			return data, err
		}
	}
	read := func(paths ...string) (*Set, error) {
		s, err := readSet(d.Options, paths...)
		if err != nil {
			return nil, err
		}
		if d.Hashtags > 0 {
			s = s.within(data.labels) // a rare tag may never have been the one chosen in training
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

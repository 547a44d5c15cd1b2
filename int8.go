package valence

import (
	"fmt"
	"slices"
)

// Int8 returns the model with its later convolutions in 8-bit integers, which is faster and moves probabilities
// a little. It needs a network on the CPU, alone or in an ensemble. Saving the result saves the original.
func (m *Model) Int8() (*Model, error) {
	quantised := m.quantised()
	if quantised == m {
		return nil, fmt.Errorf("int8 is for a network on the CPU, and this is a model of the kind %q on %v", m.classifier.kind(), m.device)
	}
	return quantised, nil
}

// quantised returns m itself if nothing in it has such a form.
func (m *Model) quantised() *Model {
	switch c := m.classifier.(type) {
	case *networkClassifier:
		if classifier, frozen := newNetworkClassifier(c.Network, true); frozen {
			return &Model{m.tokenizer, m.labels, classifier, m.device}
		}
	case ensembleClassifier:
		members := make([]*Model, len(c.Members))
		for i, member := range c.Members {
			members[i] = member.quantised()
		}
		if !slices.Equal(members, c.Members) {
			c.Members = members
			return &Model{m.tokenizer, m.labels, c, m.device}
		}
	}
	return m
}

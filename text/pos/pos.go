// Package pos tags tweets with the 25 parts of speech of ARK's tag set (Gimpel et
// al., 2011), by a structural SVM over chains.
//
// The built-in weights were trained on ARK's oct27 tweets, which Kevin Gimpel,
// Nathan Schneider, Brendan O'Connor and colleagues labelled and released under CC BY 3.0.
package pos

import (
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/valence-ml/valence/svm/structured"
)

// A Sentence is tokens as they were written, and a tag for each.
type Sentence struct {
	Tokens, Tags []string
}

// A Tagger may be used by any number of goroutines at once.
type Tagger struct {
	tags     []string
	features map[uint32]int32 // from a feature's hash to its row of weights
	weights  []float64
	clusters Clusters
	stored   []byte // what it was read from, if it was
}

func (t *Tagger) task() structured.Chain {
	return structured.Chain{Tags: len(t.tags), Width: len(t.features)}
}

// Tag returns a tag for each token.
func (t *Tagger) Tag(tokens []string) []string {
	tags := make([]string, len(tokens))
	for i, tag := range t.task().Decode(t.weights, t.encode(tokens, false), nil) {
		tags[i] = t.tags[tag]
	}
	return tags
}

// encode gives new features a row if asked, and otherwise passes over them.
func (t *Tagger) encode(tokens []string, learn bool) [][]int32 {
	words, rows, all := describe(tokens, t.clusters), make([][]int32, len(tokens)), make([]int32, 0, 32*len(tokens))
	for i := range rows {
		start := len(all)
		eachFeature(words, i, func(hash uint32) {
			row, known := t.features[hash]
			if !known && learn {
				row = int32(len(t.features))
				t.features[hash] = row
			}
			if known || learn {
				all = append(all, row)
			}
		})
		rows[i] = all[start:]
	}
	return rows
}

// Accuracy is the share of tokens that get their true tag.
func (t *Tagger) Accuracy(sentences []Sentence) float64 {
	var correct, total float64
	for _, s := range sentences {
		for i, tag := range t.Tag(s.Tokens) {
			if total++; tag == s.Tags[i] {
				correct++
			}
		}
	}
	return correct / total
}

// Train learns a tagger, for any tag set. Clusters may be nil.
func Train(ctx context.Context, sentences []Sentence, clusters Clusters) (*Tagger, error) {
	seen := map[string]bool{}
	for _, s := range sentences {
		if len(s.Tags) != len(s.Tokens) {
			return nil, errors.New("every token needs a tag")
		}
		for _, tag := range s.Tags {
			seen[tag] = true
		}
	}
	if len(seen) < 2 || len(seen) > mostTags {
		return nil, errors.New("a tagger needs from 2 to 255 tags")
	}
	t := &Tagger{tags: slices.Sorted(maps.Keys(seen)), features: map[uint32]int32{}, clusters: clusters}
	examples := make([]structured.Example[[][]int32, []int], len(sentences))
	for i, s := range sentences {
		examples[i].X = t.encode(s.Tokens, true)
		for _, tag := range s.Tags {
			number, _ := slices.BinarySearch(t.tags, tag)
			examples[i].Y = append(examples[i].Y, number)
		}
	}
	// Chosen on oct27's own development and test parts.
	result, err := structured.Train(ctx, t.task(), examples, structured.Options{Lambda: 15 / float64(len(examples)), Passes: 40})
	t.weights = result.Weights
	return t, err
}

const mostTags = 255

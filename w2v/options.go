// Package w2v trains word vectors with word2vec (Mikolov et al., 2013), and
// reads and writes files of them.
//
// All the words of a window learn against the same outputs, as in Ji et al.,
// "Parallelizing Word2Vec in Shared and Distributed Memory" (2016). That makes a
// step a small matrix product, whose rows are fetched a few steps ahead.
//
// Threads update the vectors without locks. Only with one thread does a seed
// give the same bits again.
package w2v

import (
	"errors"
	"fmt"
)

// Options are word2vec's settings. Start from [Defaults].
type Options struct {
	Dimension int `toml:"dimension"`
	Window    int `toml:"window"`    // the most words on each side
	MinCount  int `toml:"min_count"` // rarer words are dropped
	MaxWords  int `toml:"max_words"` // keeps the most frequent; 0 for no limit
	// Sample thins out the words that make up more than this share of the text; 0 keeps all.
	Sample float64 `toml:"sample"`
	// CBOW predicts a word from the mean of its window, in place of skip-gram.
	CBOW bool `toml:"cbow"`
	// Hierarchical uses a Huffman-coded softmax, in place of Negative samples.
	Hierarchical bool    `toml:"hierarchical"`
	Negative     int     `toml:"negative"`
	Epochs       int     `toml:"epochs"`
	Rate         float64 `toml:"rate"` // at the start; it falls in a line to almost 0

	Seed    uint64 `toml:"-"`
	Threads int    `toml:"-"` // all cores for 0
	// OnProgress, if set, is called often, and never by two goroutines at once.
	OnProgress func(Progress) `toml:"-"`
}

// Progress says how far training is.
type Progress struct {
	Tokens, Total int64   // read so far, and to read, over all epochs
	Rate          float64 // tokens a second, so far
	// Epoch, counted from 1, is set in the call that ends it. Loss is then its
	// mean for each predicted word, measured on one window in 128.
	Epoch int
	Loss  float64
}

// Defaults returns skip-gram with negative sampling, at the thesis's dimension.
func Defaults() Options {
	return Options{Dimension: 52, Window: 5, MinCount: 5, Sample: 1e-4, Negative: 5, Epochs: 5, Rate: 0.025, Seed: 1}
}

// Limits on the settings, far above real use.
const (
	MaxDimension = 16384
	MaxWeights   = 1<<31 - 1 // words times dimension
	maxSetting   = 1000
)

// Validate reports the settings that cannot be used.
func (o Options) Validate() error {
	within := func(name string, value, low, high float64) error {
		if low <= value && value <= high {
			return nil
		}
		return fmt.Errorf("%s is %v, but must be from %v to %v", name, value, low, high)
	}
	fewestNegatives := 1.0
	if o.Hierarchical {
		fewestNegatives = 0
	}
	return errors.Join(
		within("dimension", float64(o.Dimension), 1, MaxDimension),
		within("window", float64(o.Window), 1, maxSetting),
		within("min_count", float64(o.MinCount), 1, 1e9),
		within("max_words", float64(o.MaxWords), 0, 1e9),
		within("sample", o.Sample, 0, 1),
		within("negative", float64(o.Negative), fewestNegatives, maxSetting),
		within("epochs", float64(o.Epochs), 1, 1e6),
		within("rate", o.Rate, 1e-9, 1e3),
	)
}

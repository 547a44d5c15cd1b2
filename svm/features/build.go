package features

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/valence-ml/valence/internal/reservoir"
	"github.com/valence-ml/valence/svm"
	"github.com/valence-ml/valence/text"
	"github.com/valence-ml/valence/text/datafile"
	"github.com/valence-ml/valence/text/lexicon"
)

// The classes of a Sample. Its neutral messages are simply ones that no emoticon labels.
const (
	negativeClass = iota
	neutralClass
	positiveClass
)

var sampleClasses = []string{"negative", "neutral", "positive"}

// A Sample is messages to build a lexicon from, by class: negative, neutral and positive.
type Sample [3][]string

// DrawSample labels the messages of some files by their emoticons, strips those, and
// keeps a seeded random choice of up to so many in each class.
func DrawSample(ctx context.Context, paths []string, options datafile.Options, most int, seed uint64) (sample Sample, _ error) {
	random, classOf := rand.New(rand.NewPCG(seed, 0)), map[text.Polarity]int{text.Negative: negativeClass, text.Unlabelled: neutralClass, text.Positive: positiveClass}
	empty := reservoir.Sample[string]{Most: most, Random: random}
	drawn := [len(sample)]reservoir.Sample[string]{empty, empty, empty}
	var tokens text.Tokens
	for _, path := range paths {
		err := datafile.Each(path, options, func(record datafile.Record) error {
			text.Tokenizer{}.Scan(&tokens, record.Text)
			class, usable := classOf[tokens.StripLabel(record.Label)]
			if usable && tokens.Len() > 0 {
				drawn[class].Offer(func() string { return string(tokens.AppendRaw(nil)) })
			}
			return ctx.Err()
		})
		if err != nil {
			return sample, err
		}
	}
	for class := range sample {
		sample[class] = drawn[class].Items
	}
	if negative, positive := len(sample[negativeClass]), len(sample[positiveClass]); min(negative, positive) == 0 {
		return sample, fmt.Errorf("the files gave %d negative and %d positive messages, and a lexicon needs both", negative, positive)
	}
	return sample, nil
}

// A Builder makes the two kinds of automatic lexicon of section 4.1.2. A negated
// term is one of its own, as in NRC's later lexicons.
type Builder struct {
	Tokenizer text.Tokenizer
	MinCount  int // terms in fewer messages are left out
	Threads   int // all cores for 0
}

// terms lists the distinct terms of each message.
func (b Builder) terms(ctx context.Context, messages []string, tagged bool, all *text.Vocabulary, visit func(ids []int32)) error {
	extractor := &Extractor{Without: []Group{POSNGrams}}
	newScanner := extractor.scanners(b.Tokenizer)
	type found struct {
		text        []byte
		ends, count []int // of each term, and of the terms up to each message's end
	}
	var ids []int32
	return inBatches(ctx, b.Threads, len(messages), newScanner, func(s *scanner, first, end int) (f found) {
		s.taggedTerms = tagged
		for _, message := range messages[first:end] {
			s.read(message, nil)
			s.eachTerm(func(t term) {
				if t.marked != nil {
					t.plain = t.marked
				}
				f.text = append(f.text, t.plain...)
				f.ends = append(f.ends, len(f.text))
			})
			f.count = append(f.count, len(f.ends))
		}
		return f
	}, func(f found) {
		term, start := 0, 0
		for _, count := range f.count {
			for ids = ids[:0]; term < count; term++ {
				ids, start = append(ids, all.Add(f.text[start:f.ends[term]])), f.ends[term]
			}
			slices.Sort(ids)
			visit(slices.Compact(ids))
		}
	})
}

// PMI scores each word and pair of words by its pointwise mutual information
// with the positive class, less that with the negative (Mohammad et al., 2013).
func (b Builder) PMI(ctx context.Context, sample Sample) (*lexicon.Lexicon, error) {
	var all text.Vocabulary
	var counts [][2]int32
	var totals [2]float64
	for side, class := range []int{negativeClass, positiveClass} {
		err := b.terms(ctx, sample[class], false, &all, func(ids []int32) {
			counts, totals[side] = append(counts, make([][2]int32, all.Len()-len(counts))...), totals[side]+float64(len(ids))
			for _, id := range ids {
				counts[id][side]++
			}
		})
		if err != nil {
			return nil, err
		}
	}
	l, positiveShare := new(lexicon.Lexicon), totals[1]/(totals[0]+totals[1])
	for id, count := range counts {
		if int(count[0]+count[1]) >= b.MinCount {
			// Two more occurrences, shared as the classes are, keep a one-sided term's score finite.
			positive, negative := (float64(count[1])+2*positiveShare)/totals[1], (float64(count[0])+2*(1-positiveShare))/totals[0]
			l.Terms.Add(all.Bytes(int32(id)))
			l.Scores = append(l.Scores, rounded(math.Log2(positive/negative)))
		}
	}
	return b.nonEmpty(l)
}

func rounded(score float64) float32 { return float32(math.Round(1000*score) / 1000) }

func (b Builder) nonEmpty(l *lexicon.Lexicon) (*lexicon.Lexicon, error) {
	if l.Terms.Len() == 0 {
		return nil, fmt.Errorf("no term is in %d messages and has a score; give more messages, or lower the minimum count", b.MinCount)
	}
	return l, nil
}

// SVM gives each word, pair of words, and three words with one replaced by its part
// of speech, its weight for each class in an SVM on equally many messages of each.
func (b Builder) SVM(ctx context.Context, sample Sample) (*lexicon.Lexicon, error) {
	each := min(len(sample[negativeClass]), len(sample[neutralClass]), len(sample[positiveClass]))
	if each == 0 {
		return nil, errors.New("this kind of lexicon also needs messages without emoticons, as its neutral class")
	}
	var all text.Vocabulary
	var p svm.Problem
	var counts []int32
	for class, messages := range sample {
		err := b.terms(ctx, messages[:each], true, &all, func(ids []int32) {
			p.X.Append(ids, nil)
			p.Labels, counts = append(p.Labels, class), append(counts, make([]int32, all.Len()-len(counts))...)
			for _, id := range ids {
				counts[id]++
			}
		})
		if err != nil {
			return nil, err
		}
	}
	// Distant labels are noisy, so the cost is low.
	model, _, err := svm.Train(ctx, &p, svm.Options{Solver: svm.SquaredHingeDual, C: 0.01, Bias: 1, Threads: b.Threads})
	if err != nil {
		return nil, err
	}
	l := &lexicon.Lexicon{Classes: sampleClasses}
	for id, count := range counts {
		if int(count) >= b.MinCount {
			l.Terms.Add(all.Bytes(int32(id)))
			for _, weights := range model.Weights {
				l.Scores = append(l.Scores, rounded(10*weights[id])) // to about the size of other lexicons' scores
			}
		}
	}
	return b.nonEmpty(l)
}

package w2v

import (
	"bytes"
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/valence-ml/valence/text"
	"github.com/valence-ml/valence/text/corpus"
)

// A lexicon is the words that get vectors, most frequent first.
type lexicon struct {
	words  *text.Vocabulary
	counts []int64
	// fates is indexed by the corpus's ids.
	fates []fate
}

// A fate keeps a token as row if a random 31-bit number is below threshold.
type fate struct {
	row       int32
	threshold uint32
}

// CheckCorpus reports whether a corpus has enough words to train on, as Train would.
func (o Options) CheckCorpus(c *corpus.Corpus) error {
	_, err := o.frequentWords(c)
	return err
}

func (o Options) frequentWords(c *corpus.Corpus) (kept []int32, _ error) {
	for id, count := range c.Counts {
		if count >= int64(o.MinCount) {
			kept = append(kept, int32(id))
		}
	}
	if len(kept) < 2 {
		return nil, fmt.Errorf("the corpus has %d distinct words, and fewer than two of them occur %d times; "+
			"give it more text, or lower the minimum count", len(c.Counts), o.MinCount)
	}
	if words := min(len(kept), cmp.Or(o.MaxWords, len(kept))); words*o.Dimension > MaxWeights {
		return nil, fmt.Errorf("%d words of %d dimensions are over the limit of %d numbers; raise the minimum count, or cap the words", words, o.Dimension, MaxWeights)
	}
	return kept, nil
}

func newLexicon(c *corpus.Corpus, o Options) (*lexicon, error) {
	kept, err := o.frequentWords(c)
	if err != nil {
		return nil, err
	}
	slices.SortFunc(kept, func(a, b int32) int {
		if c.Counts[a] != c.Counts[b] {
			return cmp.Compare(c.Counts[b], c.Counts[a])
		}
		return bytes.Compare(c.Words.Bytes(a), c.Words.Bytes(b))
	})
	if o.MaxWords > 0 {
		kept = kept[:min(max(o.MaxWords, 2), len(kept))]
	}

	l, total := &lexicon{words: new(text.Vocabulary), fates: make([]fate, len(c.Counts))}, 0.0
	l.words.Grow(len(kept))
	for _, id := range kept {
		l.counts, total = append(l.counts, c.Counts[id]), total+float64(c.Counts[id])
	}
	for _, id := range kept {
		keep := 1.0
		if o.Sample > 0 {
			ratio := o.Sample * total / float64(c.Counts[id])
			keep = min(math.Sqrt(ratio)+ratio, 1)
		}
		l.fates[id] = fate{l.words.Add(c.Words.Bytes(id)), uint32(keep * (1 << 31))}
	}
	return l, nil
}

// An aliasTable draws words in proportion to count^¾, in constant time (Vose, 1991).
type aliasTable []aliasEntry

type aliasEntry struct {
	threshold uint32
	alias     int32
}

func newAliasTable(counts []int64) aliasTable {
	weights, total := make([]float64, len(counts)), 0.0
	for i, count := range counts {
		root := math.Sqrt(float64(count))
		weights[i] = root * math.Sqrt(root)
		total += weights[i]
	}
	table := make(aliasTable, len(counts))
	var light, heavy []int32
	file := func(i int32) {
		if weights[i] < 1 {
			light = append(light, i)
		} else {
			heavy = append(heavy, i)
		}
	}
	for i := range table {
		weights[i] *= float64(len(counts)) / total
		table[i].alias = int32(i)
		file(int32(i))
	}
	for len(light) > 0 && len(heavy) > 0 {
		small, large := light[len(light)-1], heavy[len(heavy)-1]
		light, heavy = light[:len(light)-1], heavy[:len(heavy)-1]
		table[small] = aliasEntry{uint32(weights[small] * (1 << 32)), large}
		weights[large] -= 1 - weights[small]
		file(large)
	}
	return table
}

func (t aliasTable) draw(random uint64) int32 {
	word := int32(random >> 32 * uint64(len(t)) >> 32)
	// Arithmetic in place of a branch that could not be predicted.
	useAlias := int32((int64(t[word].threshold) - int64(uint32(random)) - 1) >> 63)
	return word ^ (word^t[word].alias)&useAlias
}

// A huffmanTree gives each word its path from the root. A step is twice an
// inner node's number, plus the branch taken.
type huffmanTree struct {
	steps  []int32
	starts []int
}

func (t *huffmanTree) path(word int32) []int32 { return t.steps[t.starts[word]:t.starts[word+1]] }

// newHuffmanTree takes counts in falling order.
func newHuffmanTree(counts []int64) *huffmanTree {
	words := len(counts)
	weights, stepTo := slices.Grow(slices.Clone(counts), words-1), make([]int32, 2*words-1)
	leaf, inner := words-1, words
	for node := range words - 1 {
		var weight int64
		for branch := range 2 {
			lightest := inner
			if leaf >= 0 && (inner == len(weights) || weights[leaf] < weights[inner]) {
				lightest, leaf = leaf, leaf-1
			} else {
				inner++
			}
			weight, stepTo[lightest] = weight+weights[lightest], int32(2*node+branch)
		}
		weights = append(weights, weight)
	}
	t := &huffmanTree{starts: make([]int, 1, words+1)}
	for word := range words {
		for node := word; node != 2*words-2; node = words + int(stepTo[node]/2) {
			t.steps = append(t.steps, stepTo[node])
		}
		slices.Reverse(t.steps[t.starts[word]:])
		t.starts = append(t.starts, len(t.steps))
	}
	return t
}

package lexicon

import (
	"bytes"
	"math"
	"unicode"

	"github.com/valence-ml/valence/text"
)

// Channels are numbers that a network reads beside each word's embedding. Each lexicon gives its scores
// for the word if it has single words, and for the pair that ends in the word if it has pairs. A last
// channel is 1 from a negation to the end of its clause. A nil *Channels has none. Goroutines may share them.
type Channels struct {
	Lexicons []*Lexicon
	sources  []source
	count    int
}

type source struct {
	*Lexicon
	pairs bool
	scale float32 // brings the scores to about the size of an embedding's elements
}

// NewChannels returns the channels of some lexicons, and that of negation.
func NewChannels(lexicons []*Lexicon) *Channels {
	c := &Channels{Lexicons: lexicons, count: 1}
	for _, l := range lexicons {
		var terms, squares [2]float64
		for id := range int32(l.Terms.Len()) {
			if spaces := bytes.Count(l.Terms.Bytes(id), []byte{' '}); spaces < len(terms) {
				for _, score := range l.Row(id) {
					terms[spaces], squares[spaces] = terms[spaces]+1, squares[spaces]+float64(score)*float64(score)
				}
			}
		}
		for spaces, sum := range squares {
			if sum > 0 {
				c.sources, c.count = append(c.sources, source{l, spaces == 1, float32(math.Sqrt(terms[spaces] / sum))}), c.count+l.Columns()
			}
		}
	}
	return c
}

// Count is the number of channels.
func (c *Channels) Count() int {
	if c == nil {
		return 0
	}
	return c.count
}

// Append adds a row of channels to values for each of a message's words. An empty message gets one of zeros.
func (c *Channels) Append(values []float32, words int, word func(i int) []byte) []float32 {
	if c == nil {
		return values
	}
	first, negated := len(values), false
	values = append(values, make([]float32, max(words, 1)*c.count)...)
	pair := make([]byte, 0, 128)
	for i := range words {
		row, single := values[first+i*c.count:][:c.count], bytes.TrimSuffix(word(i), []byte(text.NegationMark))
		pair = append(append(pair, ' '), single...)
		for _, s := range c.sources {
			term := single
			if s.pairs {
				term = pair
			}
			for column, score := range s.Lookup(term) {
				row[column] = s.scale * score
			}
			row = row[s.Columns():]
		}
		if negated = negated && !endsClause(single); negated {
			row[0] = 1
		}
		negated, pair = negated || text.Negates(single), append(pair[:0], single...)
	}
	return values
}

func endsClause(word []byte) bool {
	return bytes.ContainsAny(word, text.ClauseEnds) && !bytes.ContainsFunc(word, func(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) })
}

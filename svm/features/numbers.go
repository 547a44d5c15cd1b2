package features

import (
	"bytes"
	"math"
	"slices"
	"strings"
	"unicode"

	"github.com/valence-ml/valence/text"
	"github.com/valence-ml/valence/text/lexicon"
)

// findNumbers fills in the features of the other five groups.
func (s *scanner) findNumbers() {
	clear(s.numbers)
	n := s.tokens.Len()
	for i := range n {
		if _, isNegated := s.plain(i); isNegated {
			s.numbers[negated]++
		}
		if s.uses(Counts) {
			s.count(i)
		}
	}
	if s.uses(LastToken) && n > 0 {
		s.describeLast(n - 1)
	}
	if s.uses(Lexicons) && len(s.Lexicons) > 0 {
		s.eachTerm(s.scoreTerm)
	}
	if s.uses(Vectors) && s.Vectors != nil {
		s.averageVectors(s.numbers[s.vectorStart():])
	}
}

// countEmoticon adds to three numbers in a row: any emoticon or emoji, a positive one, a negative one.
func (s *scanner) countEmoticon(i, first int) {
	if kind := s.tokens.Kind(i); kind == text.Emoticon || kind == text.Emoji {
		s.numbers[first]++
	}
	if polarity := s.tokens.Polarity(i); polarity == text.Positive {
		s.numbers[first+1]++
	} else if polarity == text.Negative {
		s.numbers[first+2]++
	}
}

func (s *scanner) count(i int) {
	s.countEmoticon(i, emoticons)
	if s.tokens.Kind(i) == text.Hashtag {
		s.numbers[hashtags]++
	} else if s.tokens.Kind(i) == text.Word && isElongated(s.tokens.Raw(i)) {
		s.numbers[elongated]++
	}
}

func isElongated(word string) bool {
	var last, beforeLast rune
	for _, r := range word {
		if r = unicode.ToLower(r); r == last && last == beforeLast && unicode.IsLetter(r) {
			return true
		}
		last, beforeLast = r, last
	}
	return false
}

func (s *scanner) describeLast(i int) {
	s.countEmoticon(i, endsInEmoticon)
	if bytes.ContainsRune(s.tokens.Text(i), '!') {
		s.numbers[endsInExclamation] = 1
	}
	if bytes.ContainsRune(s.tokens.Text(i), '?') {
		s.numbers[endsInQuestion] = 1
	}
}

func (s *scanner) averageVectors(mean []float32) {
	found := 0
	for i := range s.tokens.Len() {
		word, _ := s.plain(i)
		if id, ok := s.Vectors.Words.Lookup(word); ok {
			found++
			for c, x := range s.Vectors.Row(id) {
				mean[c] += x
			}
		}
	}
	for c := range mean {
		mean[c] /= float32(max(found, 1))
	}
}

// The shapes of term that a lexicon can score, each with numbers of its own.
const (
	unigram = iota
	bigram
	taggedTrigram // with one of its words replaced by a part of speech
	shapes
)

// For each shape and column there are four numbers for the positive scores, and four for the sizes of the negative.
const (
	scoreCount = iota
	scoreSum
	scoreGreatest
	scoreLast
	numbersForEachSign

	numbersForEachColumn = shapes * 2 * numbersForEachSign
)

// A term is a stretch of a message. The slices last only for the call that gets them.
type term struct {
	shape  int
	plain  []byte
	marked []byte // if its last word is negated, the term with its marks
}

func (m *message) eachTerm(visit func(term)) {
	// tagged is the place of the word that gives way to its tag, or -1.
	emit := func(shape, first, end, tagged int) {
		m.term = m.appendTerm(m.term[:0], first, end, tagged, false)
		t := term{shape: shape, plain: m.term}
		if _, isNegated := m.plain(end - 1); isNegated {
			m.term = m.appendTerm(m.term, first, end, tagged, true)
			t.plain, t.marked = m.term[:len(t.plain)], m.term[len(t.plain):]
		}
		visit(t)
	}
	for end := 1; end <= m.tokens.Len(); end++ {
		if emit(unigram, end-1, end, -1); end >= 2 {
			emit(bigram, end-2, end, -1)
		}
		for tagged := end - 3; end >= 3 && tagged < end && m.taggedTerms; tagged++ {
			emit(taggedTrigram, end-3, end, tagged)
		}
	}
}

func (m *message) appendTerm(term []byte, first, end, tagged int, marks bool) []byte {
	for i := first; i < end; i++ {
		if i > first {
			term = append(term, ' ')
		}
		switch word, _ := m.plain(i); {
		case i == tagged:
			term = append(append(append(term, '<'), m.tags[i]...), '>')
		case marks:
			term = append(term, m.tokens.Text(i)...)
		default:
			term = append(term, word...)
		}
	}
	return term
}

// scoreTerm reverses a negated term's scores, unless the lexicon has scores for it as negated.
func (s *scanner) scoreTerm(t term) {
	start := fixedNumbers
	for _, l := range s.Lexicons {
		scores, sign := []float32(nil), float32(1)
		if t.marked != nil {
			if scores = l.Lookup(t.marked); scores == nil {
				sign = -1
			}
		}
		if scores == nil {
			scores = l.Lookup(t.plain)
		}
		for column, score := range scores {
			if score == 0 {
				continue
			}
			numbers := s.numbers[start+column*numbersForEachColumn+t.shape*2*numbersForEachSign:]
			if sign*score < 0 {
				numbers = numbers[numbersForEachSign:]
			}
			size := float32(math.Abs(float64(score)))
			numbers[scoreCount]++
			numbers[scoreSum] += size
			numbers[scoreGreatest], numbers[scoreLast] = max(numbers[scoreGreatest], size), size
		}
		start += l.Columns() * numbersForEachColumn
	}
}

func hasTags(l *lexicon.Lexicon) bool {
	for id := range int32(l.Terms.Len()) {
		if bytes.IndexByte(l.Terms.Bytes(id), '>') >= 0 && slices.ContainsFunc(strings.Split(l.Terms.Word(id), " "), lexicon.IsTag) {
			return true
		}
	}
	return false
}

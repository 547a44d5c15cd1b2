// Package features is the feature-based sentiment classifier of chapter 4 of
// Deriu's thesis: its features, their training with package svm, and the
// lexicons that it can build for itself.
package features

import (
	"fmt"
	"slices"

	"github.com/valence-ml/valence/text"
	"github.com/valence-ml/valence/text/lexicon"
	"github.com/valence-ml/valence/text/pos"
	"github.com/valence-ml/valence/w2v"
)

// A Group is a kind of feature, from section 4.1.3.
type Group string

// The groups.
const (
	Words      Group = "words"
	WordNGrams Group = "word-ngrams"      // of 2 to 6 words
	SkipGrams  Group = "skip-grams"       // of 3 to 6, with one inside left open
	CharNGrams Group = "character-ngrams" // of 3 to 6
	POSNGrams  Group = "pos-ngrams"       // of 3 to 6, with all but 2 or 3 words replaced by their tags
	Counts     Group = "counts"           // of hashtags, emoticons by polarity, and elongated words
	Negation   Group = "negation"         // the marks on negated words, their count, and their effect on lexicons
	LastToken  Group = "last-token"       // whether it is a !, a ? or an emoticon
	Vectors    Group = "vectors"          // the mean of the words' vectors
	Lexicons   Group = "lexicons"         // the count, sum, greatest and last of the positive and of the negative scores
)

// Groups lists them all.
func Groups() []Group {
	return []Group{Words, WordNGrams, SkipGrams, CharNGrams, POSNGrams, Counts, Negation, LastToken, Vectors, Lexicons}
}

// An Extractor finds the features of messages. A feature is either present or
// not, and known by a 64-bit hash, or it is one of a fixed list of numbers.
type Extractor struct {
	Without []Group
	Lengths
	Lexicons []*lexicon.Lexicon
	Vectors  *w2v.Vectors // may be nil
	Tagger   *pos.Tagger  // the built-in one if nil
}

// Lengths are those of the longest n-grams, or 0 for the thesis's 6.
type Lengths struct {
	LongestWords      uint8 `json:"longest_words,omitempty" toml:"longest_words"`
	LongestCharacters uint8 `json:"longest_characters,omitempty" toml:"longest_characters"`
}

// Validate reports a group that does not exist.
func (e *Extractor) Validate() error {
	for _, group := range e.Without {
		if !slices.Contains(Groups(), group) {
			return fmt.Errorf("unknown feature group %q; the groups are %v", group, Groups())
		}
	}
	return nil
}

func (e *Extractor) uses(group Group) bool { return !slices.Contains(e.Without, group) }

// The first of the numbers.
const (
	hashtags = iota
	emoticons
	positiveEmoticons
	negativeEmoticons
	elongated
	negated
	endsInExclamation
	endsInQuestion
	endsInEmoticon
	endsInPositive
	endsInNegative
	fixedNumbers
)

// lexiconStart is where lexicon i's numbers begin. The vector's come after them all.
func (e *Extractor) lexiconStart(i int) int {
	start := fixedNumbers
	for _, l := range e.Lexicons[:i] {
		start += l.Columns() * numbersForEachColumn
	}
	return start
}

func (e *Extractor) vectorStart() int { return e.lexiconStart(len(e.Lexicons)) }

func (e *Extractor) numbers() int {
	if e.Vectors == nil {
		return e.vectorStart()
	}
	return e.vectorStart() + e.Vectors.Dimension
}

// A scanner is one goroutine's use of an Extractor.
type scanner struct {
	*Extractor
	tokenizer text.Tokenizer
	message

	keys    []uint64 // with repeats
	numbers []float32
}

// A message is tokens, and what several groups need of them.
type message struct {
	tokens      text.Tokens
	tags        []string
	taggedTerms bool   // whether terms include those with a part of speech
	term        []byte // scratch
}

// scanners returns a function that makes one, having looked through the lexicons once for all.
func (e *Extractor) scanners(tokenizer text.Tokenizer) func() *scanner {
	tokenizer.Negation = e.uses(Negation)
	taggedTerms := e.uses(Lexicons) && slices.ContainsFunc(e.Lexicons, hasTags)
	return func() *scanner {
		return &scanner{Extractor: e, tokenizer: tokenizer, message: message{taggedTerms: taggedTerms}, numbers: make([]float32, e.numbers())}
	}
}

// StoredTagger returns the tagger's weights, or nothing if no feature needs them.
func (e *Extractor) StoredTagger() ([]byte, error) {
	if !e.scanners(text.Tokenizer{})().needsTags() {
		return nil, nil
	}
	return e.tagger().MarshalBinary()
}

func (s *scanner) needsTags() bool { return s.taggedTerms || s.uses(POSNGrams) }

func (e *Extractor) tagger() *pos.Tagger {
	if e.Tagger == nil {
		return pos.Builtin()
	}
	return e.Tagger
}

// read tokenises a message, and tags it unless its tags are given.
func (s *scanner) read(message string, tags []string) {
	s.tokenizer.Scan(&s.tokens, message)
	if s.tags = tags; tags == nil && s.needsTags() {
		s.tags = s.tagger().Tag(s.tokens.AllRaw())
	}
}

// plain returns token i without any mark of negation.
func (m *message) plain(i int) (_ []byte, isNegated bool) {
	token := m.tokens.Text(i)
	if stem := len(token) - len(text.NegationMark); stem > 0 && string(token[stem:]) == text.NegationMark {
		return token[:stem], true
	}
	return token, false
}

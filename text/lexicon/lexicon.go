// Package lexicon reads sentiment lexicons in the forms in which their makers
// publish them: Bing Liu's, MPQA, NRC's Emotion, Hashtag and Sentiment140
// lexicons with their bigrams, AFINN, VADER, Deriu's emoscores, and Valence's own.
package lexicon

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"math"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/valence-ml/valence/text"
	"github.com/valence-ml/valence/text/datafile"
)

// A Lexicon gives terms one score each, positive for a positive term, or else
// a score for each of some classes.
//
// A term is one or more tokens in lower case, parted by spaces. A token may end
// in [text.NegationMark], or be a part of speech such as "<A>".
type Lexicon struct {
	Terms   text.Vocabulary
	Classes []string  // nil if there is one score
	Scores  []float32 // a row for each term
}

// Columns is the number of scores for each term.
func (l *Lexicon) Columns() int { return max(len(l.Classes), 1) }

// Row returns the scores of the term with the given id.
func (l *Lexicon) Row(id int32) []float32 { return l.Scores[int(id)*l.Columns():][:l.Columns()] }

// Lookup returns a term's scores, or nil.
func (l *Lexicon) Lookup(term []byte) []float32 {
	if id, found := l.Terms.Lookup(term); found {
		return l.Row(id)
	}
	return nil
}

// classHeader starts the first line of a lexicon that has a score for each class.
const classHeader = "#term\t"

// Read reads a lexicon of any of the kinds. A plain list of words takes its sign
// from the "pos" or "neg" in its file's name. A term that is listed several times gets its mean score.
func Read(path string) (*Lexicon, error) {
	r := reader{name: strings.ToLower(filepath.Base(path))}
	if err := datafile.EachLine(path, r.read); err != nil {
		return nil, err
	}
	if r.Terms.Len() == 0 {
		return nil, &datafile.Error{File: path, Err: errors.New("there are no terms in it")}
	}
	for i := range r.Scores {
		r.Scores[i] /= r.counts[i/r.Columns()]
	}
	return &r.Lexicon, nil
}

type reader struct {
	Lexicon
	name   string
	counts []float32
	// parse is chosen by the first entry. It gives no scores for a line to pass over.
	parse func(line string) (term string, scores []float32, err error)
}

func (r *reader) read(line string) error {
	if line = strings.TrimRight(line, " \t"); line == "" {
		return nil
	}
	if r.parse == nil {
		if classes, ok := strings.CutPrefix(line, classHeader); ok {
			r.Classes, r.parse = strings.Split(classes, "\t"), r.parseScores
			return nil
		}
		if line[0] == ';' && !strings.Contains(line, "\t") { // Bing Liu's preamble
			return nil
		}
		r.choose(line)
	}
	term, scores, err := r.parse(line)
	if err != nil || scores == nil {
		return err
	}
	id := r.Terms.Add([]byte(normalise(term)))
	if int(id) == len(r.counts) {
		r.counts, r.Scores = append(r.counts, 0), append(r.Scores, make([]float32, len(scores))...)
	}
	r.counts[id]++
	for i, score := range scores {
		r.Row(id)[i] += score
	}
	return nil
}

func (r *reader) choose(line string) {
	fields := strings.Split(line, "\t")
	switch {
	case strings.Contains(line, "priorpolarity="):
		r.parse = parseMPQA
	case len(fields) == 3 && !isNumber(fields[1]):
		r.parse = parseEmotion
	case len(fields) > 1:
		r.parse = r.parseScores
	case len(strings.Fields(line)) == 7:
		r.parse = parseEmoscores
	default:
		r.parse = r.parseWord
	}
}

func isNumber(s string) bool {
	_, err := strconv.ParseFloat(s, 32)
	return err == nil
}

// normalise keeps the capitals of negation marks and parts of speech. NRC's _NEGFIRST counts as _NEG.
func normalise(term string) string {
	if !strings.ContainsAny(term, "_<") {
		return strings.ToLower(term)
	}
	tokens := strings.Split(term, " ")
	for i, token := range tokens {
		if stem, _, negated := strings.Cut(token, text.NegationMark); negated {
			tokens[i] = strings.ToLower(stem) + text.NegationMark
		} else if !IsTag(token) {
			tokens[i] = strings.ToLower(token)
		}
	}
	return strings.Join(tokens, " ")
}

// IsTag reports whether a token of a term stands for a part of speech.
func IsTag(token string) bool { return len(token) == 3 && token[0] == '<' && token[2] == '>' }

var signs = map[string]float32{"positive": 1, "negative": -1, "weakneg": -1, "neutral": 0, "both": 0}

// parseScores takes "term TAB score", and ignores any further columns, such as counts.
func (r *reader) parseScores(line string) (string, []float32, error) {
	fields, scores := strings.Split(line, "\t"), make([]float32, r.Columns())
	if len(fields) <= len(scores) {
		return "", nil, fmt.Errorf("expected a term and %d scores, parted by tabs", len(scores))
	}
	for i, field := range fields[1 : 1+len(scores)] {
		score, err := strconv.ParseFloat(strings.TrimSpace(field), 32)
		if sign, named := signs[strings.ToLower(field)]; named {
			score = float64(sign)
		} else if err != nil || !(math.Abs(score) < 1e15) {
			return "", nil, fmt.Errorf("the score %.40q is neither a number nor positive or negative", field)
		}
		scores[i] = float32(score)
	}
	return fields[0], scores, nil
}

func parseMPQA(line string) (string, []float32, error) {
	values := map[string]string{}
	for pair := range strings.FieldsSeq(line) {
		key, value, _ := strings.Cut(pair, "=")
		values[key] = value
	}
	sign, known := signs[values["priorpolarity"]]
	if !known || values["word1"] == "" {
		return "", nil, errors.New("expected word1= and priorpolarity=, as in MPQA's other lines")
	}
	return values["word1"], []float32{sign}, nil
}

// parseEmotion takes "word TAB category TAB 0 or 1", of which only the two polarities count.
func parseEmotion(line string) (string, []float32, error) {
	fields := strings.Split(line, "\t")
	if len(fields) != 3 || fields[2] != "0" && fields[2] != "1" {
		return "", nil, errors.New("expected word TAB category TAB 0 or 1")
	}
	if sign := signs[fields[1]]; sign != 0 && fields[2] == "1" {
		return fields[0], []float32{sign}, nil
	}
	return "", nil, nil
}

// parseEmoscores takes a symbol, with an emoji's bytes spelt out, and six numbers. The fourth is 1 for a negative one.
func parseEmoscores(line string) (string, []float32, error) {
	fields := strings.Fields(line)
	if len(fields) != 7 || fields[4] != "0" && fields[4] != "1" {
		return "", nil, errors.New("expected a symbol and six numbers, of which the fourth is 0 or 1")
	}
	if emoji, err := strconv.Unquote(`"` + fields[0] + `"`); err == nil {
		fields[0] = emoji
	}
	return fields[0], []float32{1 - 2*float32(fields[4][0]-'0')}, nil
}

func (r *reader) parseWord(line string) (string, []float32, error) {
	switch positive, negative := strings.Contains(r.name, "pos"), strings.Contains(r.name, "neg"); {
	case positive == negative:
		return "", nil, errors.New(`expected term TAB score; or for a plain list of words, put "positive" or "negative" in the file's name`)
	case positive:
		return line, []float32{1}, nil
	}
	return line, []float32{-1}, nil
}

// Write writes the lexicon so that Read gives it back.
func (l *Lexicon) Write(w io.Writer) error {
	out := bufio.NewWriter(w)
	var line []byte
	if l.Classes != nil {
		line = fmt.Appendln(line, classHeader+strings.Join(l.Classes, "\t"))
	}
	for id := range int32(l.Terms.Len()) {
		line = append(line, l.Terms.Bytes(id)...)
		for _, score := range l.Row(id) {
			line = strconv.AppendFloat(append(line, '\t'), float64(score), 'g', -1, 32)
		}
		if _, err := out.Write(append(line, '\n')); err != nil {
			return err
		}
		line = line[:0]
	}
	return out.Flush()
}

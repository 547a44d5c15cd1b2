package valence

import (
	"bytes"
	"errors"
	"fmt"
	"strings"

	"github.com/valence-ml/valence/internal/safetensors"
	"github.com/valence-ml/valence/text"
	"github.com/valence-ml/valence/text/lexicon"
)

// storeWords puts each word on a line.
func storeWords(w *safetensors.Writer, name string, words *text.Vocabulary) error {
	var lines []byte
	for id := range int32(words.Len()) {
		lines = append(append(lines, words.Bytes(id)...), '\n')
	}
	if bytes.Count(lines, []byte("\n")) != words.Len() {
		return errors.New("a word contains a line break, which a model file cannot hold")
	}
	w.AddBytes(name, lines)
	return nil
}

func indexWords(words *text.Vocabulary, lines []byte) {
	words.Grow(min(bytes.Count(lines, []byte("\n")), len(lines)/4))
	for line := range bytes.Lines(lines) {
		words.Add(line[:len(line)-1])
	}
}

// storeTable and loadTable keep a row of scores for each of some terms.
func storeTable(w *safetensors.Writer, name string, terms *text.Vocabulary, scores []float32, columns int) error {
	w.AddFloats(name+".scores", scores, columns)
	return storeWords(w, name+".terms", terms)
}

func loadTable(file *safetensors.File, name string, terms *text.Vocabulary, columns int) ([]float32, error) {
	lines, err := file.Bytes(name + ".terms")
	if err != nil {
		return nil, err
	}
	indexWords(terms, lines)
	scores, err := file.Floats(name + ".scores")
	if err == nil && len(scores) != terms.Len()*columns {
		err = fmt.Errorf("%s has %d scores for %d terms", name, len(scores), terms.Len())
	}
	return scores, err
}

// storeLexicons returns the classes of each, which loadLexicons needs.
func storeLexicons(w *safetensors.Writer, lexicons []*lexicon.Lexicon) (classes [][]string, err error) {
	for i, l := range lexicons {
		classes = append(classes, l.Classes)
		err = errors.Join(err, storeTable(w, fmt.Sprint("lexicon", i+1), &l.Terms, l.Scores, l.Columns()))
	}
	return classes, err
}

func loadLexicons(file *safetensors.File, classes [][]string) (lexicons []*lexicon.Lexicon, err error) {
	for i := 0; i < len(classes) && err == nil; i++ {
		l := &lexicon.Lexicon{Classes: classes[i]}
		l.Scores, err = loadTable(file, fmt.Sprint("lexicon", i+1), &l.Terms, l.Columns())
		lexicons = append(lexicons, l)
	}
	return lexicons, err
}

func storeTokenizer(w *safetensors.Writer, z text.Tokenizer) error {
	if z.Respell = z.Spellings != nil; z.Respell {
		w.AddBytes("spellings", []byte(strings.Join(z.Spellings.Words(), "\n")))
	}
	return w.SetJSON("tokenizer", z)
}

func loadTokenizer(file *safetensors.File) (z text.Tokenizer, _ error) {
	if err := file.JSON("tokenizer", &z); err != nil || !z.Respell {
		return z, err
	}
	lines, err := file.Bytes("spellings")
	z.Spellings = text.NewSpellings(strings.Split(string(lines), "\n"))
	return z, err
}

package w2v

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strconv"

	"github.com/valence-ml/valence/kernels"
	"github.com/valence-ml/valence/text"
	"github.com/valence-ml/valence/text/datafile"
)

// Load reads a file in word2vec's binary or text format, or in GloVe's, whichever
// it is; also as .gz or .zst. Words are kept as bytes, even if they are not valid
// UTF-8. A word that is listed again keeps its first vector.
func Load(path string) (_ *Vectors, err error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, file.Close()) }()
	stream, err := datafile.Decompress(file, path)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	defer stream.Close() //nolint:errcheck // it would only repeat the error from reading
	v, err := Read(stream)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return v, nil
}

// longestRow is enough for MaxDimension numbers in text.
const longestRow = 1 << 20

// Read is Load for a stream that is not compressed.
func Read(stream io.Reader) (*Vectors, error) {
	r := vectorReader{in: bufio.NewReaderSize(stream, longestRow), Vectors: Vectors{Words: new(text.Vocabulary)}}
	if err := r.readHeader(); err != nil {
		return nil, err
	}
	readRow, unit := r.readTextRow, "line"
	if r.promised > 0 && r.isBinary() {
		readRow, unit, r.place = r.readBinaryRow, "row", 0
	}
	for rows := 0; ; rows++ {
		word, err := readRow()
		switch {
		case errors.Is(err, io.EOF) && rows > 0 && (r.promised == 0 || rows == r.promised):
			return &r.Vectors, nil
		case errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF):
			return nil, fmt.Errorf("it has %d whole vectors, but should have %d; copy it again", rows, max(r.promised, rows+1))
		case err == nil && slices.ContainsFunc(r.row, notFinite):
			err = fmt.Errorf("the vector of %q is not finite", word)
		}
		if err != nil {
			return nil, fmt.Errorf("%s %d: %w", unit, r.place, err)
		}
		if int(r.Words.Add(word))*r.Dimension == len(r.Data) {
			r.keepRow()
		}
	}
}

type vectorReader struct {
	Vectors
	in              *bufio.Reader
	promised, place int // rows in the header, if there is one; the current line or row
	word            []byte
	row             []float32
}

// keepRow grows the table toward the promised size, but never far past what has really arrived.
func (r *vectorReader) keepRow() {
	if len(r.Data) == cap(r.Data) {
		rows := 3*r.Words.Len() + 1024/r.Dimension
		if r.promised >= r.Words.Len() {
			rows = min(rows, r.promised-r.Words.Len()+1)
		}
		r.Data = slices.Grow(r.Data, rows*r.Dimension)
	}
	r.Data = append(r.Data, r.row...)
}

func isSeparator(r rune) bool { return r == ' ' || r == '\t' || r == '\r' || r == '\n' }

func (r *vectorReader) peekLine() []byte {
	head, _ := r.in.Peek(longestRow) // reading will meet any error again
	line, _, _ := bytes.Cut(head, []byte("\n"))
	return line
}

// readHeader takes "ROWS DIMENSION" if it is there. GloVe has none.
func (r *vectorReader) readHeader() error {
	const byteOrderMark = "\ufeff"
	if bytes.HasPrefix(r.peekLine(), []byte(byteOrderMark)) {
		_, _ = r.in.Discard(len(byteOrderMark)) // it is in the buffer
	}
	line := r.peekLine()
	fields := bytes.FieldsFunc(line, isSeparator)
	r.Dimension = len(fields) - 1
	if len(fields) == 2 {
		rows, rowsErr := strconv.Atoi(string(fields[0]))
		dimension, dimensionErr := strconv.Atoi(string(fields[1]))
		if rowsErr == nil && dimensionErr == nil && rows > 0 {
			r.promised, r.Dimension, r.place = rows, dimension, 1
			_, _ = r.in.Discard(len(line) + 1) // a file that ends here fails as empty
		}
	}
	if r.Dimension < 1 || r.Dimension > MaxDimension {
		return fmt.Errorf("not a file of word vectors: its first line is neither a count and a dimension of 1 to %d, "+
			"nor a word and its numbers", MaxDimension)
	}
	r.row = make([]float32, r.Dimension)
	return nil
}

// isBinary looks for bytes that no number has, where the first vector would be, or that no text has.
func (r *vectorReader) isBinary() bool {
	if _, err := r.parseTextRow(r.peekLine()); err == nil {
		return false
	}
	head, _ := r.in.Peek(longestRow)
	_, vector, _ := bytes.Cut(head, []byte(" "))
	if end := bytes.IndexByte(vector, '\n'); end > r.Dimension {
		vector = vector[:end]
	}
	isControl := func(c rune) bool { return c < ' ' && !isSeparator(c) }
	return bytes.ContainsFunc(vector[:min(len(vector), 4*r.Dimension)], func(c rune) bool { return c > '~' }) ||
		bytes.ContainsFunc(head[:min(len(head), 4096)], isControl)
}

func (r *vectorReader) readBinaryRow() ([]byte, error) {
	r.place++
	word, err := r.in.ReadSlice(' ')
	// Some writers end each row with a newline and some do not.
	r.word = append(r.word[:0], bytes.TrimSuffix(bytes.TrimLeft(word, "\n"), []byte(" "))...)
	if err == nil {
		_, err = io.ReadFull(r.in, kernels.Bytes(r.row))
	}
	if errors.Is(err, io.EOF) && len(r.word) > 0 {
		err = io.ErrUnexpectedEOF
	}
	return r.word, err
}

func (r *vectorReader) readTextRow() ([]byte, error) {
	for {
		r.place++
		line, err := r.in.ReadSlice('\n')
		if len(bytes.TrimFunc(line, isSeparator)) > 0 && (err == nil || err == io.EOF) {
			return r.parseTextRow(line)
		}
		if err != nil {
			return nil, err
		}
	}
}

// parseTextRow reads from the right, since a few of GloVe's words contain spaces.
func (r *vectorReader) parseTextRow(line []byte) (word []byte, err error) {
	for i := r.Dimension - 1; i >= 0; i-- {
		line = bytes.TrimRight(line, " \t\r\n")
		start := len(line)
		for start > 0 && line[start-1] != ' ' && line[start-1] != '\t' {
			start--
		}
		value, err := strconv.ParseFloat(string(line[start:]), 32)
		if err != nil || start == 0 {
			return nil, fmt.Errorf("expected a word and %d numbers, but found %.40q", r.Dimension, line[start:])
		}
		r.row[i], line = float32(value), line[:start]
	}
	word = bytes.TrimRight(line, " \t")
	if space := bytes.LastIndexByte(word, ' '); space >= 0 && bytes.ContainsRune(word[space:], '.') {
		if _, err := strconv.ParseFloat(string(word[space+1:]), 32); err == nil {
			return nil, fmt.Errorf("expected a word and %d numbers, but found more", r.Dimension)
		}
	}
	return word, nil
}

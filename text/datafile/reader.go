// Package datafile reads files of messages, labelled or not, in the forms that
// people have them: SemEval's, label TAB text, CSV and TSV with a header,
// Sentiment140's, JSON lines, fastText's, and plain lines; each also as .gz or .zst.
package datafile

import (
	"errors"
	"fmt"
	"io"
	"strings"
	"unicode/utf8"
)

// A Format is a family of file layouts.
type Format string

// The formats. Auto goes by the file's name and its first lines.
const (
	Auto     Format = ""
	Lines    Format = "lines"
	TSV      Format = "tsv"
	CSV      Format = "csv"
	JSONL    Format = "jsonl"
	FastText Format = "fasttext"
)

// Options say how to read a file. The zero Options suit most.
type Options struct {
	Format Format `toml:"format,omitempty"`
	// A column is a name, or a number from 1.
	TextColumn  string `toml:"text_column,omitempty"`
	LabelColumn string `toml:"label_column,omitempty"`
	// Labels renames labels.
	Labels map[string]string `toml:"labels,omitempty"`
	// Encoding is a WHATWG name, such as "windows-1252". The default is UTF-8,
	// and a byte-order mark overrides either.
	Encoding string `toml:"encoding,omitempty"`
	// LabelsOnly accepts a file without any text.
	LabelsOnly bool `toml:"-"`
	// SplitLong makes several messages of a plain line of megabytes, as a corpus sometimes is.
	SplitLong bool `toml:"-"`
	// Predictions takes the predicted labels from a file that has true ones too.
	Predictions bool `toml:"-"`
}

// A Record is one message.
type Record struct {
	Line   int // where it starts, from 1
	Text   string
	Label  string   // trimmed, lower-cased and renamed; empty if there is none
	ID     string   // if the file has ids
	Fields []string // a table's whole row, or the line of JSON
}

// An Error is a fault in a file.
type Error struct {
	File string
	Line int // 0 if it concerns the whole file
	Err  error
}

func (e *Error) Error() string {
	if e.Line == 0 {
		return fmt.Sprintf("%s: %v", e.File, e.Err)
	}
	return fmt.Sprintf("%s:%d: %v", e.File, e.Line, e.Err)
}

func (e *Error) Unwrap() error { return e.Err }

// A Reader streams the records of one file.
type Reader struct {
	*source
	format  Format
	header  []string
	renames map[string]string
	parse   func() (Record, error)
}

// Open opens a file, or standard input for "-", and works out its layout.
func Open(path string, options Options) (*Reader, error) {
	stream, name, err := openPath(path)
	if err != nil {
		return nil, err
	}
	return NewReader(stream, name, options)
}

// NewReader is Open for a stream, which it will close. The name is for
// messages, and its extensions count as a file's do.
func NewReader(stream io.ReadCloser, name string, options Options) (*Reader, error) {
	s, err := newSource(stream, name, options.Encoding)
	if err != nil {
		return nil, err
	}
	r := &Reader{source: s, renames: map[string]string{"objective": "neutral", "objective-or-neutral": "neutral"}}
	if err := r.detect(options); err != nil {
		return nil, errors.Join(r.fault(0, err), r.Close())
	}
	for from, to := range options.Labels {
		r.renames[NormaliseLabel(from)] = NormaliseLabel(to)
	}
	return r, nil
}

// NormaliseLabel returns a label as a Record has it.
func NormaliseLabel(label string) string { return strings.ToLower(strings.TrimSpace(label)) }

// Name returns the file's name, as messages give it.
func (r *Reader) Name() string { return r.name }

// Format returns the file's format.
func (r *Reader) Format() Format { return r.format }

// Header returns a table's column names, if it has them.
func (r *Reader) Header() []string { return r.header }

// Read returns the next record, or io.EOF. In plain lines an empty line is an
// empty message; the other formats pass over it.
func (r *Reader) Read() (Record, error) {
	record, err := r.parse()
	if err != nil {
		return Record{}, r.fault(record.Line, err)
	}
	if !isText(record.Text) || !isText(record.Label) {
		return Record{}, r.fault(record.Line, errNotText)
	}
	if record.Label != "" {
		record.Label = NormaliseLabel(record.Label)
		if renamed, ok := r.renames[record.Label]; ok {
			record.Label = renamed
		}
	}
	return record, nil
}

// ErrEmpty is the fault of a file that should have messages.
var ErrEmpty = errors.New("there are no messages in it")

var errNotText = errors.New("this is not UTF-8 text; name the file's encoding with --encoding, such as windows-1252 or utf-16, or remove any NUL bytes")

func isText(s string) bool { return utf8.ValidString(s) && strings.IndexByte(s, 0) < 0 }

// Chunks returns a function that reads the next records, up to a count and a size
// of text, or returns io.EOF. It does not wait on a pipe for more than one, so an
// answer need not wait for the next question. A fault comes after the records before it.
func (r *Reader) Chunks(maxRecords, maxBytes int) func() ([]Record, error) {
	var end error
	expected := 1
	return func() ([]Record, error) {
		records := make([]Record, 0, expected)
		for size := 0; end == nil && len(records) < maxRecords && size < maxBytes; {
			var record Record
			if record, end = r.Read(); end != nil {
				break
			}
			if records, size = append(records, record), size+len(record.Text); r.mayWait() {
				break
			}
		}
		if expected = len(records) + len(records)/8; len(records) == 0 {
			return nil, end
		}
		return records, nil
	}
}

func (r *Reader) fault(line int, err error) error {
	if _, located := errors.AsType[*Error](err); located || err == io.EOF { //nolint:errorlint // a wrapped EOF is a fault
		return err
	}
	return &Error{r.name, line, err}
}

// Each visits every record of a file.
func Each(path string, options Options, visit func(Record) error) (err error) {
	r, err := Open(path, options)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, r.Close()) }()
	for {
		record, err := r.Read()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		if err := visit(record); err != nil {
			return err
		}
	}
}

// ReadLabelled reads a whole file in which every message must have a label.
func ReadLabelled(path string, options Options) (records []Record, _ error) {
	err := Each(path, options, func(record Record) error {
		if record.Label != "" {
			records = append(records, record)
		} else if strings.TrimSpace(record.Text) != "" || record.Fields != nil {
			return &Error{File: nameOf(path), Line: record.Line, Err: errors.New(
				"this message has no label; write it as label TAB text, or name the column with --label-column")}
		}
		return nil
	})
	if err == nil && records == nil {
		err = &Error{File: nameOf(path), Err: ErrEmpty}
	}
	return records, err
}

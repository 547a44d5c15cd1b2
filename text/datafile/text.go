package datafile

import (
	"bytes"
	"errors"
	"io"
	"slices"
)

// A Text is a file that is decompressed and decoded as a data file is, for a
// parser of its own to read.
type Text struct {
	source *source
	rest   []byte // the start of a line that the last call cut off
	end    error
}

// OpenText opens a file, or standard input for "-". The encoding is as in [Options].
func OpenText(path, encoding string) (*Text, error) {
	stream, name, err := openPath(path)
	if err != nil {
		return nil, err
	}
	s, err := newSource(stream, name, encoding)
	return &Text{source: s}, err
}

// Name returns the file's name, as messages give it.
func (t *Text) Name() string { return t.source.name }

// Size returns the bytes that the file takes on disk, or 0 for a pipe.
func (t *Text) Size() int64 { return t.source.size }

// Close closes the file.
func (t *Text) Close() error { return t.source.Close() }

// Lines appends whole lines, of about so many bytes in all, or returns io.EOF.
func (t *Text) Lines(text []byte, size int) ([]byte, error) {
	start := len(text)
	text, t.rest = append(text, t.rest...), t.rest[:0]
	for t.end == nil {
		filled := len(text)
		text = slices.Grow(text, size)
		for len(text) < filled+size && t.end == nil {
			var n int
			n, t.end = t.source.buffer.Read(text[len(text) : filled+size])
			text = text[:len(text)+n]
		}
		if cut := bytes.LastIndexByte(text[filled:], '\n'); cut >= 0 && t.end == nil {
			t.rest = append(t.rest, text[filled+cut+1:]...)
			return text[:filled+cut+1], nil
		}
		if len(text)-start > MaxLine {
			t.end = errTooLong
		}
	}
	if !errors.Is(t.end, io.EOF) {
		return nil, &Error{File: t.Name(), Err: readFailure(t.end)}
	} else if len(text) == start {
		return text, io.EOF
	}
	return text, nil
}

// EachLine passes visit each line of a file, without its ending, and adds the file and the line to its error.
func EachLine(path string, visit func(line string) error) error {
	return Each(path, Options{Format: Lines}, func(record Record) error {
		if err := visit(record.Text); err != nil {
			return &Error{File: nameOf(path), Line: record.Line, Err: err}
		}
		return nil
	})
}

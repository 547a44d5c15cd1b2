package datafile

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const (
	bufferSize = 256 << 10
	// MaxLine is the longest line or row, in bytes.
	MaxLine = 64 << 20
	// With Options.SplitLong, a line is cut at the first space after longLine bytes.
	longLine = 1 << 20
)

// source is a file as lines of UTF-8.
type source struct {
	name       string
	extension  string // without that of any compression
	buffer     *bufio.Reader
	closers    []io.Closer
	pipe       bool
	splitsLong bool
	size       int64
	line       int     // the number of the last line read
	held       *string // a line that was put back
}

func nameOf(path string) string {
	if path == "-" {
		return "standard input"
	}
	return path
}

func openPath(path string) (_ io.ReadCloser, name string, _ error) {
	if path == "-" {
		return os.Stdin, nameOf(path), nil
	}
	file, err := os.Open(path)
	return file, path, err
}

// newSource closes the stream if it fails.
func newSource(stream io.ReadCloser, name, encoding string) (*source, error) {
	s := &source{name: name, closers: []io.Closer{stream}}
	if err := s.open(stream, encoding); err != nil {
		return nil, errors.Join(&Error{File: name, Err: err}, s.Close())
	}
	return s, nil
}

func (s *source) open(stream io.Reader, encodingName string) error {
	s.pipe = true
	if file, ok := stream.(*os.File); ok {
		info, err := file.Stat()
		if err != nil {
			return err
		}
		if s.pipe, s.size = !info.Mode().IsRegular(), info.Size(); info.IsDir() {
			return errors.New("this is a folder; name the files in it")
		}
	}
	plain, err := Decompress(stream, s.name)
	if err != nil {
		return err
	}
	s.closers, s.extension = append(s.closers, plain), Extension(s.name)

	var decoder transform.Transformer = transform.Nop
	if encodingName != "" {
		encoding, err := htmlindex.Get(encodingName)
		if err != nil {
			return fmt.Errorf("unknown encoding %q; try utf-8, utf-16 or windows-1252", encodingName)
		}
		if encoding != unicode.UTF8 { // whose decoder would hide faults
			decoder = encoding.NewDecoder()
		}
	}
	s.buffer = bufio.NewReaderSize(transform.NewReader(plain, unicode.BOMOverride(decoder)), bufferSize)
	return nil
}

// Close closes the file.
func (s *source) Close() error {
	for _, closer := range s.closers[1:] {
		_ = closer.Close() // a decompressor would only repeat its error from Read
	}
	return s.closers[0].Close()
}

func (s *source) mayWait() bool { return s.pipe && s.held == nil && s.buffer.Buffered() == 0 }

// sample returns the first lines without consuming them. From a pipe it waits
// only for the first that is not blank.
func (s *source) sample() ([]string, error) {
	const most = 40
	head, err := s.buffer.Peek(1)
	for err == nil && (!s.pipe || !bytes.Contains(bytes.TrimLeft(head, " \t\r\n"), []byte("\n"))) {
		if _, err = s.buffer.Peek(len(head) + 1); bytes.Count(head, []byte("\n")) > most {
			break
		}
		head, _ = s.buffer.Peek(s.buffer.Buffered())
	}
	if err != nil && err != io.EOF && !errors.Is(err, bufio.ErrBufferFull) {
		return nil, readFailure(err)
	}
	if bytes.IndexByte(head, 0) >= 0 {
		return nil, errNotText
	}
	lines := strings.SplitN(string(head), "\n", most+1)
	if len(lines) == 1 && strings.Contains(strings.TrimSpace(lines[0]), "\r") {
		return nil, errors.New("its lines end in a bare carriage return; save it with Unix or Windows line ends")
	}
	if len(lines) > most || len(lines) > 1 && err != io.EOF {
		lines = lines[:len(lines)-1] // cut short
	}
	for i, line := range lines {
		lines[i] = strings.TrimSuffix(line, "\r")
	}
	return lines, nil
}

func readFailure(err error) error {
	if errors.Is(err, io.ErrUnexpectedEOF) {
		return errors.New("the compressed data is cut short; copy the file again")
	}
	return err
}

var errTooLong = fmt.Errorf("the line or row is longer than %d bytes; break it up, or close its quote", MaxLine)

// nextLine returns a line without its ending, or io.EOF.
func (s *source) nextLine() (string, error) {
	s.line++
	if held := s.held; held != nil {
		s.held = nil
		return *held, nil
	}
	var line strings.Builder
	for {
		if s.splitsLong && line.Len() >= longLine {
			ahead, _ := s.buffer.Peek(bufferSize) // any failure comes again below
			if end := bytes.IndexAny(ahead, " \n"); end >= 0 && ahead[end] == ' ' {
				line.Write(ahead[:end])
				_, err := s.buffer.Discard(end)
				s.line--
				return line.String(), err
			}
		}
		part, err := s.buffer.ReadSlice('\n')
		if line.Len()+len(part) > MaxLine {
			return "", errTooLong
		}
		line.Write(part)
		if err == nil || err == io.EOF && line.Len() > 0 {
			return strings.TrimSuffix(strings.TrimSuffix(line.String(), "\n"), "\r"), nil
		}
		if !errors.Is(err, bufio.ErrBufferFull) {
			return "", readFailure(err)
		}
	}
}

func (s *source) putBack(line string) { s.line, s.held = s.line-1, &line }

func (s *source) nextFilledLine() (string, error) {
	for {
		if line, err := s.nextLine(); err != nil || !isBlank(line) {
			return line, err
		}
	}
}

func isBlank(s string) bool { return strings.TrimSpace(s) == "" }

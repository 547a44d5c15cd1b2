package w2v

import (
	"bytes"
	"fmt"
	"io"
	"strconv"

	"github.com/valence-ml/valence/kernels"
	"github.com/valence-ml/valence/text/datafile"
)

// A Format is a layout of a file of vectors.
type Format string

// word2vec's two formats start with the number of words and the dimension. GloVe's is Text without that line.
const (
	Binary Format = "binary"
	Text   Format = "text"
	GloVe  Format = "glove"
)

// FormatOf returns Text for a name that ends in .txt or .vec, before any .gz or .zst, and otherwise Binary.
func FormatOf(path string) Format {
	if extension := datafile.Extension(path); extension == ".txt" || extension == ".vec" {
		return Text
	}
	return Binary
}

// Save writes the vectors to a file, atomically, and compresses one whose name ends in .gz or .zst.
func (v *Vectors) Save(path string, format Format) error {
	return datafile.Create(path, func(w io.Writer) error { return v.Write(w, format) })
}

// Write writes the vectors a row at a time. Text has the fewest digits that read back exactly.
func (v *Vectors) Write(w io.Writer, format Format) (err error) {
	switch format {
	case Binary, Text:
		_, err = fmt.Fprintln(w, v.Words.Len(), v.Dimension)
	case GloVe:
	default:
		return fmt.Errorf("unknown format %q; use binary, text or glove", format)
	}
	var line []byte
	for id := int32(0); int(id) < v.Words.Len() && err == nil; id++ {
		line = append(line[:0], v.Words.Bytes(id)...)
		if bytes.ContainsRune(line, '\n') || format == Binary && bytes.ContainsRune(line, ' ') {
			return fmt.Errorf("this format cannot hold the word %q, which contains its separator", line)
		}
		if format == Binary {
			line = append(append(line, ' '), kernels.Bytes(v.Row(id))...)
		} else {
			for _, value := range v.Row(id) {
				line = strconv.AppendFloat(append(line, ' '), float64(value), 'g', -1, 32)
			}
		}
		_, err = w.Write(append(line, '\n'))
	}
	return err
}

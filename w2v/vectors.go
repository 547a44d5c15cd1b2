package w2v

import "github.com/valence-ml/valence/text"

// Vectors is a table of word vectors.
type Vectors struct {
	Words     *text.Vocabulary
	Dimension int
	Data      []float32 // a row for each word, in order
}

// Row returns the vector with the given id.
func (v *Vectors) Row(id int32) []float32 { return v.Data[int(id)*v.Dimension:][:v.Dimension] }

// Vector returns a word's vector, or nil.
func (v *Vectors) Vector(word string) []float32 {
	if id, found := v.Words.Lookup([]byte(word)); found {
		return v.Row(id)
	}
	return nil
}

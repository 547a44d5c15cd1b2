package w2v

import (
	"bytes"
	"fmt"
	"math"
	"slices"
	"sort"

	"github.com/valence-ml/valence/internal/memory"
	"github.com/valence-ml/valence/kernels"
	"github.com/valence-ml/valence/kernels/cpu"
	"github.com/valence-ml/valence/text"
)

// A Space answers questions about vectors, by the cosines between them, for one
// goroutine at a time. A word that is not there as written is looked up in any letter case.
type Space struct {
	unit    Vectors
	backend *cpu.Backend

	folded  text.Vocabulary // the words in lower case
	foldOf  []int32         // each word's id there
	firstOf []int32         // and the first word for each of those
}

// NewSpace copies the first words of v, or all for 0, and searches them on so many threads, or all cores for 0.
func NewSpace(v *Vectors, words, threads int) (*Space, error) {
	backend, err := cpu.New(threads)
	if err != nil {
		return nil, err
	}
	if words <= 0 || words > v.Words.Len() {
		words = v.Words.Len()
	}
	s := &Space{unit: Vectors{v.Words, v.Dimension, memory.Aligned[float32](words * v.Dimension)}, backend: backend}
	copy(s.unit.Data, v.Data)
	s.folded.Grow(words)
	for id := range int32(words) {
		normalise(s.unit.Row(id))
		if s.foldOf = append(s.foldOf, s.folded.Add(bytes.ToLower(v.Words.Bytes(id)))); s.folded.Len() > len(s.firstOf) {
			s.firstOf = append(s.firstOf, id)
		}
	}
	return s, nil
}

func dot(a, b []float32) (sum float64) {
	for i, x := range a {
		sum += float64(x) * float64(b[i])
	}
	return sum
}

// normalise leaves a vector of zeros as it is.
func normalise(vector []float32) {
	if length := math.Sqrt(dot(vector, vector)); length > 0 {
		for i, x := range vector {
			vector[i] = float32(float64(x) / length)
		}
	}
}

// An UnknownWordError names a word that has no vector.
type UnknownWordError struct{ Word string }

func (e UnknownWordError) Error() string { return fmt.Sprintf("there is no vector for %q", e.Word) }

func (s *Space) find(words ...string) ([]int32, error) {
	ids := make([]int32, len(words))
	for i, word := range words {
		id, found := s.unit.Words.Lookup([]byte(word))
		if ids[i] = id; found && int(id) < len(s.foldOf) {
			continue
		}
		if id, found = s.folded.Lookup(bytes.ToLower([]byte(word))); !found {
			return nil, UnknownWordError{word}
		}
		ids[i] = s.firstOf[id]
	}
	return ids, nil
}

// Similarity is the cosine between two words.
func (s *Space) Similarity(a, b string) (float64, error) {
	ids, err := s.find(a, b)
	if err != nil {
		return 0, err
	}
	return dot(s.unit.Row(ids[0]), s.unit.Row(ids[1])), nil
}

// A Neighbour is a word, and its cosine with what was asked for.
type Neighbour struct {
	Word       string  `json:"word"`
	Similarity float32 `json:"similarity"`
	id         int32
}

// Similar returns the n words nearest to a word, nearest first.
func (s *Space) Similar(word string, n int) ([]Neighbour, error) { return s.ask(n, word) }

// Analogy returns the n best answers to "a is to b as c is to what?": the words nearest to b − a + c.
func (s *Space) Analogy(a, b, c string, n int) ([]Neighbour, error) { return s.ask(n, b, a, c) }

func (s *Space) ask(n int, words ...string) ([]Neighbour, error) {
	ids, err := s.find(words...)
	if err != nil || n < 1 {
		return nil, err
	}
	return s.nearest([][]int32{ids}, n)[0], nil
}

// nearest takes each question's words with alternating signs, and leaves them out of its answers.
func (s *Space) nearest(questions [][]int32, n int) [][]Neighbour {
	// A tile of cosines stays in cache while it is searched.
	const questionsAtOnce, wordsAtOnce = 384, 512
	dimension, answers := s.unit.Dimension, make([][]Neighbour, len(questions))
	targets := make([]float32, len(questions)*dimension)
	for q, ids := range questions {
		target := targets[q*dimension:][:dimension]
		for i, id := range ids {
			for c, x := range s.unit.Row(id) {
				target[c] += float32(1-i%2*2) * x
			}
		}
		normalise(target)
	}
	cosines := memory.Aligned[float32](questionsAtOnce * wordsAtOnce)
	for first := 0; first < len(questions); first += questionsAtOnce {
		rows := min(questionsAtOnce, len(questions)-first)
		for word := 0; word < len(s.foldOf); word += wordsAtOnce {
			columns := min(wordsAtOnce, len(s.foldOf)-word)
			s.backend.MatMul(kernels.MatMul{
				C: kernels.HostBuffer(cosines), A: kernels.HostBuffer(targets[first*dimension:]), B: kernels.HostBuffer(s.unit.Data[word*dimension:]),
				M: rows, N: columns, K: dimension, TransposeB: true,
			})
			for r := range rows {
				answers[first+r] = s.keepBest(answers[first+r], n, cosines[r*columns:][:columns], int32(word), questions[first+r])
			}
		}
	}
	for _, best := range answers {
		for i := range best {
			best[i].Word = s.unit.Words.Word(best[i].id)
		}
	}
	return answers
}

func (s *Space) keepBest(best []Neighbour, n int, cosines []float32, firstID int32, asked []int32) []Neighbour {
	bar := func() float32 {
		if len(best) < n {
			return float32(math.Inf(-1))
		}
		return best[n-1].Similarity
	}
	least := bar()
	for i, cosine := range cosines {
		if cosine <= least {
			continue
		}
		id := firstID + int32(i)
		if slices.ContainsFunc(asked, func(other int32) bool { return s.foldOf[other] == s.foldOf[id] }) {
			continue
		}
		place := sort.Search(len(best), func(j int) bool { return best[j].Similarity < cosine })
		best = slices.Insert(best[:min(len(best), n-1)], place, Neighbour{Similarity: cosine, id: id})
		least = bar()
	}
	return best
}

package w2v

import (
	"cmp"
	"errors"
	"math"
	"slices"
	"strconv"
	"strings"

	"gonum.org/v1/gonum/stat"

	"github.com/valence-ml/valence/text/datafile"
)

// A Benchmark is a set of questions of one kind.
type Benchmark struct {
	Pairs     []Pair
	Analogies [][4]string // a is to b as c is to d
}

// A Pair is two words, and how alike people found them.
type Pair struct {
	A, B  string
	Score float64
}

// ReadBenchmark reads lines of two words and a score, as WS-353 has, or of four
// words, as word2vec's questions-words.txt has. White space, commas or semicolons
// part them. It passes over a header, and lines that start with # or a colon.
func ReadBenchmark(path string) (b Benchmark, err error) {
	first := true
	err = datafile.EachLine(path, func(line string) error {
		fields := splitQuestion(line)
		if len(fields) == 0 || strings.HasPrefix(fields[0], "#") || strings.HasPrefix(fields[0], ":") {
			return nil
		}
		if !b.add(fields) && !first {
			return errors.New("expected two words and a score on every line, or four words on every line")
		}
		first = false
		return nil
	})
	if err == nil && len(b.Pairs)+len(b.Analogies) == 0 {
		err = &datafile.Error{File: path, Err: errors.New("there are no questions in it")}
	}
	return b, err
}

func splitQuestion(line string) []string {
	for _, separator := range []string{"\t", ";", ","} {
		if fields := strings.Split(strings.Trim(line, separator+" "), separator); len(fields) >= 3 {
			for i := range fields {
				fields[i] = strings.Trim(fields[i], ` "`)
			}
			return fields
		}
	}
	return strings.Fields(strings.Trim(line, ",;"))
}

func (b *Benchmark) add(fields []string) bool {
	if len(fields) < 3 {
		return false
	}
	score, err := strconv.ParseFloat(strings.Replace(fields[2], ",", ".", 1), 64)
	switch {
	case len(fields) == 3 && err == nil && !math.IsNaN(score) && b.Analogies == nil:
		b.Pairs = append(b.Pairs, Pair{fields[0], fields[1], score})
	case len(fields) == 4 && b.Pairs == nil:
		b.Analogies = append(b.Analogies, [4]string(fields))
	default:
		return false
	}
	return true
}

// A Score is a result on a benchmark. It counts only the questions whose words all have vectors.
type Score struct {
	Metric    string   `json:"metric"` // "spearman" or "accuracy", from -1 or 0 to 1
	Value     *float64 `json:"value"`  // nil if too few questions are covered
	Questions int      `json:"questions"`
	Covered   int      `json:"covered"`
	Coverage  float64  `json:"coverage"`
}

// Evaluate gives Spearman's ρ for pairs, and accuracy for analogies.
func (s *Space) Evaluate(b Benchmark) Score {
	score, value := Score{Metric: "spearman", Questions: len(b.Pairs)}, 0.0
	if len(b.Analogies) > 0 {
		score = Score{Metric: "accuracy", Questions: len(b.Analogies)}
		value, score.Covered = s.accuracy(b.Analogies)
	} else {
		value, score.Covered = s.spearman(b.Pairs)
	}
	if score.Coverage = float64(score.Covered) / float64(max(score.Questions, 1)); !math.IsNaN(value) {
		score.Value = &value
	}
	return score
}

func (s *Space) spearman(pairs []Pair) (rho float64, covered int) {
	var people, cosines []float64
	for _, pair := range pairs {
		if cosine, err := s.Similarity(pair.A, pair.B); err == nil {
			people, cosines = append(people, pair.Score), append(cosines, cosine)
		}
	}
	return stat.Correlation(ranks(people), ranks(cosines), nil), len(people)
}

// ranks gives tied values the mean of their places.
func ranks(values []float64) []float64 {
	sorted, places := slices.Sorted(slices.Values(values)), make([]float64, len(values))
	for i, value := range values {
		first, _ := slices.BinarySearch(sorted, value)
		end, _ := slices.BinarySearchFunc(sorted, value, func(a, b float64) int { return cmp.Or(cmp.Compare(a, b), -1) })
		places[i] = float64(first+end) / 2
	}
	return places
}

func (s *Space) accuracy(analogies [][4]string) (accuracy float64, covered int) {
	var questions [][]int32
	var expected []int32
	for _, words := range analogies {
		if ids, err := s.find(words[1], words[0], words[2], words[3]); err == nil {
			questions, expected = append(questions, ids[:3]), append(expected, ids[3])
		}
	}
	correct := 0.0
	for i, answers := range s.nearest(questions, 1) {
		if len(answers) > 0 && s.foldOf[answers[0].id] == s.foldOf[expected[i]] {
			correct++
		}
	}
	return correct / float64(len(questions)), len(questions)
}

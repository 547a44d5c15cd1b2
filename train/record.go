package train

import (
	"errors"
	"path/filepath"
	"slices"

	"github.com/valence-ml/valence"
	"github.com/valence-ml/valence/tensor"
	"github.com/valence-ml/valence/text"
	"github.com/valence-ml/valence/w2v"
)

// The samples of a run's embeddings, as word2vec's binary files.
const (
	BeforeDistantFile = "before-distant.bin"
	AfterDistantFile  = "after-distant.bin"
)

// sampledWords is enough for the common words of sentiment.
const sampledWords = 10_000

// sampleEmbeddings saves those of the first words, unless a resumed run already has.
func (r *run) sampleEmbeddings(name string, network valence.Network) error {
	if r.folder.has(name) {
		return nil
	}
	v := &w2v.Vectors{Words: new(text.Vocabulary), Dimension: network.Dimension}
	for id := range int32(min(network.Words.Len(), sampledWords)) {
		v.Words.Add(network.Words.Bytes(id))
	}
	var err error
	if v.Data, err = tensor.Read[float32](network.Weights[0].Slice(0, v.Words.Len())); err != nil {
		return err
	}
	return v.Save(r.folder.path(name), w2v.Binary)
}

// ReadLog returns the reports in a run folder, up to any that a crash cut short.
func ReadLog(dir string) ([]Report, error) {
	reports, _, err := (&folder{dir: dir}).readLog(func(Report) bool { return true })
	return reports, err
}

// ReadScoredSets reads a recipe's development set, if it has one, and its test sets, just as a run does.
func ReadScoredSets(recipe Recipe) ([]*Set, error) {
	if d := recipe.Data; slices.Contains(slices.Concat(d.Train, d.Dev, d.Monitor, d.Test), "-") {
		return nil, errors.New("some came from standard input")
	}
	data, err := readLabelledData(recipe, Silent{})
	if err != nil {
		return nil, err
	}
	return slices.DeleteFunc(append([]*Set{data.dev}, data.test...), func(s *Set) bool { return len(s.Texts) == 0 }), nil
}

// ShortNames returns the base name of each score's file, or its whole path where two would clash.
func ShortNames(scores []SetScore) (names []string) {
	for _, s := range scores {
		name := filepath.Base(s.File)
		if slices.ContainsFunc(scores, func(other SetScore) bool { return other.File != s.File && filepath.Base(other.File) == name }) {
			name = s.File
		}
		names = append(names, name)
	}
	return names
}

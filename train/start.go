package train

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"

	"github.com/valence-ml/valence"
	"github.com/valence-ml/valence/layers"
	"github.com/valence-ml/valence/tensor"
	"github.com/valence-ml/valence/text"
	"github.com/valence-ml/valence/text/corpus"
	"github.com/valence-ml/valence/text/datafile"
	"github.com/valence-ml/valence/text/lexicon"
	"github.com/valence-ml/valence/w2v"
)

// A start is what the model is made from. Any of it may be missing.
type start struct {
	vectors  *w2v.Vectors
	network  valence.Network // a trained one, whose embeddings are in vectors
	labels   []string        // of its output layer
	lexicons []*lexicon.Lexicon
	lesson   *lesson
}

// readInputs reads all but the labelled sets.
func (r *run) readInputs(ctx context.Context) (s start, err error) {
	if r.usesLexicons() && (r.Data.Init == "" || r.Kind == svmKind) {
		if s.lexicons, err = readLexicons(r.Data.Lexicons); err != nil {
			return s, err
		}
	}
	if r.Tokenizer.Respell {
		r.Tokenizer.Spellings = lexicon.Spellings(s.lexicons)
	}
	switch {
	case r.Data.Init != "":
		s, err = r.readInitialModel()
	case r.Data.Vectors != "":
		s.vectors, err = w2v.Load(r.Data.Vectors)
	case len(r.Data.Corpus) > 0 && r.Resume && r.folder.has(VectorsFile):
		s.vectors, err = w2v.Load(r.folder.path(VectorsFile))
	case len(r.Data.Corpus) > 0:
		r.note("Reading the corpus.")
		if r.raw, err = corpus.Read(ctx, r.Data.Corpus, r.corpusOptions()); err == nil {
			err = r.W2V.CheckCorpus(r.raw)
		}
	}
	if err == nil && r.hasDistantPhase() {
		err = r.readDistant(ctx)
	} else if len(r.Data.Distant) > 0 && r.Kind == svmKind && r.Shared == "" {
		r.note(`An SVM has no distant phase; "valence lexicon" makes it a lexicon from such files.`)
	}
	if err == nil && r.Data.Teacher != "" && r.Kind == networkKind {
		s.lesson, err = r.prepareLesson(ctx)
	}
	return s, err
}

// checkInputs finds what is wrong with the files that a run's parts will read, without the work of tokenising them.
func (r *run) checkInputs(ctx context.Context) error {
	d := r.Data
	_, err := readLexicons(d.Lexicons)
	d.SplitLong = true
	for _, path := range slices.Compact(slices.Sorted(slices.Values(slices.Concat(d.Corpus, d.Distant, d.Unlabelled, d.Drills)))) {
		fault := error(&datafile.Error{File: path, Err: datafile.ErrEmpty})
		failure := datafile.Each(path, d.Options, func(datafile.Record) error {
			fault = nil
			return ctx.Err()
		})
		err = errors.Join(err, cmp.Or(failure, fault))
	}
	if d.Vectors != "" && err == nil {
		_, err = w2v.Load(d.Vectors)
	}
	for _, path := range []string{d.Init, d.Teacher} {
		if path != "" && err == nil {
			_, err = r.loadOnCPU(path)
		}
	}
	return err
}

func readLexicons(paths []string) ([]*lexicon.Lexicon, error) {
	lexicons, errs := make([]*lexicon.Lexicon, len(paths)), make([]error, len(paths))
	var reading sync.WaitGroup
	for i, path := range paths {
		reading.Go(func() { lexicons[i], errs[i] = lexicon.Read(path) })
	}
	reading.Wait()
	return lexicons, errors.Join(errs...)
}

func (r *run) corpusOptions() corpus.Options {
	return corpus.Options{Files: r.Data.Options, Tokenizer: r.Tokenizer, Threads: r.Threads, Folder: r.Folder, NoHashtags: r.Data.Hashtags > 0}
}

func (r *run) readInitialModel() (start, error) {
	model, err := r.loadOnCPU(r.Data.Init)
	if err != nil {
		return start{}, err
	}
	network, ok := model.Network()
	if !ok {
		return start{}, fmt.Errorf("%s: only a network can be trained further", r.Data.Init)
	}
	r.Tokenizer = model.Tokenizer()
	table, err := tensor.Read[float32](network.Weights[0])
	vectors := &w2v.Vectors{Words: network.Words, Dimension: network.Dimension, Data: table}
	return start{vectors: vectors, network: network, labels: model.Labels()}, err
}

func (r *run) trainVectors(ctx context.Context) (*w2v.Vectors, error) {
	r.note("Embeddings: word2vec on %d messages, %d tokens.", r.raw.Parts[0].Len(), r.raw.Parts[0].Tokens())
	logged := r.folder.rewindLog(func(Report) bool { return false })
	options := r.W2V
	options.Seed, options.Threads = r.seed(), r.Threads
	options.OnProgress = func(p w2v.Progress) {
		if r.Observer.Progress(EmbeddingPhase, p.Tokens, p.Total); p.Epoch > 0 {
			logged = errors.Join(logged, r.report(Report{Phase: EmbeddingPhase, Epoch: float64(p.Epoch), Loss: p.Loss, Rate: p.Rate}))
		}
	}
	vectors, err := w2v.Train(ctx, r.raw, options)
	if err := errors.Join(err, logged, r.raw.Close()); err != nil {
		return nil, err
	}
	r.raw = nil
	return vectors, vectors.Save(r.folder.path(VectorsFile), w2v.Binary)
}

func (r *run) newNetwork(s start) (valence.Network, error) {
	spec := layers.Spec{Dimension: r.W2V.Dimension, Classes: max(len(s.labels), 2)}
	spec.Architecture, _ = r.Network.architecture() // checked with the recipe
	n := valence.Network{Pieces: r.Network.Pieces || s.network.Pieces, Channels: s.network.Channels}
	if s.network.Network != nil {
		spec.Architecture = s.network.Architecture
	} else if r.Network.Channels {
		n.Channels = lexicon.NewChannels(s.lexicons)
	}
	if s.vectors == nil {
		s.vectors = &w2v.Vectors{Words: new(text.Vocabulary), Dimension: spec.Dimension}
	}
	words := r.vocabulary(s.vectors.Words)
	if words.Len() == 1 {
		return valence.Network{}, fmt.Errorf("no word occurs %d times in the training data; give it more, or lower network.min_count", r.Network.MinCount)
	}
	spec.Words, spec.Dimension, spec.Channels = words.Len(), s.vectors.Dimension, n.Channels.Count()
	network, err := layers.New(r.device, spec, r.startSeed())
	if err != nil {
		return valence.Network{}, err
	}
	r.note("Network: %d words, %d of them with a vector, on %v.", words.Len(), s.vectors.Words.Len(), r.device)

	embedding := spec.Parameters()[0]
	embedding.Bound = r.Network.EmbeddingRange
	table := embedding.Initial(rand.New(rand.NewPCG(r.startSeed(), 0)))
	for id := range int32(s.vectors.Words.Len()) {
		if row, found := words.Lookup(s.vectors.Words.Bytes(id)); found {
			copy(table[int(row)*spec.Dimension:], s.vectors.Row(id))
		}
	}
	tensor.Write(network.Weights[0], table)
	for i := 1; s.network.Network != nil && i < len(network.Weights) && err == nil; i++ {
		table, err = tensor.Read[float32](s.network.Weights[i])
		tensor.Write(network.Weights[i], table)
	}
	n.Network, n.Words = network, words
	return n, err
}

// Package corpus tokenises files once, in parallel, into ids on disk. Memory
// grows with the number of distinct words, not with the text.
package corpus

import (
	"context"
	"errors"
	"hash/crc32"
	"math"

	"github.com/valence-ml/valence/internal/pipeline"
	"github.com/valence-ml/valence/text"
	"github.com/valence-ml/valence/text/datafile"
)

// Options say how to read a corpus.
type Options struct {
	Files     datafile.Options
	Tokenizer text.Tokenizer
	// Pretokenized takes the tokens between white space as they are.
	Pretokenized bool
	// Distant labels messages by their emoticons and emoji, strips those, and
	// keeps only the negative and the positive ones, as two Parts in that order.
	Distant bool
	// KeepSymbols is the share of such messages that are not stripped, so that a model meets the symbols too.
	KeepSymbols float64
	// LabelSymbols ends a message that came labelled with the symbol for its label: an emoji, ":)" or ":(".
	LabelSymbols bool
	// NoHashtags leaves them out, for a model that must predict them.
	NoHashtags bool
	Threads    int    // all cores for 0
	Folder     string // for temporary files; the system's by default
	// OnFile, if set, learns how many of each file's messages were kept.
	OnFile func(path string, messages, kept int)
}

// A Corpus is tokenised text. It is the same for any number of threads.
type Corpus struct {
	Words  text.Vocabulary // in order of first use
	Counts []int64         // of each word
	Parts  []*Store
}

// Read tokenises the files. Close the result to delete its temporary files.
func Read(ctx context.Context, paths []string, o Options) (_ *Corpus, err error) {
	c := new(Corpus)
	defer func() {
		if err != nil {
			err = errors.Join(err, c.Close())
		}
	}()
	for len(c.Parts) == 0 || o.Distant && len(c.Parts) < 2 {
		store, err := newStore(o.Folder)
		if err != nil {
			return nil, err
		}
		c.Parts = append(c.Parts, store)
	}
	for _, path := range paths {
		if err := c.addFile(ctx, path, o); err != nil {
			return nil, err
		}
	}
	for _, store := range c.Parts {
		if err := store.seal(); err != nil {
			return nil, err
		}
	}
	return c, nil
}

// Close deletes the temporary files. A nil Corpus has none.
func (c *Corpus) Close() (err error) {
	if c == nil {
		return nil
	}
	for _, store := range c.Parts {
		err = errors.Join(err, store.Close())
	}
	return err
}

// A chunk is some messages, in a vocabulary of their own. Only its distinct
// words then need looking up in the corpus's, which one goroutine must do.
type chunk struct {
	words       text.Vocabulary
	ids, counts []int32
	messages    []message
	read        int
}

type message struct{ part, end int }

const chunkBytes = 2 << 20

func (c *Corpus) addFile(ctx context.Context, path string, o Options) (err error) {
	o.Files.SplitLong = true
	reader, err := datafile.Open(path, o.Files)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, reader.Close()) }()
	read, kept := 0, 0
	err = pipeline.Run(ctx, o.Threads, reader.Chunks(chunkBytes/16, chunkBytes), o.newEncoder, func(k *chunk) error {
		read, kept = read+k.read, kept+len(k.messages)
		return c.merge(k)
	})
	if err == nil && read == 0 {
		return &datafile.Error{File: reader.Name(), Err: datafile.ErrEmpty}
	}
	if err == nil && o.OnFile != nil {
		o.OnFile(path, read, kept)
	}
	return err
}

func (o Options) newEncoder() func([]datafile.Record) *chunk {
	var tokens text.Tokens
	var line []byte
	return func(records []datafile.Record) *chunk {
		k := &chunk{read: len(records), ids: make([]int32, 0, min(32*len(records), chunkBytes/4))}
		k.words.Grow(2 * len(records))
		for _, record := range records {
			start, part := len(k.ids), 0
			if o.LabelSymbols {
				record.Text += " " + text.SymbolFor(record.Label)
			}
			if o.Pretokenized {
				line = append(line[:0], record.Text...)
				k.addFields(line)
			} else if o.Tokenizer.Scan(&tokens, record.Text); o.Distant {
				switch tokens.StripLabel(record.Label) {
				case text.Negative:
				case text.Positive:
					part = 1
				default:
					continue
				}
				if o.KeepSymbols > 0 && float64(crc32.ChecksumIEEE([]byte(record.Text))) < o.KeepSymbols*math.MaxUint32 {
					o.Tokenizer.Scan(&tokens, record.Text)
				}
			}
			for i := range tokens.Len() {
				if !o.NoHashtags || tokens.Kind(i) != text.Hashtag {
					k.ids = append(k.ids, k.words.Add(tokens.Text(i)))
				}
			}
			if len(k.ids) > start {
				k.messages = append(k.messages, message{part, len(k.ids)})
			}
		}
		k.counts = make([]int32, k.words.Len())
		for _, id := range k.ids {
			k.counts[id]++
		}
		return k
	}
}

// addFields splits only at ASCII's spaces and controls, as word2vec does, so a word may contain U+00A0.
func (k *chunk) addFields(line []byte) {
	for end := 0; end < len(line); end++ {
		start := end
		for end < len(line) && line[end] > ' ' {
			end++
		}
		if end > start {
			k.ids = append(k.ids, k.words.Add(line[start:end]))
		}
	}
}

func (c *Corpus) merge(k *chunk) error {
	renumbered := make([]int32, k.words.Len())
	for i := range renumbered {
		renumbered[i] = c.Words.Add(k.words.Bytes(int32(i)))
	}
	c.Counts = append(c.Counts, make([]int64, c.Words.Len()-len(c.Counts))...)
	for i, id := range renumbered {
		c.Counts[id] += int64(k.counts[i])
	}
	for i, id := range k.ids {
		k.ids[i] = renumbered[id]
	}
	start := 0
	for _, m := range k.messages {
		if err := c.Parts[m.part].add(k.ids[start:m.end]); err != nil {
			return err
		}
		start = m.end
	}
	return nil
}

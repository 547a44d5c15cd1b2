package train

import (
	"cmp"
	"errors"
	"hash/crc32"
	"hash/maphash"
	"maps"
	"slices"
	"strings"

	"github.com/valence-ml/valence/text"
	"github.com/valence-ml/valence/text/datafile"
)

// A HashtagLabeller labels raw messages by their hashtags.
type HashtagLabeller struct {
	tags map[string]bool
	seen map[uint64]bool // the beginnings and endings of the messages so far
	seed maphash.Seed
}

// NewHashtagLabeller takes as labels the hashtags that are in most of some files' messages, counting near-duplicates once.
func NewHashtagLabeller(options datafile.Options, count int, paths ...string) (*HashtagLabeller, error) {
	if slices.Contains(paths, "-") {
		return nil, errors.New("hashtags are counted before the messages are labelled, so they cannot come from standard input; save them to a file")
	}
	h, counts := &HashtagLabeller{tags: map[string]bool{}, seen: map[uint64]bool{}, seed: maphash.MakeSeed()}, map[string]int{}
	err := eachTagged(options, paths, func(_ place, tokens *text.Tokens, tags []string) {
		if h.isNew(tokens) {
			for _, tag := range tags {
				counts[tag]++
			}
		}
	})
	if err == nil && len(counts) < 2 {
		err = errors.New("the messages have fewer than two different hashtags; give raw messages, with their hashtags in them")
	}
	ranked := slices.SortedFunc(maps.Keys(counts), func(a, b string) int { return cmp.Or(cmp.Compare(counts[b], counts[a]), strings.Compare(a, b)) })
	for _, tag := range ranked[:min(count, len(ranked))] {
		h.tags[tag] = true
	}
	clear(h.seen)
	return h, err
}

// Read labels each message by one of its tags, and removes them all. It passes over a message that has
// none, or that is nearly one that any call has met already. So a test set that is read last shares nothing with the rest.
func (h *HashtagLabeller) Read(options datafile.Options, paths ...string) (*Set, error) {
	s := new(Set)
	err := eachTagged(options, paths, func(from place, tokens *text.Tokens, tags []string) {
		if tags = slices.DeleteFunc(tags, func(tag string) bool { return !h.tags[tag] }); len(tags) > 0 && h.isNew(tokens) {
			tokens.Remove(func(i int) bool { return h.tags[string(tokens.Text(i))] })
			message := tokens.AppendRaw(nil)
			s.Name = paths[0]
			s.add(clipped(string(message)), tags[crc32.ChecksumIEEE(message)%uint32(len(tags))], from)
		}
	})
	return s, err
}

func eachTagged(options datafile.Options, paths []string, visit func(from place, tokens *text.Tokens, tags []string)) error {
	var tokens text.Tokens
	for _, path := range paths {
		err := datafile.Each(path, options, func(record datafile.Record) error {
			if !strings.Contains(record.Text, "#") {
				return nil
			}
			var tags []string
			text.Tokenizer{}.Scan(&tokens, record.Text)
			for i := range tokens.Len() {
				if tokens.Kind(i) == text.Hashtag {
					tags = append(tags, string(tokens.Text(i)))
				}
			}
			if slices.Sort(tags); len(tags) > 0 {
				visit(place{path, record.Line}, &tokens, slices.Compact(tags))
			}
			return nil
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// isNew notes a message. It is a near-duplicate if another had its first six words or its last six, leaving aside numbers and "rt".
func (h *HashtagLabeller) isNew(tokens *text.Tokens) bool {
	const enough = 6
	var words []string
	for i := range tokens.Len() {
		if word := string(tokens.Text(i)); tokens.Kind(i) == text.Word && word != "rt" && !strings.ContainsAny(word, "0123456789") {
			words = append(words, word)
		}
	}
	start := maphash.String(h.seed, strings.Join(words[:min(enough, len(words))], " "))
	end := maphash.String(h.seed, strings.Join(words[max(len(words)-enough, 0):], " "))
	isNew := len(words) > 0 && !h.seen[start] && !h.seen[end]
	h.seen[start], h.seen[end] = true, true
	return isNew
}

package text

import (
	"math"
	"math/bits"
	"slices"
)

const (
	longestSplit = 40
	// Only words this frequent may be pieces of under three letters.
	frequentWords = 200
)

// SplitUnknown replaces each hashtag that v lacks by words of v that spell it, as "#notfunny" by
// "not" and "funny"; and each such word by two, as "zayn's" by "zayn" and "s". It prefers few
// pieces and early ids, which are the frequent words. Each piece keeps the whole as its Raw.
func (t *Tokens) SplitUnknown(v *Vocabulary) {
	t.spare = t.spare[:0]
	for i, s := range t.spans {
		first := len(t.spare)
		if s.kind == Word || s.kind == Hashtag {
			if _, known := v.Lookup(t.Text(i)); !known {
				t.appendPieces(s, v)
			}
		}
		if pieces := len(t.spare) - first; pieces == 0 || pieces > 2 && s.kind == Word {
			t.spare = append(t.spare[:first], s)
		}
	}
	t.spans, t.spare = t.spare, t.spans
}

func (t *Tokens) appendPieces(s span, v *Vocabulary) {
	word := t.text[s.textStart:s.textEnd]
	if len(word) > longestSplit {
		return
	}
	// The cheapest way to spell word[:end] has its last piece from start[end].
	var cost, start [longestSplit + 1]int
	isGap := func(end int) bool {
		return word[end-1] == '#' || word[end-1] == '_' || word[end-1] == '-' || word[end-1] == '\''
	}
	for end := 1; end <= len(word); end++ {
		if cost[end] = math.MaxInt32; isGap(end) {
			cost[end], start[end] = cost[end-1], end-1
			continue
		}
		for from := range end {
			if cost[from] >= cost[end] {
				continue
			}
			id, known := v.Lookup(word[from:end])
			const eachPiece = 6
			long := end-from >= 3 || id < frequentWords && s.kind == Hashtag || from > 0 && isGap(from)
			if total := cost[from] + eachPiece + bits.Len32(uint32(id)); known && long && total < cost[end] {
				cost[end], start[end] = total, from
			}
		}
	}
	first, offset := len(t.spare), s.textStart
	for end := len(word); end > 0 && cost[end] < math.MaxInt32; end = start[end] {
		if s.textStart, s.textEnd = offset+start[end], offset+end; !isGap(end) {
			t.spare = append(t.spare, s)
		}
	}
	slices.Reverse(t.spare[first:])
}

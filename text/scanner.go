package text

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/rivo/uniseg"
)

// The scanners below take a message and the start of a token, and return its
// end, or the start again if there is no such token. One that can fail looks
// only a bounded way ahead, which keeps the whole linear.

// byteSet tests for membership in one step.
type byteSet [256]bool

func setOf(members string) *byteSet {
	var set byteSet
	for i := range len(members) {
		set[members[i]] = true
	}
	return &set
}

const (
	digitBytes  = "0123456789"
	letterBytes = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
)

var (
	digits       = setOf(digitBytes)
	letters      = setOf(letterBytes)
	alphanumeric = setOf(letterBytes + digitBytes)
	nameBytes    = setOf(letterBytes + digitBytes + "_")
	stops        = setOf(".!?")
	arrows       = setOf("<>-=")
)

// at returns s[i], or 0 outside s.
func at(s string, i int) byte {
	if uint(i) < uint(len(s)) {
		return s[i]
	}
	return 0
}

func (set *byteSet) skip(s string, i int) int {
	for i < len(s) && set[s[i]] {
		i++
	}
	return i
}

func skipRun(s string, i int, unit string) int {
	for strings.HasPrefix(s[i:], unit) {
		i += len(unit)
	}
	return i
}

// skipSpace also passes over what cannot be seen by itself.
func skipSpace(s string, i int) int {
	for i < len(s) {
		if c := s[i]; c < utf8.RuneSelf {
			if c > ' ' && c != 0x7f {
				break
			}
			i++
			continue
		}
		r, size := utf8.DecodeRuneInString(s[i:])
		if !unicode.In(r, unicode.Z, unicode.Cc, unicode.Cf, unicode.Variation_Selector) {
			break
		}
		i += size
	}
	return i
}

func nextToken(s string, start int) (Kind, int) {
	c := s[start]
	if c >= utf8.RuneSelf {
		return nextUnicodeToken(s, start)
	}
	if emoticonStarts[c] {
		if end := scanEmoticon(s, start); end > start {
			return Emoticon, end
		}
	}
	switch {
	case alphanumeric[c]:
		if end := scanKeycap(s, start); end > start {
			return Emoji, end
		}
		return nextWord(s, start)
	case c == '@' && nameBytes[at(s, start+1)]:
		return Mention, nameBytes.skip(s, start+1)
	case c == '#' && wordRuneSize(s, start+1) > 0:
		return Hashtag, skipWordRunes(s, start+1)
	case c == '$' && alphanumeric[at(s, start+1)]:
		return Word, scanWord(s, start+1)
	case strings.HasPrefix(s[start:], UserToken):
		return Mention, start + len(UserToken)
	case strings.HasPrefix(s[start:], URLToken):
		return URL, start + len(URLToken)
	case stops[c]:
		return Punctuation, stops.skip(s, start)
	case arrows[c]:
		return Punctuation, scanArrow(s, start)
	}
	if end := scanKeycap(s, start); end > start {
		return Emoji, end
	}
	return Punctuation, scanRepeats(s, start)
}

// scanArrow and scanRepeats stop short of an emoticon, as in "--><3" and "::)".
func scanArrow(s string, start int) int { return beforeEmoticon(s, start, arrows.skip(s, start)) }

func scanRepeats(s string, start int) int {
	return beforeEmoticon(s, start, skipRun(s, start, s[start:start+1]))
}

func beforeEmoticon(s string, start, end int) int {
	if last := end - 1; last > start && scanEmoticon(s, last) > last {
		return last
	}
	return end
}

func scanKeycap(s string, start int) int {
	if at(s, start+1) < utf8.RuneSelf {
		return start
	}
	if rest, ok := strings.CutPrefix(strings.TrimPrefix(s[start+1:], "\ufe0f"), "\u20e3"); ok {
		return len(s) - len(rest)
	}
	return start
}

func nextUnicodeToken(s string, start int) (Kind, int) {
	if wordRuneSize(s, start) > 0 {
		return Word, scanWord(s, start)
	}
	r, _ := utf8.DecodeRuneInString(s[start:])
	cluster, _, _, _ := uniseg.FirstGraphemeClusterInString(s[start:], -1)
	// A cluster can take in a space, which no token may hold.
	if i := strings.IndexFunc(cluster, unicode.IsSpace); i > 0 {
		cluster = cluster[:i]
	}
	switch end := start + len(cluster); {
	case unicode.IsLetter(r):
		return Word, end
	case unicode.In(r, unicode.So, unicode.Co) && r != utf8.RuneError || r >= 0x1f000:
		return Emoji, end
	case unicode.Is(unicode.Sc, r) && digits[at(s, end)]:
		return Word, scanWord(s, end)
	default:
		return Punctuation, end
	}
}

func nextWord(s string, start int) (Kind, int) {
	end := alphanumeric.skip(s, start)
	if next := at(s, end); next > ' ' {
		if link := scanLink(s, start, end); link > start {
			return URL, link
		}
		if abbreviation := scanAbbreviation(s, start, end); abbreviation > start {
			return Word, abbreviation
		}
		end = scanWord(s, end)
	}
	switch s[start:end] { // what publishers of corpora put for names and links
	case "USERNAME", "AT_USER", "USERID":
		return Mention, end
	case "URL":
		return URL, end
	}
	return Word, end
}

// unspaced are the scripts that put no spaces between words.
var unspaced = []*unicode.RangeTable{
	unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Thai, unicode.Lao, unicode.Khmer, unicode.Myanmar,
}

// wordRuneSize is the size of the character at i if it belongs in a word, and otherwise 0.
func wordRuneSize(s string, i int) int {
	if c := at(s, i); c < utf8.RuneSelf {
		if nameBytes[c] {
			return 1
		}
		return 0
	}
	r, size := utf8.DecodeRuneInString(s[i:])
	if !unicode.In(r, unicode.L, unicode.Nd, unicode.Mn, unicode.Mc) || unicode.In(r, unspaced...) ||
		unicode.Is(unicode.Variation_Selector, r) {
		return 0
	}
	return size
}

func skipWordRunes(s string, i int) int {
	for {
		i = nameBytes.skip(s, i)
		size := wordRuneSize(s, i)
		if size == 0 {
			return i
		}
		i += size
	}
}

// scanWord continues a word from i, over the punctuation that can be inside one.
func scanWord(s string, i int) int {
	for {
		i = skipWordRunes(s, i)
		joiner := joinerSize(s, i)
		if joiner == 0 || wordRuneSize(s, i+joiner) == 0 {
			break
		}
		if i += joiner; s[i-1] == ':' && digits[s[i]] { // a time ends at its digits: "8:30" and "am"
			if i = digits.skip(s, i); at(s, i) != ':' {
				return i
			}
		}
	}
	switch next := at(s, i); {
	case next == '%' && digits[s[i-1]]:
		return i + 1
	case next == '/' && s[i-1]|0x20 == 'w' && !alphanumeric[at(s, i-2)]: // "w/" is "with"
		return i + 1
	}
	return i
}

func joinerSize(s string, i int) int {
	before, after := s[i-1], at(s, i+1)
	switch at(s, i) {
	case '-':
		if after == '_' { // "much-_-"
			return 0
		}
		return 1
	case '\'', '`':
		return 1
	case '.', ',', ':':
		return count(digits[before] && digits[after])
	case '/':
		initial := !alphanumeric[at(s, i-2)] // as in "b/c"
		return count(digits[before] && digits[after] || initial)
	case '&':
		return count('A' <= before && before <= 'Z' && 'A' <= after && after <= 'Z')
	case '*', '$': // as in "f**k"
		const mostMasked = 4
		return skipRun(s[:min(len(s), i+mostMasked)], i, s[i:i+1]) - i
	case "’"[0]:
		return len("’") * count(strings.HasPrefix(s[i:], "’"))
	}
	return 0
}

func count(condition bool) int {
	if condition {
		return 1
	}
	return 0
}

// scanAbbreviation finds "Mr." and "U.S.", given the end of the first letters.
func scanAbbreviation(s string, start, end int) int {
	if s[end] != '.' {
		return start
	}
	switch s[start:end] {
	case "Mr", "Mrs", "Ms", "Dr", "St", "Jr", "Sr", "Sen", "Gov", "vs":
		if !stops[at(s, end+1)] {
			return end + 1
		}
	}
	i := start
	for letters[at(s, i)] && at(s, i+1) == '.' {
		i += 2
	}
	if i > start && letters[at(s, i)] && wordRuneSize(s, i+1) == 0 {
		return i + 1
	}
	if i-start < len("U.S.") {
		return start
	}
	return i
}

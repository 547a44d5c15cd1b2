// Package text turns messages into tokens and words into ids, and labels
// messages by their emoticons.
package text

import (
	"bytes"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// A Kind is a class of token.
type Kind uint8

// The kinds of token.
const (
	Word Kind = iota // numbers too
	Punctuation
	Emoticon
	Emoji
	Hashtag
	Mention
	URL // e-mail addresses too
)

// What stands in a token's text for any user name, for any link, and after a negated word.
const (
	UserToken    = "<user>"
	URLToken     = "<url>"
	NegationMark = "_NEG"
)

// A Tokenizer splits tweets as ARK's Twokenize does, in one pass, and
// normalises the tokens. Its zero value lower-cases them, and replaces user
// names and links. Scripts that have no spaces get a token for each character.
type Tokenizer struct {
	KeepCase bool `json:"keep_case" toml:"keep_case"`
	// Negation marks each word between a negation and the end of its clause.
	Negation bool `json:"negation" toml:"negation"`
	// MaxRepeat shortens runs of a character other than a digit: at 3,
	// "sooooo" is "sooo". At 0 they are left alone.
	MaxRepeat int `json:"max_repeat" toml:"max_repeat"`
	// MergeMarks writes any run of ! and ? as "[!]", "[?]" or "[!?]".
	MergeMarks bool `json:"merge_marks,omitempty" toml:"merge_marks"`
	// Spellings, if set, resolve elongated words. Respell asks training to make them from its lexicons.
	Spellings *Spellings `json:"-" toml:"-"`
	Respell   bool       `json:"respell,omitempty" toml:"respell"`
}

// Tokens is a tokenised message. It keeps its memory from one Scan to the next.
type Tokens struct {
	source string // the message, with its escapes decoded and its accents composed
	spans  []span
	spare  []span
	text   []byte
}

type span struct {
	kind               Kind
	start, end         int // in source
	textStart, textEnd int
}

// Len is the number of tokens.
func (t *Tokens) Len() int { return len(t.spans) }

// Kind returns the class of token i.
func (t *Tokens) Kind(i int) Kind { return t.spans[i].kind }

// Raw returns token i as it was written.
func (t *Tokens) Raw(i int) string { return t.source[t.spans[i].start:t.spans[i].end] }

// AllRaw returns every token as it was written.
func (t *Tokens) AllRaw() []string {
	all := make([]string, t.Len())
	for i := range all {
		all[i] = t.Raw(i)
	}
	return all
}

// Text returns token i normalised. It is valid until the next Scan.
func (t *Tokens) Text(i int) []byte { return t.text[t.spans[i].textStart:t.spans[i].textEnd] }

// Remove drops the tokens for which unwanted, which is called for each in turn, is true.
func (t *Tokens) Remove(unwanted func(i int) bool) {
	kept := t.spans[:0]
	for i, token := range t.spans {
		if !unwanted(i) {
			kept = append(kept, token)
		}
	}
	t.spans = kept
}

// Tokenize returns a message's normalised tokens. Scan does so without allocating.
func (z Tokenizer) Tokenize(message string) []string {
	var tokens Tokens
	z.Scan(&tokens, message)
	words := make([]string, tokens.Len())
	for i := range words {
		words[i] = string(tokens.Text(i))
	}
	return words
}

// Scan replaces tokens with those of a message, in time linear in its length.
func (z Tokenizer) Scan(tokens *Tokens, message string) {
	source := norm.NFC.String(unescape(message))
	tokens.source, tokens.spans, tokens.text = source, tokens.spans[:0], tokens.text[:0]
	negated := false
	for start := skipSpace(source, 0); start < len(source); {
		kind, end := nextToken(source, start)
		textStart := len(tokens.text)
		tokens.text = z.normalise(tokens.text, kind, source[start:end])
		if z.Spellings != nil && kind == Word {
			tokens.text = append(tokens.text[:textStart], z.Spellings.resolve(tokens.text[textStart:])...)
		}
		if z.Negation {
			token := tokens.text[textStart:]
			if negated && (kind == Word || kind == Hashtag) {
				tokens.text = append(tokens.text, NegationMark...)
			}
			negated = kind == Word && Negates(token) || negated && !endsClause(kind, token)
		}
		tokens.spans = append(tokens.spans, span{})
		added := &tokens.spans[len(tokens.spans)-1] // filled in place, since copying a new one stalls on its fields
		added.kind, added.start, added.end, added.textStart, added.textEnd = kind, start, end, textStart, len(tokens.text)
		start = skipSpace(source, end)
	}
}

func (z *Tokenizer) normalise(text []byte, kind Kind, raw string) []byte {
	switch {
	case kind == Mention:
		return append(text, UserToken...)
	case kind == URL:
		return append(text, URLToken...)
	case raw[0] == '"': // some files double their quotes
		return append(text, '"')
	case z.MergeMarks && len(raw) > 1 && strings.Trim(raw, "!?") == "":
		if strings.Trim(raw, raw[:1]) != "" {
			return append(text, "[!?]"...)
		}
		return append(text, '[', raw[0], ']')
	}
	if !z.KeepCase {
		if lowered, tripled := appendLowerASCII(text, raw); lowered != nil && z.MaxRepeat != 1 && (!tripled || z.MaxRepeat <= 0) {
			return lowered
		}
	}
	previous, run := rune(-1), 0
	for _, r := range raw {
		if r >= utf8.RuneSelf {
			if r = plainForm(r); r < 0 {
				continue
			}
		}
		if !z.KeepCase {
			r = unicode.ToLower(r)
		}
		if run++; r != previous {
			previous, run = r, 1
		}
		if run <= z.MaxRepeat || z.MaxRepeat <= 0 || unicode.IsDigit(r) {
			text = utf8.AppendRune(text, r)
		}
	}
	return text
}

// appendLowerASCII is the short way for most tokens. It returns nil for one that is not all ASCII.
func appendLowerASCII(text []byte, raw string) (_ []byte, tripled bool) {
	text = slices.Grow(text, len(raw))
	lowered := text[len(text):][:len(raw)]
	var all byte
	var recent, triples uint32
	for i := range lowered {
		c := lowerBytes[raw[i]]
		lowered[i], all, recent = c, all|c, recent<<8|uint32(c)
		triples |= (recent^recent>>8)&0xffff - 1 // which wraps round if the last three are equal
	}
	if all >= utf8.RuneSelf {
		return nil, false
	}
	return text[:len(text)+len(raw)], triples>>31 != 0
}

var lowerBytes = func() (table [256]byte) {
	for c := range table {
		if table[c] = byte(c); c < utf8.RuneSelf {
			table[c] = byte(unicode.ToLower(rune(c)))
		}
	}
	return table
}()

// plainForm undoes typography, and returns -1 for a character that only selects a glyph.
func plainForm(r rune) rune {
	switch r {
	case '‘', '’':
		return '\''
	case '“', '”':
		return '"'
	case '\ufe0e', '\ufe0f':
		return -1
	}
	return r
}

// ClauseEnds are the marks at which a negation stops.
const ClauseEnds = ".:;!?…"

// Negates reports whether a word starts a negation. It and ClauseEnds follow Christopher Potts's sentiment tutorial.
func Negates(word []byte) bool {
	if bytes.ContainsFunc(word, unicode.IsUpper) {
		word = bytes.ToLower(word)
	}
	switch string(word) {
	case "no", "not", "never", "none", "noone", "nobody", "nothing", "nowhere", "cannot",
		"aint", "arent", "cant", "couldnt", "didnt", "doesnt", "dont", "hadnt", "hasnt", "havent",
		"isnt", "shouldnt", "wasnt", "werent", "wont", "wouldnt":
		return true
	}
	return bytes.HasSuffix(word, []byte("n't"))
}

func endsClause(kind Kind, token []byte) bool {
	return kind == Punctuation && bytes.ContainsAny(token, ClauseEnds)
}

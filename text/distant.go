package text

import (
	"slices"
	"strings"
	"unicode/utf8"
)

// A Polarity is the set of sentiments that some symbols express.
type Polarity uint8

// The polarities.
const (
	Unlabelled Polarity = 0
	Negative   Polarity = 1
	Positive   Polarity = 2
	Mixed               = Negative | Positive
)

func (p Polarity) String() string {
	return [...]string{"unlabelled", "negative", "positive", "mixed"}[p]
}

// Emoji that label a message. Those that are as often ironic or sarcastic, such
// as tears of joy, the skull and the loudly crying face, are left out.
const (
	positiveEmoji = "😀😃😄😁😆😊☺🙂😇😍🥰😘😗😙😚😋😉😎🤗🤩🥳😸😺😻❤♥🧡💛💚💙💜🤍💕💖💗💓💞💘💝👍🎉"
	negativeEmoji = "☹🙁😞😔😟😕😣😖😫😩😢😥😓😰😨😧😦😠😡🤬😤😒🙄😑🤢🤮😿😾👿💔👎🖕"
)

// Polarity returns the sentiment of token i, if it is an emoticon or an emoji that labels messages.
func (t *Tokens) Polarity(i int) Polarity {
	switch t.Kind(i) {
	case Emoticon:
		return emoticonPolarity(t.Raw(i))
	case Emoji:
		return emojiPolarity(t.Raw(i))
	default:
		return Unlabelled
	}
}

// emojiPolarity goes by the first character, so skin tones make no difference.
func emojiPolarity(emoji string) Polarity {
	switch r, _ := utf8.DecodeRuneInString(emoji); {
	case strings.ContainsRune(positiveEmoji, r):
		return Positive
	case strings.ContainsRune(negativeEmoji, r):
		return Negative
	}
	return Unlabelled
}

func emoticonPolarity(face string) Polarity {
	first, last := face[0], face[len(face)-1]
	var happy, sad bool
	switch {
	case strings.ContainsAny(face, "_.^") && !strings.Contains(face, ":"):
		eye := strings.TrimPrefix(face, "(")[0]
		happy, sad = eye == '^', strings.IndexByte("-T;>", eye) >= 0
	case first == '<':
		happy, sad = face[1] == '3', face[1] == '/'
	case eyes[last]:
		happy, sad = first == '(' || first == '[', first != '(' && first != '['
	case first != '\\':
		happy, sad = strings.IndexByte(")]}Dd*", last) >= 0, strings.IndexByte("([{/\\Cc", last) >= 0
	}
	return Polarity(count(happy))*Positive | Polarity(count(sad))*Negative
}

// StripLabel finds a message's distant label, and removes every token that
// gives one, so that a model must learn from the words.
//
// given is the label that the message came with, if any. "positive", "negative"
// or an emoji counts like a symbol in the text, "neutral" rules the message out,
// and others are ignored. A message is good for training only if the result is
// Positive or Negative.
func (t *Tokens) StripLabel(given string) Polarity {
	polarity := emojiPolarity(given)
	switch given {
	case "positive":
		polarity = Positive
	case "negative":
		polarity = Negative
	case "neutral":
		return Unlabelled
	}
	t.Remove(func(i int) bool {
		own := t.Polarity(i)
		polarity |= own
		return own != Unlabelled
	})
	hasWords := slices.ContainsFunc(t.spans, func(s span) bool { return s.kind == Word || s.kind == Hashtag })
	if !hasWords {
		return Unlabelled
	}
	return polarity
}

// SymbolFor returns a symbol that says what a label does, or "".
func SymbolFor(label string) string {
	if label != "" {
		if kind, end := nextToken(label, 0); kind == Emoji && end == len(label) {
			return label
		}
	}
	return labelSymbols[label]
}

var labelSymbols = map[string]string{"positive": ":)", "negative": ":("}

// AppendRaw appends the tokens as they were written, on one line, with a space
// wherever anything came between two.
func (t *Tokens) AppendRaw(line []byte) []byte {
	for i, token := range t.spans {
		if i > 0 && t.spans[i-1].end < token.start {
			line = append(line, ' ')
		}
		line = append(line, t.Raw(i)...)
	}
	return line
}

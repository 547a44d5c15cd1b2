package text

import (
	"html"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

// unescape decodes what exports of tweets leave behind: HTML entities, even if
// escaped twice, and JSON's \u002c and \".
func unescape(s string) string {
	if strings.IndexByte(s, '&') < 0 && strings.IndexByte(s, '\\') < 0 {
		return s
	}
	var out strings.Builder
	out.Grow(len(s))
	for {
		i := strings.IndexAny(s, `&\`)
		if i < 0 {
			out.WriteString(s)
			return out.String()
		}
		decode := entity
		if s[i] == '\\' {
			decode = backslashEscape
		}
		decoded, rest := decode(s[i+1:])
		out.WriteString(s[:i])
		out.WriteString(decoded)
		s = rest
	}
}

// entity decodes what follows an ampersand. It insists on the semicolon, or "me&not you" would lose its negation.
func entity(s string) (decoded, rest string) {
	const longestName = 12
	for strings.HasPrefix(s, "amp;") {
		s = s[len("amp;"):]
	}
	if end := strings.IndexByte(s[:min(len(s), longestName)], ';'); end > 0 {
		if decoded = html.UnescapeString("&" + s[:end+1]); utf8.RuneCountInString(decoded) == 1 {
			return decoded, s[end+1:]
		}
	}
	return "&", s
}

func backslashEscape(s string) (decoded, rest string) {
	if strings.HasPrefix(s, `"`) {
		return "", s
	}
	r, rest, ok := codeUnit(s, "u")
	if !ok {
		return `\`, s
	}
	if low, after, ok := codeUnit(rest, `\u`); ok && utf16.IsSurrogate(r) {
		r, rest = utf16.DecodeRune(r, low), after
	}
	return string(r), rest
}

func codeUnit(s, prefix string) (r rune, rest string, ok bool) {
	if s, ok = strings.CutPrefix(s, prefix); !ok || len(s) < 4 {
		return 0, "", false
	}
	unit, err := strconv.ParseUint(s[:4], 16, 16)
	return rune(unit), s[4:], err == nil
}

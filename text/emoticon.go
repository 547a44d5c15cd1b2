package text

import "strings"

var (
	emoticonStarts = setOf(":;=<>()[]xXD^-oO0Tu*.\\")

	eyes          = setOf(":;=")
	noses         = setOf("-'^o,\"")
	mouths        = setOf(")(][}{/\\|*$@")
	letterMouths  = setOf("DdPpOoSsXx3Cc")
	leftMouths    = setOf(")(][D")
	uprightEyes   = setOf("^-oO0Tu*;><xX=.")
	uprightMouths = setOf("_.")
)

func scanEmoticon(s string, start int) int {
	for _, scan := range [...]func(string, int) int{scanUpright, scanSideways, scanMirrored, scanPictogram} {
		if end := scan(s, start); end > start {
			return end
		}
	}
	return start
}

// scanSideways finds :) ;-P >:( :'((( and xD.
func scanSideways(s string, start int) int {
	i := start + count(s[start] == '>')
	if c := at(s, i); c|0x20 == 'x' && at(s, i+1) == 'D' {
		return wholeWord(s, start, skipRun(s, i+1, "D"))
	} else if !eyes[c] {
		return start
	}
	for i++; i < start+3 && noses[at(s, i)] && (noses[at(s, i+1)] || mouths[at(s, i+1)] || letterMouths[at(s, i+1)]); {
		i++
	}
	switch mouth := at(s, i); {
	case mouth == ')' || mouth == '(':
		end := skipRun(s, i, s[i:i+1])
		if mouth == '(' && alphanumeric[at(s, end)] && alphanumeric[at(s, start-1)] { // "note:(see below)"
			return start
		}
		return end
	case mouth == '/' && at(s, i+1) == '/' && alphanumeric[at(s, start-1)]: // an unknown kind of link
		return start
	case mouths[mouth] || letterMouths[mouth]:
		return wholeWord(s, start, skipRun(s, i, s[i:i+1]))
	}
	return start
}

// scanMirrored finds (: and )-: where they stand apart, unlike in "(see below): yes".
func scanMirrored(s string, start int) int {
	if !leftMouths[s[start]] || at(s, start-1) > ' ' {
		return start
	}
	i := skipRun(s, start, s[start:start+1])
	i += count(at(s, i) == '-' || at(s, i) == '\'')
	if !eyes[at(s, i)] || mouths[at(s, i+1)] {
		return start
	}
	return wholeWord(s, start, i+1)
}

// scanUpright finds ^_^ -__- o.O >.< and (T_T).
func scanUpright(s string, start int) int {
	i := start + count(s[start] == '(')
	left, mouth := at(s, i), at(s, i+1)
	if !uprightEyes[left] || !uprightMouths[mouth] || mouth == '.' && strings.IndexByte("^-oO><T", left) < 0 {
		return start
	}
	if i++; mouth == '_' {
		i = skipRun(s, i, "_")
	} else {
		i++
	}
	right := at(s, i)
	if right <= ' ' || right|0x20 != left|0x20 && (left != '>' || right != '<') {
		return start
	}
	if s[start] != '(' {
		return wholeWord(s, start, i+1)
	}
	if at(s, i+1) == ')' {
		return i + 2
	}
	return start
}

func scanPictogram(s string, start int) int {
	switch rest := s[start:]; {
	case strings.HasPrefix(rest, "<3"), strings.HasPrefix(rest, "</3"):
		if end := skipRun(s, start+strings.IndexByte(rest, '3'), "3"); !digits[at(s, end)] {
			return end
		}
	case strings.HasPrefix(rest, "^^"):
		return skipRun(s, start, "^")
	case strings.HasPrefix(rest, `\o/`), strings.HasPrefix(rest, `\m/`):
		return start + len(`\o/`)
	}
	return start
}

// wholeWord accepts a candidate unless it runs on into a word or a number.
func wholeWord(s string, start, end int) int {
	if wordRuneSize(s, end) > 0 {
		return start
	}
	return end
}

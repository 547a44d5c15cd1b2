package text

import "strings"

var (
	hostBytes = setOf(letterBytes + digitBytes + "-")
	userBytes = setOf(letterBytes + digitBytes + "._+-")
	linkBytes = setOf(letterBytes + digitBytes + "-._~:/?#[]@!$&'()*+,;=%")
	// A link seldom ends in these, and the sentence around it often does.
	linkTrailers = setOf(".,:;!?'()[]*")
)

// longestName bounds the search for the end of a host's or a mailbox's name.
const longestName = 64

// scanLink finds a URL, a bare host name or an e-mail address, given the end of the first word.
func scanLink(s string, start, wordEnd int) int {
	word := s[start:wordEnd]
	switch s[wordEnd] {
	case ':':
		if at(s, wordEnd+1) == '/' && (strings.EqualFold(word, "http") || strings.EqualFold(word, "https")) {
			return scanPath(s, wordEnd+1)
		}
	case '.', '-', '_', '+', '@':
		if strings.EqualFold(word, "www") && s[wordEnd] == '.' && alphanumeric[at(s, wordEnd+1)] {
			return scanPath(s, wordEnd+1)
		}
		host := start
		if i := userBytes.skip(s[:min(len(s), start+longestName)], start); at(s, i) == '@' {
			host = i + 1
		}
		if end := scanHost(s, host); end > host {
			return end
		}
	}
	return start
}

// scanHost needs a well-known ending or a path, since "late.so" is more often two words.
func scanHost(s string, start int) int {
	near, end := s[:min(len(s), start+longestName)], start
	for i := hostBytes.skip(near, start); i > start && at(near, i) == '.' && alphanumeric[at(near, i+1)]; {
		label := i + 1
		i = hostBytes.skip(near, label)
		ending := s[label:i]
		known := ending == "com" || ending == "org" || ending == "net" || ending == "edu" || ending == "gov" ||
			ending == "uk" || ending == "ly" || ending == "io" || ending == "COM"
		if at(s, i) == '/' && (known || len(ending) == 2 && letters[ending[0]]) {
			return scanPath(s, i)
		}
		if known {
			end = i
		}
	}
	return end
}

func scanPath(s string, from int) int {
	end := linkBytes.skip(s, from)
	if strings.HasPrefix(s[end:], "…") { // cut short in a retweet
		return end + len("…")
	}
	for end > from+1 && linkTrailers[s[end-1]] {
		end--
	}
	return end
}

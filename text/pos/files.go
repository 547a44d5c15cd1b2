package pos

import (
	"errors"
	"strings"

	"github.com/valence-ml/valence/text"
	"github.com/valence-ml/valence/text/datafile"
)

// ReadSentences reads lines of "token TAB tag", with a blank line after each sentence.
func ReadSentences(path string) ([]Sentence, error) {
	var sentences []Sentence
	var s Sentence
	end := func() {
		if s.Tokens != nil {
			sentences, s = append(sentences, s), Sentence{}
		}
	}
	err := datafile.EachLine(path, func(line string) error {
		switch fields := strings.Split(strings.TrimRight(line, " \t"), "\t"); {
		case len(fields) == 2:
			s.Tokens, s.Tags = append(s.Tokens, fields[0]), append(s.Tags, fields[1])
		case strings.TrimSpace(line) == "":
			end()
		default:
			return errors.New("expected token TAB tag, or a blank line")
		}
		return nil
	})
	end()
	return sentences, err
}

// Clusters gives words their paths in a tree of Brown clusters.
type Clusters map[string]string

// ReadClusters reads lines of "path TAB word TAB count", such as ARK's 50mpaths2.
func ReadClusters(path string) (Clusters, error) {
	clusters := Clusters{}
	return clusters, datafile.EachLine(path, func(line string) error {
		fields := strings.Split(line, "\t")
		if len(fields) >= 2 && fields[0] != "" && strings.Trim(fields[0], "01") == "" {
			clusters[fields[1]] = fields[0]
		} else if strings.TrimSpace(line) != "" {
			return errors.New("expected a path of 0s and 1s, a tab, and a word")
		}
		return nil
	})
}

// find tries ever plainer forms of a token.
func (c Clusters) find(token string, w *word) string {
	if c == nil || w.kind == text.Mention || w.kind == text.URL {
		return ""
	}
	for _, form := range []string{strings.ToLower(token), w.normal, strings.Trim(w.normal, "#'-*\"“”"), strings.TrimSuffix(w.normal, "'s")} {
		if path, ok := c[form]; ok {
			return path
		}
	}
	return c[squeeze(w.normal, func(r rune) rune { return r })]
}

package lexicon_test

import (
	"fmt"
	"log"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/valence-ml/valence/internal/realdata"
	"github.com/valence-ml/valence/text/lexicon"
)

func Example() {
	l, err := lexicon.Read("testdata/made-up.tsv")
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(l.Lookup([]byte("lovely")), l.Lookup([]byte("let down")), l.Lookup([]byte("table")))
	// Output: [2.5] [-2] []
}

func read(t *testing.T, name, content string) (string, error) {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	l, err := lexicon.Read(path)
	if err != nil {
		return "", err
	}
	var written strings.Builder
	err = l.Write(&written)
	return written.String(), err
}

func TestEveryKind(t *testing.T) {
	for _, c := range [][3]string{
		{"negative-words.txt", ";;;\n; a preamble\n\nGrim\r\ndull", "grim\t-1\ndull\t-1\n"},
		{"a.tff", "type=a word1=fine pos1=adj priorpolarity=positive\ntype=a word1=fine x priorpolarity=neutral\n", "fine\t0.5\n"},
		{"emotion", "storm\tfear\t1\nstorm\tnegative\t1\nstorm\tpositive\t0\nchair\tnegative\t0\n", "storm\t-1\n"},
		{"pmi", "#Yay\t7.5\t20\t1\nno fun_NEGFIRST\t-2\t1\t9\n\"\t0.25\t5\t4\n", "#yay\t7.5\nno fun_NEG\t-2\n\"\t0.25\n"},
		{"vader", ";)\t1\t0.5\t[1, 1]\n:D\t2\t0.5\t[2, 2]\n", ";)\t1\n:d\t2\n"},
		{"seeds", "super\tpositive\n", "super\t1\n"},
		{"emoscores", `\xF0\x9F\x98\xA2 2 2 2 1 7 7` + "\n:\\ 1 1 1 1 8 8\n(: 1 1 1 0 9 9\n", "😢\t-1\n:\\\t-1\n(:\t1\n"},
		{"own", "#term\ta\tb\nso <A> today\t1\t-2\n", "#term\ta\tb\nso <A> today\t1\t-2\n"},
	} {
		if got, err := read(t, c[0], c[1]); got != c[2] || err != nil {
			t.Errorf("%s: got %q, %v", c[0], got, err)
		}
	}
}

func TestFaults(t *testing.T) {
	for content, want := range map[string]string{
		"":                "there are no terms",
		"a\t1\nb\tmany\n": `x:2: the score "many"`,
		"a\t1\nb\tNaN\n":  `x:2: the score "NaN"`,
		"a\t1\nb\n":       "x:2: expected a term and 1 scores",
		"word\n":          `x:1: expected term TAB score; or for a plain list`,
	} {
		if _, err := read(t, "x", content); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", content, err, want)
		}
	}
}

func TestThePublishedLexicons(t *testing.T) {
	for name, term := range map[string]string{
		"afinn/AFINN-111.txt": "bad", "afinn/AFINN-en-165.txt": "bad", "afinn/AFINN-emoticon-8.txt": ":(",
		"bingliu/negative-words.txt": "bad", "mpqa/subjclueslen1-HLTEMNLP05.tff": "bad", "vader/vader_lexicon.txt": "bad", "emoscores": "😢",
		"nrc-emotion/NRC-emotion-lexicon-wordlevel-alphabetized-v0.92.txt.gz": "bad",
		"nrc-hashtag/unigrams-pmilexicon.txt.gz":                              "bad",
		"nrc-hashtag/bigrams-pmilexicon.txt.gz":                               "so bad",
		"nrc-hashtag/sentimenthashtags.txt":                                   "bad",
		"sentiment140/unigrams-pmilexicon.txt.gz":                             "bad",
		"sentiment140-afflex-neglex/S140-AFFLEX-NEGLEX-unigrams.txt.gz":       "good_NEG",
		"sentiment140-afflex-neglex/S140-AFFLEX-NEGLEX-bigrams.txt.gz":        "so bad",
	} {
		if l, err := lexicon.Read(realdata.Path(t, "lexicons/"+name)); err != nil {
			t.Error(err)
		} else if scores := l.Lookup([]byte(term)); len(scores) != 1 || !(scores[0] < 0) {
			t.Errorf("%s gives %q the scores %v", name, term, scores)
		}
	}
}

func FuzzRead(f *testing.F) {
	f.Add("a\t1\n")
	f.Add("#term\ta\tb\nc\t1\t2\n")
	f.Add(`\xF0 1 1 1 1 1 1`)
	f.Fuzz(func(t *testing.T, content string) {
		if written, err := read(t, "positive", content); err == nil && written == "" {
			t.Error("a lexicon without terms was accepted")
		}
	})
}

package datafile_test

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"log"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
	"golang.org/x/text/encoding/unicode"

	"github.com/valence-ml/valence/internal/realdata"
	"github.com/valence-ml/valence/text/datafile"
)

func Example() {
	file := io.NopCloser(strings.NewReader("Tweet;Sentiment\n\"so good; really\"; Positive\n"))
	reader, err := datafile.NewReader(file, "export.csv", datafile.Options{})
	if err != nil {
		log.Fatal(err)
	}
	record, _ := reader.Read()
	fmt.Printf("line %d is %s: %s\n", record.Line, record.Label, record.Text)
	// Output: line 2 is positive: so good; really
}

type options = datafile.Options

func read(t *testing.T, name, content string, o options) (string, error) {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	records, err := datafile.ReadLabelled(path, o)
	var all []string
	for _, record := range records {
		all = append(all, record.Label+"="+strings.Join(strings.Fields(record.Text), " "))
	}
	return strings.Join(all, "|"), err
}

const plain = "positive\tI said \"yes\", café\nneutral\tit is Monday\n"

func gzipped(content string) string {
	var out bytes.Buffer
	w := gzip.NewWriter(&out)
	_, _ = io.WriteString(w, content)
	_ = w.Close()
	return out.String()
}

func TestEveryFormGivesTheSameRecords(t *testing.T) {
	const want, quoted = `positive=I said "yes", café|neutral=it is Monday`, `"I said ""yes"", café"`
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(plain)
	encoder, _ := zstd.NewWriter(nil)
	for _, c := range []struct {
		name, content string
		options       options
	}{
		{name: "plain.tsv", content: plain},
		{name: "plain.tsv.gz", content: gzipped(plain)},
		{name: "plain.txt.zst", content: string(encoder.EncodeAll([]byte(plain), nil))},
		{name: "utf16.txt", content: utf16},
		{name: "windows", content: "\ufeff\r\n Positive \tI said \"yes\", café\r\n\r\nNEUTRAL\tit is\tMonday"},
		{name: "text first.txt", content: "I said \"yes\", café\tpositive\nit is Monday\tneutral\n"},
		{name: "2016.tsv", content: "1\tpositive\t" + quoted + "\t\n2\tneutral\tit is Monday\t\n"},
		{name: "2013.tsv", content: "11\tT1\tpositive\tI said \"yes\", café\n12\tT2\tobjective-OR-neutral\tit is Monday\n"},
		{name: "topic.tsv", content: "1\tthe topic\tpositive\t" + quoted + "\n2\tthe topic\tobjective\tit is Monday\n"},
		{name: "header.tsv", content: "tweet\tn\tlabel\n" + quoted + "\t1\tpositive\n\"it is\n\nMonday\"\t2\tneutral\n"},
		{name: "header.csv", content: "My export\n,,\nid,Text,Sentiment\n1," + quoted + ",positive\n,,\n2,\"it is\nMonday\",neutral\n"},
		{name: "unnamed", content: "label,text\npositive," + quoted + "\nneutral,it is Monday\n"},
		{name: "s140.csv", content: `"4","1","Mon 1:2:3","NO_QUERY","a",` + quoted + "\n" + `"2","2","Mon 1:2:3","NO_QUERY","b","it is Monday"`},
		{name: "a.jsonl", content: `{"text":"I said \"yes\", caf\u00e9","label":"positive"}` + "\n\n" + `{"Label":"neutral","tweet":"it is Monday"}`},
		{name: "fasttext.txt", content: "__label__positive I said \"yes\", café\n__label__neutral\tit is Monday\n"},
		{"latin.tsv", strings.ReplaceAll(plain, "é", "\xe9"), options{Encoding: "latin1"}},
		{"named.csv", "stars;said\n5;" + quoted + "\n3;it is Monday\n", options{
			TextColumn: "said", LabelColumn: "stars", Labels: map[string]string{"5": "positive", "3": "Neutral"},
		}},
		{"numbered.csv", quoted + ",positive\nit is Monday,neutral\n", options{TextColumn: "1", LabelColumn: "2"}},
	} {
		if got, err := read(t, c.name, c.content, c.options); got != want || err != nil {
			t.Errorf("%s: got %q, %v", c.name, got, err)
		}
	}
}

func TestRowsAreNeverMergedOrTakenForAHeader(t *testing.T) {
	for content, want := range map[string]string{
		"a\t\"open one\nb\tclose it\"\na\t\"last": `a="open one|b=close it"|a="last`,
		"a\treview\nb\tone two\na\tthree four\n":  "a=review|b=one two|a=three four",
		"a\tone two\nb\ttext\n":                   "a=one two|b=text",
	} {
		if got, err := read(t, "x.tsv", content, options{}); got != want || err != nil {
			t.Errorf("got %q, %v; want %q", got, err, want)
		}
	}
}

func TestFaultsNameTheLineAndTheRemedy(t *testing.T) {
	whole := gzipped(strings.Repeat(plain, 100))
	for _, c := range [][3]string{
		{"a.tsv", "", "a.tsv: there are no messages"},
		{"a.csv", "text,label\n", "a.csv: there are no messages"},
		{"a.txt", "\nno label here\n", "a.txt:2: this message has no label"},
		{"a.tsv", plain + "a stray line\n", "a.tsv:3: expected 2 columns"},
		{"a.tsv", plain + "x\tcaf\xe9\n", "a.tsv:3: this is not UTF-8 text; name the file's encoding with --encoding"},
		{"a.tsv", "a\x00\t\x00b\x00", "--encoding"},
		{"a.tsv", "a\tb c\rb\tc d\r", "bare carriage return"},
		{"a.tsv", "a\t\"b c\nstray\nb\tc d\n", "a.tsv:1: a quote opens here"},
		{"a.csv", "label,text\na,one, two\n", "a.csv:2: expected 2 columns but found 3"},
		{"a.csv", "label,text\na,b\na,\"never closed\nb,c\n", "a.csv:3: extraneous or missing \""},
		{"a.csv", "label,text\n,b\n", "a.csv:2: this message has no label"},
		{"a.csv", "stars,said\n1,b\n", "--text-column"},
		{"a.jsonl", "{\"text\":\"a\",\"label\":1}\n{oops", "a.jsonl:2: each line must be one JSON object"},
		{"a.jsonl", `{"said":"a"}`, `a.jsonl:1: no text among the keys ["said"]`},
		{"a.txt", "__label__a __label__b c", "a.txt:1: this message has several labels"},
		{"a.tsv.gz", plain, "not a gzip file"},
		{"a.tsv.gz", whole[:len(whole)-10], "cut short"},
	} {
		if _, err := read(t, c[0], c[1], options{}); err == nil || !strings.Contains(err.Error(), c[2]) {
			t.Errorf("%q: got %v, want %q", c[1], err, c[2])
		}
	}
}

func TestPipeIsAnsweredALineAtATime(t *testing.T) {
	out, in := io.Pipe()
	say := func(line string) { go io.WriteString(in, line) } //nolint:errcheck // a failure would hang the test
	say("first line\n")
	reader, err := datafile.NewReader(out, "pipe", options{})
	if err != nil {
		t.Fatal(err)
	}
	for _, want := range []string{"first line", "", "third"} {
		if want != "first line" {
			say(want + "\n")
		}
		if records, err := reader.Chunks(100, 1000)(); err != nil || len(records) != 1 || records[0].Text != want {
			t.Fatalf("got %v, %v; want %q", records, err, want)
		}
	}
}

func TestSemEvalCounts(t *testing.T) {
	for name, want := range map[string]string{
		"semeval/thesis/task-B-train-plus-dev.tsv.gz":   "map[negative:1496 neutral:4593 positive:3552]",
		"semeval/thesis/task-B-test2014-twitter.tsv":    "map[negative:202 neutral:669 positive:982]",
		"semeval/thesis/task-B-test2015-twitter.tsv":    "map[negative:365 neutral:987 positive:1038]",
		"semeval/twitter-2014sarcasm-A.tsv":             "map[negative:40 neutral:13 positive:33]",
		"semeval/twitter-2016test-A.tsv.gz":             "map[negative:3231 neutral:10342 positive:7059]",
		"semeval/topic/twitter-2016dev-CE.tsv":          "map[-1:296 -2:43 0:675 1:933 2:53]",
		"distant/sentiment140-original-format-2000.csv": "map[negative:1000 positive:1000]",
	} {
		records, err := datafile.ReadLabelled(realdata.Path(t, name), options{})
		counts := map[string]int{}
		for _, record := range records {
			counts[record.Label]++
		}
		if got := fmt.Sprint(counts); got != want || err != nil {
			t.Errorf("%s: got %s, %v", name, got, err)
		}
	}
}

func FuzzReader(f *testing.F) {
	for i, seed := range []string{plain, "id,text\n1,\"a\nb\"\n", `{"text":1}`, "__label__a b", "1\t2\t0.5\n\t\"\n"} {
		f.Add(seed, uint8(i))
	}
	f.Fuzz(func(t *testing.T, content string, variant uint8) {
		name := "f" + []string{".tsv", ".csv", ".txt", ""}[variant%4]
		reader, err := datafile.NewReader(io.NopCloser(strings.NewReader(content)), name, options{LabelsOnly: variant&4 != 0, Predictions: variant&8 != 0})
		for err == nil {
			_, err = reader.Read()
		}
		if _, located := errors.AsType[*datafile.Error](err); !located && !errors.Is(err, io.EOF) {
			t.Errorf("the error does not name the file: %v", err)
		}
	})
}

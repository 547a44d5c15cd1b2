package corpus_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/valence-ml/valence/internal/must"
	"github.com/valence-ml/valence/text/corpus"
)

func Example() {
	c, err := corpus.Read(context.Background(), []string{"testdata/raw.txt"}, corpus.Options{Distant: true})
	if err != nil {
		log.Fatal(err)
	}
	for i, name := range []string{"negative", "positive"} {
		fmt.Println(name, c.Parts[i].Len(), c.Words.Word(c.Parts[i].Message(0)[0]))
	}
	fmt.Println(c.Close())
	// Output:
	// negative 1 rain
	// positive 2 sun
	// <nil>
}

func TestEveryMessageComesBackInOrder(t *testing.T) {
	const messages = 300_000 // several chunks
	var content strings.Builder
	for i := range messages {
		fmt.Fprintf(&content, "w%d  a\u00a0b\n", i%50_000)
	}
	path, folder := filepath.Join(t.TempDir(), "corpus.txt"), t.TempDir()
	if err := os.WriteFile(path, []byte(content.String()), 0o600); err != nil {
		t.Fatal(err)
	}
	c, err := corpus.Read(t.Context(), []string{path}, corpus.Options{Pretokenized: true, Threads: 4, Folder: folder})
	if err != nil {
		t.Fatal(err)
	}
	if store := c.Parts[0]; store.Len() != messages || store.Tokens() != 2*messages || c.Counts[1] != messages {
		t.Fatalf("%d messages, %d tokens, and %d of the second word", store.Len(), store.Tokens(), c.Counts[1])
	}
	for i := range messages {
		if ids := c.Parts[0].Message(i); c.Words.Word(ids[0]) != fmt.Sprint("w", i%50_000) || c.Words.Word(ids[1]) != "a\u00a0b" {
			t.Fatalf("message %d is %v", i, ids)
		}
	}
	err = c.Close()
	if left, _ := os.ReadDir(folder); err != nil || len(left) > 0 {
		t.Errorf("Close gave %v and left %v", err, left)
	}
}

func TestReadingRemovesWhatAKilledProcessLeftAndNothingElse(t *testing.T) {
	folder := filepath.Join(t.TempDir(), "run [1]")
	must.Succeed(t, os.Mkdir(folder, 0o700))
	for _, name := range []string{".valence-corpus-123.ids", "valence-corpus-2016.txt"} {
		must.Succeed(t, os.WriteFile(filepath.Join(folder, name), nil, 0o600))
	}
	c := must.Get(corpus.Read(t.Context(), []string{"testdata/raw.txt"}, corpus.Options{Folder: folder}))(t)
	must.Succeed(t, c.Close())
	if left := must.Get(os.ReadDir(folder))(t); len(left) != 1 || left[0].Name() != "valence-corpus-2016.txt" {
		t.Errorf("the folder has %v", left)
	}
}

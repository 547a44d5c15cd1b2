package train

import (
	"path/filepath"
	"slices"
	"testing"

	"github.com/valence-ml/valence"
	"github.com/valence-ml/valence/internal/realdata"
	"github.com/valence-ml/valence/text/corpus"
)

func TestCooksServeTheSameBatchesInOrder(t *testing.T) {
	examples := &heldExamples{starts: []int{0}}
	for i := range int32(47) {
		examples.ids, examples.labels = append(examples.ids, i, i%5), append(examples.labels, i)
		examples.starts = append(examples.starts, len(examples.ids))
	}
	s := &stage{Phase: Phase{Epochs: 3, Batch: 5}, examples: examples}
	for _, cooks := range []int{1, 4} {
		const firstStep = 7
		alone, helped := newFeeder(s, firstStep, 0), newFeeder(s, firstStep, cooks)
		for step := firstStep; step < s.steps()-cooks+1; step++ {
			if got, want := helped.next(), alone.next(); !slices.Equal(got.labels, want.labels) || !slices.Equal(got.Words, want.Words) {
				t.Fatalf("%d cooks, step %d: got %v, want %v", cooks, step, got.labels, want.labels)
			}
		}
		helped.close()
	}
}

// BenchmarkBatchPreparation is one core making shuffled batches of 1,000 from the mapped distant corpus.
func BenchmarkBatchPreparation(b *testing.B) {
	files, _ := filepath.Glob(realdata.Path(b, "distant/*.gz"))
	c, err := corpus.Read(b.Context(), files, corpus.Options{Distant: true, Folder: b.TempDir()})
	if err != nil {
		b.Fatal(err)
	}
	defer c.Close() //nolint:errcheck // the folder is removed anyway
	feeder := newFeeder(&stage{Phase: Phase{Batch: 1000}, examples: newDistantExamples(c, valence.Network{Words: &c.Words}, 0, 1)}, 0, 0)
	messages := 0
	for b.Loop() {
		messages += feeder.next().Len()
	}
	b.ReportMetric(float64(messages)/b.Elapsed().Seconds(), "messages/s")
}

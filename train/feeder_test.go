package train

import (
	"fmt"
	"path/filepath"
	"slices"
	"testing"

	"github.com/valence-ml/valence"
	"github.com/valence-ml/valence/internal/must"
	"github.com/valence-ml/valence/internal/realdata"
	"github.com/valence-ml/valence/kernels"
	"github.com/valence-ml/valence/kernels/cpu"
	"github.com/valence-ml/valence/kernels/ref"
	"github.com/valence-ml/valence/text/corpus"
)

func TestBatchesMadeAheadAreServedInOrder(t *testing.T) {
	examples := &heldExamples{starts: []int{0}}
	for i := range int32(47) {
		examples.ids, examples.labels = append(examples.ids, i, i%5), append(examples.labels, i)
		examples.starts = append(examples.starts, len(examples.ids))
	}
	s := &stage{Phase: Phase{Epochs: 3, Batch: 5}, examples: examples}
	for _, threads := range []int{1, 2, 5} {
		for _, backend := range []kernels.Backend{must.Get(cpu.New(threads))(t), ref.Backend[float32]{}} { // of which the second needs cooks
			step := 7
			feeder := newFeeder(s, step, backend, threads, func(got *meal) error {
				var want meal
				if s.fill(&want, step); !slices.Equal(got.labels, want.labels) || !slices.Equal(got.Words, want.Words) {
					return fmt.Errorf("%s with %d threads, step %d: got %v, want %v", backend.Name(), threads, step, got.labels, want.labels)
				}
				return nil
			})
			for ; step < s.steps()-threads+1; step++ {
				must.Succeed(t, feeder.serve())
			}
			feeder.close()
		}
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
	s, m := &stage{Phase: Phase{Batch: 1000}, examples: newDistantExamples(c, valence.Network{Words: &c.Words}, 0, 1)}, new(meal)
	messages := 0
	for step := 0; b.Loop(); step++ {
		s.fill(m, step)
		messages += m.Len()
	}
	b.ReportMetric(float64(messages)/b.Elapsed().Seconds(), "messages/s")
}

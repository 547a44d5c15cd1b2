package pipeline_test

import (
	"errors"
	"io"
	"testing"
	"time"

	"github.com/valence-ml/valence/internal/pipeline"
)

func TestOrderAndErrors(t *testing.T) {
	broken := errors.New("broken")
	for _, c := range []struct {
		end, want         error
		failAt, wantCount int
	}{{io.EOF, nil, -1, 50}, {broken, broken, -1, 50}, {io.EOF, broken, 7, 7}} {
		read, emitted := 0, 0
		err := pipeline.Run(t.Context(), 4, func() (int, error) {
			if read++; read > 50 {
				return 0, c.end
			}
			return read - 1, nil
		}, func() func(int) int {
			return func(i int) int { time.Sleep(time.Duration(i%3) * time.Millisecond); return i }
		}, func(i int) error {
			if i != emitted || i == c.failAt {
				return broken
			}
			emitted++
			return nil
		})
		if !errors.Is(err, c.want) || emitted != c.wantCount {
			t.Errorf("got %v after %d items, want %v after %d", err, emitted, c.want, c.wantCount)
		}
	}
}

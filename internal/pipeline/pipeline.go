// Package pipeline runs the middle of a stream on several goroutines, and keeps its order.
package pipeline

import (
	"context"
	"errors"
	"io"
	"runtime"
)

// Run passes what next returns, until io.EOF, through workers and then to emit, in
// order. Each of the threads (all cores for 0) gets its own function from newWorker.
// Items before a failure of next are still emitted.
//
// If emit fails or ctx ends, Run does not wait for a call of next that is blocked.
func Run[In, Out any](ctx context.Context, threads int, next func() (In, error), newWorker func() func(In) Out, emit func(Out) error) error {
	if threads <= 0 {
		threads = runtime.GOMAXPROCS(0)
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	idle := make(chan func(In) Out, threads)
	for range threads {
		idle <- newWorker()
	}

	results := make(chan chan Out, 2*threads)
	var failure error // of next; read only after results is closed
	go func() {
		defer close(results)
		for {
			var in In
			if in, failure = next(); failure != nil {
				return
			}
			result := make(chan Out, 1)
			select {
			case results <- result:
			case <-ctx.Done():
				failure = ctx.Err()
				return
			}
			work := <-idle
			go func() {
				result <- work(in)
				idle <- work
			}()
		}
	}()

	for ctx.Err() == nil {
		select {
		case result, more := <-results:
			if !more && errors.Is(failure, io.EOF) {
				return nil
			} else if !more {
				return failure
			}
			if err := emit(<-result); err != nil {
				return err
			}
		case <-ctx.Done():
		}
	}
	return ctx.Err()
}

package svm

import (
	"sync"
	"sync/atomic"
)

// parallel does n items in tasks of grain.
func parallel(threads, n, grain int, do func(first, end int)) {
	var next atomic.Int64
	work := func() {
		for first := int(next.Add(int64(grain))) - grain; first < n; first = int(next.Add(int64(grain))) - grain {
			do(first, min(first+grain, n))
		}
	}
	var group sync.WaitGroup
	for range min(threads, (n+grain-1)/grain) - 1 {
		group.Go(work)
	}
	work()
	group.Wait()
}

// parallelSum adds the tasks' results in order, so the sum does not depend on the threads.
func parallelSum(threads, n, grain int, do func(first, end int) float64) (sum float64) {
	parts := make([]float64, (n+grain-1)/grain)
	parallel(threads, n, grain, func(first, end int) { parts[first/grain] = do(first, end) })
	for _, part := range parts {
		sum += part
	}
	return sum
}

// vectorGrain is how many elements of a vector repay a task.
const vectorGrain = 1 << 14

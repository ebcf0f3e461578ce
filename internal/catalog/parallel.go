package catalog

import (
	"runtime"
	"sync"
	"sync/atomic"
)

// InParallel runs do(0) to do(n-1) on every core. A panic reaches the caller, who may recover.
func InParallel(n int, do func(i int)) {
	const perWorker = 8
	var next atomic.Int64
	var panicked atomic.Pointer[any]
	work := func() {
		defer func() {
			if cause := recover(); cause != nil {
				panicked.Store(&cause)
			}
		}()
		for i := int(next.Add(1)) - 1; i < n; i = int(next.Add(1)) - 1 {
			do(i)
		}
	}
	var workers sync.WaitGroup
	for range min(runtime.GOMAXPROCS(0)-1, n/perWorker) {
		workers.Go(work)
	}
	work()
	workers.Wait()
	if cause := panicked.Load(); cause != nil {
		panic(*cause)
	}
}

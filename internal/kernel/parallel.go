package kernel

import (
	"runtime"
	"sync"
	"sync/atomic"
)

// Threads returns how many cores the program may use.
func Threads() int { return runtime.GOMAXPROCS(0) }

// Parallel calls work(worker, i) for each i below n, on up to threads goroutines, and waits for them.
// worker numbers the goroutine, so that work can keep scratch space for each.
func Parallel(threads, n int, work func(worker, i int)) {
	if threads <= 1 || n <= 1 {
		for i := range n {
			work(0, i)
		}
		return
	}
	var next atomic.Int64
	drain := func(worker int) {
		for i := int(next.Add(1)) - 1; i < n; i = int(next.Add(1)) - 1 {
			work(worker, i)
		}
	}
	var group sync.WaitGroup
	for worker := range min(threads, n) {
		group.Go(func() { drain(worker) })
	}
	group.Wait()
}

// Split calls work on each run of up to size numbers below n, on all cores.
func Split(n, size int, work func(from, to int)) {
	Parallel(Threads(), (n+size-1)/size, func(_, i int) { work(i*size, min(n, (i+1)*size)) })
}

package onnx

import (
	"sync/atomic"
	"time"
)

// patience is how long a core polls before it sleeps. Waking it again takes about as long as a small chain does,
// but polling for longer would rob a busy machine.
const patience = 200 * time.Microsecond

// team shares out the work of one run.
type team struct {
	size    int
	job     atomic.Pointer[job]
	helping [mostThreads]atomic.Bool
}

// mostThreads bounds a team: a chain has too few rows for more.
const mostThreads = 8

type job struct {
	work  func(share int)
	taken []atomic.Bool
	left  atomic.Int32
	done  chan struct{}
}

// drain does every share that is free, its own first, as that one's input is in this core's cache.
func (j *job) drain(own int) {
	for i := range j.taken {
		if share := (own + i) % len(j.taken); !j.taken[share].Swap(true) {
			if j.work(share); j.left.Add(-1) == 0 {
				close(j.done)
			}
		}
	}
}

// run calls work for each share, and waits for them all. It does itself what no helper has begun.
func (t *team) run(shares int, work func(share int)) {
	j := &job{work: work, taken: make([]atomic.Bool, shares), done: make(chan struct{})}
	j.left.Store(int32(shares))
	if shares > 1 {
		t.job.Store(j)
	}
	for helper := 1; helper < shares; helper++ {
		if !t.helping[helper].Swap(true) {
			go t.help(helper)
		}
	}
	j.drain(0)
	poll(func() bool { return j.left.Load() == 0 })
	<-j.done
}

// split shares out n items of so many floats each, if they are worth it. A nil team works alone.
func (t *team) split(n, floats int, work func(from, to int)) {
	const leastShare = 1 << 13
	if t == nil || t.size < 2 || n*floats < 2*leastShare {
		work(0, n)
		return
	}
	shares := min(t.size, n*floats/leastShare)
	t.run(shares, func(i int) { work(i*n/shares, (i+1)*n/shares) })
}

func (t *team) help(own int) {
	defer t.helping[own].Store(false)
	var last *job
	for poll(func() bool { return t.job.Load() != last }) {
		last = t.job.Load()
		last.drain(own)
	}
}

// poll reports whether ready came true within patience.
func poll(ready func() bool) bool {
	for start := time.Now(); !ready(); {
		if time.Since(start) > patience {
			return false
		}
	}
	return true
}

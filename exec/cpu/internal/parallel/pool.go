// Package parallel spreads the tasks of a loop over a bounded number of threads.
//
// A Pool needs no closing: its helper goroutines start on demand, spin for a
// fraction of a millisecond in case another loop follows, and then exit. The
// caller always takes part and never waits for a helper that has yet to start,
// so a loop finishes even when no other thread is free.
//
// Each worker starts on its own consecutive share of the tasks, so loops that
// cut their data alike find it in the same core's cache. It then takes what the
// others have not begun, so a result must depend on the task number alone.
package parallel

import (
	"errors"
	"runtime"
	"sync/atomic"
	"time"

	"github.com/gradwire/gradwire/internal/base/stopwatch"
)

const (
	// spinTime bridges the serial work between the loops of one run.
	spinTime = 400 * time.Microsecond
	// oversubscribedSpinTime is for more threads than cores, where a spinner keeps a worker waiting.
	oversubscribedSpinTime = 20 * time.Microsecond

	cacheLine = 64
)

var errGoexit = errors.New("parallel: a task called runtime.Goexit")

// Pool runs loops on up to a fixed number of threads. It is safe for concurrent
// use. A nil Pool runs everything on the calling goroutine.
type Pool struct {
	threads int
	spin    time.Duration
	help    func() // serve, bound once so that starting a helper does not allocate

	busy    atomic.Bool  // a loop owns the fields below
	helpers atomic.Int32 // helper goroutines alive

	_       [cacheLine]byte // keeps the caller's writes above away from spinning helpers
	work    func(worker, task int)
	shares  []share // one for each worker of this loop
	failure atomic.Pointer[failure]
	done    chan struct{} // signalled by the last helper to leave, if the caller sleeps

	slots  atomic.Int32 // worker numbers on offer; taking one grants access to the loop
	active atomic.Int32 // the caller, plus slots neither withdrawn nor finished with
}

// share is the tasks that one worker starts on.
type share struct {
	next atomic.Int64 // the first not yet handed out
	end  int64
	_    [cacheLine - 16]byte
}

// failure carries a panic from a helper to the caller.
type failure struct{ value any }

// New returns a pool of the given number of threads, the caller's included.
// A number below one means runtime.GOMAXPROCS.
func New(threads int) *Pool {
	if threads < 1 {
		threads = runtime.GOMAXPROCS(0)
	}
	p := &Pool{threads: threads, spin: spinTime, shares: make([]share, threads), done: make(chan struct{}, 1)}
	if threads > runtime.GOMAXPROCS(0) {
		p.spin = oversubscribedSpinTime
	}
	p.help = p.serve
	return p
}

// Threads returns the most goroutines that one call of For uses.
func (p *Pool) Threads() int {
	if p == nil {
		return 1
	}
	return p.threads
}

// For calls work once for each task in [0, tasks) and returns when all are done.
//
// The worker number lies in [0, Threads()) and is unique among the goroutines of
// this call only, so it may index scratch space that belongs to the call. A call
// made while another has the pool's threads, whether from inside work or from
// another goroutine, runs inline. If work panics, the remaining tasks are dropped
// and the panic resumes on the caller once the running ones have finished.
//
// For does not allocate, but work escapes: a caller that must not allocate
// builds its closure once and reuses it.
func (p *Pool) For(tasks int, work func(worker, task int)) {
	slots := int32(min(p.Threads(), max(tasks, 1)) - 1)
	if slots == 0 || !p.busy.CompareAndSwap(false, true) {
		for task := range tasks {
			work(0, task)
		}
		return
	}
	p.work, p.shares = work, p.shares[:slots+1]
	for i, workers := int64(0), int64(slots+1); i < workers; i++ {
		p.shares[i].end = (int64(tasks)*(i+1) + workers - 1) / workers
		p.shares[i].next.Store((int64(tasks)*i + workers - 1) / workers)
	}
	p.active.Store(slots + 1)
	p.slots.Store(slots)
	p.startHelpers(slots)

	// Deferred, so that the caller's own panic keeps its stack and still waits.
	returned := false
	defer func() {
		if !returned {
			p.dropTasks()
		}
		p.finish()
	}()
	p.drain(0)
	returned = true
}

func (p *Pool) startHelpers(wanted int32) {
	if p.helpers.Load() >= wanted {
		return
	}
	for p.helpers.Load() < wanted {
		p.helpers.Add(1)
		go p.help()
		if p.slots.Load() == 0 {
			return
		}
	}
	// The scheduler reserves the newest goroutine for this thread, and other
	// threads sleep before they steal it. Let an empty one take that place.
	go func() {}()
}

func (p *Pool) drain(worker int) {
	work, shares := p.work, p.shares
	for i := range shares {
		from := &shares[(worker+i)%len(shares)]
		for from.next.Load() < from.end {
			if task := from.next.Add(1) - 1; task < from.end {
				work(worker, int(task))
			}
		}
	}
}

func (p *Pool) dropTasks() {
	for i := range p.shares {
		p.shares[i].next.Store(p.shares[i].end)
	}
}

// finish waits for the helpers that joined, frees the pool and passes on a
// helper's panic.
func (p *Pool) finish() {
	p.active.Add(-p.slots.Swap(0))
	p.spinUntil(func() bool { return p.active.Load() == 1 })
	if p.active.Add(-1) != 0 {
		<-p.done
	}
	failed := p.failure.Swap(nil)
	p.work = nil
	p.busy.Store(false)
	if failed != nil {
		panic(failed.value)
	}
}

// serve is the life of a helper: it joins loops until none comes while it spins.
func (p *Pool) serve() {
	for {
		p.joinUntilIdle()
		// A loop that began just now may have counted on this helper.
		if p.slots.Load() == 0 {
			return
		}
		p.helpers.Add(1)
	}
}

func (p *Pool) joinUntilIdle() {
	defer p.helpers.Add(-1)
	for p.spinUntil(func() bool { return p.slots.Load() > 0 }) {
		if slot := p.slots.Load(); slot > 0 && p.slots.CompareAndSwap(slot, slot-1) {
			p.join(int(slot))
		}
	}
}

func (p *Pool) join(worker int) {
	returned := false
	defer func() {
		if !returned {
			value := recover()
			if value == nil {
				value = errGoexit
			}
			p.failure.CompareAndSwap(nil, &failure{value})
			p.dropTasks()
		}
		if p.active.Add(-1) == 0 {
			p.done <- struct{}{}
		}
	}()
	p.drain(worker)
	returned = true
}

// spinUntil polls ready for a short while and reports whether it came true.
func (p *Pool) spinUntil(ready func() bool) bool {
	if ready() {
		return true
	}
	for start, spent := stopwatch.Now(), time.Duration(0); spent < p.spin; spent = stopwatch.Since(start) {
		if ready() {
			return true
		}
		// On a busy machine, the thread that is being waited for may be queued on this very core.
		if spent > oversubscribedSpinTime {
			yield()
		}
	}
	return false
}

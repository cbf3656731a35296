package parallel

import (
	"errors"
	"runtime"
	"sync"
	"sync/atomic"
	"testing"
	"time"
)

// checkLoop runs one loop and checks its task and worker numbers.
func checkLoop(t *testing.T, pool *Pool, tasks int, inside func()) {
	runs := make([]int, tasks)
	inUse := make([]atomic.Bool, pool.Threads())
	pool.For(tasks, func(worker, task int) {
		if inUse[worker].Swap(true) {
			t.Errorf("worker %d runs two tasks at once", worker)
		}
		runs[task]++
		inside()
		inUse[worker].Store(false)
	})
	for task, n := range runs {
		if n != 1 {
			t.Errorf("task %d of %d ran %d times", task, tasks, n)
		}
	}
}

// onEveryWorker holds each task until all the pool's threads have one.
func onEveryWorker(pool *Pool, work func(worker int)) {
	var arrived sync.WaitGroup
	arrived.Add(pool.Threads())
	pool.For(pool.Threads(), func(worker, _ int) {
		arrived.Done()
		arrived.Wait()
		work(worker)
	})
}

func panicOf(f func()) (value any) {
	defer func() { value = recover() }()
	f()
	return nil
}

func TestEveryTaskRunsOnce(t *testing.T) {
	for _, pool := range []*Pool{nil, New(0), New(1), New(2), New(7)} {
		for tasks := range 60 {
			checkLoop(t, pool, tasks, runtime.Gosched)
		}
	}
}

func TestNestedAndConcurrentLoops(t *testing.T) {
	pool := New(3)
	var callers sync.WaitGroup
	for range 4 {
		callers.Go(func() {
			for range 100 {
				checkLoop(t, pool, 5, func() { checkLoop(t, pool, 3, runtime.Gosched) })
			}
		})
	}
	callers.Wait()
}

func TestAllThreadsJoinWhileHelpersComeAndGo(t *testing.T) {
	pool := New(3)
	for round := range 500 {
		onEveryWorker(pool, func(int) {})
		for range round % 3 {
			pool.spinUntil(func() bool { return false })
		}
	}
}

func TestPanicReachesCallerAfterOthersStop(t *testing.T) {
	pool := New(3)
	for culprit := range pool.Threads() {
		var finished atomic.Int32
		got := panicOf(func() {
			onEveryWorker(pool, func(worker int) {
				if worker == culprit {
					panic("broken")
				}
				time.Sleep(time.Millisecond)
				finished.Add(1)
			})
		})
		if got != "broken" || finished.Load() != 2 {
			t.Errorf("worker %d: panic %v with %d others finished", culprit, got, finished.Load())
		}
	}
	checkLoop(t, pool, 20, runtime.Gosched)
}

func TestGoexitInHelperIsReported(t *testing.T) {
	pool := New(2)
	got := panicOf(func() {
		onEveryWorker(pool, func(worker int) {
			if worker != 0 {
				runtime.Goexit()
			}
		})
	})
	if err, _ := got.(error); !errors.Is(err, errGoexit) {
		t.Errorf("panic %v, want %v", got, errGoexit)
	}
	onEveryWorker(pool, func(int) {})
}

func TestIdleHelpersExit(t *testing.T) {
	pool := New(4)
	onEveryWorker(pool, func(int) {})
	for pool.helpers.Load() != 0 {
		time.Sleep(time.Millisecond)
	}
}

func TestInlineLoopsDoNotAllocate(t *testing.T) {
	one, many := New(1), New(4)
	work := func(_, _ int) {}
	if n := testing.AllocsPerRun(100, func() { one.For(9, work); many.For(1, work) }); n != 0 {
		t.Errorf("%v allocations", n)
	}
}

func BenchmarkFor(b *testing.B) {
	pool := New(0)
	b.ReportAllocs()
	for b.Loop() {
		pool.For(pool.Threads(), func(_, _ int) {})
	}
}

package cpu

import (
	"fmt"
	"sync"
	"unsafe"
	"weak"

	"github.com/gradwire/gradwire/internal/base/memory"
)

// scratch is working memory for each worker. It is made when it is first used,
// which is after Prepare has found room for all of it.
type scratch[T element | int] struct {
	size    int
	workers [][]T
}

// newScratch sets aside size elements for each worker that the given number of tasks can occupy.
func newScratch[T element | int](d *device, tasks, size int) scratch[T] {
	workers := min(d.pool.Threads(), tasks)
	d.scratchBytes += float64(workers) * float64(size) * float64(unsafe.Sizeof(T(0)))
	return scratch[T]{size, make([][]T, workers)}
}

func (s scratch[T]) of(worker int) []T {
	if s.workers[worker] == nil {
		s.workers[worker] = make([]T, s.size)
	}
	return s.workers[worker]
}

func (d *device) checkScratch() error {
	if err := memory.Check(int64(min(d.scratchBytes, 1<<62))); err != nil {
		return fmt.Errorf("its working space %w", err)
	}
	return nil
}

// stock holds working space that kernels borrow for one launch, so that a plan
// needs only as much as its greediest step, however many steps it has.
type stock struct {
	mutex sync.Mutex
	idle  [][]float32
}

// commonStock lives for as long as some kernel may borrow from it.
var commonStock struct {
	sync.Mutex
	weak.Pointer[stock]
}

// loan is a kernel's right to borrow size elements.
type loan struct {
	*stock
	size int
}

func (d *device) newLoan(size int) loan {
	d.scratchBytes += 4 * float64(size)
	commonStock.Lock()
	defer commonStock.Unlock()
	s := commonStock.Value()
	if s == nil {
		s = new(stock)
		commonStock.Pointer = weak.Make(s)
	}
	return loan{s, size}
}

// borrow returns space that may hold anything.
func (l loan) borrow() (space []float32) {
	l.mutex.Lock()
	if last := len(l.idle) - 1; last >= 0 {
		space, l.idle[last], l.idle = l.idle[last], nil, l.idle[:last]
	}
	l.mutex.Unlock()
	if cap(space) < l.size {
		// Room to grow leaves less garbage behind a first run, and pages that are never touched cost nothing.
		space = make([]float32, l.size+min(l.size, 1<<20))
	}
	return space[:l.size]
}

func (s *stock) repay(space []float32) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.idle = append(s.idle, space)
}

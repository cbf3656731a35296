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

// workspacePool holds working space that kernels hold for one launch, so that a plan
// needs only as much as its largest step, however many steps it has.
type workspacePool struct {
	mutex sync.Mutex
	idle  [][]float32
}

// sharedWorkspaces lives for as long as some kernel may use it.
var sharedWorkspaces struct {
	sync.Mutex
	weak.Pointer[workspacePool]
}

// workspace is a kernel's reservation of size elements in the pool.
type workspace struct {
	*workspacePool
	size int
}

func (d *device) newWorkspace(size int) workspace {
	d.scratchBytes += 4 * float64(size)
	sharedWorkspaces.Lock()
	defer sharedWorkspaces.Unlock()
	s := sharedWorkspaces.Value()
	if s == nil {
		s = new(workspacePool)
		sharedWorkspaces.Pointer = weak.Make(s)
	}
	return workspace{s, size}
}

// acquire returns space that may hold anything.
func (l workspace) acquire() (space []float32) {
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

func (s *workspacePool) release(space []float32) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.idle = append(s.idle, space)
}

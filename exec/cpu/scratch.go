package cpu

import (
	"fmt"
	"unsafe"

	"github.com/gradwire/gradwire/internal/memory"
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

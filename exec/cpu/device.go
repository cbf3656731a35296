// Package cpu is the back end that runs on the host's processors.
//
// It is Go and Go assembly, with no cgo. Work is cut into pieces by its size
// alone, so results do not depend on the number of threads. Sums of float32 are
// accumulated in float64, or in blocks where that would cost too much.
//
// A pointwise op is a loop, which runs alone, in a chain with others, or on the
// result of a product, and gives the same bits in each. The files named optimize*.go
// rewrite an optimised plan's steps; the rest are kernels.
package cpu

import (
	"fmt"
	"unsafe"

	"github.com/gradwire/gradwire/exec"
	"github.com/gradwire/gradwire/exec/cpu/internal/isa"
	"github.com/gradwire/gradwire/exec/cpu/internal/parallel"
	"github.com/gradwire/gradwire/internal/base/humanize"
	"github.com/gradwire/gradwire/internal/base/memory"
	"github.com/gradwire/gradwire/ops"
	"github.com/gradwire/gradwire/tensor"
)

// maxThreads is far above any machine, and keeps a mistyped count from exhausting memory.
const maxThreads = 1024

type device struct {
	pool *parallel.Pool
	// scratchBytes adds up what one kernel asks for. Each builder gets a device of its own for it.
	scratchBytes float64
}

// New returns the CPU as a device that uses the given number of threads, or every core if that is 0.
func New(threads int) exec.Device { return &device{pool: parallel.New(min(threads, maxThreads))} }

func (d *device) Name() string {
	name := "CPU · " + humanize.Count(d.pool.Threads(), "thread")
	if isa.SIMD {
		name += " · " + isa.Name
	}
	return name
}

func (*device) Available() int64 { return memory.Available() }

func (*device) Allocate(size int) (exec.Buffer, error) {
	return exec.Buffer{Host: tensor.Zeros(tensor.Bool, size).Bytes()}, nil
}

func (*device) Upload(t *tensor.Tensor) (exec.Buffer, error) {
	return exec.Buffer{Host: t.Bytes()}, nil
}

func (*device) Free(exec.Buffer) {}

func (*device) Write(dst exec.Buffer, src []byte) error {
	copy(dst.Host, src)
	return nil
}

func (d *device) Read(dst []byte, src exec.Buffer) error {
	copyBytes(d.pool, dst, src.Host)
	return nil
}

func (*device) Wait() error { return nil }

func (*device) Supports(op string) bool {
	_, ok := kernels.Get(op)
	return ok
}

func (d *device) Prepare(call *ops.Call) (exec.Kernel, error) {
	build, ok := kernels.Get(call.Def.Name)
	if !ok {
		return nil, fmt.Errorf("the CPU has no kernel for %s", call.Def.Name)
	}
	return d.prepare(func(own *device) exec.Kernel { return build(own, call) })
}

// prepare builds a kernel, if there is room for the working space that it asks for.
func (d *device) prepare(build func(*device) exec.Kernel) (exec.Kernel, error) {
	own := &device{pool: d.pool}
	kernel := build(own)
	if err := own.checkScratch(); err != nil {
		return nil, err
	}
	return kernel, nil
}

// The element types that kernels are written for. A bool is a uint8 that is 0 or 1. The narrow ones are only moved and cast.
type (
	float   interface{ float32 | float64 }
	integer interface{ int32 | int64 | uint64 }
	number  interface{ float | integer }
	element interface {
		number | uint8 | int8 | int16 | uint16 | uint32
	}
)

func view[T element](b exec.Buffer) []T {
	return unsafe.Slice((*T)(unsafe.Pointer(unsafe.SliceData(b.Host))), len(b.Host)/int(unsafe.Sizeof(T(0))))
}

// grain is about how many elements are worth handing to another thread.
const grain = 1 << 15

// parallelFor returns a kernel that covers [0, count) in pieces, where one item is about weight elements of work.
func (d *device) parallelFor(count, weight int, body func(l *exec.Launch, from, to int)) exec.Kernel {
	piece := max(grain/max(weight, 1), 1)
	if count <= piece {
		return func(l *exec.Launch) error {
			body(l, 0, count)
			return nil
		}
	}
	// An even number of pieces of one size leaves no thread of two idle.
	pairs := ceilDiv(count, 2*piece)
	piece = ceilDiv(count, 2*pairs)
	return d.tasks(ceilDiv(count, piece), func(l *exec.Launch, _, task int) {
		body(l, task*piece, min((task+1)*piece, count))
	})
}

// tasks returns a kernel that runs each task once, and stops early if it is cancelled.
func (d *device) tasks(count int, body func(l *exec.Launch, worker, task int)) exec.Kernel {
	var current *exec.Launch
	work := func(worker, task int) {
		if current.Context.Err() == nil {
			body(current, worker, task)
		}
	}
	return func(l *exec.Launch) error {
		current = l
		d.pool.For(count, work)
		return l.Context.Err()
	}
}

// poolWithin returns the threads that each of count tasks may use for itself.
func (d *device) poolWithin(count int) *parallel.Pool {
	if count == 1 {
		return d.pool
	}
	return nil
}

// sequence returns a kernel that runs each of kernels in turn.
func sequence(kernels ...exec.Kernel) exec.Kernel {
	return func(l *exec.Launch) error {
		for _, kernel := range kernels {
			if err := kernel(l); err != nil {
				return err
			}
		}
		return nil
	}
}

func clearOutput(l *exec.Launch) error {
	clear(l.Out[0].Host)
	return nil
}

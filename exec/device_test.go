package exec_test

import (
	"github.com/gradwire/gradwire/exec"
	"github.com/gradwire/gradwire/exec/cpu"
	"github.com/gradwire/gradwire/ops"
	"github.com/gradwire/gradwire/tensor"
)

type values = []ops.Value

// watched is the CPU with a small memory, and a count of what it is asked to do.
type watched struct {
	exec.Device
	capacity           int64
	held, allocations  int64
	allocated          map[*byte]bool
	launches, copiedIn int
	// before runs ahead of each kernel, and may be nil.
	before func(op string)
}

func newWatched() *watched {
	return &watched{Device: cpu.New(1), capacity: 96 << 20, allocated: map[*byte]bool{}}
}

func (w *watched) Available() int64 { return w.capacity - w.held }

func (w *watched) Allocate(size int) (exec.Buffer, error) {
	buffer, err := w.Device.Allocate(size)
	if size > 0 {
		w.allocations++
		w.held += int64(size)
		w.allocated[&buffer.Host[0]] = true
	}
	return buffer, err
}

func (w *watched) Free(b exec.Buffer) {
	if len(b.Host) > 0 && w.allocated[&b.Host[0]] {
		w.held -= int64(len(b.Host))
		delete(w.allocated, &b.Host[0])
	}
}

func (w *watched) Write(dst exec.Buffer, src []byte) error {
	w.copiedIn += len(src)
	return w.Device.Write(dst, src)
}

func (w *watched) Prepare(call *ops.Call) (exec.Kernel, error) {
	kernel, err := w.Device.Prepare(call)
	return func(l *exec.Launch) error {
		if w.launches++; w.before != nil {
			w.before(call.Def.Name)
		}
		return kernel(l)
	}, err
}

// atRunTime returns a vector of int64 whose elements no check or plan can know.
func atRunTime(g *ops.Graph, elements ...float64) ops.Value {
	return g.Variable("", tensor.Vector(elements...)).Cast(tensor.Int64)
}

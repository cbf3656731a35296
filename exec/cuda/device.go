package cuda

import (
	"errors"
	"fmt"
	"runtime"
	"sync"

	"github.com/gradwire/gradwire/exec"
	"github.com/gradwire/gradwire/exec/cpu"
	"github.com/gradwire/gradwire/exec/cuda/internal/driver"
	"github.com/gradwire/gradwire/exec/internal/flow"
	"github.com/gradwire/gradwire/ops"
	"github.com/gradwire/gradwire/tensor"
)

// settings say how a GPU is used.
type settings struct {
	gpu  driver.GPU
	tf32 bool
	// careful waits after each node, so that a fault names the right one, and gives
	// each buffer an allocation of its own, so that a checker sees an overrun.
	careful bool
}

type device struct {
	settings
	context   driver.Context
	host      exec.Device
	functions *functions

	// mutex guards what follows, and the context. It is held for all of a node's launches.
	mutex sync.Mutex
	arena *arena
	// lost is why nothing more can be done, or nil.
	lost error
}

var _ interface {
	exec.Accelerator
	exec.NonFiniteScanner
	exec.InPlaceScatterer
	exec.Timer
	exec.TypedDevice
	flow.Optimizer
} = (*device)(nil)

func newDevice(s settings, context driver.Context, compiler driver.Compiler) *device {
	d := &device{settings: s, context: context, host: cpu.New(0), arena: newArena(context, s.careful)}
	d.functions = newFunctions(d, compiler)
	return d
}

// do runs work with the device to itself and the context current. Binding the caller's own
// thread costs a fraction of what handing each launch to another goroutine would.
func (d *device) do(work func() error) error {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	if d.lost != nil {
		return d.lost
	}
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	err := d.context.Bind()
	if err == nil {
		err = work()
	}
	if err != nil && errors.Is(err, driver.ErrLost) {
		d.lost = fmt.Errorf("%w, at an earlier node or run. Choose the CPU, or start Gradwire again", err)
		if d.careful {
			return err
		}
		return fmt.Errorf("%w, at this node or one before it. Choose the CPU, or start again with GRADWIRE_CUDA_DEBUG=1 to find which", err)
	}
	return err
}

func (d *device) Name() string {
	name := fmt.Sprintf("CUDA %d · %s", d.gpu.Ordinal, d.gpu.Name)
	switch {
	case !d.context.HasBLAS():
		name += " · no cuBLAS"
	case d.tf32:
		name += " · TF32"
	}
	return name
}

// Available gives all of a lost device's memory, so that the error is the loss and not a shortage.
func (d *device) Available() int64 {
	var free int64
	if err := d.do(func() (err error) {
		free, err = d.context.FreeMemory()
		free += d.arena.idle
		return err
	}); err != nil {
		return d.gpu.Memory
	}
	return free
}

func (d *device) Allocate(size int) (b exec.Buffer, err error) {
	err = d.do(func() (err error) {
		b.Address, err = d.arena.take(size)
		return err
	})
	return b, err
}

// Upload remembers t, which is as current as the copy for as long as the buffer lives.
func (d *device) Upload(t *tensor.Tensor) (b exec.Buffer, err error) {
	if t.Len() == 0 {
		return b, nil
	}
	err = d.do(func() (err error) {
		if b.Address, err = d.arena.take(len(t.Bytes())); err != nil {
			return err
		}
		if err := d.context.Write(b.Address, t.Bytes()); err != nil {
			return errors.Join(err, d.arena.release(b.Address))
		}
		d.arena.used[b.Address].original = t
		return nil
	})
	return b, err
}

func (d *device) Free(b exec.Buffer) {
	_ = d.do(func() error { return d.arena.release(b.Address) }) // it fails only on a lost device, which the next use reports
}

func (d *device) Write(dst exec.Buffer, src []byte) error {
	if len(src) == 0 {
		return nil
	}
	return d.do(func() error { return d.context.Write(dst.Address, src) })
}

func (d *device) Read(dst []byte, src exec.Buffer) error {
	if len(dst) == 0 {
		return nil
	}
	return d.do(func() error { return d.read(dst, src.Address) })
}

// read copies from the GPU only what the host does not have.
func (d *device) read(dst []byte, address uint64) error {
	if t := d.arena.original(address); t != nil {
		copy(dst, t.Bytes())
		return nil
	}
	return d.context.Read(dst, address)
}

// Wait leaves the device free meanwhile for other machines' launches.
func (d *device) Wait() error {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	err := d.context.Bind()
	if err == nil {
		err = d.context.Synchronize()
	}
	if err == nil {
		return nil
	}
	return d.do(func() error { return err })
}

func (*device) Supports(op string) bool { return builders[op] != nil }

func (d *device) Prepare(call *ops.Call) (exec.Kernel, error) {
	build := builders[call.Def.Name]
	if build == nil {
		return nil, fmt.Errorf("CUDA has no kernel for %s", call.Def.Name)
	}
	return d.prepare(func(p *program) { build(p, call) })
}

// Host returns the device for the ops that have only a CPU kernel.
func (d *device) Host() exec.Device { return d.host }

// NonFinite reports whether a buffer's first count elements hold a NaN or an infinity, and copies only that answer to the host.
func (d *device) NonFinite(b exec.Buffer, dtype tensor.DType, count int) (nan, inf bool, err error) {
	if !dtype.IsFloat() || count == 0 {
		return false, false, nil
	}
	f, err := d.functions.get(nonFiniteSource.with(alias("T", dtype), macro("VALUE", valueCode("element", dtype))))
	if err != nil {
		return false, false, err
	}
	var found [8]byte
	err = d.do(func() error {
		const mostBlocks = 4096
		flags, err := d.arena.take(len(found))
		if err != nil {
			return err
		}
		if err = d.context.Clear(flags, len(found)); err == nil {
			err = d.context.Launch(f, min(partsOf(count, blockSize), mostBlocks), blockSize, []uint64{flags, b.Address, uint64(count)})
		}
		if err == nil {
			err = d.context.Read(found[:], flags)
		}
		return errors.Join(err, d.arena.release(flags))
	})
	return found[0] != 0, found[4] != 0, err
}

//go:build cuda

package cuda

import (
	"testing"

	"github.com/gradwire/gradwire/exec"
	"github.com/gradwire/gradwire/exec/cuda/internal/driver"
)

// Setup says how a test's device differs from a user's.
type Setup struct {
	Careful, NoBLAS, TF32 bool
	// Count, if set, counts the device's calls. Only one goroutine may then use it.
	Count *Counts
}

// Counts is what a device has asked of the driver.
type Counts struct{ Launches, Products, Waits, Allocations, Uploaded, Downloaded, Compilations int }

// Open returns a device on the first GPU that no other test has.
func Open(t testing.TB, setup Setup) exec.Device {
	t.Helper()
	gpus, err := driver.GPUs()
	if err != nil {
		t.Fatalf("%v\nThese tests need a GPU, or the stand-in that `make test-cuda` gives them.", err)
	}
	context, compiler, err := driver.Open(gpus[0], setup.TF32)
	if err != nil {
		t.Fatal(err)
	}
	if setup.NoBLAS {
		context = withoutBLAS{context}
	}
	if setup.Count != nil {
		counter := counting{context, compiler, setup.Count}
		context, compiler = counter, counter
	}
	return newDevice(settings{gpus[0], setup.TF32, setup.Careful}, context, compiler)
}

// SetPatchBudget makes convolutions work in smaller chunks until the test ends.
func SetPatchBudget(t testing.TB, bytes int) {
	old := patchBudget
	t.Cleanup(func() { patchBudget = old })
	patchBudget = bytes
}

// BuffersInUse counts what has been allocated and not freed.
func BuffersInUse(d exec.Device) int { return len(d.(*device).arena.used) }

type withoutBLAS struct{ driver.Context }

func (withoutBLAS) HasBLAS() bool { return false }

type counting struct {
	driver.Context
	driver.Compiler
	*Counts
}

func (c counting) Launch(f driver.Function, blocks, threads int, words []uint64) error {
	c.Launches++
	return c.Context.Launch(f, blocks, threads, words)
}

func (c counting) Multiply(p *driver.Product) error {
	c.Products++
	return c.Context.Multiply(p)
}

func (c counting) Synchronize() error {
	c.Waits++
	return c.Context.Synchronize()
}

func (c counting) Allocate(size int) (uint64, error) {
	c.Allocations++
	return c.Context.Allocate(size)
}

func (c counting) Write(dst uint64, src []byte) error {
	c.Uploaded += len(src)
	return c.Context.Write(dst, src)
}

func (c counting) Read(dst []byte, src uint64) error {
	c.Waits, c.Downloaded = c.Waits+1, c.Downloaded+len(dst)
	return c.Context.Read(dst, src)
}

func (c counting) Compile(source string) ([]byte, error) {
	c.Compilations++
	return c.Compiler.Compile(source)
}

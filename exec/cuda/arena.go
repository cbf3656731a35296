package cuda

import (
	"errors"
	"fmt"
	"math/bits"

	"github.com/gradwire/gradwire/exec/cuda/internal/driver"
	"github.com/gradwire/gradwire/internal/base/humanize"
	"github.com/gradwire/gradwire/tensor"
)

const (
	// alignment suits the widest load of any kernel, cuBLAS's too.
	alignment = 256
	// leastSlab is the least that the arena asks the driver for, and mostKept the most that it holds with nothing in use.
	leastSlab, mostKept = 32 << 20, 64 << 20
)

// slabs is where an arena gets memory.
type slabs interface {
	Allocate(size int) (address uint64, err error)
	Free(address uint64) error
	Synchronize() error
}

// block is part of a slab.
type block struct {
	address uint64
	size    int
	// before and after are its neighbours in the slab.
	before, after *block
	// free blocks know their place in their class.
	free  bool
	place int
	// A block in use knows the tensor that it is a copy of, if any.
	original *tensor.Tensor
}

// arena cuts buffers from a few large allocations, since the driver's own are slow and wait for the GPU.
// No two free blocks are neighbours. The address 0 is a buffer of no bytes.
type arena struct {
	source slabs
	// exact makes each buffer a slab of its own.
	exact bool
	used  map[uint64]*block
	// classes holds the free blocks, by the number of bits in their sizes. idle adds up those sizes.
	classes [65][]*block
	idle    int64
	// spare holds records that describe nothing.
	spare []*block
}

func newArena(source slabs, exact bool) *arena {
	return &arena{source: source, exact: exact, used: map[uint64]*block{}}
}

func (a *arena) original(address uint64) *tensor.Tensor {
	if b := a.used[address]; b != nil {
		return b.original
	}
	return nil
}

func (a *arena) take(asked int) (address uint64, err error) {
	if asked == 0 {
		return 0, nil
	}
	size := roundUp(asked, alignment)
	if a.exact {
		size = asked
	}
	b := a.fit(size)
	if b == nil {
		if b, err = a.grow(size); err != nil {
			return 0, err
		}
	}
	if b.size > size {
		rest := a.record(block{address: b.address + uint64(size), size: b.size - size, before: b, after: b.after})
		if b.after != nil {
			b.after.before = rest
		}
		b.size, b.after = size, rest
		a.list(rest)
	}
	a.used[b.address] = b
	return b.address, nil
}

// fit takes a free block of at least size bytes off its list, or returns nil.
func (a *arena) fit(size int) *block {
	for _, class := range a.classes[bits.Len(uint(size)):] {
		for i := len(class) - 1; i >= 0; i-- {
			if b := class[i]; b.size >= size {
				a.unlist(b)
				return b
			}
		}
	}
	return nil
}

// grow returns a new slab.
func (a *arena) grow(size int) (*block, error) {
	generous := max(size, leastSlab)
	if a.exact {
		generous = size
	}
	address, err := a.source.Allocate(generous)
	if errors.Is(err, driver.ErrOutOfMemory) {
		if err = a.trim(); err == nil {
			generous = size
			address, err = a.source.Allocate(size)
		}
	}
	if errors.Is(err, driver.ErrOutOfMemory) {
		return nil, fmt.Errorf("%w: there is no room for %s more", err, humanize.Bytes(int64(size)))
	}
	if err != nil {
		return nil, err
	}
	return a.record(block{address: address, size: generous}), nil
}

func (a *arena) release(address uint64) error {
	b := a.used[address]
	if b == nil {
		return nil
	}
	delete(a.used, address)
	b.original = nil
	if next := b.after; next != nil && next.free {
		a.unlist(next)
		a.absorbNext(b)
	}
	if previous := b.before; previous != nil && previous.free {
		a.unlist(previous)
		a.absorbNext(previous)
		b = previous
	}
	a.list(b)
	if a.exact || len(a.used) == 0 && a.idle > mostKept {
		return a.trim()
	}
	return nil
}

func (a *arena) absorbNext(b *block) {
	next := b.after
	b.size, b.after = b.size+next.size, next.after
	if b.after != nil {
		b.after.before = b
	}
	a.spare = append(a.spare, next)
}

// trim gives back the slabs that hold nothing, once the launches that used them have finished.
func (a *arena) trim() error {
	err := a.source.Synchronize()
	for class := range a.classes {
		for i := len(a.classes[class]) - 1; i >= 0 && err == nil; i-- {
			if b := a.classes[class][i]; b.before == nil && b.after == nil {
				a.unlist(b)
				err = a.source.Free(b.address)
			}
		}
	}
	return err
}

func (a *arena) record(value block) *block {
	var b *block
	if last := len(a.spare) - 1; last >= 0 {
		b, a.spare = a.spare[last], a.spare[:last]
	} else {
		b = new(block)
	}
	*b = value
	return b
}

func (a *arena) list(b *block) {
	class := &a.classes[bits.Len(uint(b.size))]
	b.free, b.place, *class = true, len(*class), append(*class, b)
	a.idle += int64(b.size)
}

func (a *arena) unlist(b *block) {
	class := &a.classes[bits.Len(uint(b.size))]
	last := (*class)[len(*class)-1]
	(*class)[b.place], last.place = last, b.place
	b.free, *class = false, (*class)[:len(*class)-1]
	a.idle -= int64(b.size)
}

// partsOf divides, rounding up.
func partsOf(total, part int) int { return (total + part - 1) / part }

func roundUp(n, multiple int) int { return partsOf(n, multiple) * multiple }

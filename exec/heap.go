package exec

import (
	"fmt"

	"github.com/gradwire/gradwire/internal/base/humanize"
	"github.com/gradwire/gradwire/internal/base/mapped"
	"github.com/gradwire/gradwire/internal/base/memory"
	"github.com/gradwire/gradwire/tensor"
)

// datum is a value in a running machine. The zero datum is a slot with nothing in it.
type datum struct {
	*cell
	shape tensor.Shape
}

// cell is a tensor's memory or one entry of a stack, shared by reference count.
type cell struct {
	refs   int
	buffer Buffer
	// home takes the cell back when it is dead.
	home *bin
	// uploaded cells hold a buffer from Device.Upload, which may be the caller's memory. size counts its bytes.
	uploaded bool
	// finite marks an upload that a scan found to be so, which spares a weight the scan in later runs.
	finite bool
	// visit is the number of the last walk that counted the cell.
	visit uint32
	size  int
	// A stack's entry holds its top and the rest. The empty stack holds neither.
	// A tensor that is the first rows of another holds that one as its rest.
	top  datum
	rest *cell
	// patch may say how a tensor was made from an earlier version of it.
	patch *patch
}

func (d datum) retained() datum {
	d.refs++
	return d
}

// bin holds dead cells of one size, so that a steady run allocates nothing.
type bin struct {
	size int
	idle []*cell
}

const (
	// cellCost is about what the host spends on a cell besides its buffer.
	cellCost = 128
	// cellsAtOnce are made together, so that a plan of many small steps finds them in the cache.
	cellsAtOnce = 64
	// askEvery is how much may be allocated between looks at the memory left, and how much must stay free.
	askEvery = 32 << 20
)

// heap hands out a machine's cells.
type heap struct {
	device           Device
	bins             map[int]*bin
	entries, uploads bin
	// files are the mapped ones that the run reads.
	files mapped.Set
	// live counts the bytes in cells that are referred to.
	live int64
	// unasked counts the bytes allocated since the device was last asked what it has left.
	unasked int
	// sinceTrim counts the bytes allocated for sizes that a plan could not foresee.
	sinceTrim int
	dying     []*cell
	// fresh has the cells that have never been used.
	fresh []cell
}

func (h *heap) bin(size int) *bin {
	if h.bins[size] == nil {
		h.bins[size] = &bin{size: size}
	}
	return h.bins[size]
}

// take returns a cell with one reference.
func (h *heap) take(b *bin) (*cell, error) {
	if last := len(b.idle) - 1; last >= 0 {
		c := b.idle[last]
		b.idle, c.refs = b.idle[:last], 1
		h.live += int64(b.size)
		return c, nil
	}
	if err := h.makeRoom(b.size + cellCost); err != nil {
		return nil, err
	}
	if b == &h.entries || b == &h.uploads {
		return &cell{refs: 1, home: b}, nil
	}
	buffer, err := h.device.Allocate(b.size)
	if err != nil {
		// What is available may be in pieces, with dead buffers between them.
		h.trim()
		if buffer, err = h.device.Allocate(b.size); err != nil {
			return nil, err
		}
	}
	h.live += int64(b.size)
	if len(h.fresh) == 0 {
		h.fresh = make([]cell, cellsAtOnce)
	}
	c := &h.fresh[0]
	h.fresh, *c = h.fresh[1:], cell{refs: 1, buffer: buffer, home: b, size: b.size}
	return c, nil
}

// upload returns a cell with one reference that holds data.
func (h *heap) upload(data *tensor.Tensor) (*cell, error) {
	if err := data.Verify(); err != nil {
		return nil, err
	}
	h.files = h.files.With(mapped.Of(data.Bytes()))
	c, err := h.take(&h.uploads)
	if err != nil {
		return nil, err
	}
	if c.buffer, err = h.device.Upload(data); err != nil {
		// Dead buffers may be all that is in the way.
		h.trim()
		if c.buffer, err = h.device.Upload(data); err != nil {
			return nil, err
		}
	}
	c.uploaded, c.finite, c.size = true, false, len(data.Bytes())
	h.live += int64(c.size)
	return c, nil
}

func (h *heap) makeRoom(size int) error {
	if h.unasked += size; h.unasked < askEvery {
		return nil
	}
	h.unasked = 0
	if int64(size+askEvery) > h.device.Available() {
		h.trim()
		memory.Reclaim()
		if left := h.device.Available(); int64(size+askEvery) > left {
			return fmt.Errorf("out of memory: it needs %s more, and only %s is available",
				humanize.Bytes(int64(size)), humanize.Bytes(max(left-askEvery, 0)))
		}
	}
	return nil
}

// unforeseen returns the bin for a size found at run time. Sizes that keep
// changing would each leave a dead buffer behind, so those are freed now and then.
func (h *heap) unforeseen(size int) *bin {
	if h.sinceTrim += size + cellCost; h.sinceTrim > askEvery {
		h.trim()
	}
	return h.bin(size)
}

// trim frees the dead cells.
func (h *heap) trim() {
	for _, b := range h.bins {
		for _, c := range b.idle {
			h.device.Free(c.buffer)
			c.buffer = Buffer{} // the cells made with it keep it in memory
		}
		b.idle = nil
	}
	h.entries.idle, h.sinceTrim = nil, 0
}

// release drops a reference to c, which may be nil. A long stack dies without recursion.
func (h *heap) release(c *cell) {
	for {
		if c != nil {
			if c.refs--; c.refs == 0 {
				h.bury(c)
			}
		}
		last := len(h.dying) - 1
		if last < 0 {
			return
		}
		c, h.dying = h.dying[last], h.dying[:last]
	}
}

func (h *heap) bury(c *cell) {
	if c.rest != nil {
		h.dying = append(h.dying, c.rest, c.top.cell)
	}
	h.dropPatch(c)
	c.top, c.rest = datum{}, nil
	if h.live -= int64(c.size); c.uploaded {
		h.device.Free(c.buffer)
		c.buffer = Buffer{}
	}
	c.home.idle = append(c.home.idle, c)
}

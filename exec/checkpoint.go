package exec

import (
	"slices"
	"unsafe"
)

// Checkpoint is a state of a Stepper's run. It copies no buffer: each is written once, so keeping a reference is enough.
type Checkpoint struct {
	slots    []datum
	position int
	passes   []int64
	// done lists the folded steps that had run.
	done []int
}

// Size returns about how many bytes the checkpoint takes on the host, besides its buffers.
func (c *Checkpoint) Size() int64 {
	return int64(len(c.slots)+1)*int64(unsafe.Sizeof(datum{})+cellCost) + 8*int64(len(c.done)+len(c.passes))
}

// Copies returns the bytes that the run must copy because the checkpoint holds buffers which it would have patched in place.
func (c *Checkpoint) Copies() (bytes int64) {
	for _, d := range c.slots {
		if d.cell != nil && d.patch.cells()[0] != nil {
			bytes += int64(d.size)
		}
	}
	return bytes
}

// Checkpoint records the run as it is now, until Release.
func (s *Stepper) Checkpoint() *Checkpoint {
	c := &Checkpoint{slots: slices.Clone(s.slots), position: s.position, passes: s.Passes()}
	retainAll(c.slots)
	for i := range s.prepared {
		if s.prepared[i].done {
			c.done = append(c.done, i)
		}
	}
	return c
}

func retainAll(slots []datum) {
	for _, d := range slots {
		if d.cell != nil {
			d.retained()
		}
	}
}

// Restore winds the run to a checkpoint that was taken since it started.
func (s *Stepper) Restore(c *Checkpoint) {
	s.forgetLast()
	retainAll(c.slots)
	for _, d := range s.slots {
		s.heap.release(d.cell)
	}
	copy(s.slots, c.slots)
	s.position, s.passes = c.position, append(s.passes[:0], c.passes...)
	for i := range s.prepared {
		s.prepared[i].done = false
	}
	for _, i := range c.done {
		s.prepared[i].done = true
	}
}

// Release ends a checkpoint, and returns the bytes of the buffers that only it held.
func (s *Stepper) Release(c *Checkpoint) int64 {
	before := s.heap.live
	for _, d := range c.slots {
		s.heap.release(d.cell)
	}
	c.slots = nil
	return before - s.heap.live
}

// Retained returns the bytes of the buffers that only checkpoints hold. Counting them takes a walk over
// the run's values, so where they cannot come to more than enough, it returns a bound that is no greater.
func (s *Stepper) Retained(enough int64) int64 {
	retained := s.heap.live
	if retained <= enough {
		return retained
	}
	s.walks++
	var work []*cell
	for _, d := range s.slots {
		work = append(work, d.cell)
	}
	for _, held := range s.residents {
		work = append(work, held.cell)
	}
	for _, held := range s.operands {
		work = append(work, held.d.cell)
	}
	for len(work) > 0 {
		c := work[len(work)-1]
		if work = work[:len(work)-1]; c != nil && c.visit != s.walks {
			c.visit, retained = s.walks, retained-int64(c.size)
			patched := c.patch.cells()
			work = append(append(work, c.rest, c.top.cell), patched[:]...)
		}
	}
	return retained
}

package exec

import (
	"slices"

	"github.com/gradwire/gradwire/ops"
)

// A loop that changes a few elements of a large tensor in each pass should not copy the rest each time. But the tensor
// cannot be changed in place, since the loop's carry and a debugger still show it. So each result remembers the version
// that it was made from, and the patch that made it. Once nothing else refers to an earlier version, its buffer is
// brought up to date by applying the patches since then, and becomes the next result.

// mostVersions bounds how far back a buffer is looked for, and so what a result keeps alive.
const mostVersions = 32

// patch says how a cell was made from an earlier one. It has a reference to each of its cells, or is empty.
type patch struct {
	earlier, indices, updates *cell
	kernel                    Kernel
}

// patches reports whether a prepared step gains by patching.
func (m *Machine) patches(in *instruction, state *prepared) bool {
	const leastSaving = 4
	_, able := m.plan.device.(InPlaceScatterer)
	return able && len(m.passes) > 0 && !in.onHost && state.call.Def.Is(ops.Scatter) &&
		leastSaving*state.call.Inputs[2].Shape.Size() < state.call.Inputs[0].Shape.Size()
}

// history appends the versions that c was made from, newest first. It forgets those before the oldest that still has a buffer.
func (h *heap) history(versions []*cell, c *cell) []*cell {
	for versions = append(versions, c); len(versions) < mostVersions && c.patch.cells()[0] != nil; versions = append(versions, c) {
		c = c.patch.earlier
	}
	for len(versions) > 1 && versions[len(versions)-1].home == &h.entries {
		versions = versions[:len(versions)-1]
	}
	h.forget(versions[len(versions)-1])
	return versions
}

// reclaim takes the buffer of the version before later, to which nothing else refers. An empty cell keeps its place in the history.
func (h *heap) reclaim(later *cell) (*cell, error) {
	empty, err := h.take(&h.entries)
	if err != nil {
		return nil, err
	}
	taken := later.patch.earlier
	later.patch.earlier, empty.patch, taken.patch = empty, taken.patch, empty.patch
	return taken, nil
}

func (m *Machine) applyPatch(in *instruction, state *prepared) (err error) {
	x, size := m.get(in.in[0]).cell, state.results[0].bin
	var room [mostVersions]*cell
	versions := m.heap.history(room[:0], x)
	spare := len(versions) - 1
	for spare > 0 && (versions[spare].refs > 1 || versions[spare].home != size) {
		spare--
	}
	var result *cell
	if spare > 0 {
		result, err = m.heap.reclaim(versions[spare-1])
	} else {
		result, err = m.heap.take(size)
	}
	if err != nil {
		return err
	}
	m.give(datum{result, state.call.Outputs[0].Shape})
	from := versions[spare]
	for _, v := range slices.Backward(versions[:spare]) {
		if err := m.launchPatch(v.patch, from, result); err != nil {
			return err
		}
	}
	next := patch{x, m.get(in.in[1]).cell, m.get(in.in[2]).cell, state.kernel}
	if err := m.launchPatch(&next, from, result); err != nil || x.home != size {
		return err // a fed tensor, or part of another, is not ours to write
	}
	if result.patch == nil {
		result.patch = new(patch)
	}
	*result.patch = next
	for _, held := range next.cells() {
		held.refs++
	}
	return nil
}

func (m *Machine) launchPatch(p *patch, from, to *cell) error {
	l := &m.launch
	l.In, l.Out = append(l.In[:0], from.buffer, p.indices.buffer, p.updates.buffer), append(l.Out[:0], to.buffer)
	return p.kernel(l)
}

func (p *patch) cells() [3]*cell {
	if p == nil {
		return [3]*cell{}
	}
	return [3]*cell{p.earlier, p.indices, p.updates}
}

// forget lets go of the versions before c.
func (h *heap) forget(c *cell) {
	h.dropPatch(c)
	h.release(nil)
}

// dropPatch leaves the references of c's patch for release to drop.
func (h *heap) dropPatch(c *cell) {
	if cells := c.patch.cells(); cells[0] != nil {
		h.dying, *c.patch = append(h.dying, cells[:]...), patch{}
	}
}

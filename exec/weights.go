package exec

import (
	"cmp"
	"errors"

	"github.com/gradwire/gradwire/internal/base/mapped"
	"github.com/gradwire/gradwire/ops"
	"github.com/gradwire/gradwire/tensor"
)

// Update gives a variable that stores a tensor a new value between runs, as a step of training does.
type Update struct {
	Variable, Next ops.Value
}

// weight is a tensor that a node stores and that the plan reads without its being fed.
type weight struct {
	data *tensor.Tensor
	// file is the mapped file that data lies in, or nil.
	file *mapped.File
	// fixed says that the plan computes things from it once, and keeps those.
	fixed bool
	// next holds its Update, or is nil. nextAt is that slot's index.
	next   *slot
	nextAt int
}

// resident is a machine's copy of a weight on the device.
type resident struct {
	datum
	// version is that of the stored tensor when the two last agreed.
	version uint64
	// ahead says that the copy has been updated since.
	ahead bool
}

// weightFor returns the index of the node's weight.
func (c *compiler) weightFor(n *ops.Node) int {
	index, known := c.weightOf[n]
	if !known {
		index, c.weightOf[n] = len(c.weights), len(c.weights)
		c.weights = append(c.weights, weight{data: n.Stored(), file: mapped.Of(n.Stored().Bytes())})
	}
	return index
}

// findWeights runs once the graph is lowered. With nothing fed, the variables are
// the inputs, so none is fixed: a run would otherwise have nothing left to do.
func (c *compiler) findWeights(top *block) error {
	for _, u := range c.options.Updates {
		n, next := u.Variable.Node(), c.kept[u.Next]
		switch expected := c.fed[u.Variable]; {
		case n.Op() != "variable" || n.Stored() == nil || c.options.Feeds[u.Variable] != nil:
			return n.Errorf("cannot be updated: only a variable that stores a tensor, and is not fed, can")
		case next.Stack > 0 || next.DType != n.Stored().DType() || !next.Shape.Equal(n.Stored().Shape()):
			return n.Errorf("stores %v, but its update is %v", ops.OperandOf(n.Stored()).Type, next.Type)
		case expected != nil && expected.decisive:
			return n.Errorf("cannot be updated: a shape or a lazy case depends on its value")
		}
		w := c.weightFor(n)
		c.weights[w].next, c.weights[w].nextAt = next, next.index
	}
	top.walk(func(s *step) {
		if s.action != doLoad || s.node.Stored() == nil || c.options.Feeds[s.node.Output(0)] != nil {
			return
		}
		s.weight = c.weightFor(s.node)
		w := &c.weights[s.weight]
		w.fixed = !c.options.Plain && w.next == nil && c.fed[s.node.Output(0)] == nil &&
			(len(c.options.Feeds) > 0 || s.node.Op() == "constant")
		s.stored, s.fixed = true, w.fixed
	})
	return nil
}

// refresh drops the copies of weights that have changed, and all that was computed from them.
func (m *Machine) refresh() {
	m.heap.files = m.heap.files[:0]
	for i, w := range m.plan.weights {
		m.heap.files = m.heap.files.With(w.file)
		if held := &m.residents[i]; held.version != w.data.Version() {
			m.heap.release(held.cell)
			*held = resident{version: w.data.Version()}
			m.refold = m.refold || w.fixed
		}
	}
	if m.refold {
		m.drop(m.plan.slots)
		for i := range m.prepared {
			m.prepared[i].done = false
		}
		m.refold = false
	}
}

func (m *Machine) load(in *instruction) error {
	data := m.run.Feeds[in.loads]
	// A fixed weight is loaded once, and may not be needed after it has been packed.
	stays := data == nil && in.stored && !in.fixed
	if stays && m.residents[in.weight].cell != nil {
		m.give(m.residents[in.weight].retained())
		return nil
	}
	if data == nil {
		data = in.node.Stored()
	}
	c, err := m.heap.upload(data)
	if err != nil {
		return err
	}
	m.give(datum{c, data.Shape()})
	if stays {
		m.residents[in.weight].datum = datum{c, data.Shape()}.retained()
	}
	return m.mark(Upload)
}

// Commit gives each variable of the plan's Updates its next value, for the runs that
// follow. That stays on the device: the stored tensors change only at Store.
func (m *Machine) Commit() error {
	for _, w := range m.plan.weights {
		if w.next != nil && (m.position < len(m.plan.code) || m.slots[w.nextAt].cell == nil) {
			return errors.New("the updates cannot be committed before the run has ended")
		}
	}
	for i, w := range m.plan.weights {
		if w.next == nil {
			continue
		}
		next, err := m.owned(m.slots[w.nextAt], w.next)
		if err != nil {
			return err
		}
		m.heap.forget(next.cell) // its patches may read this run's feeds
		held := &m.residents[i]
		m.heap.release(held.cell)
		held.datum, held.ahead = next, true
	}
	return nil
}

// owned returns a reference to d's elements in memory of the machine's own: an upload may share the caller's.
func (m *Machine) owned(d datum, of *slot) (datum, error) {
	if !cmp.Or(d.rest, d.cell).uploaded {
		return d.retained(), nil
	}
	data, err := m.download(d, of.DType)
	if err != nil {
		return datum{}, err
	}
	return m.copyIn(data)
}

// copyIn returns data in a new cell.
func (m *Machine) copyIn(data *tensor.Tensor) (datum, error) {
	c, err := m.heap.take(m.heap.bin(len(data.Bytes())))
	if err != nil {
		return datum{}, err
	}
	if err := m.plan.device.Write(c.buffer, data.Bytes()); err != nil {
		m.heap.release(c)
		return datum{}, err
	}
	return datum{c, data.Shape()}, nil
}

// Store writes what has been committed into the variables' stored tensors, where
// other machines see it too. Read the run's values first.
func (m *Machine) Store() error {
	for i, w := range m.plan.weights {
		if held := &m.residents[i]; held.ahead {
			if err := m.plan.device.Read(w.data.Bytes(), held.buffer); err != nil {
				return err
			}
			w.data.Changed()
			held.version, held.ahead = w.data.Version(), false
		}
	}
	return nil
}

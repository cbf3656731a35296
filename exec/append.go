package exec

import (
	"cmp"
	"fmt"
	"math/bits"

	"github.com/gradwire/gradwire/ops"
	"github.com/gradwire/gradwire/tensor"
)

// The machine does appendRow as Go does append. Its result is a cell whose rest
// is a store with room to spare, and whose buffer is the first rows of that. A
// row goes in place only after the longest result so far, whose shape the
// store's top records, so no element that a value shows is ever written again.
//
// Its gradient cuts the last row off again, and likewise shares the rows before it.

const appendOp = "appendRow"

func (m *Machine) appendRow(in *instruction, state *prepared) error {
	x, row, dtype := m.get(in.in[0]), m.get(in.in[1]), in.out[0].DType
	rows, rowSize := x.shape[0], byteSize(dtype, row.shape)
	if rows > 0 && !x.shape[1:].Equal(row.shape) {
		return fmt.Errorf("the rows so far have shape %v, not %v", x.shape[1:], row.shape)
	}
	result, err := m.heap.take(&m.heap.entries)
	if err != nil {
		return err
	}
	shape := append(append(make(tensor.Shape, 0, len(x.shape)), rows+1), row.shape...)
	m.give(datum{result, shape})

	store := x.rest
	if store != nil && store.top.shape != nil && store.top.shape.Size() == x.shape.Size() && store.size >= (rows+1)*rowSize {
		store.refs++
		result.rest = store
	} else {
		// Sizes that double come round again in the next run, so its stores are these.
		if store, err = m.heap.take(m.heap.bin(rowSize << bits.Len(uint(rows)))); err != nil {
			return err
		}
		result.rest = store
		if err := m.copy(store.buffer.part(0, rows*rowSize), x.buffer, dtype, rows*row.shape.Size(), &prepared{}); err != nil {
			return err
		}
	}
	store.top.shape, result.buffer = shape, store.buffer.part(0, (rows+1)*rowSize)
	return m.copy(store.buffer.part(rows*rowSize, rowSize), row.buffer, dtype, row.shape.Size(), state)
}

// cutsRow reports whether the step cuts the last row off a tensor whose length only a run can tell.
func (s *step) cutsRow() bool {
	return s.dynamic && !s.onHost && s.call.Def.Name == "splitLike" && len(s.out) == 2 && s.call.Int("axis") == 0 && s.out[1].Shape[0] == 1
}

// cutRow copies the row, since a device's kernels need their buffers to start aligned.
func (m *Machine) cutRow(in *instruction, state *prepared) error {
	operands, err := m.operands(in)
	if err != nil {
		return err
	}
	call, err := in.node.Recheck(operands, ops.Context{Sizes: m.plan.sizes})
	if err != nil {
		return err
	}
	x, dtype, first, second := m.get(in.in[0]), in.out[0].DType, call.Outputs[0].Shape, call.Outputs[1].Shape
	shared, err := m.heap.take(&m.heap.entries)
	if err != nil {
		return err
	}
	// The owner of the memory, so that cut after cut makes no chain.
	shared.rest = cmp.Or(x.rest, x.cell)
	shared.rest.refs++
	shared.buffer = x.buffer.part(0, byteSize(dtype, first))
	m.give(datum{shared, first})

	copied, err := m.heap.take(m.heap.unforeseen(byteSize(dtype, second)))
	if err != nil {
		return err
	}
	m.give(datum{copied, second})
	return m.copy(copied.buffer, x.buffer.part(byteSize(dtype, first), copied.size), dtype, second.Size(), state)
}

// copy moves count elements on the device. state keeps the kernel for the next copy of that many.
func (m *Machine) copy(dst, src Buffer, dtype tensor.DType, count int, state *prepared) error {
	if dst.Host != nil || count == 0 {
		copy(dst.Host, src.Host)
		return nil
	}
	if state.kernel == nil || state.call.Outputs[0].Shape[0] != count {
		call := ops.NewGraph().Input("", dtype, count).Concat(0).Node().Call()
		kernel, err := m.plan.device.Prepare(call)
		if err != nil {
			return err
		}
		state.call, state.kernel = call, kernel
	}
	l := &m.launch
	l.In, l.Out = append(l.In[:0], src), append(l.Out[:0], dst)
	return state.kernel(l)
}

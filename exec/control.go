package exec

import (
	"errors"
	"fmt"
	"math"
	"unsafe"

	"github.com/gradwire/gradwire/ops"
	"github.com/gradwire/gradwire/tensor"
)

// move hands the values in from to the slots in to, all at once and without copying.
func (m *Machine) move(from, to []*slot) error {
	for i, source := range from {
		d := m.get(source)
		if !source.static() {
			if got := (ops.Type{DType: source.DType, Shape: d.shape}); !got.Fits(to[i].Type) {
				return fmt.Errorf("value %d must stay %v, but has become %v", i, to[i].Type, got)
			}
		}
		m.give(d.retained())
	}
	m.deliver(to)
	return nil
}

func (m *Machine) enterLoop(in *instruction) error {
	if err := m.move(in.in, in.blocks[0].carries); err != nil {
		return err
	}
	m.passes = append(m.passes, 0)
	m.position++
	return nil
}

func (m *Machine) test(in *instruction) error {
	condition, err := m.number(in.block.condition)
	last := len(m.passes) - 1
	switch {
	case err != nil:
		return err
	case condition == 0:
		if m.passes = m.passes[:last]; last == 0 {
			for _, carry := range in.block.carries {
				m.heap.forget(m.get(carry).cell)
			}
		}
		return m.leave(in, in.block.carries, in.block.dropAtExit)
	case m.passes[last] >= in.limit:
		return fmt.Errorf("the loop has not ended after %d passes: mend its condition, or raise maxIterations", in.limit)
	}
	m.position++
	return nil
}

func (m *Machine) repeat(in *instruction) error {
	if err := m.move(in.block.results, in.block.carries); err != nil {
		return err
	}
	m.drop(in.block.dropAtEnd)
	m.passes[len(m.passes)-1]++
	m.position = in.jump
	return nil
}

// leave ends a loop or case with the given results.
func (m *Machine) leave(in *instruction, results, dead []*slot) error {
	if err := m.move(results, in.out); err != nil {
		return err
	}
	m.drop(dead)
	m.drop(in.drop)
	m.position = in.jump
	return nil
}

func (m *Machine) choose(in *instruction) error {
	index, err := m.number(in.in[0])
	switch {
	case err != nil:
		return err
	case index != math.Trunc(index):
		return fmt.Errorf("the index %v is not a whole number", index)
	case index >= 0 && index < float64(len(in.branches)):
		if in.branches[int(index)] == misfit {
			return fmt.Errorf("branch %v is chosen, but it does not give the types that the case was checked for", index)
		}
		m.position = in.branches[int(index)]
		return nil
	case len(in.in) == 1:
		return fmt.Errorf("the index %v is out of range: there are %d branches and no fallbacks", index, len(in.branches))
	}
	return m.leave(in, in.in[1:], nil)
}

// wordBytes is host memory for one element of any type.
func (m *Machine) wordBytes(dtype tensor.DType) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(&m.word)), dtype.Size())
}

// number reads a value with one element. An int64 is also left, exactly, in m.word.
func (m *Machine) number(s *slot) (float64, error) {
	d := m.get(s)
	if len(d.shape) > 0 && d.shape.Size() != 1 {
		return 0, fmt.Errorf("a condition or index must have one element, but this has shape %v", d.shape)
	}
	m.word[0] = 0
	err := m.plan.device.Read(m.wordBytes(s.DType), d.buffer)
	return s.DType.Float(uint64(m.word[0])), err
}

// giveBytes gives a scalar that the host computed.
func (m *Machine) giveBytes(b *bin, bytes []byte) error {
	c, err := m.heap.take(b)
	if err != nil {
		return err
	}
	m.give(datum{cell: c})
	return m.plan.device.Write(c.buffer, bytes)
}

func (m *Machine) iteration(state *prepared) error {
	if state.results == nil {
		state.results = []result{{bin: m.heap.bin(tensor.Int64.Size())}}
	}
	m.word[0] = m.passes[len(m.passes)-1]
	return m.giveBytes(state.results[0].bin, m.wordBytes(tensor.Int64))
}

func (m *Machine) ask(in *instruction) error {
	test, err := ops.LookupPredicate(in.call.Text("name"))
	inputs := make([]*tensor.Tensor, len(in.in))
	for i, s := range in.in {
		var failed error
		inputs[i], failed = m.download(m.get(s), s.DType)
		err = errors.Join(err, failed)
	}
	if err != nil {
		return err
	}
	answer, err := test(inputs)
	if err != nil {
		return err
	}
	return m.giveBytes(m.heap.bin(1), tensor.Scalar(answer).Bytes())
}

package exec

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/gradwire/gradwire/internal/base/memory"
	"github.com/gradwire/gradwire/ops"
	"github.com/gradwire/gradwire/tensor"
)

// ErrNotComputed is the cause of the error for a value whose node has not run.
var ErrNotComputed = errors.New("has not run")

func (m *Machine) find(v ops.Value) (*slot, datum, error) {
	if err := v.Err(); err != nil {
		return nil, datum{}, err
	}
	s := m.plan.kept[v]
	if s == nil {
		return nil, datum{}, v.Node().Errorf("is not among the values that the plan keeps")
	}
	if m.get(s).cell == nil {
		return nil, datum{}, v.Node().Errorf("%w", ErrNotComputed)
	}
	return s, m.get(s), nil
}

// Value returns a copy of a kept value. A stack of tensors comes as one tensor,
// with its entries along a new first axis from the bottom up.
func (m *Machine) Value(v ops.Value) (t *tensor.Tensor, err error) {
	s, d, err := m.find(v)
	switch {
	case err != nil:
		return nil, err
	case s.Stack == 0:
		t, err = m.download(d, s.DType)
	default:
		t, err = m.downloadStack(d.cell, s.Type)
	}
	if err != nil {
		return nil, v.Node().Errorf("%w", err)
	}
	return t, nil
}

// ValuesInto copies each kept value into the tensor beside it, which must have
// its type. Those tensors may be ones that were fed, or that variables store.
func (m *Machine) ValuesInto(dst []*tensor.Tensor, values []ops.Value) error {
	// A value that is itself fed data could be overwritten before its turn.
	var early map[int]*tensor.Tensor
	for i, v := range values {
		s, d, err := m.find(v)
		if err != nil {
			return err
		}
		have := ops.Type{DType: s.DType, Shape: d.shape, Stack: s.Stack}
		if dst[i] == nil || !have.Fits(ops.Type{DType: dst[i].DType(), Shape: dst[i].Shape()}) {
			return v.Node().Errorf("needs a buffer of %v", have)
		}
		if d.uploaded && i > 0 {
			if early == nil {
				early = map[int]*tensor.Tensor{}
			}
			if early[i], err = m.Value(v); err != nil {
				return err
			}
		}
	}
	for i, v := range values {
		if early[i] != nil {
			copy(dst[i].Bytes(), early[i].Bytes())
		} else if err := m.plan.device.Read(dst[i].Bytes(), m.get(m.plan.kept[v]).buffer); err != nil {
			return err
		}
		dst[i].Changed()
	}
	return m.heap.files.Verify()
}

// Sample returns up to most elements of a kept tensor, evenly spaced, without copying
// the rest of a large one. It returns nil for anything else, or if the device fails.
func (m *Machine) Sample(v ops.Value, most int) []float64 {
	// Reading this many bytes from a GPU takes little longer than reading one.
	const cheapRead = 1024
	s := m.plan.kept[v]
	if s == nil || s.Stack > 0 || m.get(s).cell == nil {
		return nil
	}
	d, size := m.get(s), s.DType.Size()
	count := d.shape.Size()
	sample := make([]float64, min(max(most, 0), count))
	whole, err := tensor.FromBytes(s.DType, d.buffer.Host, d.shape...)
	if err != nil && count*size <= len(sample)*cheapRead {
		whole, err = m.download(d, s.DType)
	}
	for i := range sample {
		at := (2*i + 1) * count / (2 * len(sample))
		if err == nil {
			sample[i] = whole.Float(at)
			continue
		}
		one := tensor.Zeros(s.DType)
		if m.plan.device.Read(one.Bytes(), d.buffer.part(at*size, size)) != nil {
			return nil
		}
		sample[i] = one.Float(0)
	}
	return sample
}

func hostTensor(dtype tensor.DType, shape tensor.Shape) (*tensor.Tensor, error) {
	if err := memory.Check(int64(byteSize(dtype, shape))); err != nil {
		return nil, fmt.Errorf("a copy %w", err)
	}
	return tensor.Zeros(dtype, shape...), nil
}

func (m *Machine) download(d datum, dtype tensor.DType) (*tensor.Tensor, error) {
	t, err := hostTensor(dtype, d.shape)
	if err != nil {
		return nil, err
	}
	return t, cmp.Or(m.plan.device.Read(t.Bytes(), d.buffer), m.heap.files.Verify())
}

func (m *Machine) downloadStack(stack *cell, t ops.Type) (*tensor.Tensor, error) {
	if t.Stack > 1 {
		return nil, errors.New("is a stack of stacks, which no one tensor can show")
	}
	var entries []datum
	for ; stack.rest != nil; stack = stack.rest {
		entries = append(entries, stack.top)
	}
	slices.Reverse(entries)
	shape := slices.Clone(t.Shape)
	for axis := range shape {
		shape[axis] = max(shape[axis], 0)
	}
	if len(entries) > 0 {
		shape = entries[0].shape
	}
	whole, err := hostTensor(t.DType, append(tensor.Shape{len(entries)}, shape...))
	size := byteSize(t.DType, shape)
	for i := 0; i < len(entries) && err == nil; i++ {
		if !entries[i].shape.Equal(shape) {
			return nil, fmt.Errorf("is a stack with entries of shapes %v and %v, which no one tensor can show", shape, entries[i].shape)
		}
		err = m.plan.device.Read(whole.Bytes()[i*size:(i+1)*size], entries[i].buffer)
	}
	return whole, cmp.Or(err, m.heap.files.Verify())
}

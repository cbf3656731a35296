package exec

import (
	"errors"
	"fmt"
	"slices"

	"github.com/gradwire/gradwire/ops"
	"github.com/gradwire/gradwire/tensor"
)

// stackAction does doEmptyStack, doPush, doPop or doAddStacks.
func (m *Machine) stackAction(in *instruction) error {
	switch in.does {
	case doPush:
		return m.giveStack(m.push(m.get(in.in[0]).retained().cell, m.get(in.in[1]).retained()))
	case doPop:
		return m.pop(in)
	case doAddStacks:
		return m.giveStack(m.addStacks(m.get(in.in[0]).cell, m.get(in.in[1]).cell, in.out[0].Type))
	}
	return m.giveStack(m.heap.take(&m.heap.entries))
}

func (m *Machine) giveStack(stack *cell, err error) error {
	if err == nil {
		m.give(datum{cell: stack})
	}
	return err
}

// push takes over the references to rest and top.
func (m *Machine) push(rest *cell, top datum) (*cell, error) {
	entry, err := m.heap.take(&m.heap.entries)
	if err != nil {
		m.heap.release(rest)
		m.heap.release(top.cell)
		return nil, err
	}
	entry.top, entry.rest = top, rest
	return entry, nil
}

func (m *Machine) pop(in *instruction) error {
	stack, element := m.get(in.in[0]), in.out[1].Type
	if stack.rest != nil {
		if got := (ops.Type{DType: element.DType, Shape: stack.top.shape}); element.Stack == 0 && !got.Fits(element) {
			return fmt.Errorf("the stack is for %v, but holds %v", element, got)
		}
		m.give(datum{cell: stack.rest}.retained())
		m.give(stack.top.retained())
		return nil
	}
	like := in.call.Inputs[1]
	if !like.Wired {
		return errors.New("the stack is empty")
	}
	m.give(stack.retained())
	if like.Stack > 0 {
		m.give(stack.retained())
		return nil
	}
	if in.in[1] != nil {
		like.Shape = m.get(in.in[1]).shape
	}
	zeros, err := m.apply("zerosLike", like.Type, like.DType)
	if err == nil {
		m.give(zeros)
	}
	return err
}

// addStacks adds entries from the top for as long as both have any, and shares the longer one's rest.
func (m *Machine) addStacks(a, b *cell, stack ops.Type) (*cell, error) {
	var pairs [][2]datum
	for ; a.rest != nil && b.rest != nil; a, b = a.rest, b.rest {
		pairs = append(pairs, [2]datum{a.top, b.top})
	}
	total := a
	if b.rest != nil {
		total = b
	}
	total.refs++
	element := stack
	element.Stack--
	for _, pair := range slices.Backward(pairs) {
		sum, err := m.addEntries(pair[0], pair[1], element)
		if err != nil {
			m.heap.release(total)
			return nil, err
		}
		if total, err = m.push(total, sum); err != nil {
			return nil, err
		}
	}
	return total, nil
}

func (m *Machine) addEntries(a, b datum, element ops.Type) (datum, error) {
	if element.Stack > 0 {
		sum, err := m.addStacks(a.cell, b.cell, element)
		return datum{cell: sum}, err
	}
	if !a.shape.Equal(b.shape) {
		return datum{}, fmt.Errorf("the stacks hold entries of shapes %v and %v", a.shape, b.shape)
	}
	element.Shape = a.shape
	wide := ops.Type{DType: element.DType.Wide(), Shape: a.shape}
	switch {
	case !element.DType.HasArithmetic():
		return datum{}, fmt.Errorf("the stacks hold %v, which has no arithmetic", element.DType)
	case wide.DType == element.DType:
		return m.apply("add", element, element.DType, a.buffer, b.buffer)
	}
	// The sum is rounded or wrapped as that of a node is.
	var terms []Buffer
	for _, term := range []datum{a, b} {
		widened, err := m.apply("cast", element, wide.DType, term.buffer)
		if err != nil {
			return datum{}, err
		}
		defer m.heap.release(widened.cell)
		terms = append(terms, widened.buffer)
	}
	sum, err := m.apply("add", wide, wide.DType, terms...)
	if err != nil {
		return datum{}, err
	}
	defer m.heap.release(sum.cell)
	return m.apply("cast", wide, element.DType, sum.buffer)
}

// apply runs an op outside any plan. Its inputs all have type t, and its result differs from that only if it is a cast.
func (m *Machine) apply(op string, t ops.Type, result tensor.DType, inputs ...Buffer) (datum, error) {
	key := op + t.String() + result.String()
	if m.helpers[key] == nil {
		g, attrs := ops.NewGraph(), ops.Attrs{}
		if result != t.DType {
			attrs["dtype"] = ops.DType(result)
		}
		standIns := slices.Repeat([]ops.Value{g.Input("", t.DType, t.Shape...)}, max(len(inputs), 1))
		kernel, err := m.plan.device.Prepare(g.Op(op, attrs, standIns...).Node().Call())
		if err != nil {
			return datum{}, err
		}
		m.helpers[key] = kernel
	}
	c, err := m.heap.take(m.heap.bin(byteSize(result, t.Shape)))
	if err != nil {
		return datum{}, err
	}
	if err := m.helpers[key](&Launch{Context: m.launch.Context, In: inputs, Out: []Buffer{c.buffer}}); err != nil {
		m.heap.release(c)
		return datum{}, err
	}
	return datum{c, t.Shape}, nil
}

package exec

import (
	"fmt"
	"slices"

	"github.com/gradwire/gradwire/ops"
	"github.com/gradwire/gradwire/tensor"
)

// prepared is what a machine remembers of one instruction.
type prepared struct {
	call *ops.Call
	// kernel is nil for a view.
	kernel  Kernel
	results []result
	done    bool
	// patches says that the step goes by applyPatch.
	patches bool
	// These are for the instruction that repeats a loop.
	tight      *tightLoop
	triedTight bool
}

// result is the shape of an output, and the bin that its memory comes from.
type result struct {
	*bin
	shape tensor.Shape
}

func (m *Machine) compute(in *instruction, state *prepared) error {
	if in.appends {
		return m.appendRow(in, state)
	}
	if in.cutsRow() {
		return m.cutRow(in, state)
	}
	if state.call == nil || in.dynamic {
		if err := m.prepare(in, state); err != nil {
			return err
		}
	}
	if state.kernel == nil {
		m.give(datum{m.slots[in.inAt[0]].retained().cell, state.call.Outputs[0].Shape})
		return nil
	}
	if state.patches {
		return m.applyPatch(in, state)
	}
	l := &m.launch
	l.In, l.Out = l.In[:0], l.Out[:0]
	for _, index := range in.inAt {
		var buffer Buffer
		if index != noSlot {
			buffer = m.slots[index].buffer
		}
		l.In = append(l.In, buffer)
	}
	for i, r := range state.results {
		c, err := m.heap.take(r.bin)
		if err != nil {
			return fmt.Errorf("%v: %w", state.call.Outputs[i].Type, err)
		}
		m.give(datum{c, r.shape})
		l.Out = append(l.Out, c.buffer)
	}
	if in.random {
		if err := m.setKey(in); err != nil {
			return err
		}
	}
	return state.kernel(l)
}

func (m *Machine) setKey(in *instruction) error {
	var passes int64
	for _, pass := range m.passes {
		passes = passes*ops.PassFactor + pass
	}
	if given := in.in[len(in.call.Def.Inputs)-1]; given != nil {
		if _, err := m.number(given); err != nil {
			return err
		}
		passes = m.word[0]
	}
	m.launch.Key = mix(mix(mix(in.stream, m.run.Seed), m.run.Number), uint64(passes))
	return nil
}

// prepare finds the kernel and the sizes of the results. A dynamic step keeps
// those for as long as its inputs stay alike.
func (m *Machine) prepare(in *instruction, state *prepared) error {
	call, binOf := in.call, m.heap.bin
	if in.dynamic {
		operands, err := m.operands(in)
		if err != nil || state.call != nil && slices.EqualFunc(operands, state.call.Inputs, sameOperand) {
			return err
		}
		if call, err = in.node.Recheck(operands, ops.Context{Sizes: m.plan.sizes}); err != nil {
			return err
		}
		binOf = m.heap.unforeseen
	}
	work := in.smallWork()
	if alike, found := m.alike[work]; found {
		*state = alike
		return m.mark(Prepare)
	}
	next := prepared{call: call}
	for i, out := range call.Outputs {
		if !out.Shape.Known() {
			return fmt.Errorf("the size of its result %v is still unknown", out.Type)
		}
		if planned := in.call.Outputs[i]; out.Rank() != planned.Rank() {
			return fmt.Errorf("its result is %v with this data, but must have as many axes as %v", out.Type, planned.Type)
		}
	}
	if !isView(call) {
		var err error
		if next.kernel, err = m.kernelFor(in, call); err != nil {
			return err
		}
		for _, out := range call.Outputs {
			next.results = append(next.results, result{binOf(byteSize(out.DType, out.Shape)), out.Shape})
		}
	}
	next.patches = m.patches(in, &next)
	if *state = next; work != "" && !next.patches {
		m.alike[work] = next
	}
	return m.mark(Prepare)
}

func (m *Machine) kernelFor(in *instruction, call *ops.Call) (Kernel, error) {
	switch {
	case in.recipe != nil:
		return in.recipe.Prepare()
	case in.onHost:
		return m.onHost(in, call)
	}
	return m.plan.device.Prepare(in.asRead(call))
}

func sameOperand(a, b ops.Operand) bool {
	return a.Shape.Equal(b.Shape) && slices.Equal(a.Known, b.Known)
}

// operands describes the inputs as they are now.
func (m *Machine) operands(in *instruction) ([]ops.Operand, error) {
	operands := slices.Clone(in.call.Inputs)
	for i, s := range in.in {
		switch {
		case s == nil || s.Stack > 0:
		case in.call.Def.SetsAttr(i):
			data, err := m.download(m.get(s), s.DType)
			if err != nil {
				return nil, err
			}
			operands[i] = ops.OperandOf(data)
		default:
			operands[i].Shape = m.get(s).shape
		}
	}
	return operands, nil
}

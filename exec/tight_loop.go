package exec

import (
	"context"
	"encoding/binary"
	"slices"

	"github.com/gradwire/gradwire/tensor"
)

// In a loop of tiny tensors, handing buffers about costs more than computing.
// A tight loop runs the passes of such a loop in memory of its own, with every launch
// bound beforehand. It commits only whole passes. The pass that ends the loop, fails
// or is cancelled is left to the machine, so those cases have no code here.

const (
	// tightAfter passes, the loop's kernels are prepared and it looks long enough to be worth binding.
	tightAfter = 8
	// tightBytes bounds each value that a tight loop holds, since it copies the carries on every pass.
	tightBytes = 512
	// tightPasses go by between looks at the context.
	tightPasses = 256
)

type tightLoop struct {
	// own has the tight loop's memory for each slot of the body.
	own map[*slot][]byte
	// head runs before the test, and rest after it.
	head, rest []boundStep
	iteration  []byte
	condition  *tensor.Tensor
	// The results go to the carries by way of next, since one carry may be another's result.
	carries, next, results [][]byte
}

// boundStep is a kernel with the buffers that it is given in every pass.
type boundStep struct {
	in     *instruction
	kernel Kernel
	launch Launch
}

func fitsTightLoop(s *slot) bool {
	return s.Stack == 0 && s.Shape.Known() && !s.kept && byteSize(s.DType, s.Shape) <= tightBytes
}

// newTightLoop returns nil unless the loop that repeats at position end is straight, small and in the host's memory.
func (m *Machine) newTightLoop(end int) *tightLoop {
	repeat := m.plan.code[end]
	body := repeat.block
	if len(body.carries) == 0 || m.get(body.carries[0]).buffer.Host == nil {
		return nil
	}
	s := &tightLoop{own: map[*slot][]byte{}, iteration: tensor.Scalar[int64](0).Bytes()}
	memory := func(of *slot) []byte { return tensor.Zeros(of.DType, of.Shape...).Bytes() }
	for _, carry := range body.carries {
		if !fitsTightLoop(carry) {
			return nil
		}
		s.own[carry] = memory(carry)
		s.carries, s.next = append(s.carries, s.own[carry]), append(s.next, memory(carry))
	}
	steps := &s.head
	for at := repeat.jump; at < end; at++ {
		switch in, state := m.plan.code[at], &m.prepared[at]; {
		case in.does == doTest && in.block == body:
			steps = &s.rest
		case state.done:
		case slices.ContainsFunc(in.out, func(out *slot) bool { return !fitsTightLoop(out) }):
			return nil
		case in.does == doIteration:
			s.own[in.out[0]] = s.iteration
		case in.does != doKernel || in.opaque():
			return nil
		case state.kernel == nil && s.own[in.in[0]] != nil:
			s.own[in.out[0]] = s.own[in.in[0]]
		case state.kernel == nil:
			return nil
		default:
			launch := Launch{In: make([]Buffer, len(in.in))}
			for _, out := range in.out {
				s.own[out] = memory(out)
				launch.Out = append(launch.Out, Buffer{Host: s.own[out]})
			}
			*steps = append(*steps, boundStep{in, state.kernel, launch})
		}
	}
	var err error
	s.condition, err = tensor.FromBytes(body.condition.DType, s.own[body.condition])
	if err != nil || slices.ContainsFunc(body.results, func(result *slot) bool { return !result.static() }) {
		return nil
	}
	return s
}

// runTight is called at the start of a pass of the loop that repeats at position end, and leaves the machine at the start of a later one.
func (m *Machine) runTight(ctx context.Context, end int) error {
	state, body := &m.prepared[end], m.plan.code[end].block
	if !state.triedTight {
		state.tight, state.triedTight = m.newTightLoop(end), true
	}
	s := state.tight
	if s == nil {
		return nil
	}
	memory := func(of *slot) []byte {
		if own, inside := s.own[of]; inside || of == nil {
			return own
		}
		return m.get(of).buffer.Host
	}
	for _, steps := range [][]boundStep{s.head, s.rest} {
		for i := range steps {
			steps[i].launch.Context = ctx
			for k, in := range steps[i].in.in {
				steps[i].launch.In[k].Host = memory(in)
			}
		}
	}
	s.results = s.results[:0]
	for i, carry := range body.carries {
		s.results = append(s.results, memory(body.results[i]))
		copy(s.carries[i], m.get(carry).buffer.Host)
		// Taken now, so that running out of memory loses no pass.
		c, err := m.heap.take(m.heap.bin(len(s.carries[i])))
		if err != nil {
			return err
		}
		m.give(datum{c, carry.Shape})
	}
	s.run(ctx, &m.passes[len(m.passes)-1], int64(m.plan.code[end].call.Int("maxIterations")))
	for i, carry := range s.carries {
		copy(m.moving[i].buffer.Host, carry)
	}
	m.deliver(body.carries)
	return nil
}

func (s *tightLoop) run(ctx context.Context, pass *int64, limit int64) {
	defer func() { _ = recover() }() // the machine meets the panic again, and names its node
	for ; *pass < limit && (*pass%tightPasses != 0 || ctx.Err() == nil); *pass++ {
		binary.NativeEndian.PutUint64(s.iteration, uint64(*pass))
		if !launchAll(s.head) || s.condition.Float(0) == 0 || !launchAll(s.rest) {
			return
		}
		for i, result := range s.results {
			copy(s.next[i], result)
		}
		for i, next := range s.next {
			copy(s.carries[i], next)
		}
	}
}

func launchAll(steps []boundStep) bool {
	for i := range steps {
		if steps[i].kernel(&steps[i].launch) != nil {
			return false
		}
	}
	return true
}

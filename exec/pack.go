package exec

import (
	"slices"

	"github.com/gradwire/gradwire/exec/internal/flow"
	"github.com/gradwire/gradwire/ops"
)

// A plan of many small steps outgrows the processor's caches, and then each pointer that a step
// follows costs more than its arithmetic. So what a run reads is laid out in the order of the run.

// shortcuts repeats what an instruction would otherwise reach through its slots, call and node.
type shortcuts struct {
	// inAt, outAt and dropAt are the indices of the slots in, out and drop.
	inAt, outAt, dropAt []int32
	random              bool
	// loads is the value that a doLoad gives.
	loads ops.Value
}

// noSlot is the index of a nil slot.
const noSlot = -1

// pack moves the instructions into one array, and fills in their shortcuts.
func (p *Plan) pack() {
	count := 0
	for _, in := range p.code {
		count += len(in.in) + len(in.out) + len(in.drop)
	}
	code, all := make([]instruction, len(p.code)), make([]int32, 0, count)
	indices := func(slots []*slot) []int32 {
		for _, s := range slots {
			if s == nil {
				all = append(all, noSlot)
			} else {
				all = append(all, int32(s.index))
			}
		}
		return all[len(all)-len(slots):]
	}
	for i, in := range p.code {
		in.inAt, in.outAt, in.dropAt = indices(in.in), indices(in.out), indices(in.drop)
		if in.random = in.does == doKernel && in.call.Def.Random; in.does == doLoad {
			in.loads = in.node.Output(0)
		}
		code[i], p.code[i] = *in, &code[i]
	}
	p.constant = make([]bool, len(p.slots))
	for i, s := range p.slots {
		p.constant[i] = s.constant
	}
}

// smallWork is the same for small steps that can share one kernel, which then stays in the cache. It is empty for any other step.
func (in *instruction) smallWork() string {
	const mostBytes = 256
	if in.dynamic || in.onHost || slices.ContainsFunc(in.out, func(s *slot) bool { return byteSize(s.DType, s.Shape) > mostBytes }) {
		return ""
	}
	call := in.asRead(in.call)
	if in.recipe == nil {
		return call.Signature()
	}
	if signed, ok := in.recipe.(flow.Signed); ok {
		return signed.Signature() + call.Signature()
	}
	return ""
}

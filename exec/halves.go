package exec

import (
	"slices"

	"github.com/gradwire/gradwire/ops"
	"github.com/gradwire/gradwire/tensor"
)

// readHalves has a product read float16 or bfloat16 weights in place of their cast to float32, which would otherwise be folded
// and kept. A device's own optimiser cannot do that for a step whose sizes only a run can tell, or for a cast outside its loop.
func readHalves(p *Plan, top *block) error {
	halves := map[*slot]*slot{}
	top.walk(func(s *step) {
		switch {
		case s.action != doKernel || s.onHost:
		case s.call.Def.Name == "cast" && s.once && s.out[0].DType == tensor.Float32:
			if s.in[0].DType.IsHalf() {
				halves[s.out[0]] = s.in[0]
			}
		case s.call.Def.Name == "matmul":
			for i, wide := range s.in {
				if halves[wide] == nil {
					continue
				}
				if s.in[i] = halves[wide]; !hasKernel(p.device, s.asRead(s.call)) {
					s.in[i] = wide
				}
			}
		}
	})
	return nil
}

// asRead returns the call with the element types of what the step reads, which differ only after readHalves.
func (s *step) asRead(call *ops.Call) *ops.Call {
	for i, in := range s.in {
		if in != nil && in.DType != call.Inputs[i].DType {
			mixed := *call
			mixed.Inputs = slices.Clone(call.Inputs)
			mixed.Inputs[i].DType, call = in.DType, &mixed
		}
	}
	return call
}

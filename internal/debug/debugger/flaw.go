package debugger

import (
	"math"
	"slices"

	"github.com/gradwire/gradwire/exec"
	"github.com/gradwire/gradwire/internal/debug/lineage"
	"github.com/gradwire/gradwire/ops"
	"github.com/gradwire/gradwire/tensor"
)

// flaw is one of the two kinds of number that are not finite.
type flaw uint8

const (
	flawNaN flaw = iota
	flawInf
)

func (f flaw) String() string { return [...]string{"NaN", "Inf"}[f] }

func (f flaw) is(x float64) bool { return f == flawNaN && math.IsNaN(x) || f == flawInf && isInf(x) }

// flawsIn reports which flaws any of values has.
func flawsIn(values ...exec.Held) (has [2]bool, err error) {
	for _, h := range values {
		if !h.Exists() {
			continue
		}
		nan, inf, err := h.NonFinite()
		if err != nil {
			return has, err
		}
		has = [2]bool{has[flawNaN] || nan, has[flawInf] || inf}
	}
	return has, nil
}

// madeNonFinite names what the last tick made that its operands did not bring, or returns nothing.
// The operands are looked at only once a result is not finite, so a healthy run pays for one scan of each result.
func (s *Session) madeNonFinite() (string, error) {
	if s.last.carries || s.replaced() {
		return "", nil
	}
	made, err := flawsIn(s.machine.Results()...)
	if made[flawInf] = made[flawInf] && !s.last.supplies; made == [2]bool{} || err != nil {
		return "", err
	}
	brought, err := flawsIn(s.machine.Operands()...)
	for _, f := range []flaw{flawNaN, flawInf} {
		if err != nil || !made[f] {
			continue
		}
		fresh := !brought[f]
		if !fresh && f == flawInf {
			fresh, err = s.overflowsBesideMask()
		}
		if fresh {
			return f.String(), err
		}
	}
	return "", err
}

// overflowsBesideMask reports whether a pointwise node has an infinity at some place where no operand has.
func (s *Session) overflowsBesideMask() (bool, error) {
	n := s.last.entry.Op
	held := s.result(n.Output(0))
	if !lineage.Pointwise(n.Op()) || !held.Exists() {
		return false, nil
	}
	inputs, err := tensorsOf(s.inputs())
	if err != nil || slices.Contains(inputs, nil) || len(inputs) == 0 {
		return false, err
	}
	result, err := held.Tensor()
	for i := 0; err == nil && i < result.Len(); i++ {
		brings := func(t *tensor.Tensor) bool { return isInf(t.Float(lineage.Stretched(t.Shape(), result.Shape(), i))) }
		if isInf(result.Float(i)) && !slices.ContainsFunc(inputs, brings) {
			return true, nil
		}
	}
	return false, err
}

// inputs returns the last tick's operands by the ports of its node, or nil if the plan does not tell which is which.
func (s *Session) inputs() []exec.Held {
	n, operands := s.last.entry.Op, s.machine.Operands()
	if s.last.direct && s.last.fused == nil && len(operands) == len(n.Inputs()) {
		return operands
	}
	inputs := make([]exec.Held, len(n.Inputs()))
	for i, v := range n.Inputs() {
		var kept bool
		if inputs[i], kept = s.machine.Kept(v); !kept && v != (ops.Value{}) || s.last.fused != nil {
			return s.widenedInputs()
		}
	}
	return inputs
}

// widenedInputs is inputs for a node that the plain plan computes in wider types. That
// reads each different input once, and those of one type in the order of their ports.
func (s *Session) widenedInputs() []exec.Held {
	n := s.last.entry.Op
	if s.options.Optimized || !n.Call().IsNarrow() || n.Call().Def.Expand != nil {
		return nil
	}
	var read []exec.Held
	for _, h := range s.machine.Operands() {
		if h.Exists() && !slices.ContainsFunc(read, func(other exec.Held) bool { return samePlace(h, other) }) {
			read = append(read, h)
		}
	}
	inputs := make([]exec.Held, len(n.Inputs()))
	for i, v := range n.Inputs() {
		if first := slices.Index(n.Inputs(), v); first < i || !v.Wired() {
			inputs[i] = inputs[first]
			continue
		}
		next := slices.IndexFunc(read, func(h exec.Held) bool { return h.Type().DType == v.Type().DType })
		if next < 0 || !read[next].Type().Fits(v.Type()) {
			return nil
		}
		inputs[i] = read[next]
		read = slices.Delete(read, next, next+1)
	}
	return inputs
}

// tensorsOf copies values to the host. It gives nil for a stack, and for one that does not exist.
func tensorsOf(values []exec.Held) (tensors []*tensor.Tensor, err error) {
	tensors = make([]*tensor.Tensor, len(values))
	for i, h := range values {
		if err == nil && h.Exists() && h.Type().Stack == 0 {
			tensors[i], err = h.Tensor()
		}
	}
	return tensors, err
}

func isInf(x float64) bool { return math.IsInf(x, 0) }

// firstElement returns the offset of the first element that passes a test, or -1.
func firstElement(t *tensor.Tensor, test func(float64) bool) int {
	for i := range t.Len() {
		if test(t.Float(i)) {
			return i
		}
	}
	return -1
}

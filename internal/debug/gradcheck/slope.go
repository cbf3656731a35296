package gradcheck

import (
	"math"

	"github.com/gradwire/gradwire/exec"
	"github.com/gradwire/gradwire/ops"
	"github.com/gradwire/gradwire/tensor"
)

const (
	relativeTolerance = 1e-4
	absoluteTolerance = 1e-7
	// roundingSteps is how many float64 roundings of the objective a difference may be off by.
	roundingSteps = 16
	// steadiness is how closely the slopes at different steps must match, to count against a gradient.
	steadiness = 1e-2
)

// steps are relative to the element, or absolute for one below 1. The later
// ones are tried only where the first disagrees.
var steps = []float64{1e-6, 1e-5, 1e-4}

// prober measures a subject's slopes. It keeps the first error, and measures nothing after it.
type prober struct {
	*checker
	subject
	gradient ops.Value
	machine  *exec.Machine
	err      error
}

func (p *prober) elements() []float64 { return tensor.Data[float64](p.variable.Node().Stored()) }

func (p *prober) magnitude(i int) float64 { return max(math.Abs(p.scale.Float(i)), 1) }

func (p *prober) measure() float64 {
	if p.err == nil {
		p.err = p.machine.Start(exec.Run{Seed: p.seed})
	}
	if p.err == nil {
		p.err = p.machine.Finish(p.ctx)
	}
	if p.err != nil {
		return math.NaN()
	}
	return p.machine.Sample(p.objective, 1)[0]
}

// slope is measured on each side of a point. floor is the error to allow, however small it is.
type slope struct{ left, right, floor float64 }

func (s slope) central() float64 { return (s.left + s.right) / 2 }

func (s slope) tolerance() float64 { return s.floor + relativeTolerance*math.Abs(s.central()) }

// matches is false where either is not finite.
func (s slope) matches(other slope) bool {
	return finite(s.central()) && math.Abs(s.central()-other.central()) <= s.floor+steadiness*math.Abs(s.central())
}

// kinked reports whether the sides differ by more than curvature is likely to make them.
func (s slope) kinked() bool {
	return math.Abs(s.left-s.right) > 2*s.floor+steadiness*max(math.Abs(s.central()), steadiness)
}

func (p *prober) slopeAt(i int, step, centre float64) slope {
	elements := p.elements()
	was := elements[i]
	elements[i] = was + step
	right := (p.measure() - centre) / step
	elements[i] = was - step
	left := (centre - p.measure()) / step
	elements[i] = was
	return slope{left, right, absoluteTolerance + roundingSteps*0x1p-52*math.Abs(centre)/step}
}

// judge returns how many tolerances derived lies from element i's slope. Where
// there is no one slope, at a kink, a jump or the edge of a domain, that is 0
// unless derived lies outside both of two steady slopes.
func (p *prober) judge(i int, derived, centre float64) (first slope, miss float64, kink bool) {
	steady := true
	for k, step := range steps {
		s := p.slopeAt(i, step*p.magnitude(i), centre)
		if miss = math.Abs(derived-s.central()) / s.tolerance(); miss <= 1 {
			return s, miss, s.kinked()
		}
		if k == 0 {
			first = s
		}
		steady = steady && first.matches(s)
	}
	outside := max(min(first.left, first.right)-derived, derived-max(first.left, first.right))
	switch {
	case !steady || outside <= first.tolerance():
		return first, 0, true
	case !finite(derived):
		return first, math.Inf(1), false
	}
	return first, outside / first.tolerance(), false
}

func finite(x float64) bool { return !math.IsNaN(x) && !math.IsInf(x, 0) }

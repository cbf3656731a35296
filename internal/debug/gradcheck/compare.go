package gradcheck

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/gradwire/gradwire/exec"
	"github.com/gradwire/gradwire/grad"
	"github.com/gradwire/gradwire/internal/base/humanize"
	"github.com/gradwire/gradwire/ops"
	"github.com/gradwire/gradwire/tensor"
)

const (
	// mostElements are tried of each value: one gradient that is largest or not finite, and others at random.
	mostElements = 64
	// nearby is about how far each element is moved to get off a kink, relative as a step is.
	nearby = 1e-3
	// resolution is the share of the largest slope that the tolerance must be under, for agreeing to mean anything.
	resolution = 1e-3
)

// Result is the check of one gradient.
type Result struct {
	Wrt    string
	Agrees bool
	// Checked counts the elements tried. Kinks counts those that have no one
	// slope, which were checked at a point nearby instead.
	Checked, Kinks int
	// Index is the element that agreed least, with its two values.
	Index            []int
	Derived, Numeric float64

	misses int
	// faint says that the slopes are too small, beside the objective, to show a wrong rule.
	faint bool
	// moved says that the values are from the point nearby, and blamed that only a check of one op failed.
	moved, blamed bool
}

// doubtful reports whether a wrong rule could hide behind this result.
func (r Result) doubtful() bool { return !r.Agrees || r.Kinks > 0 || r.faint }

// Summary words the result.
func (r Result) Summary() string {
	switch {
	case r.blamed:
		return "disagrees: it passes through a rule that is wrong when checked alone"
	case !r.Agrees:
		where := ""
		if r.moved {
			where = "with the values moved slightly, "
		}
		return fmt.Sprintf("disagrees: %sat %v it is %.6g, but finite differences give %.6g", where, tensor.Shape(r.Index), r.Derived,
			r.Numeric)
	case r.Kinks > 0:
		return fmt.Sprintf("agrees at %s, %d of them at a kink or the edge of a domain", humanize.Count(r.Checked, "element"), r.Kinks)
	}
	return "agrees at " + humanize.Count(r.Checked, "element")
}

// subject is an objective and a variable, whose stored value is nudged in place.
type subject struct {
	objective, variable ops.Value
	// scale gives each element's magnitude.
	scale *tensor.Tensor
	// alone says that the objective is made of one op. Its gradient at a kink
	// lies between the slopes on the two sides, where that of several, such as
	// relu(x) - relu(-x), need not.
	alone bool
}

// compare checks the gradient where the variable is and, if that leaves doubt, nearby.
func (c *checker) compare(s subject) (Result, error) {
	var gradient ops.Value
	if slices.Contains(ops.Sort(s.objective), s.variable.Node()) {
		derived, err := grad.Of(s.objective, s.variable)
		if err != nil {
			return Result{}, err
		}
		gradient = derived[0]
	} else {
		gradient = s.variable.ZerosLike()
	}
	plan, err := exec.Compile(c.device, exec.Options{Keep: []ops.Value{s.objective}})
	if err != nil {
		return Result{}, err
	}
	p := &prober{checker: c, subject: s, gradient: gradient, machine: exec.NewMachine(plan)}
	defer p.machine.Close()
	here, err := p.sweep()
	if err != nil || !here.doubtful() && !s.alone || !here.Agrees && (s.alone || !finite(here.Derived)) {
		return here, err
	}
	// One direction may lead out of the domain.
	for _, direction := range []float64{1, -1} {
		near, err := p.sweepNearby(direction)
		switch {
		case err != nil:
			continue
		case !near.Agrees && here.Agrees:
			near.moved = true
			return near, nil
		case near.Agrees && !here.Agrees:
			here.Agrees, here.Kinks = true, here.Kinks+here.misses // they were kinks inside the graph
		}
		break
	}
	return here, c.ctx.Err()
}

// sweepNearby moves each element by another amount, which also breaks ties.
func (p *prober) sweepNearby(direction float64) (Result, error) {
	elements := p.elements()
	defer copy(elements, slices.Clone(elements))
	random := rand.New(rand.NewPCG(2, 2))
	for i := range elements {
		if size := p.magnitude(i); finite(size) {
			elements[i] += direction * nearby * size * (0.5 + random.Float64())
		}
	}
	return p.sweep()
}

// sweep compares the chosen elements at the variable's present value.
func (p *prober) sweep() (Result, error) {
	results, err := p.evaluate(p.gradient)
	if err != nil {
		return Result{}, err
	}
	gradient, centre := results[0], p.measure()
	if p.err == nil && !finite(centre) {
		return Result{}, p.objective.Node().Errorf("is %v, so it has no slope to compare with", centre)
	}
	result, worst, steepest, floor := Result{Agrees: true, Index: []int{}}, -1.0, 0.0, 0.0
	for _, i := range chosenElements(tensor.Data[float64](gradient)) {
		if !finite(p.magnitude(i)) {
			continue // a mask, which no step moves
		}
		derived := gradient.Float(i)
		s, miss, kink := p.judge(i, derived, centre)
		switch result.Checked++; {
		case kink:
			result.Kinks++
		case miss > 1:
			result.misses++
		default:
			steepest, floor = max(steepest, math.Abs(s.central())), max(floor, s.floor)
		}
		if miss > worst {
			worst, result.Agrees = miss, miss <= 1
			result.Index, result.Derived, result.Numeric = append([]int{}, gradient.Shape().Index(i)...), derived, s.central()
		}
	}
	result.faint = floor > resolution*steepest
	err, p.err = p.err, nil
	return result, err
}

func chosenElements(gradient []float64) []int {
	random := rand.New(rand.NewPCG(1, 1))
	if len(gradient) <= mostElements {
		return random.Perm(len(gradient))
	}
	largest := 0
	for i, g := range gradient {
		if math.Abs(g) > math.Abs(gradient[largest]) || math.IsNaN(g) {
			largest = i
		}
	}
	chosen := []int{largest}
	for len(chosen) < mostElements {
		if i := random.IntN(len(gradient)); !slices.Contains(chosen, i) {
			chosen = append(chosen, i)
		}
	}
	return chosen
}

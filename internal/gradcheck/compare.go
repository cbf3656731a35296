package gradcheck

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/gradwire/gradwire/exec"
	"github.com/gradwire/gradwire/grad"
	"github.com/gradwire/gradwire/internal/human"
	"github.com/gradwire/gradwire/ops"
	"github.com/gradwire/gradwire/tensor"
)

const (
	// mostElements are tried of each value: its largest gradient, any that is not finite, and others at random.
	mostElements = 64
	// stepSize is relative to the element, or absolute for one below 1.
	stepSize          = 1e-6
	relativeTolerance = 1e-4
	absoluteTolerance = 1e-7
	// roundingSteps is how many float64 roundings of the objective a difference may be off by.
	roundingSteps = 16
)

// Result is the check of one gradient.
type Result struct {
	Wrt    string
	Agrees bool
	// Checked counts the elements tried. Kinks counts those where the slopes on
	// the two sides differ, and any gradient between them was accepted.
	Checked, Kinks int
	// Index is the element that agreed least, with its two values.
	Index            []int
	Derived, Numeric float64
}

// compare nudges variable, whose stored value is data. scale gives each element's magnitude.
func (c *checker) compare(objective, variable ops.Value, data, scale *tensor.Tensor) (Result, error) {
	gradient := tensor.Zeros(tensor.Float64, data.Shape()...)
	if slices.Contains(ops.Sort(objective), variable.Node()) {
		derived, err := grad.Of(objective, variable)
		if err != nil {
			return Result{}, err
		}
		results, err := c.evaluate(derived...)
		if err != nil {
			return Result{}, err
		}
		gradient = results[0]
	}
	plan, err := exec.Compile(c.device, exec.Options{Keep: []ops.Value{objective}})
	if err != nil {
		return Result{}, err
	}
	machine := exec.NewMachine(plan)
	defer machine.Close()
	measure := func() float64 {
		if err == nil {
			err = machine.Start(exec.Run{Seed: c.seed})
		}
		if err == nil {
			err = machine.Finish(c.ctx)
		}
		if err != nil {
			return 0
		}
		return machine.Sample(objective, 1)[0]
	}

	centre, elements := measure(), tensor.Data[float64](data)
	if err == nil && !finite(centre) {
		return Result{}, objective.Node().Errorf("is %v, so it has no slope to compare with", centre)
	}
	result, worst := Result{Agrees: true}, -1.0
	for _, i := range chosenElements(tensor.Data[float64](gradient)) {
		if !finite(scale.Float(i)) {
			continue // a mask, which no step moves
		}
		was, step := elements[i], stepSize*max(math.Abs(scale.Float(i)), 1)
		elements[i] = was + step
		right := (measure() - centre) / step
		elements[i] = was - step
		left := (centre - measure()) / step
		elements[i] = was

		derived := gradient.Float(i)
		miss, kink := judge(derived, left, right, roundingSteps*0x1p-52*math.Abs(centre)/step)
		if result.Checked++; kink {
			result.Kinks++
		}
		if miss > worst {
			worst, result.Agrees = miss, miss <= 1
			result.Index, result.Derived, result.Numeric = data.Shape().Index(i), derived, (left+right)/2
		}
	}
	return result, err
}

func finite(x float64) bool { return !math.IsNaN(x) && !math.IsInf(x, 0) }

// judge returns how many tolerances derived lies from the slopes on the two sides.
func judge(derived, left, right, noise float64) (miss float64, kink bool) {
	switch {
	case !finite(left) || !finite(right):
		return 0, true // the edge of the domain, where there is no slope to be right about
	case !finite(derived):
		return math.Inf(1), false
	}
	central := (left + right) / 2
	tolerance := absoluteTolerance + noise + relativeTolerance*math.Abs(central)
	if miss = math.Abs(derived-central) / tolerance; miss > 1 && derived >= min(left, right)-tolerance && derived <= max(left, right)+tolerance {
		return 0, true
	}
	return miss, false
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

// Summary words the result.
func (r Result) Summary() string {
	if !r.Agrees {
		return fmt.Sprintf("disagrees: at %v it is %.6g, but finite differences give %.6g", tensor.Shape(r.Index), r.Derived, r.Numeric)
	}
	summary := "agrees at " + human.Count(r.Checked, "element")
	if r.Kinks > 0 {
		summary += fmt.Sprintf(", %d of them at a kink or the edge of a domain", r.Kinks)
	}
	return summary
}

// Package flow is a straight run of a plan's steps, in the form that a back end may rewrite.
//
// A back end that has an Optimize method is given each such run of an optimised
// plan, and returns the steps to run in its place. It must make every value
// before its first use, keep each Opaque step, and still make each value that
// Escapes. It need not remove steps that became unused: the compiler does.
//
// Clock, by which a back end times those steps, is here too, so that it is no part of the public API.
package flow

import (
	"slices"

	"github.com/gradwire/gradwire/ops"
	"github.com/gradwire/gradwire/tensor"
)

// Optimizer is a device that fuses steps, or lays their data out its own way.
type Optimizer interface {
	Optimize(steps []*Step) []*Step
}

// Value is a tensor that steps make and use. Its sizes are known unless only Opaque steps touch it.
type Value struct {
	ops.Operand
	// Fixed values follow from constants and weights alone. A step that reads
	// only those runs once, and again only when a weight has changed.
	Fixed bool
	// Escapes says that the user, an Opaque step or another block reads the value.
	Escapes bool
	// Slot is the compiler's number for the value. A back end leaves it 0 in those that it makes.
	Slot int
	// read is set while Prune works.
	read bool
}

// NewValue returns a value for a back end's own use, such as packed weights.
func NewValue(dtype tensor.DType, shape ...int) *Value {
	return &Value{Operand: ops.Operand{Type: ops.Type{DType: dtype, Shape: shape}, Wired: true}}
}

// Recipe is a kernel of a back end's own making. Besides Label it has the method
// Prepare() (exec.Kernel, error), which cannot be named here since exec imports this package.
type Recipe interface {
	// Label says what the step does, as in "convolution + relu".
	Label() string
}

// Part is work that the user's graph asks for.
type Part struct {
	// Call is nil where the step only serves Node, as by packing its weights.
	Call *ops.Call
	Node *ops.Node
}

// Step is one kernel launch, or something that the machine does itself.
type Step struct {
	// Call is set for an op's own kernel and Recipe for any other. An Opaque step has neither.
	Call   *ops.Call
	Recipe Recipe
	// In has nil for an input that is unwired or only gives a type.
	In, Out []*Value
	Parts   []Part
	// View says that Out[0] is the memory of In[0] under another shape.
	View bool
}

// Opaque reports whether the step must stay as it is: a load, a loop, a random draw, or one whose sizes only a run can tell.
func (s *Step) Opaque() bool { return s.Call == nil && s.Recipe == nil }

// Op returns the name of the step's op, or nothing if it has no Call.
func (s *Step) Op() string {
	if s.Call == nil {
		return ""
	}
	return s.Call.Def.Name
}

// Fixed reports whether the step runs only once.
func (s *Step) Fixed() bool {
	return !s.Opaque() && !slices.ContainsFunc(s.In, func(v *Value) bool { return v != nil && !v.Fixed })
}

// Replace returns a step that does the work of others, whose nodes get its time and its errors.
func Replace(recipe Recipe, in, out []*Value, replaced ...*Step) *Step {
	s := &Step{Recipe: recipe, In: in, Out: out}
	for _, old := range replaced {
		s.Parts = append(s.Parts, old.Parts...)
	}
	for _, v := range out {
		v.Fixed = s.Fixed()
	}
	return s
}

// Serve returns a step that only prepares or converts data for another.
func Serve(recipe Recipe, in, out []*Value, served *Step) *Step {
	s := Replace(recipe, in, out)
	s.Parts = []Part{{Node: served.Parts[0].Node}}
	return s
}

// Users returns the steps that read each value, in order, and each step once.
func Users(steps []*Step) map[*Value][]*Step {
	users := make(map[*Value][]*Step, len(steps))
	for _, s := range steps {
		for _, v := range s.In {
			if known := users[v]; v != nil && (len(known) == 0 || known[len(known)-1] != s) {
				users[v] = append(known, s)
			}
		}
	}
	return users
}

// Makers returns the step that makes each value. One from outside the run has none.
func Makers(steps []*Step) map[*Value]*Step {
	makers := make(map[*Value]*Step, len(steps))
	for _, s := range steps {
		for _, v := range s.Out {
			makers[v] = s
		}
	}
	return makers
}

// Prune returns steps without those whose results nothing needs, which would count as users in a later rewrite.
func Prune(steps []*Step) []*Step {
	needed := make([]*Step, 0, len(steps))
	for _, s := range slices.Backward(steps) {
		if s.Opaque() || slices.ContainsFunc(s.Out, func(v *Value) bool { return v.Escapes || v.read }) {
			needed = append(needed, s)
			s.markRead(true)
		}
	}
	for _, s := range needed {
		s.markRead(false)
	}
	slices.Reverse(needed)
	return needed
}

func (s *Step) markRead(read bool) {
	for _, v := range s.In {
		if v != nil {
			v.read = read
		}
	}
}

// Signed is a Recipe that can tell when another's kernel would do the same to operands of the same types.
type Signed interface {
	// Signature is the same for two recipes only in that case.
	Signature() string
}

package api

import (
	"github.com/gradwire/gradwire/model"
	"github.com/gradwire/gradwire/tensor"
)

// Cause is where a NaN, an infinity or a zero came from.
//
// It names only what the user's model has. An imported operator that became several nodes goes by the one that is its output.
type Cause struct {
	// Faults has the node at which it started. Before a NaN that was made of an infinity comes the node that made that.
	Faults []Fault
	// Path has each node once, from the first fault to the value that was asked about.
	Path []model.NodeID
	// Titles has those on the Path that the user's model names otherwise than their ids do.
	Titles map[model.NodeID]string
	// Asked is that value's node, and Flaw is "NaN", "Inf", Zero or Overflow.
	Asked model.NodeID
	Flaw  string
	// Others has the nodes at which other flawed elements of the value started.
	Others []Fault
	// Zeros has the nodes at which a type lost a number that a fault then met as 0, such as an epsilon.
	Zeros []Fault
}

// Zero is the flaw of a value that is 0 only because some type could not hold a number.
const Zero = "zero"

// Overflow is the flaw of a finite value that was made of a number too large for its type.
const Overflow = "overflow"

// Fault is a node making a NaN, an infinity or a zero.
type Fault struct {
	Node model.NodeID
	// Title and ForwardTitle, unless they are empty, name Node and Forward as the user's model does.
	Title, ForwardTitle string
	// Op is the type of the ONNX operator, for a node that was imported.
	Op     string
	Passes []int64
	// Forward is the node that a part of a gradient differentiates, or zero. ForwardPasses are that node's.
	Forward       model.NodeID
	ForwardPasses []int64
	// Step is what Seek takes to go to just before the node. One more shows its result.
	Step int
	// Fused lists the other nodes that the step works for, in the optimised plan.
	Fused []model.NodeID
	// Index is the element at fault, and Result what it holds. Index is nil where the optimised plan lays the elements out its own way.
	Index  []int
	Result float64
	// Exact is the number that DType could not hold, being too large or too small. It is 0 if there was none, or it is not known.
	Exact float64
	DType tensor.DType
	// Wrapped says that an integer went round. Steps is a number that was quantised to the zero point, in units of its scale.
	Wrapped bool
	Steps   float64
	// Inside says that Result is from the midst of an imported operator, and that Index is nil unless its output shows the flaw too.
	Inside bool
	// Operands has an element of each input behind it: one that is not finite, or else the largest.
	Operands []Operand
	// Supplied says that the value was not computed, but stored, fed or set.
	Supplied bool
	// Tick is where SeekFault goes, or 0 for a value that the user set.
	Tick int
}

// Underflowed reports whether the result is 0, or stands for it, and is not that of a number too large.
func (f Fault) Underflowed() bool { return f.Steps != 0 || f.Result == 0 && f.DType.IsFloat() }

// Operand is one element of a node's input.
type Operand struct {
	Port  int
	Index []int
	Value float64
	// Text words Value. It keeps the sign of a zero, which gob drops, and which decides that of a quotient.
	Text string
	// Among is how many of that input's elements lie behind the result.
	Among int
	// From is the node that the input comes from, or zero if the plan does not tell.
	From model.NodeID
	// Offset is Index in row-major order.
	Offset int
}

// OptimizedFault is where the optimised plan first makes a NaN or an infinity.
type OptimizedFault struct {
	Stop
	// Keep is for a run that steps that plan: the nodes at fault and their inputs. It is nil if the fault goes away when those are kept.
	Keep []model.NodeID
}

// Source is the elements that one value gives to an element of a node's result.
type Source struct {
	// Port is the node's input, or -1 for a value that a loop, case or stack hands on from elsewhere.
	Port int
	// From is the value that gave them: what to trace next.
	From ValueID
	// Offsets are places in that value, whose Shape this is, in row-major order. Elements has what each held then.
	Shape    tensor.Shape
	Offsets  []int
	Elements Tensor
	// Step is 0 if From still holds them. If it has run again since, Step is what Seek takes to go to where it did, in Passes.
	Step   int
	Passes []int64
}

// Take sets the Shape and the Elements from the whole of the value.
func (s *Source) Take(data *tensor.Tensor) {
	s.Shape, s.Elements = data.Shape(), Pick(data)
	for _, offset := range s.Offsets {
		s.Elements.Append(data, offset, offset+1)
	}
}

package api

import (
	"github.com/gradwire/gradwire/model"
	"github.com/gradwire/gradwire/tensor"
)

// Cause is where a NaN or an infinity came from.
type Cause struct {
	// Faults has the node at which it started. Before a NaN that was made of an infinity comes the node that made that.
	Faults []Fault
	// Path has each node once, from the first fault to the value that was asked about.
	Path []model.NodeID
	// Asked is that value's node, and Flaw is "NaN" or "Inf".
	Asked model.NodeID
	Flaw  string
	// Others has the nodes at which other flawed elements of the value started.
	Others []Fault
}

// Fault is a node making a NaN or an infinity.
type Fault struct {
	Node   model.NodeID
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
	// Operands has an element of each input behind it: one that is not finite, or else the largest.
	Operands []Operand
	// Supplied says that the value was not computed, but stored, fed or set.
	Supplied bool
	// Tick is where SeekFault goes, or 0 for a value that the user set.
	Tick int
}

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
	size := data.DType().Size()
	s.Shape, s.Elements = data.Shape(), Tensor{DType: data.DType(), Shape: tensor.Shape{len(s.Offsets)}}
	for _, offset := range s.Offsets {
		s.Elements.Bytes = append(s.Elements.Bytes, data.Bytes()[offset*size:][:size]...)
	}
}

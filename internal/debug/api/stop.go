package api

import (
	"math"
	"time"

	"github.com/gradwire/gradwire/model"
)

// Move says how far to run.
type Move uint8

// The moves. Those that go forward stop early at a breakpoint.
const (
	Continue Move = iota
	Over          // to the next node that is no deeper
	Into          // to the very next node
	Out           // to the next node outside this loop or branch
	Back          // to before the node that ran last
	Reverse       // to the hit before this one, or else to the start
	Stay          // nowhere: to look at where the run is
)

// End is the step to Seek for the end of a run of any length.
const End = math.MaxInt

// Goal says at which nodes RunUntil stops. A node must meet each condition that is set.
type Goal struct {
	// Only lists the nodes to stop at, and Except those not to.
	Only, Except []model.NodeID
	// NoDeeper passes over the nodes that have more loops and cases around them than the present stop has.
	NoDeeper bool
	// Outside is a group, as a path in the body at Place, whose nodes are passed over.
	Outside string
	Place   model.Place
}

// Stop is the state of a run that is not moving. Its cost does not grow with the graph.
type Stop struct {
	// At is the node about to run, or the one that failed, or the one that has just run if After is set. It is zero at the end.
	At    model.NodeID
	After bool
	// Op and Inputs are those of At in the graph that runs, which for the optimised plan is model.Checked.Prepare of the document's.
	// The output of an imported operator has the operator's type and inputs.
	Op     string
	Inputs []string
	// Title, unless it is empty, names At as the user's model does. Inside says that it names the operator that At is part of.
	Title  string
	Inside bool
	// Fused lists the other nodes that At's step works for, in the optimised plan.
	Fused []model.NodeID
	// Passes has the pass number of each loop around At, and Stack those loops and the cases. Both begin with the outermost.
	Passes []int64
	Stack  []Frame
	// Steps counts the nodes run so far, and Furthest the most that it has been: the ends of a timeline.
	Steps, Furthest int
	// Hit is the breakpoint that caused the stop, or nil.
	Hit *Hit
	// Revision changes whenever any value may have. It is never 0.
	Revision int
}

// Ended reports whether the run is at its end.
func (s Stop) Ended() bool { return s.At.IsZero() }

// NonFinite is "NaN", "Inf", Zero or Overflow if the run has stopped because a node made that, and is otherwise empty.
func (s Stop) NonFinite() string {
	if s.Hit == nil {
		return ""
	}
	return s.Hit.NonFinite
}

// Frame is a loop or case around a node.
type Frame struct {
	Owner model.NodeID
	// Title, unless it is empty, names the imported operator that Owner is part of.
	Title string
	// Pass is a loop's, and Branch a case's. The other is -1.
	Pass   int64
	Branch int
}

// Breakpoint says when to stop at a node.
type Breakpoint struct {
	Node model.NodeID
	// Output is the one that the condition looks at.
	Output int
	// Condition is tested just after the node has run. With none, the stop is before it runs.
	Condition string
	// Skip is how many hits go by before the first stop.
	Skip int
}

// Breakpoints is all that stops a run.
type Breakpoints struct {
	List []Breakpoint
	// NaN stops after each node that makes a NaN or an infinity, and after a variable or constant that holds a NaN.
	NaN bool
}

// Saved returns the breakpoints that a document holds.
func Saved(checked *model.Checked) Breakpoints {
	saved := Breakpoints{NaN: checked.Document.BreakOnNaN}
	for _, e := range checked.Entries {
		if b := e.Node.Breakpoint; b != nil {
			saved.List = append(saved.List, Breakpoint{Node: e.ID(), Condition: b.Condition, Skip: b.Skip})
		}
	}
	return saved
}

// Hit is a stop that a breakpoint caused.
type Hit struct {
	// Breakpoint is nil for a NaN or an infinity, which NonFinite then names.
	Breakpoint *Breakpoint
	NonFinite  string
	// Count says which of the breakpoint's hits this is, from 1, among those met going forward. It is 0 for any other.
	Count int
	// Seen describes the value that met a condition, or is empty.
	Seen string
}

// Change is how a node looks now.
type Change struct {
	Node model.NodeID
	// Preview has a few of the first output's elements, evenly spaced. It is nil for a value that is not at hand.
	Preview []float64
	// Text is that output in quotes, if it is one string.
	Text string
	// NaN and Inf say that some output which is at hand holds one.
	NaN, Inf bool
	// Time is the node's own over all its Calls, up to the furthest that the run has been.
	Time  time.Duration
	Calls int
}

// Changes is what a view of the run has to catch up with.
type Changes struct {
	Nodes []Change
	// Hits says how many times each node's breakpoints have been met up to here, skipped ones included.
	Hits map[model.NodeID]int
}

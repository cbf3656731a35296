package profiler

import (
	"fmt"
	"time"

	"github.com/gradwire/gradwire/ops"
)

// Report is where a plan's time and memory go. Its lists are the caller's to sort or cut.
type Report struct {
	// Device is the name of the one that ran the plan, and Limits the best that it does.
	Device string
	Limits Limits
	// Runs counts those that were timed.
	Runs int
	// Total is the median time of a run, and Spread its interquartile range.
	Total, Spread time.Duration
	// Nodes is in the graph's order. It leaves out those that no run reached.
	Nodes []Row
	// Ops adds up the nodes by op. Groups adds them up by group, loop and case, each before those inside it.
	Ops, Groups []Row
	// Steps has the plan's steps, as exec.Plan.Steps lists them.
	Steps []Row
	// Overheads has the time that is no node's: copies to and from the device, stalls, and, as Folded, what is done before or in
	// the first run only.
	Overheads []Row
	// Timeline covers the last run. After 100,000 events, each stands for several.
	Timeline []Event
	// Peak is the first event of that run in which the most memory was live.
	Peak Event
}

// Row is the part of a run that went to a node, an op, a group, a step or an overhead.
type Row struct {
	// Name is a node's or a group's path, an op, or the name of a step's first node. Op is a node's op, or a step's label.
	Name, Op string
	// Nodes lists the nodes that the row covers. It is nil for an overhead.
	Nodes []*ops.Node
	// Depth counts the groups around a group.
	Depth int
	// Median is the time in one run, and Spread its interquartile range. The Median of several nodes is the sum of theirs.
	Median, Spread time.Duration
	// Calls, arithmetic Operations and the Bytes read and written are those of one run. The last two leave out
	// the steps whose sizes are known only when they run.
	Calls      int
	Operations float64
	Bytes      int64
	// Estimated says that the figures include a share of a step that also works for nodes outside the row.
	Estimated bool
	Fate      Fate
	// Into is the label of the step that a node was Fused into, or the name of the node that it was Merged with.
	Into string

	// home is a node's innermost group, or nil.
	home *group
}

// Fate is what a plan made of a node.
type Fate uint8

const (
	// Ran is the fate of a node that has steps of its own in every run.
	Ran Fate = iota
	// Fused nodes share a step.
	Fused
	// Folded work is done once, and is not part of a run's time.
	Folded
	// Merged nodes use the result of an earlier one that computes the same.
	Merged
	// Dropped nodes have no step: they pass a value on, or nothing needs their elements.
	Dropped
)

// String returns the fate as a word in lower case.
func (f Fate) String() string {
	if f > Dropped {
		return fmt.Sprintf("Fate(%d)", uint8(f))
	}
	return [...]string{"ran", "fused", "folded", "merged", "dropped"}[f]
}

// Event is a stretch of a run.
type Event struct {
	// Name is that of a step's first node, and Op the step's label or the copy that was made for it.
	// For an event that stands for several, Name counts them and Op is empty.
	Name, Op string
	// Nodes lists the nodes that a step works for. It is nil for a copy, and for several.
	Nodes []*ops.Node
	// Start counts from the start of the run.
	Start, Took time.Duration
	// Live is the most bytes of device memory in use, weights included.
	Live int64
}

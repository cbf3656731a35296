package app

import (
	"context"
	"fmt"
	"time"

	"github.com/gradwire/gradwire/internal/base/humanize"
	"github.com/gradwire/gradwire/internal/debug/debugger"
	"github.com/gradwire/gradwire/model"
	"github.com/gradwire/gradwire/ops"
)

// runState is the run being stepped or looked at, and what else is using the
// device. Its nodes are known by their ids, so it outlives edits that change no result.
type runState struct {
	session *debugger.Session
	// checked is the graph that the session runs, and nodes the part of it that can run.
	checked *model.Checked
	nodes   []*ops.Node
	at      debugger.Stop
	failure *runFailure
	// borrowed says that the data is not the document's, and breakOnNaN that the run stops at one whatever the document says.
	borrowed, breakOnNaN bool
	// suspect is a node whose NaN or infinity the window offers to explain. cause is the last explanation, and fault the part of it on show.
	suspect *model.Entry
	cause   *debugger.Cause
	fault   *debugger.Fault
	// metNaN says that the run has stopped for one, or that the optimised plan has been searched, which onlyOptimized answers.
	metNaN        bool
	onlyOptimized *debugger.OptimizedFault
	// chased is the onlyOptimized of an earlier run, for the sake of which this one is optimised.
	chased     *debugger.OptimizedFault
	comparison *comparison
	// resume is where the run was paused before an edit, until another has got there.
	resume *resumePoint
	// length is the fewest steps that the whole run can take. open says that it has loops or cases, which add more until seenEnd.
	length        int
	open, seenEnd bool
	// wanted is the step that the timeline was last dragged to, while the run is seeking one.
	seeking bool
	wanted  int
	// flaws has the nodes that hold a NaN or an infinity, and hits how often each breakpoint has been met.
	flaws map[model.NodeID]flaws
	hits  map[model.NodeID]int

	previews map[model.NodeID][]float64
	// times has each node's time with that of all in its bodies.
	times map[model.NodeID]time.Duration
	// spent has each node's own time in this run, and total their sum.
	spent map[*model.Entry]time.Duration
	total time.Duration

	// cancel ends the work in the background, which activity words.
	cancel   context.CancelFunc
	activity string
	moving   bool
	// waiting is what to do once the variables' files have been read.
	waiting func()
	// number counts the runs, so that each draws new random numbers.
	number uint64
}

type flaws struct{ nan, inf bool }

type runFailure struct {
	key     model.NodeID
	message string
	entry   *model.Entry
}

func (r *runState) busy() bool { return r.activity != "" }

func (r *runState) paused() bool {
	return r.session != nil && r.at.At != nil && r.failure == nil && !r.moving
}

func (r *runState) summary() string {
	switch {
	case r.busy():
		return r.activity
	case r.failure != nil:
		return fmt.Sprintf("Failed at %s%s: %s", r.failure.entry.Title(), debugger.PassText(r.at.Passes), r.failure.message)
	case r.paused():
		return r.pauseText()
	case r.resume != nil:
		return fmt.Sprintf("The run will return to %s%s once the graph reaches it", r.resume.at.At.Title(), debugger.PassText(r.resume.at.Passes))
	case r.session == nil:
		return ""
	}
	summary := fmt.Sprintf("Ran %s in %s", humanize.Count(r.at.Steps, "step"), humanize.Duration(r.total))
	if skipped := len(r.checked.Entries) - len(r.nodes); skipped > 0 {
		summary += fmt.Sprintf(", without %s that cannot run yet", humanize.Count(skipped, "node"))
	}
	return summary
}

func (r *runState) pauseText() string {
	side := "at"
	if r.at.After {
		side = "after"
	}
	text := fmt.Sprintf("Paused %s %s%s, step %s", side, r.at.At.Title(), debugger.PassText(r.at.Passes), humanize.Whole(r.at.Steps))
	if r.at.Hit != nil {
		text += ". " + r.at.Hit.String()
	}
	return text
}

// catchUp takes in what a move has changed. keys has the their ids each change's node.
func (r *runState) catchUp(keys []model.NodeID, changes []debugger.Change) {
	if r.previews == nil {
		r.previews, r.flaws = map[model.NodeID][]float64{}, map[model.NodeID]flaws{}
		r.spent, r.times = map[*model.Entry]time.Duration{}, map[model.NodeID]time.Duration{}
	}
	for i, change := range changes {
		if delete(r.flaws, keys[i]); change.NaN || change.Inf {
			r.flaws[keys[i]] = flaws{change.NaN, change.Inf}
		}
		if r.previews[keys[i]] = change.Preview; change.Calls == 0 {
			continue
		}
		more := change.Time - r.spent[change.Entry]
		r.spent[change.Entry] = change.Time
		r.total += more
		r.times[keys[i]] += more
		for owner := change.Entry.Scope.Owner; owner != nil; owner = owner.Scope.Owner {
			r.times[owner.ID()] += more
		}
	}
}

// nodeFor returns the session's own node for an entry of a later check, or nil.
func (r *runState) nodeFor(entry *model.Entry) *ops.Node {
	if own := r.checked.Entry(entry.ID()); own != nil {
		return own.Op
	}
	return nil
}

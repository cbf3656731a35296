package run

import (
	"context"
	"fmt"
	"time"

	"github.com/gradwire/gradwire/internal/base/humanize"
	"github.com/gradwire/gradwire/internal/debug/api"
	"github.com/gradwire/gradwire/internal/debug/debugger"
	"github.com/gradwire/gradwire/model"
)

// state is all that ends with a run.
type state struct {
	// client is nil while there is no run. subject is what it was opened with.
	client  api.Client
	subject debugger.Subject
	info    api.Info
	at      api.Stop
	nodes   map[model.NodeID]Node
	hits    map[model.NodeID]int
	// total is the sum of the nodes' own times. seenEnd says that the run has been to its end, so its length is known.
	total   time.Duration
	seenEnd bool
	failure *Failure
	// borrowed says that the data is not the document's, and breakOnNaN that the run stops at one whatever the document says.
	borrowed, breakOnNaN bool

	// suspect is a node whose NaN or infinity calls for an explanation. cause is the last one, and fault the part of it on show.
	suspect model.NodeID
	cause   *api.Cause
	fault   *api.Fault
	// metNaN says that the run has stopped for one, or that the optimised plan has been searched, which onlyOptimized answers.
	metNaN        bool
	onlyOptimized *api.OptimizedFault
	// chased is the onlyOptimized of an earlier run, for the sake of which this one is optimised.
	chased     *api.OptimizedFault
	comparison *Comparison

	// resume is where the run was paused before an edit, until another has got there.
	resume *resumePoint
	// wanted is the step that the timeline was last dragged to, while the run is seeking one.
	seeking bool
	wanted  int

	// cancel ends the work in the background, which activity words.
	cancel   context.CancelFunc
	activity string
	moving   bool
	// waiting is what to do once the variables' files have been read.
	waiting func()
}

// Node is how a node looks at the present stop.
type Node struct {
	Preview  []float64
	Text     string
	NaN, Inf bool
	// Time includes that of all in its bodies. Timed says that it has run.
	Time  time.Duration
	Timed bool

	own time.Duration
}

// Flaw is "NaN" if the node holds one, or else "Inf" if it holds an infinity, and is otherwise empty.
func (n Node) Flaw() string {
	switch {
	case n.NaN:
		return "NaN"
	case n.Inf:
		return "Inf"
	}
	return ""
}

// Failure is an error at a node.
type Failure struct {
	Entry   *model.Entry
	Message string
}

// Active reports whether there is a run, moving or not.
func (s *state) Active() bool { return s.client != nil }

// Client returns the run, for reading its values off the UI thread, or nil. Moves and changes go through the Controller.
func (s *state) Client() api.Client { return s.client }

// Info describes the run, and is zero if there is none.
func (s *state) Info() api.Info { return s.info }

// Entry returns a node of the graph that the run was started on, or nil.
func (s *state) Entry(id model.NodeID) *model.Entry {
	if !s.Active() {
		return nil
	}
	return s.subject.Checked.Entry(id)
}

// Stop returns where the run last stopped.
func (s *state) Stop() api.Stop { return s.at }

// SeenEnd reports whether the run has been to its end, so that its length is known.
func (s *state) SeenEnd() bool { return s.seenEnd }

// Node returns how a node looks.
func (s *state) Node(id model.NodeID) Node { return s.nodes[id] }

// Hits says how often a node's breakpoint has been met.
func (s *state) Hits(id model.NodeID) int { return s.hits[id] }

// Failure returns what last failed, or nil.
func (s *state) Failure() *Failure { return s.failure }

// Activity words the work under way, and is empty if there is none.
func (s *state) Activity() string { return s.activity }

// Busy reports whether there is some.
func (s *state) Busy() bool { return s.activity != "" }

// Moving reports whether that is a move of the run.
func (s *state) Moving() bool { return s.moving }

// Waiting reports whether it is waiting for data to be read.
func (s *state) Waiting() bool { return s.waiting != nil }

// Resuming reports whether an edit has ended a paused run, and no other has got back there yet.
func (s *state) Resuming() bool { return s.resume != nil }

// Paused reports whether the run stands before its end, and can go on.
func (s *state) Paused() bool { return s.Active() && !s.at.Ended() && s.failure == nil && !s.moving }

// Summary words the state for the status bar.
func (s *state) Summary() string {
	switch {
	case s.Busy():
		return s.activity
	case s.failure != nil:
		return fmt.Sprintf("Failed at %s%s: %s", s.failure.Entry.Title(), api.PassText(s.at.Passes), s.failure.Message)
	case s.Paused():
		return s.pauseText()
	case s.resume != nil:
		return fmt.Sprintf("The run will return to %s%s once the graph reaches it", s.resume.at.At, api.PassText(s.resume.at.Passes))
	case !s.Active():
		return ""
	}
	summary := fmt.Sprintf("Ran %s in %s", humanize.Count(s.at.Steps, "step"), humanize.Duration(s.total))
	if s.info.Skipped > 0 {
		summary += fmt.Sprintf(", without %s that cannot run yet", humanize.Count(s.info.Skipped, "node"))
	}
	return summary
}

func (s *state) pauseText() string {
	side := "at"
	if s.at.After {
		side = s.at.Side()
	}
	text := fmt.Sprintf("Paused %s %s%s, step %s", side, s.at.Name(), api.PassText(s.at.Passes), humanize.Whole(s.at.Steps))
	if s.at.Hit != nil {
		text += ". " + s.at.Hit.String()
	}
	return text
}

// catchUp takes in a stop, and what the move to it has changed.
func (s *state) catchUp(stop api.Stop, changes api.Changes) {
	if s.nodes == nil {
		s.nodes = make(map[model.NodeID]Node, len(changes.Nodes))
	}
	for _, change := range changes.Nodes {
		n := s.nodes[change.Node]
		more := change.Time - n.own
		n.Preview, n.Text, n.NaN, n.Inf, n.own = change.Preview, change.Text, change.NaN, change.Inf, change.Time
		s.nodes[change.Node], s.total = n, s.total+more
		for id := change.Node; change.Calls > 0 && !id.IsZero(); id = id.Owner() {
			n := s.nodes[id]
			n.Time, n.Timed = n.Time+more, true
			s.nodes[id] = n
		}
	}
	s.at, s.hits = stop, changes.Hits
	s.suspect, s.seenEnd, s.metNaN = s.findSuspect(), s.seenEnd || stop.Ended(), s.metNaN || stop.NonFinite() != ""
}

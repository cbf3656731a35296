package app

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/gradwire/gradwire/exec"
	"github.com/gradwire/gradwire/internal/debugger"
	"github.com/gradwire/gradwire/internal/edit"
	"github.com/gradwire/gradwire/internal/human"
	"github.com/gradwire/gradwire/model"
	"github.com/gradwire/gradwire/ops"
)

// runState is the run being stepped or looked at, and what else is using the
// device. Its nodes are known by keyOf, so it outlives edits that change no result.
type runState struct {
	session *debugger.Session
	// checked is the graph that the session runs, and nodes the part of it that can run.
	checked *model.Checked
	nodes   []*ops.Node
	at      debugger.Stop
	next    *model.Entry
	failure *runFailure

	previews map[string][]float64
	times    map[string]nodeTime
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

type runFailure struct {
	key, message string
	entry        *model.Entry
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
		return fmt.Sprintf("Paused at %s%s, step %d", r.at.At.Title(), debugger.PassText(r.at.Passes), r.at.Steps+1)
	case r.session == nil:
		return ""
	}
	summary := fmt.Sprintf("Ran %s in %s", human.Count(r.at.Steps, "step"), human.Duration(r.total))
	if skipped := len(r.checked.Entries) - len(r.nodes); skipped > 0 {
		summary += fmt.Sprintf(", without %s that cannot run yet", human.Count(skipped, "node"))
	}
	return summary
}

// forgetRun ends whatever is running, and drops its results.
func (e *editor) forgetRun() {
	if e.run.cancel != nil {
		e.run.cancel()
	}
	if session := e.run.session; session != nil {
		go session.Close() // it waits for the move that was cancelled
	}
	e.run = runState{number: e.run.number}
}

func (e *editor) stop() {
	e.forgetRun()
	e.note = ""
	e.refresh()
}

func (e *editor) pause() {
	if e.run.moving && e.run.session != nil {
		e.run.session.Pause()
	}
}

// occupy runs work in the background until it ends or the run is forgotten. What it returns is called only in the first case.
func (e *editor) occupy(activity string, work func(ctx context.Context) (done func())) {
	ctx, cancel := context.WithCancel(context.Background())
	e.run.cancel, e.run.activity, e.note = cancel, activity, ""
	e.toolbar.refresh()
	e.refreshStatus()
	e.background(func() func() {
		done := work(ctx)
		return func() {
			defer cancel()
			if ctx.Err() == nil {
				e.run.activity, e.run.moving = "", false
				done()
				e.refresh()
			}
		}
	})
}

// whenFed calls do with the graph checked against its files as they are now, once those have been read.
func (e *editor) whenFed(do func()) {
	if e.recheck(); !e.feeds.reading() {
		do()
		return
	}
	e.run.waiting, e.run.activity = do, "Reading data…"
	e.refresh()
}

func (e *editor) resumeWaiting() {
	if do := e.run.waiting; do != nil && !e.feeds.reading() {
		e.run.waiting, e.run.activity = nil, ""
		do()
		e.refresh()
	}
}

func (e *editor) moving(move debugger.Move) func() { return func() { e.move(move) } }

// move steps the run, or starts one. The first step of a run only stops before its first node.
func (e *editor) move(move debugger.Move) {
	switch r := &e.run; {
	case r.busy():
	case r.paused() || r.session != nil && move == debugger.Back:
		e.advance(move)
	case move == debugger.Continue:
		e.start(move)
	case move == debugger.Over || move == debugger.Into:
		e.start(debugger.Stay)
	}
}

func (e *editor) start(move debugger.Move) {
	e.forgetRun()
	e.whenRunnable(func(checked *model.Checked, nodes []*ops.Node, device exec.Device, run exec.Run) {
		e.occupy("Compiling…", func(ctx context.Context) func() {
			session, err := debugger.Open(checked, debugger.Options{Device: device, Run: run})
			// If the run is stopped before the editor has the session, nothing else would close it.
			adopt := func() bool { return false }
			if err == nil {
				adopt = context.AfterFunc(ctx, session.Close)
			}
			return func() {
				adopt()
				if e.run.checked = checked; err != nil {
					e.failed(checked, err)
					return
				}
				e.run.session, e.run.nodes = session, nodes
				e.shareBreakpoints()
				e.advance(move)
			}
		})
	})
}

// whenRunnable gives do all that a new run needs, once the data has been read, or says why nothing can run.
func (e *editor) whenRunnable(do func(checked *model.Checked, nodes []*ops.Node, device exec.Device, run exec.Run)) {
	e.whenFed(func() {
		run := e.nextRun()
		if nodes, err := debugger.Runnable(e.checked); err != nil {
			e.complain(err)
		} else {
			do(e.checked, nodes, e.device, run)
		}
	})
}

func (e *editor) nextRun() exec.Run {
	e.run.number++
	return exec.Run{Feeds: e.checked.Feeds, Number: e.run.number - 1}
}

func (e *editor) advance(move debugger.Move) {
	session, checked, from := e.run.session, e.run.checked, e.run.next
	passOver := e.passingOver(move)
	e.run.moving, e.run.failure = true, nil
	e.occupy("Running…", func(ctx context.Context) func() {
		var stop debugger.Stop
		var err error
		if passOver == nil {
			stop, err = session.Move(ctx, move)
		} else {
			stop, err = session.RunUntil(ctx, func(next *model.Entry) bool {
				return len(next.Scope.Place) <= len(from.Scope.Place) && !passOver[next]
			})
		}
		changes := session.Changes()
		keys := make([]string, len(changes))
		for i, change := range changes {
			keys[i] = keyOf(change.Entry)
		}
		return func() {
			e.run.at, e.run.next = stop, stop.At
			e.run.catchUp(keys, changes)
			switch {
			case err != nil:
				e.failed(checked, err)
			case stop.At != nil:
				e.enter(stop.At.Scope.Place)
				e.reveal(stop.At.Node.ID)
			default:
				e.finished()
			}
		}
	})
}

// catchUp takes in what a move has changed. keys has the keyOf each change's node.
func (r *runState) catchUp(keys []string, changes []debugger.Change) {
	if r.previews == nil {
		r.previews, r.spent = map[string][]float64{}, map[*model.Entry]time.Duration{}
	}
	if r.times == nil {
		r.times = map[string]nodeTime{}
	}
	for i, change := range changes {
		if r.previews[keys[i]] = change.Preview; change.Calls == 0 {
			continue
		}
		r.total += change.Time - r.spent[change.Entry]
		r.spent[change.Entry] = change.Time
		r.setTime(keys[i], change)
	}
}

// setTime gives a node its time, and passes the difference on to the loops and cases around it.
func (r *runState) setTime(key string, change debugger.Change) {
	row := r.times[key]
	more := change.Time - row.Median
	row.entry, row.Node.Node, row.Median, row.Calls, row.inclusive = change.Entry, change.Entry.Op, change.Time, change.Calls, row.inclusive+more
	r.times[key] = row
	for owner := change.Entry.Scope.Owner; owner != nil; owner = owner.Scope.Owner {
		outer := r.times[keyOf(owner)]
		outer.entry, outer.Node.Node, outer.inclusive = owner, owner.Op, outer.inclusive+more
		r.times[keyOf(owner)] = outer
	}
}

// passingOver returns the nodes at which a step over does not stop, since it would seem not to
// have moved: folded weights, and the rest of the group that it is in. For any other move it returns nil.
func (e *editor) passingOver(move debugger.Move) map[*model.Entry]bool {
	from := e.run.next
	if move != debugger.Over || from == nil || !slices.Equal(from.Scope.Place, e.place) {
		return nil
	}
	hidden := map[*model.Entry]bool{}
	for _, entry := range from.Scope.Entries {
		if box := e.diagram.Box(entry.Node.ID); box == nil || box.Group != "" && box == e.diagram.Showing(from.Node.ID) && entry != from {
			hidden[entry] = true
		}
	}
	return hidden
}

// finished shows a result, if the user was not looking at any node.
func (e *editor) finished() {
	if outputs := e.checked.Outputs(); len(e.canvas.Selection()) == 0 && len(e.place) == 0 && len(outputs) > 0 {
		e.choose(outputs[0].Entry.Node.ID)
		e.side.tabs.Select(valueTab)
	}
}

// failed shows an error on the node that it names.
func (e *editor) failed(checked *model.Checked, err error) {
	located, ok := errors.AsType[*ops.Error](err)
	if !ok || checked.EntryOf(located.Node) == nil {
		e.complain(err)
		return
	}
	entry := checked.EntryOf(located.Node)
	e.run.failure = &runFailure{keyOf(entry), located.Err.Error(), entry}
	e.goTo(entry)
}

// toggleBreakpoint takes the ids of boxes. A group's breakpoint is on its first node.
func (e *editor) toggleBreakpoint(boxes ...string) {
	var all, firsts []string
	for _, id := range boxes {
		if members := e.diagram.Members(id); len(members) > 0 {
			all, firsts = append(all, members...), append(firsts, members[0])
		}
	}
	if len(all) == 0 {
		e.complain(errors.New("select a node to stop at"))
		return
	}
	set := !slices.ContainsFunc(all, func(id string) bool { return e.scope().Resolve(id).Node.Breakpoint != nil })
	if set {
		all = firsts
	}
	e.applyToView("breakpoint at "+subject(firsts), edit.Change(e.doc, e.place, func(n *model.Node) { n.Breakpoint = breakpointIf(set) }, all...))
}

func breakpointIf(set bool) *model.Breakpoint {
	if set {
		return &model.Breakpoint{}
	}
	return nil
}

// shareBreakpoints tells the session of the document's breakpoints.
func (e *editor) shareBreakpoints() {
	if e.run.session == nil {
		return
	}
	if err := e.run.session.SetBreakpoints(debugger.Saved(e.checked)); err != nil {
		e.complain(err)
	}
}

// nodeFor returns the session's own node for an entry of a later check, or nil.
func (r *runState) nodeFor(entry *model.Entry) *ops.Node {
	if own := debugger.Counterpart(entry, r.checked); own != nil {
		return own.Op
	}
	return nil
}

package app

import (
	"context"
	"fmt"
	"time"

	"github.com/gradwire/gradwire/app/internal/mishap"
	"github.com/gradwire/gradwire/exec"
	"github.com/gradwire/gradwire/internal/debugger"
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
	// borrowed says that the data is not the document's, and breakOnNaN that the run stops at one whatever the document says.
	borrowed, breakOnNaN bool
	// suspect is a node whose NaN or infinity the window offers to explain. cause is the last explanation, and fault the part of it on show.
	suspect *model.Entry
	cause   *debugger.Cause
	fault   *debugger.Fault
	// metNaN says that the run has stopped for one, or that the optimised plan has been searched, which onlyOptimized answers.
	metNaN        bool
	onlyOptimized *debugger.Stop
	comparison    *comparison
	// resume is where the run was paused before an edit, until another has got there.
	resume *resumePoint
	// length is the fewest steps that the whole run can take. open says that it has loops or cases, which add more until seenEnd.
	length        int
	open, seenEnd bool
	// wanted is the step that the timeline was last dragged to, while the run is seeking one.
	seeking bool
	wanted  int
	// flaws has the nodes that hold a NaN or an infinity, and hits how often each breakpoint has been met.
	flaws map[string]flaws
	hits  map[string]int

	previews map[string][]float64
	// times has each node's time with that of all in its bodies.
	times map[string]time.Duration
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
		return r.pauseText()
	case r.resume != nil:
		return fmt.Sprintf("The run will return to %s%s once the graph reaches it", r.resume.at.At.Title(), debugger.PassText(r.resume.at.Passes))
	case r.session == nil:
		return ""
	}
	summary := fmt.Sprintf("Ran %s in %s", human.Count(r.at.Steps, "step"), human.Duration(r.total))
	if skipped := len(r.checked.Entries) - len(r.nodes); skipped > 0 {
		summary += fmt.Sprintf(", without %s that cannot run yet", human.Count(skipped, "node"))
	}
	return summary
}

func (r *runState) pauseText() string {
	side := "at"
	if r.at.After {
		side = "after"
	}
	text := fmt.Sprintf("Paused %s %s%s, step %d", side, r.at.At.Title(), debugger.PassText(r.at.Passes), r.at.Steps)
	if r.at.Hit != nil {
		text += ". " + r.at.Hit.String()
	}
	return text
}

// forgetRun ends whatever is running, and drops its results. A run that was paused starts again, and returns to the same place.
func (e *editor) forgetRun() {
	resume := e.run.resume
	if e.run.session != nil {
		e.debug.previous = e.subject()
	}
	if r := &e.run; r.paused() && !r.borrowed {
		resume = &resumePoint{at: r.at, run: r.session.Options().Run}
	}
	e.dropRun()
	e.run.resume = resume
}

// dropRun is forgetRun for good.
func (e *editor) dropRun() {
	if e.run.cancel != nil {
		e.run.cancel()
	}
	if session := e.run.session; session != nil {
		go mishap.GuardAside(session.Close) // it waits for the move that was cancelled
	}
	e.run = runState{number: e.run.number}
}

func (e *editor) stop() {
	e.dropRun()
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
	case move == debugger.Into && r.paused() && e.unfoldAtStop():
	case r.paused() || r.session != nil && (move == debugger.Back || move == debugger.Reverse):
		e.advance(move)
	case move == debugger.Continue:
		e.start(move)
	case move == debugger.Over || move == debugger.Into:
		e.start(debugger.Stay)
	}
}

func (e *editor) start(move debugger.Move) { e.startThen(func() { e.advance(move) }) }

// startThen opens a new run, and calls next with it before its first node.
func (e *editor) startThen(next func()) {
	e.dropRun()
	e.whenRunnable(func(checked *model.Checked, _ []*ops.Node, _ exec.Device, run exec.Run) {
		e.openRun(checked, run, next)
	})
}

// runThen makes a whole new run, past any breakpoint, and calls next unless it was paused. A failure shows, and next is still called.
func (e *editor) runThen(next func()) {
	e.startThen(func() {
		e.drive("Running…", func(ctx context.Context, session *debugger.Session) (debugger.Stop, error) {
			return session.Seek(ctx, debugger.End)
		}, func(err error) {
			if e.showStop(err); !e.run.paused() {
				next()
			}
		})
	})
}

// debugWith continues a new run on the given feeds and seed. checked must have the ids of the document, and may have other values.
func (e *editor) debugWith(checked *model.Checked, run exec.Run, breakOnNaN bool) {
	e.dropRun()
	e.run.borrowed, e.run.breakOnNaN = true, breakOnNaN
	e.openRun(checked, run, func() { e.advance(debugger.Continue) })
}

func (e *editor) openRun(checked *model.Checked, run exec.Run, next func()) {
	options := debugger.Options{Device: e.device, Run: run, Budget: e.budget(), Optimized: e.debug.optimized}
	e.occupy("Compiling…", func(ctx context.Context) func() {
		session, err := debugger.Open(checked, options)
		if err != nil {
			return func() {
				e.run.checked = checked
				e.failed(checked, err)
			}
		}
		// If the run is stopped before the editor has the session, nothing else would close it.
		adopt := context.AfterFunc(ctx, func() { mishap.GuardAside(session.Close) })
		nodes, _ := debugger.Runnable(checked) // Open has asked the same
		return func() {
			adopt()
			e.run.session, e.run.checked, e.run.nodes = session, checked, nodes
			e.run.length, e.run.open = session.LeastSteps()
			e.shareBreakpoints()
			next()
		}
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

// catchUp takes in what a move has changed. keys has the keyOf each change's node.
func (r *runState) catchUp(keys []string, changes []debugger.Change) {
	if r.previews == nil {
		r.previews, r.flaws = map[string][]float64{}, map[string]flaws{}
		r.spent, r.times = map[*model.Entry]time.Duration{}, map[string]time.Duration{}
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
			r.times[keyOf(owner)] += more
		}
	}
}

// nodeFor returns the session's own node for an entry of a later check, or nil.
func (r *runState) nodeFor(entry *model.Entry) *ops.Node {
	if own := debugger.Counterpart(entry, r.checked); own != nil {
		return own.Op
	}
	return nil
}

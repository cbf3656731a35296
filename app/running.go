package app

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/gradwire/gradwire/exec"
	"github.com/gradwire/gradwire/internal/debugger"
	"github.com/gradwire/gradwire/internal/edit"
	"github.com/gradwire/gradwire/internal/feed"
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
	return r.session != nil && r.at.Next != nil && r.failure == nil && !r.moving
}

func (r *runState) summary() string {
	switch {
	case r.busy():
		return r.activity
	case r.failure != nil:
		return fmt.Sprintf("Failed at %s%s: %s", r.failure.entry.Title(), r.pass(), r.failure.message)
	case r.paused():
		return fmt.Sprintf("Paused at %s%s, step %d", strings.Join(r.at.Next.Path(), " › "), r.pass(), r.at.Steps+1)
	case r.session == nil:
		return ""
	}
	var total time.Duration
	for _, took := range r.at.Times {
		total += took
	}
	summary := fmt.Sprintf("Ran %s in %s", human.Count(r.at.Steps, "step"), human.Duration(total))
	if skipped := len(r.checked.Entries) - len(r.nodes); skipped > 0 {
		summary += fmt.Sprintf(", without %s that cannot run yet", human.Count(skipped, "node"))
	}
	return summary
}

func (r *runState) pass() string {
	if len(r.at.Passes) == 0 {
		return ""
	}
	return ", pass " + strings.ReplaceAll(strings.Trim(fmt.Sprint(r.at.Passes), "[]"), " ", " › ")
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
			session, err := debugger.Start(device, nodes, run)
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
		if nodes, err := runnable(e.checked); err != nil {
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

// runnable returns the valid nodes that have all the data they need.
func runnable(checked *model.Checked) ([]*ops.Node, error) {
	var roots []ops.Value
	for _, entry := range checked.Top.Entries {
		if entry.Op != nil {
			roots = append(roots, entry.Op.Output(0))
		}
	}
	starved := map[*ops.Node]bool{}
	for _, entry := range checked.Entries {
		for outer := entry; outer != nil && feed.Unfed(checked, entry); outer = outer.Scope.Owner {
			starved[outer.Op] = true
		}
	}
	for _, n := range ops.Sort(roots...) {
		starved[n] = starved[n] || slices.ContainsFunc(n.Operands(), func(v ops.Value) bool { return starved[v.Node()] })
	}
	var nodes []*ops.Node
	for _, entry := range inStepOrder(checked) {
		outermost := entry
		for outermost.Scope.Owner != nil {
			outermost = outermost.Scope.Owner
		}
		if entry.Err() == nil && !starved[outermost.Op] {
			nodes = append(nodes, entry.Op)
		}
	}
	if len(nodes) == 0 {
		return nil, errors.New("nothing can run yet: give a variable a value or a file, and mend what is red")
	}
	return nodes, nil
}

// inStepOrder lists a model's weights, and what is made of them alone, last. Each then
// runs just before its first use, and stepping starts at the input and does not jump about.
func inStepOrder(checked *model.Checked) []*model.Entry {
	if !checked.Top.Body.Folding().Weights {
		return checked.Entries
	}
	fixed := map[*ops.Node]bool{}
	var early, late []*model.Entry
	for _, entry := range checked.Entries {
		varies := func(v ops.Value) bool { return !fixed[v.Node()] }
		if n := entry.Op; n != nil && entry.Scope == checked.Top && (entry.Node.Value != nil || len(n.Operands()) > 0 && !slices.ContainsFunc(n.Operands(), varies)) {
			fixed[n], late = true, append(late, entry)
		} else {
			early = append(early, entry)
		}
	}
	return append(early, late...)
}

func (e *editor) advance(move debugger.Move) {
	session, checked := e.run.session, e.run.checked
	passOver := e.passingOver(move)
	e.run.moving, e.run.failure = true, nil
	e.occupy("Running…", func(ctx context.Context) func() {
		stop, err := session.Move(ctx, move)
		for err == nil && passOver[checked.EntryOf(stop.Next)] {
			stop, err = session.Move(ctx, debugger.Over)
		}
		previews := map[string][]float64{}
		for n, sample := range stop.Previews {
			previews[keyOf(checked.EntryOf(n))] = sample
		}
		times := timesOf(checked, stop.Times, stop.Calls)
		return func() {
			next := checked.EntryOf(stop.Next)
			e.run.at, e.run.previews, e.run.times, e.run.next = stop, previews, times, next
			switch {
			case err != nil:
				e.failed(checked, err)
			case next != nil:
				e.enter(next.Scope.Place)
				e.reveal(next.Node.ID)
			case stop.Next == nil:
				e.finished()
			}
		}
	})
}

// passingOver returns the nodes at which a step does not stop, since it would
// seem not to have moved: folded weights, and the rest of the group that it is in.
func (e *editor) passingOver(move debugger.Move) map[*model.Entry]bool {
	hidden := map[*model.Entry]bool{}
	from := e.run.next
	if move != debugger.Over || from == nil || !slices.Equal(from.Scope.Place, e.place) {
		return hidden
	}
	for _, entry := range from.Scope.Entries {
		box := e.diagram.Box(entry.Node.ID)
		folded := box == nil || box.Group != "" && box == e.diagram.Showing(from.Node.ID) && entry != from
		hidden[entry] = folded && e.scope().Resolve(entry.Node.ID).Node.Breakpoint == nil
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
	nodes := map[*ops.Node]bool{}
	for _, entry := range e.checked.Entries {
		if n := e.run.nodeFor(entry); entry.Node.Breakpoint != nil && n != nil {
			nodes[n] = true
		}
	}
	e.run.session.SetBreakpoints(nodes)
}

// nodeFor returns the session's own node for an entry of a later check, or nil.
func (r *runState) nodeFor(entry *model.Entry) *ops.Node {
	if scope := r.checked.At(entry.Scope.Place); scope != nil && scope.Resolve(entry.Node.ID) != nil {
		return scope.Resolve(entry.Node.ID).Op
	}
	return nil
}

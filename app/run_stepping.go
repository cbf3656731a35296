package app

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/gradwire/gradwire/internal/debug/debugger"
	"github.com/gradwire/gradwire/model"
)

// arrivalOf returns where a move ends, if the way that the graph is drawn has a say in that, and otherwise nil.
func (e *editor) arrivalOf(move debugger.Move) func(*model.Entry) bool {
	switch from := e.run.at.At; {
	case from == nil:
	case move == debugger.Out && from.Node.Group != "":
		outside, hidden := debugger.Outside(from.Scope, from.Node.Group), map[*model.Entry]bool{}
		if slices.Equal(from.Scope.Place, e.doc.Place()) {
			hidden = e.passedOver(from)
		}
		return func(next *model.Entry) bool { return outside(next) && !hidden[next] }
	case move == debugger.Over && slices.Equal(from.Scope.Place, e.doc.Place()):
		hidden := e.passedOver(from)
		return func(next *model.Entry) bool { return len(next.Scope.Place) <= len(from.Scope.Place) && !hidden[next] }
	}
	return nil
}

// passedOver returns the nodes at which a step over does not stop, since it would
// seem not to have moved: folded weights, and the rest of the group that it is in.
func (e *editor) passedOver(from *model.Entry) map[*model.Entry]bool {
	hidden := map[*model.Entry]bool{}
	for _, entry := range from.Scope.Entries {
		if box := e.doc.Diagram().Box(entry.Node.ID); box == nil || box.Group != "" && box == e.doc.Diagram().Showing(from.Node.ID) && entry != from {
			hidden[entry] = true
		}
	}
	return hidden
}

// unfoldAtStop is a step into a folded group. It reports whether the run is paused in one.
func (e *editor) unfoldAtStop() bool {
	at := e.run.at.At
	box := e.doc.Diagram().Showing(at.Node.ID)
	if box == nil || box.Group == "" || !slices.Equal(at.Scope.Place, e.doc.Place()) {
		return false
	}
	e.view.Unfold(box, box.Group)
	e.view.GoTo(at)
	return true
}

// runTo continues to the first of some nodes of the body on the canvas. If none lies ahead, it goes round from the start.
func (e *editor) runTo(ids ...string) {
	switch {
	case len(ids) == 0:
		e.Complain(errors.New("select a node to run to"))
		return
	case e.run.busy():
		return
	}
	var chosen []*model.Entry
	for _, id := range ids {
		chosen = append(chosen, e.doc.Scope().Resolve(id))
	}
	if e.run.session == nil || e.run.failure != nil {
		e.startThen(func() { e.runToEntries(chosen, true) })
	} else {
		e.runToEntries(chosen, false)
	}
}

func (e *editor) runToEntries(chosen []*model.Entry, fresh bool) {
	goals := map[*model.Entry]bool{}
	for _, entry := range chosen {
		goals[e.run.checked.Entry(entry.ID())] = true
	}
	arrived := func(entry *model.Entry) bool { return entry != nil && goals[entry] }
	e.drive("Running…", func(ctx context.Context, session *debugger.Session) (stop debugger.Stop, err error) {
		if !fresh {
			if stop, err = session.RunUntil(ctx, arrived); err != nil || stop.At != nil {
				return stop, err
			}
		}
		if stop, err = session.Seek(ctx, 0); err != nil || arrived(stop.At) {
			return stop, err
		}
		return session.RunUntil(ctx, arrived)
	}, func(err error) {
		if e.showStop(err); err == nil && e.run.at.At == nil {
			e.Complain(fmt.Errorf("the run does not stop at %s", chosen[0].Title()))
		}
	})
}

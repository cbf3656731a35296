// Package surgery cuts parts out of a graph, and rewrites many of its nodes at once. Each edit is judged first, and is one step to undo.
package surgery

import (
	"context"
	"errors"
	"fmt"

	"fyne.io/fyne/v2"

	"github.com/gradwire/gradwire/app/internal/document"
	"github.com/gradwire/gradwire/app/internal/host"
	"github.com/gradwire/gradwire/app/internal/view"
	"github.com/gradwire/gradwire/internal/base/humanize"
	"github.com/gradwire/gradwire/internal/draw/diagram"
	"github.com/gradwire/gradwire/internal/draw/render"
	"github.com/gradwire/gradwire/internal/edit"
	"github.com/gradwire/gradwire/internal/edit/surgery"
	"github.com/gradwire/gradwire/model"
)

const (
	cutText     = "Extract between values…"
	inputText   = "Make it an input"
	outputText  = "Make it an output"
	patternText = "Replace all like the selection…"
)

type surgeon struct {
	host.Host
	doc  *document.Controller
	view *view.View
}

// New adds Surgery to the Graph menu, and its edits to the context menus of nodes and wires.
func New(h host.Host) host.Feature {
	s := &surgeon{h, h.Document(), h.View()}
	return host.Feature{
		Menus: []host.Menu{{Title: "Graph", Submenu: "Surgery", Actions: []host.Action{
			{Label: cutText, Do: s.askCut},
			{Label: "Make the selected value an input", Do: s.onSelected(s.makeInput)},
			{Label: "Make the selected value an output", Do: s.onSelected(s.makeOutput)},
			{Label: "Insert an expression after the selected value…", Do: s.onSelected(s.insertAfter)},
			{Label: "Replace one op by another…", Do: s.askOps},
			{Label: patternText, Do: s.askPattern},
			{Label: "Fold constants", Do: s.fold},
			{Label: "Remove what is unused", Do: s.removeUnused},
		}}},
		NodeMenu: s.boxActions, CanvasMenu: s.wireActions,
	}
}

func (s *surgeon) boxActions(box *diagram.Box, entry *model.Entry) []host.Action {
	t := model.Target{Entry: entry, Output: box.Result().Output}
	return host.Usual.Holds(
		host.Action{Label: inputText, Do: func() { s.makeInput(t) }},
		host.Action{Label: outputText, Do: func() { s.makeOutput(t) }},
		host.Action{Label: patternText, Do: s.askPattern},
	)
}

// wireActions is for a right click on a wire, which can name any output of a node.
func (s *surgeon) wireActions(id string, world render.Point, _ fyne.Position) []host.Action {
	wire, found := s.view.Scene().WireAt(world, s.view.Canvas.Viewport().Zoom)
	if !found || id != "" {
		return nil
	}
	from := s.view.RefTo(wire.From)
	t := model.Target{Entry: s.doc.Scope().Resolve(from.Node), Output: from.Output}
	if t.Entry == nil {
		return nil
	}
	return host.Opening.Holds(
		host.Action{Label: "Insert an expression on this wire…", Do: func() { s.insertOn(wire) }},
		host.Action{Label: "Make its value an input", Do: func() { s.makeInput(t) }},
		host.Action{Label: "Make its value an output", Do: func() { s.makeOutput(t) }},
		host.Action{},
	)
}

func (s *surgeon) onSelected(do func(model.Target)) func() {
	return func() {
		t := model.Target{Entry: s.view.Selected()}
		if t.Entry == nil {
			s.Complain(errors.New("select one node first"))
			return
		}
		if box := s.view.SelectedBox(); box != nil && box.Result().Node == t.Entry.Node.ID {
			t.Output = box.Result().Output
		}
		do(t)
	}
}

// latest returns the check that an edit starts from, with the weights that training has reached.
func (s *surgeon) latest() *model.Checked {
	s.doc.PauseTraining()
	return s.doc.Checked()
}

// current returns a value as the latest check has it, since a menu may have been open for a while.
func (s *surgeon) current(t model.Target) (model.Target, bool) {
	title := t.Entry.Title()
	if t.Entry = s.latest().Entry(t.Entry.ID()); t.Entry == nil {
		s.Complain(fmt.Errorf("there is no node %q any more", title))
	}
	return t, t.Entry != nil
}

func (s *surgeon) makeInput(t model.Target) {
	if t, ok := s.current(t); ok {
		if doc, id, err := edit.MakeInput(s.doc.Checked(), t); !s.Report(err) {
			s.doc.Apply("make "+id+" an input", diagram.MakeRoom(doc, t.Entry.Scope.Place, id))
			s.Tell("%s is an input. Remove what is unused takes away what computed it", id)
		}
	}
}

func (s *surgeon) makeOutput(t model.Target) {
	if t, ok := s.current(t); ok {
		if doc, name, err := edit.MakeOutput(s.doc.Checked(), t); !s.Report(err) {
			s.doc.Apply("make "+name+" an output", doc)
			s.Tell("%s is an output", name)
		}
	}
}

// fold works in the background, since a loop over constants may take any time.
func (s *surgeon) fold() {
	checked := s.latest()
	s.doc.StartTask("folding constants", func(ctx context.Context) (func(), error) {
		doc, count, err := surgery.Fold(ctx, checked)
		return func() {
			if count == 0 {
				s.Tell("There is nothing to fold")
				return
			}
			s.doc.Apply("fold constants", doc)
			s.Tell("Folded %s", humanize.Count(count, "operation"))
		}, err
	})
}

func (s *surgeon) removeUnused() {
	switch doc, count, err := surgery.RemoveUnused(s.latest()); {
	case s.Report(err):
	case count == 0:
		s.Tell("Every node is needed by an output")
	default:
		s.doc.Apply("remove what is unused", doc)
		s.Tell("Removed %s", humanize.Count(count, "node"))
	}
}

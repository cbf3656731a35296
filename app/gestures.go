package app

import (
	"errors"
	"slices"

	"fyne.io/fyne/v2"

	"github.com/gradwire/gradwire/internal/draw/diagram"
	"github.com/gradwire/gradwire/internal/draw/render"
	"github.com/gradwire/gradwire/internal/edit"
	"github.com/gradwire/gradwire/model"
	"github.com/gradwire/gradwire/ops"
)

func (e *editor) moveNodes(ids []string, by render.Point) {
	if moved := e.contentsOf(ids...); !isEmpty(moved) {
		e.applyToView("move "+subjectOf(moved), edit.Move(e.doc, e.place, moved, model.Position(by)))
	} else if len(ids) > 0 {
		e.applyToView("move a dashed box", e.doc)
	}
	if slices.ContainsFunc(ids, isGhost) {
		for _, id := range ids {
			if key := e.place.NodeID(id); isGhost(id) {
				e.ghosts[key] = model.Position(render.Point(e.ghosts[key]).Add(by))
			}
		}
		e.redraw()
	}
}

// tipFor returns the tooltip for something on the canvas. Ports show their own.
func (e *editor) tipFor(over render.Hit) string {
	switch box := e.diagram.Box(over.Node); {
	case over.Part == render.GroupFold:
		return "Fold this group  (F4)"
	case over.Part == render.NoteBody:
		return "Double-click to edit"
	case box == nil:
	case over.Part == render.NumberField:
		return "Drag sideways to change it. Shift makes the steps finer"
	case over.Part == render.Corner:
		return "Toggle breakpoint  (F9)"
	case over.Part == render.FixButton:
		return e.fixes.caveat(over.Index)
	case over.Part == render.Body && box.Group != "":
		return box.Group + "  ·  double-click to unfold"
	case over.Part == render.Body:
		if def, err := ops.Lookup(box.Members[0].Op); err == nil {
			return box.ID + "  ·  " + def.Help
		}
		return box.ID
	}
	return ""
}

func (e *editor) openNode(id string) {
	if index, isNote := diagram.NoteOf(id); isNote {
		e.askNoteText(index)
		return
	}
	switch entry, box := e.scope().Resolve(nodeID(id)), e.diagram.Box(id); {
	case box != nil && box.Group != "":
		e.unfold(box, box.Group)
	case entry == nil:
		e.leave(len(e.place) - 1)
	case isGhost(id):
		e.goTo(entry)
	case len(entry.Bodies) > 0:
		e.enter(entry.Bodies[0].Place)
	default:
		e.side.tabs.Select(valueTab)
	}
}

func (e *editor) deleteSelection() { e.deleteChosen(e.chosen(), false) }

func (e *editor) deleteAndRejoin() { e.deleteChosen(e.chosen(), true) }

// deleteChosen with rejoin wires what the nodes fed to what fed them.
func (e *editor) deleteChosen(chosen edit.Selection, rejoin bool) {
	dismissed := slices.DeleteFunc(e.canvas.Selection(), func(id string) bool { return !isGhost(id) })
	doc, label := e.doc, "delete "+subjectOf(chosen)
	if len(chosen.Notes) > 0 {
		doc = edit.DeleteNotes(doc, e.place, chosen.Notes...)
	}
	switch ids := e.withOwnHeld(chosen.Nodes); {
	case isEmpty(chosen):
	case len(ids) == 0:
		e.applyToViewSelecting(label, doc)
	case rejoin:
		e.applySelecting(label+" and rejoin", edit.DeleteAndRejoin(e.scope(), doc, ids...))
	default:
		e.applySelecting(label, withStumpsAsOutputs(doc, edit.Delete(doc, e.place, ids...)))
	}
	for _, id := range dismissed {
		delete(e.ghosts, e.place.NodeID(id))
	}
	if len(dismissed) > 0 {
		e.selectionChanged()
	}
}

func (e *editor) rename() {
	entry, group, chosen := e.selected(), e.selectedGroup(), e.chosen()
	// The box of an ONNX operator, and a node that was picked out of a box, go by the node's name.
	byNode := entry != nil && (e.peek != "" || entry.Node.Group == group && isImported(entry.Node))
	switch {
	case group != "" && !byNode:
		e.askGroupName(group)
	case entry != nil:
		e.side.tabs.Select(nodeTab)
		e.side.form.focusName()
	case len(chosen.Nodes) == 0 && len(chosen.Notes) == 1:
		e.askNoteText(chosen.Notes[0])
	default:
		e.complain(errors.New("select one node, group or note to rename"))
	}
}

func (e *editor) selectAll() { e.canvas.TypedShortcut(&fyne.ShortcutSelectAll{}) }

// extract opens the selection as a graph of its own, in a new tab.
func (e *editor) extract() {
	doc, err := edit.Extract(e.checked, e.place, e.withAllHeld(e.chosen()).Nodes...)
	if !e.report(err) {
		extracted := e.shell.add(doc, "", e.shell.freeName("extract"))
		extracted.saved = nil
		extracted.refresh()
	}
}

package editing

import (
	"errors"
	"slices"

	"fyne.io/fyne/v2"

	"github.com/gradwire/gradwire/app/internal/document"
	"github.com/gradwire/gradwire/app/internal/host"
	"github.com/gradwire/gradwire/app/internal/view"
	"github.com/gradwire/gradwire/internal/draw/diagram"
	"github.com/gradwire/gradwire/internal/draw/render"
	"github.com/gradwire/gradwire/internal/edit"
	"github.com/gradwire/gradwire/model"
	"github.com/gradwire/gradwire/ops"
)

func (e *editing) moveNodes(ids []string, by render.Point) {
	if moved := e.view.ContentsOf(ids...); !view.IsEmpty(moved) {
		e.doc.ApplyToView("move "+view.SubjectOf(moved), edit.Move(e.doc.Current(), e.doc.Place(), moved, model.Position(by)))
	} else if len(ids) > 0 {
		e.doc.ApplyToView("move a dashed box", e.doc.Current())
	}
	if slices.ContainsFunc(ids, view.IsGhost) {
		for _, id := range ids {
			if key := e.doc.Place().NodeID(id); view.IsGhost(id) {
				e.view.Ghosts[key] = model.Position(render.Point(e.view.Ghosts[key]).Add(by))
			}
		}
		e.view.Redraw()
	}
}

// tipFor returns the tooltip for something on the canvas. Ports show their own.
func (e *editing) tipFor(over render.Hit) string {
	switch box := e.doc.Diagram().Box(over.Node); {
	case over.Part == render.GroupFold:
		return "Fold this group  (F4)"
	case over.Part == render.NoteBody:
		return "Double-click to edit"
	case box == nil:
	case over.Part == render.NumberField:
		return "Drag sideways to change it. Shift makes the steps finer"
	case over.Part == render.Corner:
		return "Toggle breakpoint  (F9)"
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

func (e *editing) openNode(id string) {
	if index, isNote := diagram.NoteOf(id); isNote {
		e.askNoteText(index)
		return
	}
	switch entry, box := e.doc.Scope().Resolve(view.NodeBehind(id)), e.doc.Diagram().Box(id); {
	case box != nil && box.Group != "":
		e.view.Unfold(box, box.Group)
	case entry == nil:
		e.view.Leave(len(e.doc.Place()) - 1)
	case view.IsGhost(id):
		e.view.GoTo(entry)
	case len(entry.Bodies) > 0:
		e.view.Enter(entry.Bodies[0].Place)
	default:
		e.SelectPage(host.ValuePage)
	}
}

func (e *editing) deleteSelection() { e.deleteChosen(e.view.Chosen(), false) }

func (e *editing) deleteAndRejoin() { e.deleteChosen(e.view.Chosen(), true) }

// deleteChosen with rejoin wires what the nodes fed to what fed them.
func (e *editing) deleteChosen(chosen edit.Selection, rejoin bool) {
	dismissed := slices.DeleteFunc(e.view.Canvas.Selection(), func(id string) bool { return !view.IsGhost(id) })
	doc, label := e.doc.Current(), "delete "+view.SubjectOf(chosen)
	if len(chosen.Notes) > 0 {
		doc = edit.DeleteNotes(doc, e.doc.Place(), chosen.Notes...)
	}
	switch ids := e.view.WithOwnHeld(chosen.Nodes); {
	case view.IsEmpty(chosen):
	case len(ids) == 0:
		e.doc.ApplyToViewSelecting(label, doc)
	case rejoin:
		e.doc.ApplySelecting(label+" and rejoin", edit.DeleteAndRejoin(e.doc.Scope(), doc, ids...))
	default:
		e.doc.ApplySelecting(label, document.WithStumpsAsOutputs(doc, edit.Delete(doc, e.doc.Place(), ids...)))
	}
	for _, id := range dismissed {
		delete(e.view.Ghosts, e.doc.Place().NodeID(id))
	}
	if len(dismissed) > 0 {
		e.view.SelectionChanged()
	}
}

func (e *editing) rename() {
	entry, group, chosen := e.view.Selected(), e.view.SelectedGroup(), e.view.Chosen()
	// The box of an ONNX operator, and a node that was picked out of a box, go by the node's name.
	byNode := entry != nil && (e.view.Peek() != "" || entry.Node.Group == group && view.IsImported(entry.Node))
	switch {
	case group != "" && !byNode:
		e.askGroupName(group)
	case entry != nil:
		e.FocusPage(host.NodePage)
	case len(chosen.Nodes) == 0 && len(chosen.Notes) == 1:
		e.askNoteText(chosen.Notes[0])
	default:
		e.Complain(errors.New("select one node, group or note to rename"))
	}
}

func (e *editing) selectAll() { e.view.Canvas.TypedShortcut(&fyne.ShortcutSelectAll{}) }

// extract opens the selection as a graph of its own, in a new tab.
func (e *editing) extract() {
	doc, err := edit.Extract(e.doc.Checked(), e.doc.Place(), e.view.WithAllHeld(e.view.Chosen()).Nodes...)
	if !e.Report(err) {
		extracted := e.Shell().OpenTab(doc, "extract")
		extracted.Document().MarkSaved(nil)
		extracted.Refresh()
	}
}

// connectCanvas says what each gesture does.
func (e *editing) connectCanvas() {
	c, wires := e.view.Canvas, &wireChecker{view: e.view, doc: e.doc}
	c.OnMove, c.OnInsert, c.OnOpen, c.Accepts = e.moveNodes, e.dropOnWire, e.openNode, wires.accepts
	c.OnConnect = func(from, to render.Port) { e.connect("connect", from, to) }
	c.OnDisconnect = func(wire render.Wire) { e.rewire("disconnect", wiring{to: wire.To}) }
	c.OnRewire = func(old render.Wire, to render.Port) { e.connect("move a wire", old.From, to, wiring{to: old.To}) }
	c.OnDropWire = func(from render.Port, world render.Point, window fyne.Position) {
		e.search(world, window, e.view.RefTo(from))
	}
	c.OnSearch = func(world render.Point, window fyne.Position) { e.search(world, window, model.Ref{}) }
	c.OnFold = func(id string) {
		group, _ := diagram.GroupOf(id)
		e.fold(group)
	}
	c.OnResize = func(id string, size render.Point) {
		resize := func(n *model.Note) { n.Width, n.Height = size.X, size.Y }
		e.doc.ApplyToView("resize a note", diagram.ChangeNotes(e.doc.Current(), e.doc.Place(), resize, id))
	}
	c.OnShortcut = func(shortcut fyne.Shortcut) {
		if _, isRedo := shortcut.(*fyne.ShortcutRedo); isRedo {
			e.Guarded(e.doc.Redo)()
		}
	}
}

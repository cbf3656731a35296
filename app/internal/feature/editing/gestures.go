package editing

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"fyne.io/fyne/v2"

	"github.com/gradwire/gradwire/app/internal/document"
	"github.com/gradwire/gradwire/app/internal/edits"
	"github.com/gradwire/gradwire/app/internal/host"
	"github.com/gradwire/gradwire/app/internal/view"
	"github.com/gradwire/gradwire/internal/draw/diagram"
	"github.com/gradwire/gradwire/internal/draw/render"
	"github.com/gradwire/gradwire/internal/edit"
	"github.com/gradwire/gradwire/internal/edit/wirecheck"
	"github.com/gradwire/gradwire/model"
	"github.com/gradwire/gradwire/ops"
)

func (e *editing) moveNodes(ids []string, by render.Point) {
	if moved := e.view.ContentsOf(ids...); !view.IsEmpty(moved) {
		e.doc.ApplyToView("move "+view.SubjectOf(moved), e.moved(ids, by))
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

// moved returns the document with some boxes shifted. A node that is moved alone joins the group that it is dropped in.
func (e *editing) moved(ids []string, by render.Point) *model.Document {
	doc := edit.Move(e.doc.Current(), e.doc.Place(), e.view.ContentsOf(ids...), model.Position(by))
	if box, shown := e.view.Scene().Place(ids[0]); shown && len(ids) == 1 {
		return edits.Dropped(e, doc, ids[0], box.Centre().Add(by))
	}
	return doc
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
		index, _ := diagram.NoteOf(id) // only a note has a grip
		e.doc.ApplyToView("resize a note", edit.ChangeNote(e.doc.Current(), e.doc.Place(), index, resize))
	}
	c.OnShortcut = func(shortcut fyne.Shortcut) {
		if _, isRedo := shortcut.(*fyne.ShortcutRedo); isRedo {
			e.Guarded(e.doc.Redo)()
		}
	}
}

// wireChecker says which ports would accept the wire that is being dragged.
// One end stays the same during a drag, and what is known of that end is kept.
type wireChecker struct {
	doc        *document.Controller
	view       *view.View
	scope      *model.Scope
	from       model.Ref
	fromOutput func(edit.Input) error
	to         render.Port
	fromInputs []func(model.Ref) error
}

func (j *wireChecker) accepts(output, to render.Port) error {
	if scope := j.doc.Scope(); scope != j.scope {
		*j = wireChecker{doc: j.doc, view: j.view, scope: scope}
	}
	from, inputs := j.view.RefTo(output), j.view.InputsAt(to)
	if len(inputs) == 0 {
		return view.ErrSharedPort
	}
	if to != j.to {
		j.to, j.fromInputs = to, nil
		if from != j.from {
			j.from, j.fromOutput = from, wirecheck.FromOutput(j.doc.Checked(), j.doc.Place(), from)
		}
	}
	for i, input := range inputs {
		if from != j.from && i == len(j.fromInputs) {
			j.fromInputs = append(j.fromInputs, wirecheck.FromInput(j.doc.Checked(), j.doc.Place(), input))
		}
		var err error
		if from == j.from {
			err = j.fromOutput(input)
		} else {
			err = j.fromInputs[i](from)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// connect makes even a wire that the check refuses, and then selects the node so that its fixes show.
func (e *editing) connect(label string, from, to render.Port, others ...wiring) {
	refusal, before := e.view.Canvas.Accepts(from, to), e.doc.Current()
	e.rewire(label, append([]wiring{{e.view.RefTo(from), to}}, others...)...)
	if refusal != nil && e.doc.Current() != before {
		e.view.Choose(to.Node)
		e.Complain(refusal)
	}
}

// wiring puts from, or nothing if it is zero, on an input.
type wiring struct {
	from model.Ref
	to   render.Port
}

func (e *editing) rewire(label string, changes ...wiring) {
	doc, scope := e.doc.Current(), e.doc.Scope()
	var atNodes []wiring
	for _, w := range changes {
		inputs := []render.Port{w.to}
		if box := e.doc.Diagram().Box(w.to.Node); box != nil {
			inputs = box.Inputs[w.to.Index].To
		}
		if len(inputs) == 0 {
			e.Complain(view.ErrSharedPort)
			return
		}
		// From the last, since unwiring may close up a node's inputs.
		for _, input := range slices.Backward(inputs) {
			atNodes = append(atNodes, wiring{w.from, input})
		}
	}
	for _, w := range atNodes {
		if w.to.Node == view.ResultsID {
			doc = edit.SetResult(doc, e.doc.Place(), w.from, view.ResultIndex(scope, w.to.Index))
			continue
		}
		id, p := w.to.Node, diagram.PortsOf(scope.Resolve(w.to.Node).Node)
		switch {
		case w.to.Index >= p.Own:
			var ok bool
			if doc, ok = edit.Recapture(doc, e.doc.Place(), id, p.Refs[w.to.Index], w.from); !ok {
				e.Complain(fmt.Errorf("a node inside %s is also called %q, and would hide this one: rename either", id, w.from.Node))
				return
			}
		case w.from.Node == "":
			doc = edit.Disconnect(doc, e.doc.Place(), id, w.to.Index)
		default:
			if doc = edit.Connect(doc, e.doc.Place(), w.from, id, w.to.Index); len(e.doc.Place()) == 0 {
				doc = document.WithOutputPassedOn(e.doc.Current(), doc, w.from, id)
			}
		}
	}
	e.doc.Apply(label, doc)
}

// dropOnWire moves a box that has no wires, and puts it into one if it fits there.
func (e *editing) dropOnWire(id string, by render.Point, into render.Wire) {
	box := e.doc.Diagram().Box(id)
	doc, err := e.insertedOn(into, e.moved([]string{id}, by), box)
	if err != nil {
		e.moveNodes([]string{id}, by)
		e.Complain(fmt.Errorf("it does not fit on that wire: %w", err))
		return
	}
	e.doc.ApplySelecting("insert "+cmp.Or(box.Group, id), doc, id)
}

// insertedOn returns doc with one of its boxes on a wire of the canvas, and room made for it.
func (e *editing) insertedOn(wire render.Wire, doc *model.Document, box *diagram.Box) (*model.Document, error) {
	inputs, result := e.view.InputsAt(wire.To), box.Result()
	if len(inputs) == 0 {
		return nil, view.ErrSharedPort
	}
	if box.Group != "" {
		for _, to := range box.Inputs[0].To {
			doc = edit.Connect(doc, e.doc.Place(), e.view.RefTo(wire.From), to.Node, to.Index)
		}
		if box.Inputs[0].Held || len(box.Inputs[0].To) == 0 {
			return nil, errors.New("the group has no free input")
		}
	} else {
		port, output, err := wirecheck.OnWire(e.doc.Checked().After(doc), e.doc.Place(), box.ID, inputs[0])
		if err == nil {
			doc, err = edit.Insert(doc, e.doc.Place(), box.ID, port, output, inputs[0])
		}
		if err != nil {
			return nil, err
		}
		inputs, result.Output = inputs[1:], output
	}
	for _, input := range inputs {
		doc = edit.Wire(doc, e.doc.Place(), result, input)
	}
	return diagram.MakeRoom(doc, e.doc.Place(), box.ID), nil
}

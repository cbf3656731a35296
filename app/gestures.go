package app

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/widget"

	"github.com/gradwire/gradwire/app/internal/ui"
	"github.com/gradwire/gradwire/internal/diagram"
	"github.com/gradwire/gradwire/internal/edit"
	"github.com/gradwire/gradwire/internal/human"
	"github.com/gradwire/gradwire/internal/render"
	"github.com/gradwire/gradwire/model"
)

func newNodeOutline(op string) render.Node { return diagram.Outline(&model.Node{ID: op, Op: op}) }

func (e *editor) connectPalette() {
	// held is the node that a dragged item would make, with its middle under the pointer.
	held := func(item ui.Item, pointer fyne.Position) *render.Node {
		world, inside := e.canvas.WorldAt(pointer)
		if !inside {
			return nil
		}
		ghost := newNodeOutline(item.Name)
		ghost.Pos = world.Sub(sizeOf(ghost).Mul(0.5))
		return &ghost
	}
	e.palette.OnDrag = func(item ui.Item, pointer fyne.Position) { e.canvas.ShowDrop(held(item, pointer)) }
	e.palette.OnDrop = func(item ui.Item, pointer fyne.Position) {
		e.canvas.ShowDrop(nil)
		if ghost := held(item, pointer); ghost != nil {
			e.addNode(item.Name, ghost.Pos, model.Ref{})
		}
	}
	e.palette.OnPicked = func(item ui.Item) { e.addNode(item.Name, e.canvas.Centre(), model.Ref{}) }
	e.palette.OnHover = func(item ui.Item) {
		if e.refreshStatus(); item.Name != "" {
			e.status.SetMessage(item.Name + ": " + item.Help)
		}
	}
}

func (e *editor) connectCanvas() {
	c := e.canvas
	c.OnSelect = func(ids []string) { e.choose(ids...) }
	c.OnMove = e.moveNodes
	c.OnConnect = func(from, to render.Port) { e.rewire("connect", wiring{e.refTo(from), to}) }
	c.OnDisconnect = func(w render.Wire) { e.rewire("disconnect", wiring{to: w.To}) }
	c.OnRewire = func(old render.Wire, to render.Port) {
		e.rewire("move a wire", wiring{e.refTo(old.From), to}, wiring{to: old.To})
	}
	c.OnDropWire = func(from render.Port, world render.Point, window fyne.Position) {
		e.search(world, window, e.refTo(from))
	}
	c.OnSearch = func(world render.Point, window fyne.Position) { e.search(world, window, model.Ref{}) }
	c.OnBreakpoint = func(id string) { e.toggleBreakpoint(id) }
	c.OnOpen = e.openNode
	c.OnMenu = e.showMenu
	c.OnFold = func(id string) {
		group, _ := diagram.GroupOf(id)
		e.fold(group)
	}
	c.OnResize = func(id string, size render.Point) {
		e.applyToView("resize a note", diagram.ChangeNotes(e.doc, e.place, func(n *model.Note) { n.Width, n.Height = size.X, size.Y }, id))
	}
}

// refTo returns the value that leaves by a port on the canvas.
func (e *editor) refTo(output render.Port) model.Ref {
	if box := e.diagram.Box(output.Node); box != nil && box.Group != "" {
		return box.Outputs[output.Index][0]
	}
	return model.Ref{Node: nodeID(output.Node), Output: output.Index}
}

func (e *editor) searchAtPointer() {
	world, _ := e.canvas.Pointer()
	e.search(world, e.canvas.WindowAt(world), model.Ref{})
}

// search asks for an op to add, whose first input is wired to from if that is not zero.
func (e *editor) search(world render.Point, window fyne.Position, from model.Ref) {
	items := slices.DeleteFunc(paletteItems(), func(item ui.Item) bool {
		return from.Node != "" && len(newNodeOutline(item.Name).Inputs) == 0
	})
	ui.ShowSearch(e.window.Canvas(), window, "Add a node", items, func(item ui.Item) { e.addNode(item.Name, world, from) })
}

func (e *editor) addNode(op string, at render.Point, from model.Ref) {
	e.commitField()
	spot := e.freeSpot(at, sizeOf(newNodeOutline(op)))
	doc, id := edit.Add(e.doc, e.place, op, model.Position(spot))
	if from.Node != "" {
		doc = edit.Connect(doc, e.place, from, id, 0)
	}
	e.applySelecting("add "+id, doc, id)
	if moved := spot.Sub(at); math.Hypot(moved.X, moved.Y) > 1 {
		e.reveal(id) // the free spot may be out of sight
	}
	e.side.tabs.Select(nodeTab)
	e.window.Canvas().Focus(e.canvas)
}

func (e *editor) moveNodes(ids []string, by render.Point) {
	for _, id := range ids {
		if key := e.place.Key(id); isGhost(id) {
			e.ghosts[key] = e.ghosts[key].Add(by)
		}
	}
	doc := diagram.ChangeNotes(e.doc, e.place, func(n *model.Note) { n.Position = model.Position(render.Point(n.Position).Add(by)) }, ids...)
	switch ids = e.diagram.Members(ids...); {
	case len(ids) > 0:
		e.applyToView("move "+subject(ids), edit.Change(doc, e.place, func(n *model.Node) {
			n.Position = &model.Position{X: n.Position.X + by.X, Y: n.Position.Y + by.Y}
		}, ids...))
	case doc != e.doc:
		e.applyToView("move a note", doc)
	default:
		e.selectionChanged()
	}
}

// subject words some nodes for Undo.
func subject(ids []string) string {
	if len(ids) == 1 {
		return ids[0]
	}
	return human.Count(len(ids), "node")
}

// wiring puts from, or nothing if it is zero, on an input.
type wiring struct {
	from model.Ref
	to   render.Port
}

func (e *editor) rewire(label string, changes ...wiring) {
	doc, scope := e.doc, e.scope()
	var atNodes []wiring
	for _, w := range changes {
		inputs := []render.Port{w.to}
		if box := e.diagram.Box(w.to.Node); box != nil {
			inputs = box.Inputs[w.to.Index].To
		}
		if len(inputs) == 0 {
			e.complain(errors.New("that port stands for several: double-click the group to unfold it"))
			return
		}
		// From the last, since unwiring may close up a node's inputs.
		for _, input := range slices.Backward(inputs) {
			atNodes = append(atNodes, wiring{w.from, input})
		}
	}
	for _, w := range atNodes {
		if w.to.Node == resultsID {
			doc = edit.SetResult(doc, e.place, w.from, resultIndex(scope, w.to.Index))
			continue
		}
		id, p := w.to.Node, diagram.PortsOf(scope.Resolve(w.to.Node).Node)
		switch {
		case w.to.Index >= p.Own:
			var ok bool
			if doc, ok = edit.Recapture(doc, e.place, id, p.Refs[w.to.Index], w.from); !ok {
				e.complain(fmt.Errorf("a node inside %s is also called %q, and would hide this one: rename either", id, w.from.Node))
				return
			}
		case w.from.Node == "":
			doc = edit.Disconnect(doc, e.place, id, w.to.Index)
		default:
			doc = edit.Connect(doc, e.place, w.from, id, w.to.Index)
		}
	}
	e.apply(label, doc)
}

func (e *editor) openNode(id string) {
	if _, isNote := diagram.NoteOf(id); isNote {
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

func (e *editor) deleteSelection() {
	for _, id := range e.canvas.Selection() {
		delete(e.ghosts, e.place.Key(id))
	}
	if ids := e.selection(); len(ids) > 0 {
		var nodes []*model.Node
		for _, id := range ids {
			nodes = append(nodes, e.scope().Resolve(id).Node)
		}
		e.apply("delete "+subject(ids), edit.Delete(e.doc, e.place, append(e.diagram.Weights(nodes, true), ids...)...))
	} else {
		e.selectionChanged()
	}
}

func (e *editor) rename() {
	if e.selected() == nil {
		e.complain(errors.New("select one node to rename"))
		return
	}
	e.side.tabs.Select(nodeTab)
	e.side.form.focusName()
}

func (e *editor) wrapInLoop() {
	ids := e.selection()
	doc, id, err := edit.WrapInLoop(e.scope(), e.doc, ids...)
	if err != nil {
		e.complain(err)
		return
	}
	e.applySelecting("wrap "+subject(ids)+" in a loop", doc, id)
	e.tell("%s makes one pass. Double-click it to set how many", id)
}

func (e *editor) showMenu(id string, world render.Point, window fyne.Position) {
	actions := []action{
		{label: "Add a node…", do: func() { e.search(world, window, model.Ref{}) }},
		{label: "Arrange", do: e.arrange},
		{label: "Frame all", do: e.canvas.FrameAll},
	}
	if len(e.place) > 0 {
		actions = append(actions, action{label: captureText, do: e.askCapture})
	}
	if box := e.diagram.Box(id); box != nil {
		actions = e.boxActions(box)
	}
	widget.ShowPopUpMenuAtPosition(fyne.NewMenu("", e.menuItems(actions)...), e.window.Canvas(), window)
}

func (e *editor) boxActions(box *diagram.Box) []action {
	entry := e.scope().Resolve(box.Result().Node)
	actions := []action{{label: "Show value", do: func() { e.goTo(entry); e.side.tabs.Select(valueTab) }}}
	for _, body := range entry.Bodies {
		actions = append(actions, action{label: enterText(body), do: func() { e.enter(body.Place) }})
	}
	if entry.Node.Feedable() {
		actions = append(actions, action{label: feedText, do: func() { e.askFeedFile(entry) }})
	}
	if box.Group != "" {
		actions = append(actions, action{label: "Unfold", do: func() { e.unfold(box, box.Group) }})
	}
	for _, group := range enclosingGroups(box) {
		actions = append(actions, action{label: "Fold " + group, do: func() { e.fold(group) }})
	}
	actions = append(actions, action{label: "Toggle breakpoint", do: func() { e.toggleBreakpoint(e.canvas.Selection()...) }})
	for _, f := range e.features {
		if f.nodeMenu != nil {
			actions = append(actions, f.nodeMenu(box, entry)...)
		}
	}
	return append(actions,
		action{},
		action{label: "Rename", do: e.rename},
		action{label: "Wrap selection in a loop", do: e.wrapInLoop},
		action{label: "Delete", do: e.deleteSelection},
	)
}

func enterText(body *model.Scope) string {
	if body.Owner.Node.Op == "case" {
		return fmt.Sprintf("Enter branch %d", body.Place[len(body.Place)-1].Body)
	}
	return "Enter the body"
}

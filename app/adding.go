package app

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/container"

	"github.com/gradwire/gradwire/app/internal/ui"
	"github.com/gradwire/gradwire/internal/base/humanize"
	"github.com/gradwire/gradwire/internal/draw/diagram"
	"github.com/gradwire/gradwire/internal/draw/render"
	"github.com/gradwire/gradwire/internal/edit"
	"github.com/gradwire/gradwire/internal/edit/expression"
	"github.com/gradwire/gradwire/internal/edit/wirecheck"
	"github.com/gradwire/gradwire/model"
)

func newNodeOutline(op string) render.Node { return diagram.Outline(&model.Node{ID: op, Op: op}) }

// heldNode is the node that a dragged item would make, with its middle under the pointer. It is nil off the canvas.
func (e *editor) heldNode(item ui.Item, pointer fyne.Position) *render.Node {
	world, inside := e.canvas.WorldAt(pointer)
	if !inside {
		return nil
	}
	ghost := newNodeOutline(item.Name)
	if item.Family == layersFamily {
		ghost.Family, ghost.Inputs = "Network", make([]render.Input, 1)
	}
	ghost.Pos = world.Sub(sizeOf(ghost).Mul(0.5))
	return &ghost
}

func (e *editor) connectPalette() {
	e.palette.OnDrag = func(item ui.Item, pointer fyne.Position) { e.canvas.ShowDrop(e.heldNode(item, pointer)) }
	e.palette.OnDrop = func(item ui.Item, pointer fyne.Position) {
		ghost := e.heldNode(item, pointer)
		wire, onWire := e.canvas.ShowDrop(ghost)
		if e.canvas.ShowDrop(nil); onWire {
			e.addOnWire(item.Name, ghost.Pos, wire)
		} else if ghost != nil {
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

func (e *editor) searchAtPointer() {
	world, _ := e.canvas.Pointer()
	e.search(world, e.canvas.WindowAt(world), model.Ref{})
}

// search asks for an entry of the palette, or an expression, to add. If from is not zero, it offers what accepts that value.
func (e *editor) search(world render.Point, window fyne.Position, from model.Ref) {
	items, placeholder := paletteItems(), "Add a node, or type an expression"
	ports := map[string]int{}
	if from.Node != "" {
		all := items
		items, placeholder = nil, "Add a node that takes this value"
		for _, fit := range wirecheck.OpsFor(e.checked, e.place, from) {
			if _, listed := ports[fit.Op]; !listed {
				ports[fit.Op] = fit.Port
				items = append(items, all[slices.IndexFunc(all, func(item ui.Item) bool { return item.Name == fit.Op })])
			}
		}
	}
	sources := e.sourcesBesideOps(from)
	for _, source := range sources {
		items = slices.Concat(items, e.itemsTaking(source, from))
	}
	isExpression := false
	ui.Query{
		Placeholder: placeholder, At: window,
		Find: func(text string) []ui.Item {
			if isExpression = from.Node == "" && looksLikeExpression(text); isExpression {
				return e.expressionItems(text)
			}
			return ui.Matching(items, text)
		},
		Picked: func(_ int, item ui.Item) {
			switch owner := slices.IndexFunc(sources, func(s paletteSource) bool { return s.owns(item) }); {
			case isExpression:
				e.addExpression(item.Name, world)
			case owner < 0:
				e.addWired(item.Name, world, from, ports[item.Name])
			case from.Node == "":
				sources[owner].add(item, world)
			default:
				sources[owner].addAfter(item, world, from)
			}
		},
	}.Show(e.window.Canvas())
}

// looksLikeExpression is false for a name, and for an operator alone, which finds its op.
func looksLikeExpression(text string) bool {
	const signs = "+-*/%@<>=!&|^~([;"
	return strings.ContainsAny(text, signs) && strings.Trim(text, signs+" ") != ""
}

func (e *editor) addNode(op string, at render.Point, from model.Ref) { e.addWired(op, at, from, 0) }

// addWired adds a node near a position, with from, if that is not zero, on one of its ports.
func (e *editor) addWired(op string, at render.Point, from model.Ref, port int) {
	e.commitField()
	spot := e.freeSpot(at, sizeOf(newNodeOutline(op)))
	doc, id := edit.Add(e.doc, e.place, op, model.Position(spot))
	if from.Node != "" {
		doc = edit.Connect(doc, e.place, from, id, port)
	}
	e.showAdded("add "+id, doc, id)
	if _, inSight := e.canvas.WorldAt(e.canvas.WindowAt(spot)); !inSight || spot.Sub(at).Len() > 1 {
		e.reveal(id)
	} else {
		e.canvas.Reveal(id)
	}
}

func (e *editor) showAdded(label string, doc *model.Document, ids ...string) {
	e.applySelecting(label, doc, ids...)
	e.side.tabs.Select(nodeTab)
	e.window.Canvas().Focus(e.canvas)
}

// addOnWire adds a node into a wire, or beside it if it does not fit there.
func (e *editor) addOnWire(op string, at render.Point, wire render.Wire) {
	doc, id := edit.Add(e.doc, e.place, op, model.Position{X: math.Round(at.X), Y: math.Round(at.Y)})
	doc, err := e.insertedOn(wire, doc, &diagram.Box{ID: id, Members: []*model.Node{{ID: id}}})
	if err != nil {
		e.addNode(op, at, model.Ref{})
		e.complain(fmt.Errorf("it does not fit on that wire: %w", err))
		return
	}
	e.showAdded("insert "+id, doc, id)
}

func (e *editor) askExpression() {
	at, _ := e.canvas.Pointer()
	ui.Query{
		Placeholder: "h = relu(x @ w + b)", Find: e.expressionItems,
		Picked: func(_ int, item ui.Item) { e.addExpression(item.Name, at) },
	}.Show(e.window.Canvas())
}

// expressionItems returns one row, which says what the text would add, or what is wrong with it.
func (e *editor) expressionItems(text string) []ui.Item {
	if strings.TrimSpace(text) == "" {
		return []ui.Item{{Name: "Type an expression", Help: "The syntax is Python's. A name is a node in sight, or else becomes an input.", Inert: true}}
	}
	result, err := expression.Add(e.checked, e.place, text, model.Position{})
	if err != nil {
		return []ui.Item{{Name: text, Help: err.Error(), Inert: true}}
	}
	help := "Enter adds " + humanize.Count(len(result.Nodes), "node")
	if result.Type != "" {
		help += ", giving " + result.Type
	}
	if result.Mismatch != nil {
		help += ". The types do not fit: " + result.Mismatch.Error()
	} else if len(result.Variables) > 0 {
		help += ". New inputs: " + strings.Join(result.Variables, ", ")
	}
	return []ui.Item{{Name: text, Help: help}}
}

func (e *editor) addExpression(text string, at render.Point) {
	result, err := expression.Add(e.checked, e.place, text, model.Position(at))
	switch {
	case e.report(err):
	case len(result.Nodes) == 0:
		e.goTo(e.scope().Resolve(result.Value.Node))
	default:
		e.showAdded("add "+text, diagram.Settle(result.Document, e.place, at, result.Nodes...), result.Nodes...)
		e.revealSelection()
		if result.Mismatch != nil {
			e.complain(result.Mismatch)
		}
	}
}

// revealSelection frames the selection, unless all of it is in view.
func (e *editor) revealSelection() {
	bounds, _ := e.scene().Bounds(e.canvas.Selection()...)
	for _, corner := range []render.Point{bounds.Min, bounds.Max} {
		if _, inSight := e.canvas.WorldAt(e.canvas.WindowAt(corner)); !inSight {
			e.canvas.Frame(e.canvas.Selection()...)
			return
		}
	}
}

func (e *editor) addNoteAtPointer() {
	at, _ := e.canvas.Pointer()
	e.askNewNote(at)
}

func (e *editor) askNewNote(at render.Point) {
	e.askNote("Add a note", "", func(text string) {
		box := render.Note{Text: text}.Box()
		doc, index := edit.AddNote(e.doc, e.place, model.Note{Text: text, Position: model.Position(e.freeSpot(at, box.Max.Sub(box.Min)))})
		e.applyToViewSelecting("add a note", doc, diagram.NoteID(index))
		e.revealSelection()
	})
}

func (e *editor) askNoteText(index int) {
	e.askNote("Edit the note", e.scope().Body.Notes[index].Text, func(text string) {
		e.applyToView("edit a note", edit.ChangeNote(e.doc, e.place, index, func(n *model.Note) { n.Text = text }))
	})
}

func (e *editor) askNote(title, text string, changed func(text string)) {
	field := ui.NewMultiLineEntry(text, 6, nil)
	ui.Dialog{Title: title, Focus: field, Content: container.NewVBox(field, ui.NewMuted("Ctrl+Enter ends it.")), OnOK: func() error {
		if strings.TrimSpace(field.Text()) == "" {
			return errors.New("a note needs some text")
		}
		if field.Text() != text {
			changed(field.Text())
		}
		return nil
	}}.Show(e.window.Canvas())
}

package editing

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/container"

	"github.com/gradwire/gradwire/app/internal/edits"
	"github.com/gradwire/gradwire/app/internal/help"
	"github.com/gradwire/gradwire/app/internal/host"
	"github.com/gradwire/gradwire/app/internal/ui"
	"github.com/gradwire/gradwire/app/internal/view"
	"github.com/gradwire/gradwire/internal/base/humanize"
	"github.com/gradwire/gradwire/internal/draw/diagram"
	"github.com/gradwire/gradwire/internal/draw/render"
	"github.com/gradwire/gradwire/internal/edit"
	"github.com/gradwire/gradwire/internal/edit/expression"
	"github.com/gradwire/gradwire/internal/edit/wirecheck"
	"github.com/gradwire/gradwire/model"
)

func (e *editing) searchAtPointer() {
	world, _ := e.view.Canvas.Pointer()
	e.search(world, e.view.Canvas.WindowAt(world), model.Ref{})
}

// search asks for an entry of the palette, or an expression, to add. If from is not zero, it offers what accepts that value.
func (e *editing) search(world render.Point, window fyne.Position, from model.Ref) {
	items, placeholder := help.OpItems(), "Add a node, or type an expression"
	ports := map[string]int{}
	if from.Node != "" {
		all := items
		items, placeholder = nil, "Add a node that takes this value"
		for _, fit := range wirecheck.OpsFor(e.doc.Checked(), e.doc.Place(), from) {
			if _, listed := ports[fit.Op]; !listed {
				ports[fit.Op] = fit.Port
				items = append(items, all[slices.IndexFunc(all, func(item ui.Item) bool { return item.Name == fit.Op })])
			}
		}
	}
	// No other source is offered inside a body, and for a dropped wire only those that take it.
	sources := slices.DeleteFunc(e.PaletteSources(), func(s host.PaletteSource) bool {
		return s.Ops || len(e.doc.Place()) > 0 || from.Node != "" && s.Takes == nil
	})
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
			switch owner := slices.IndexFunc(sources, func(s host.PaletteSource) bool { return s.Owns(item) }); {
			case isExpression:
				e.addExpression(item.Name, world)
			case owner < 0:
				edits.AddNode(e, item.Name, world, from, ports[item.Name])
			default:
				sources[owner].Add(item, world, from)
			}
		},
	}.Show(e.Window())
}

// looksLikeExpression is false for a name, and for an operator alone, which finds its op.
func looksLikeExpression(text string) bool {
	const signs = "+-*/%@<>=!&|^~([;"
	return strings.ContainsAny(text, signs) && strings.Trim(text, signs+" ") != ""
}

// addOnWire adds a node into a wire, or beside it if it does not fit there.
func (e *editing) addOnWire(item ui.Item, at render.Point, wire render.Wire) {
	op := item.Name
	doc, id := edit.Add(e.doc.Current(), e.doc.Place(), op, model.Position{X: math.Round(at.X), Y: math.Round(at.Y)})
	doc = edits.Dropped(e, doc, id, at.Add(view.SizeOf(view.NewNodeOutline(op)).Mul(0.5)))
	doc, err := e.insertedOn(wire, doc, &diagram.Box{ID: id, Members: []*model.Node{{ID: id}}})
	if err != nil {
		edits.AddNode(e, op, at, model.Ref{}, 0)
		e.Complain(fmt.Errorf("it does not fit on that wire: %w", err))
		return
	}
	edits.ShowAdded(e, "insert "+id, doc, id)
}

func (e *editing) askExpression() {
	at, _ := e.view.Canvas.Pointer()
	ui.Query{
		Placeholder: "h = relu(x @ w + b)", Find: e.expressionItems,
		Picked: func(_ int, item ui.Item) { e.addExpression(item.Name, at) },
	}.Show(e.Window())
}

// expressionItems returns one row, which says what the text would add, or what is wrong with it.
func (e *editing) expressionItems(text string) []ui.Item {
	if strings.TrimSpace(text) == "" {
		return []ui.Item{
			{Name: "Type an expression", Help: "The syntax is Python's. A name is a node in sight, or else becomes an input.", Inert: true},
		}
	}
	result, err := expression.Add(e.doc.Checked(), e.doc.Place(), text, model.Position{})
	if err != nil {
		return []ui.Item{{Name: text, Help: err.Error(), Inert: true}}
	}
	about := "Enter adds " + humanize.Count(len(result.Nodes), "node")
	if result.Type != "" {
		about += ", giving " + result.Type
	}
	if result.Mismatch != nil {
		about += ". The types do not fit: " + result.Mismatch.Error()
	} else if len(result.Variables) > 0 {
		about += ". New inputs: " + strings.Join(result.Variables, ", ")
	}
	return []ui.Item{{Name: text, Help: about}}
}

func (e *editing) addExpression(text string, at render.Point) {
	result, err := expression.Add(e.doc.Checked(), e.doc.Place(), text, model.Position(at))
	switch {
	case e.Report(err):
	case len(result.Nodes) == 0:
		e.view.GoTo(e.doc.Scope().Resolve(result.Value.Node))
	default:
		edits.ShowAdded(e, "add "+text, diagram.Settle(result.Document, e.doc.Place(), at, result.Nodes...), result.Nodes...)
		e.view.RevealSelection()
		if result.Mismatch != nil {
			e.Complain(result.Mismatch)
		}
	}
}

func (e *editing) addNoteAtPointer() {
	at, _ := e.view.Canvas.Pointer()
	e.askNewNote(at)
}

func (e *editing) askNewNote(at render.Point) {
	e.askNote("Add a note", "", func(text string) {
		box := render.Note{Text: text}.Box()
		doc, index := edit.AddNote(e.doc.Current(), e.doc.Place(),
			model.Note{Text: text, Position: model.Position(e.view.FreeSpot(at, box.Max.Sub(box.Min)))})
		e.doc.ApplyToViewSelecting("add a note", doc, diagram.NoteID(index))
		e.view.RevealSelection()
	})
}

func (e *editing) askNoteText(index int) {
	e.askNote("Edit the note", e.doc.Scope().Body.Notes[index].Text, func(text string) {
		e.doc.ApplyToView("edit a note", edit.ChangeNote(e.doc.Current(), e.doc.Place(), index, func(n *model.Note) { n.Text = text }))
	})
}

func (e *editing) askNote(title, text string, changed func(text string)) {
	field := ui.NewMultiLineEntry(text, 6, nil)
	ui.Dialog{Title: title, Focus: field, Content: container.NewVBox(field, ui.NewMuted("Ctrl+Enter ends it.")), OnOK: func() error {
		if strings.TrimSpace(field.Text()) == "" {
			return errors.New("a note needs some text")
		}
		if field.Text() != text {
			changed(field.Text())
		}
		return nil
	}}.Show(e.Window())
}

// itemsTaking returns those of a source that accept a value, or all if its type is not known.
func (e *editing) itemsTaking(source host.PaletteSource, from model.Ref) []ui.Item {
	entry := e.doc.Scope().Resolve(from.Node)
	if entry == nil || entry.Op == nil || source.Takes == nil || entry.Output(from.Output).Err() != nil {
		return source.Items
	}
	value := entry.Output(from.Output).Type()
	return slices.DeleteFunc(slices.Clone(source.Items), func(item ui.Item) bool { return !source.Takes(item, value) })
}

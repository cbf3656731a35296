package app

import (
	"context"
	"errors"
	"math"
	"slices"
	"strings"

	"fyne.io/fyne/v2"

	"github.com/gradwire/gradwire/internal/draw/diagram"
	"github.com/gradwire/gradwire/internal/draw/layout"
	"github.com/gradwire/gradwire/internal/draw/render"
	"github.com/gradwire/gradwire/internal/edit"
	"github.com/gradwire/gradwire/model"
)

func (e *editor) copySelection() { e.copyThen(func() {}) }

func (e *editor) cutSelection() {
	chosen := e.chosen()
	e.copyThen(func() {
		e.lastCut = fyne.CurrentApp().Clipboard().Content()
		e.deleteChosen(chosen, false)
	})
}

// copyThen puts the selection on the clipboard as JSON, and calls done once it is there.
func (e *editor) copyThen(done func()) {
	const mostCopiedAtOnce = 100_000
	doc, place, chosen := e.doc, e.place, e.chosen()
	whole := e.withAllHeld(chosen)
	var entries []*model.Entry
	for _, id := range whole.Nodes {
		entries = append(entries, e.scope().Resolve(id))
	}
	e.report(e.perform("Copying", bulk(entries) <= mostCopiedAtOnce, func(context.Context) (func(), error) {
		text, err := edit.Copy(doc, place, whole)
		return func() {
			fyne.CurrentApp().Clipboard().SetContent(text)
			e.tell("Copied %s", subjectOf(chosen))
			done()
		}, err
	}))
}

// bulk is about how many numbers it takes to write nodes down.
func bulk(entries []*model.Entry) (numbers int) {
	const forANode = 50
	for _, entry := range entries {
		if numbers += forANode; entry.Node.Value != nil && entry.Op != nil {
			numbers += max(entry.Op.Output(0).Type().Shape.Size(), 0)
		}
		for _, body := range entry.Bodies {
			numbers += bulk(body.Entries)
		}
	}
	return numbers
}

func (e *editor) pasteAtPointer() {
	at, _ := e.canvas.Pointer()
	e.paste(at)
}

func (e *editor) paste(near render.Point) {
	const longestPastedAtOnce = 256 << 10
	before, place, text := e.doc, e.place, fyne.CurrentApp().Clipboard().Content()
	at := render.Point{X: math.Round(near.X), Y: math.Round(near.Y)}
	quick := len(text) <= longestPastedAtOnce && !strings.Contains(text, ".safetensors")
	paste := edit.Paste
	if text == e.lastCut {
		paste = edit.PasteBack
	}
	e.report(e.perform("Pasting", quick, func(context.Context) (func(), error) {
		doc, added, err := paste(before, place, text, model.Position(at))
		if err != nil {
			return nil, err
		}
		doc = diagram.SettleWithNotes(doc, place, at, added)
		return func() { e.showCopies("paste", doc, added) }, nil
	}))
}

// duplicate puts the copy under the selection, or at the nearest free place to there.
func (e *editor) duplicate() {
	chosen := e.chosen()
	if isEmpty(chosen) {
		e.complain(errors.New("select what to duplicate"))
		return
	}
	bounds, _ := e.scene().Bounds(slices.DeleteFunc(e.canvas.Selection(), isGhost)...)
	if e.selectedGroup() != "" && e.selectedBox() == nil {
		bounds.Min.Y, bounds.Max.Y = bounds.Min.Y-layout.FrameTop, bounds.Max.Y+layout.FrameBottom
	}
	by := e.freeSpot(render.Point{X: bounds.Min.X, Y: bounds.Max.Y + layout.RowGap}, bounds.Max.Sub(bounds.Min)).Sub(bounds.Min)
	doc, added := edit.Duplicate(e.doc, e.place, e.withAllHeld(chosen), model.Position{X: math.Round(by.X), Y: math.Round(by.Y)})
	e.showCopies("duplicate", doc, added)
}

func (e *editor) showCopies(verb string, doc *model.Document, added edit.Selection) {
	e.applySelecting(verb+" "+subjectOf(added), doc, canvasIDs(doc, e.place, added)...)
	e.revealSelection()
}

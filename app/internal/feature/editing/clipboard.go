package editing

import (
	"context"
	"errors"
	"math"
	"slices"
	"strings"

	"fyne.io/fyne/v2"

	"github.com/gradwire/gradwire/app/internal/document"
	"github.com/gradwire/gradwire/app/internal/view"
	"github.com/gradwire/gradwire/internal/draw/diagram"
	"github.com/gradwire/gradwire/internal/draw/layout"
	"github.com/gradwire/gradwire/internal/draw/render"
	"github.com/gradwire/gradwire/internal/edit"
	"github.com/gradwire/gradwire/model"
)

func (e *editing) copySelection() { e.copyThen(func() {}) }

func (e *editing) cutSelection() {
	chosen := e.view.Chosen()
	e.copyThen(func() {
		e.lastCut = fyne.CurrentApp().Clipboard().Content()
		e.deleteChosen(chosen, false)
	})
}

// copyThen puts the selection on the clipboard as JSON, and calls done once it is there.
func (e *editing) copyThen(done func()) {
	const mostCopiedAtOnce = 100_000
	doc, place, chosen := e.doc.Current(), e.doc.Place(), e.view.Chosen()
	whole := e.view.WithAllHeld(chosen)
	var entries []*model.Entry
	for _, id := range whole.Nodes {
		entries = append(entries, e.doc.Scope().Resolve(id))
	}
	e.Report(e.doc.Perform("Copying", document.Bulk(entries) <= mostCopiedAtOnce, func(context.Context) (func(), error) {
		text, err := edit.Copy(doc, place, whole)
		return func() {
			fyne.CurrentApp().Clipboard().SetContent(text)
			e.Tell("Copied %s", view.SubjectOf(chosen))
			done()
		}, err
	}))
}

func (e *editing) pasteAtPointer() {
	at, _ := e.view.Canvas.Pointer()
	e.paste(at)
}

func (e *editing) paste(near render.Point) {
	const longestPastedAtOnce = 256 << 10
	before, place, text := e.doc.Current(), e.doc.Place(), fyne.CurrentApp().Clipboard().Content()
	at := render.Point{X: math.Round(near.X), Y: math.Round(near.Y)}
	quick := len(text) <= longestPastedAtOnce && !strings.Contains(text, ".safetensors")
	paste := edit.Paste
	if text == e.lastCut {
		paste = edit.PasteBack
	}
	e.Report(e.doc.Perform("Pasting", quick, func(context.Context) (func(), error) {
		doc, added, err := paste(before, place, text, model.Position(at))
		if err != nil {
			return nil, err
		}
		doc = diagram.SettleWithNotes(doc, place, at, added)
		return func() { e.showCopies("paste", doc, added) }, nil
	}))
}

// duplicate puts the copy under the selection, or at the nearest free place to there.
func (e *editing) duplicate() {
	chosen := e.view.Chosen()
	if view.IsEmpty(chosen) {
		e.Complain(errors.New("select what to duplicate"))
		return
	}
	bounds, _ := e.view.Scene().Bounds(slices.DeleteFunc(e.view.Canvas.Selection(), view.IsGhost)...)
	if e.view.SelectedGroup() != "" && e.view.SelectedBox() == nil {
		bounds.Min.Y, bounds.Max.Y = bounds.Min.Y-layout.FrameTop, bounds.Max.Y+layout.FrameBottom
	}
	by := e.view.FreeSpot(render.Point{X: bounds.Min.X, Y: bounds.Max.Y + layout.RowGap}, bounds.Max.Sub(bounds.Min)).Sub(bounds.Min)
	doc, added := edit.Duplicate(e.doc.Current(), e.doc.Place(), e.view.WithAllHeld(chosen),
		model.Position{X: math.Round(by.X), Y: math.Round(by.Y)})
	e.showCopies("duplicate", doc, added)
}

func (e *editing) showCopies(verb string, doc *model.Document, added edit.Selection) {
	e.doc.ApplySelecting(verb+" "+view.SubjectOf(added), doc, canvasIDs(doc, e.doc.Place(), added)...)
	e.view.RevealSelection()
}

// canvasIDs is the reverse of the view's ContentsOf, for what an edit has added. It leaves out weights that have no box.
func canvasIDs(doc *model.Document, place model.Place, added edit.Selection) (ids []string) {
	isAdded := edit.SetOf(added.Nodes)
	for _, n := range doc.At(place).Nodes {
		if isAdded[n.ID] && n.Position != nil {
			ids = append(ids, n.ID)
		}
	}
	for _, index := range added.Notes {
		ids = append(ids, diagram.NoteID(index))
	}
	return ids
}

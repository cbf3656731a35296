// Package canvas is a Fyne widget that shows a graph, for programs of your own.
//
// The user can pan, zoom and select, but change nothing. Like any widget, a
// Canvas belongs to Fyne's goroutine.
package canvas

import (
	"image/color"
	"slices"

	"fyne.io/fyne/v2"
	fynetheme "fyne.io/fyne/v2/theme"
	"fyne.io/fyne/v2/widget"

	"github.com/gradwire/gradwire/internal/board"
	"github.com/gradwire/gradwire/internal/draw/diagram"
	"github.com/gradwire/gradwire/internal/draw/theme"
	"github.com/gradwire/gradwire/internal/edit"
	"github.com/gradwire/gradwire/model"
)

// Canvas shows the top level of a document, with each node's type or problem, and with nothing folded.
// It is dark or light as the theme's background is. Ids are those of the document's nodes.
type Canvas struct {
	widget.BaseWidget

	// OnSelect, if set, reports that the user changed the selection.
	OnSelect func(ids []string)
	// OnOpen, if set, reports a double click, or Enter, on a node.
	OnOpen func(id string)

	board  *board.Board
	colors *theme.Colors
}

// New returns a canvas with all of doc in view. doc may be nil.
func New(doc *model.Document) *Canvas {
	c := &Canvas{board: board.New(theme.Dark), colors: theme.Dark}
	c.ExtendBaseWidget(c)
	c.board.OnSelect = func([]string) {
		if c.OnSelect != nil {
			c.OnSelect(c.Selection())
		}
	}
	c.board.OnOpen = func(id string) {
		if c.OnOpen != nil && !isNote(id) {
			c.OnOpen(id)
		}
	}
	c.SetDocument(doc)
	c.Frame()
	return c
}

// SetDocument shows another document, or none. The view stays, and so does the selection, as far as its nodes
// still exist. Nodes with no position are arranged. The canvas never changes doc, and nor may the caller.
func (c *Canvas) SetDocument(doc *model.Document) {
	if doc == nil {
		doc = &model.Document{}
	}
	doc, _ = edit.Distinguish(doc)
	doc = diagram.Placed(diagram.Unfolded(doc))
	c.board.SetScene(diagram.New(&doc.Body).Scene(doc.Check(model.Options{}).Top))
}

// Selection returns the ids of the selected nodes, in the document's order.
func (c *Canvas) Selection() []string { return slices.DeleteFunc(c.board.Selection(), isNote) }

// Select replaces the selection, without calling OnSelect. It ignores ids that no node has.
func (c *Canvas) Select(ids ...string) { c.board.Select(ids...) }

// Frame brings the named nodes into view, or all if none is named, at no more than 100%.
func (c *Canvas) Frame(ids ...string) { c.board.Frame(ids...) }

// CreateRenderer implements fyne.Widget.
func (c *Canvas) CreateRenderer() fyne.WidgetRenderer {
	c.followTheme()
	return renderer{widget.NewSimpleRenderer(c.board), c}
}

type renderer struct {
	fyne.WidgetRenderer
	canvas *Canvas
}

func (r renderer) Refresh() {
	r.canvas.followTheme()
	r.WidgetRenderer.Refresh()
}

func (c *Canvas) followTheme() {
	wanted := theme.Dark
	if gray, _, _, _ := color.Gray16Model.Convert(fynetheme.ColorForWidget(fynetheme.ColorNameBackground, c)).RGBA(); gray > 0x8000 {
		wanted = theme.Light
	}
	if wanted != c.colors {
		c.colors = wanted
		c.board.SetColors(wanted)
	}
}

func isNote(id string) bool {
	_, is := diagram.NoteOf(id)
	return is
}

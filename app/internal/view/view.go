// Package view is the canvas of one tab: what it draws of the document, what is selected, and what is in sight.
package view

import (
	"cmp"
	"maps"
	"math"
	"slices"

	"fyne.io/fyne/v2"

	"github.com/gradwire/gradwire/app/internal/document"
	"github.com/gradwire/gradwire/app/internal/ui"
	"github.com/gradwire/gradwire/internal/board"
	"github.com/gradwire/gradwire/internal/draw/diagram"
	"github.com/gradwire/gradwire/internal/draw/layout"
	"github.com/gradwire/gradwire/internal/draw/render"
	"github.com/gradwire/gradwire/internal/draw/theme"
	"github.com/gradwire/gradwire/internal/edit"
	"github.com/gradwire/gradwire/model"
)

// View shows the body that a document's controller is at.
type View struct {
	// Canvas knows boxes by their ids. Its callbacks for editing are the features' to set.
	Canvas *board.Board
	// Ghosts holds where each ghost is, by its place and id. Having one keeps a captured value on show.
	Ghosts map[model.NodeID]model.Position

	doc   *document.Controller
	owner Owner
	// peek is a node with no box of its own, which the panels show while its box stays selected.
	peek string
	// announced is the selection that the owner last heard of.
	announced []string
	viewports map[model.NodeID]render.Viewport // of the places that have been left
}

// Owner is the tab that a view is in.
type Owner struct {
	Window fyne.Canvas
	// Refresh brings the whole tab up to date. Selected follows a change of selection, and Redrawn each new scene.
	Refresh, Selected, Redrawn func()
	// Decorate adds the features' marks to a scene.
	Decorate func(*Marks)
}

// New returns a view with nothing in it. Call Redraw once the controller has its document.
func New(doc *document.Controller, colors *theme.Colors, owner Owner) *View {
	v := &View{
		Canvas: board.New(colors), Ghosts: map[model.NodeID]model.Position{},
		doc: doc, owner: owner, viewports: map[model.NodeID]render.Viewport{},
	}
	v.Canvas.OnSelect = func(ids []string) { v.Choose(ids...) }
	return v
}

// State returns the part of an undo step that only the view knows.
func (v *View) State() edit.State {
	selection := v.Canvas.Selection()
	if box := v.SelectedBox(); box != nil && v.doc.Diagram().Showing(v.peek) == box {
		selection = []string{v.peek}
	}
	return edit.State{Selection: selection, Ghosts: maps.Clone(v.Ghosts)}
}

// Restore is the reverse of State, once the controller has the state's document.
func (v *View) Restore(state edit.State) {
	v.Ghosts = state.Ghosts
	v.Enter(state.Place)
	v.RefreshSelecting(state.Selection...)
}

// RefreshSelecting refreshes the tab after an edit, with ids selected.
func (v *View) RefreshSelecting(ids ...string) {
	v.Canvas.SetScene(v.Scene())
	v.selectBoxes(ids)
	v.owner.Refresh()
}

// Peek returns the id of the node that the panels show from within the selected box, if one was chosen.
func (v *View) Peek() string { return v.peek }

// Enter shows another body.
func (v *View) Enter(place model.Place) {
	if slices.Equal(place, v.doc.Place()) || v.doc.Checked().At(place) == nil {
		return
	}
	ui.CommitField(v.owner.Window)
	v.viewports[v.doc.Place().NodeID("")] = v.Canvas.Viewport()
	v.doc.SetPlace(place)
	v.Canvas.Select()
	v.owner.Refresh()
	if viewport, seen := v.viewports[place.NodeID("")]; seen {
		v.Canvas.SetViewport(viewport)
	} else {
		v.FrameStart()
	}
}

// Focus gives the canvas the keyboard.
func (v *View) Focus() { v.owner.Window.Focus(v.Canvas) }

// RevealSelection frames the selection, unless all of it is in view.
func (v *View) RevealSelection() {
	bounds, _ := v.Scene().Bounds(v.Canvas.Selection()...)
	for _, corner := range []render.Point{bounds.Min, bounds.Max} {
		if _, inSight := v.Canvas.WorldAt(v.Canvas.WindowAt(corner)); !inSight {
			v.Canvas.Frame(v.Canvas.Selection()...)
			return
		}
	}
}

// Leave goes out to the body that is depth deep, with the loop or case that was left selected.
func (v *View) Leave(depth int) {
	if depth >= 0 && depth < len(v.doc.Place()) {
		left := v.doc.Place()[depth].ID
		v.Enter(v.doc.Place()[:depth])
		v.Choose(left)
	}
}

// GoTo brings a node into view and selects it.
func (v *View) GoTo(entry *model.Entry) {
	v.Enter(entry.Scope.Place)
	v.Choose(entry.Node.ID)
	v.Reveal(entry.Node.ID)
}

// GoToID is GoTo for the node at an address, if the document still has it.
func (v *View) GoToID(id model.NodeID) {
	if entry := v.doc.Checked().Entry(id); entry != nil {
		v.GoTo(entry)
	}
}

// Reveal also zooms in, if the view is from too far to make the node out.
func (v *View) Reveal(id string) {
	const leastReadableZoom = 0.25
	switch box := v.doc.Diagram().Showing(id); {
	case box == nil:
	case v.Canvas.Viewport().Zoom < leastReadableZoom:
		v.Canvas.Frame(box.ID)
	default:
		v.Canvas.Reveal(box.ID)
	}
}

// RevealCallout makes a node's callout readable, clear of the banner above and the minimap below. It leaves a view that will do.
func (v *View) RevealCallout(entry *model.Entry) {
	const readableZoom, margin, bannerRoom, minimapRoom = 0.85, 16, 56, 100
	box, view, size := v.doc.Diagram().Showing(entry.Node.ID), v.Canvas.Viewport(), v.Canvas.Size()
	if box == nil || size.IsZero() {
		return
	}
	bounds, _ := v.Scene().Bounds(box.ID)
	free := render.Rect{
		Min: render.Point{X: margin, Y: bannerRoom},
		Max: render.Point{X: float64(size.Width) - margin, Y: float64(size.Height) - minimapRoom},
	}
	corner, far := view.ToScreen(bounds.Min), view.ToScreen(bounds.Max)
	if view.Zoom >= readableZoom && corner.X >= free.Min.X && corner.Y >= free.Min.Y && far.X <= free.Max.X && far.Y <= free.Max.Y {
		return
	}
	view.Zoom = max(view.Zoom, readableZoom)
	// The node's inputs lie to its left, so it stands to the right of the middle.
	middle := free.Centre()
	middle.X += max(free.Max.X-free.Min.X-(bounds.Max.X-bounds.Min.X)*view.Zoom, 0) / 4
	// On a low canvas, the banner matters more than the minimap.
	half := (bounds.Max.Y - bounds.Min.Y) * view.Zoom / 2
	middle.Y = max(min(max(middle.Y, free.Min.Y+half), float64(size.Height)-half), half)
	view.Origin = bounds.Centre().Sub(middle.Mul(1 / view.Zoom))
	v.Canvas.SetViewport(view)
}

// NewNodeOutline returns the box that a new node of an op would have.
func NewNodeOutline(op string) render.Node { return diagram.Outline(&model.Node{ID: op, Op: op}) }

// FreeSpot returns the nearest position at which a box of that size covers no node or note.
func (v *View) FreeSpot(wanted, size render.Point) render.Point {
	scene := v.Scene()
	// What is near nearly always decides, which spares sorting a large graph.
	for reach := 1000.0; ; reach *= 8 {
		margin := render.Point{X: 2 * reach, Y: 2 * reach}
		var others []layout.Box
		for _, id := range scene.Touching(render.Span(wanted.Sub(margin), wanted.Add(size).Add(margin))) {
			box, _ := scene.Place(id)
			others = append(others, layout.Box{Pos: layout.Point(box.Min), Size: layout.Point(box.Max.Sub(box.Min))})
		}
		spot := render.Point(layout.Nudge(layout.Box{Pos: layout.Point(wanted), Size: layout.Point(size)}, others))
		if far := spot.Sub(wanted).Len() > reach; !far {
			return spot
		}
	}
}

// SizeOf returns the size of a node's box.
func SizeOf(n render.Node) render.Point { return render.NodeSize(len(n.Inputs), len(n.Outputs)) }

// FrameStart frames the graph, or its beginning if the whole would be too small to read.
func (v *View) FrameStart() {
	const readable = 40
	nodes := v.Scene().Outlines
	if len(nodes) <= readable {
		v.Canvas.FrameAll()
		return
	}
	first := slices.MinFunc(nodes, func(a, b render.Outline) int {
		return cmp.Or(cmp.Compare(v.startRank(a.ID), v.startRank(b.ID)), cmp.Compare(a.Pos.X, b.Pos.X))
	})
	const columns, rows = 2.5, 1.2
	size := render.NodeSize(first.Inputs, first.Outputs)
	reach := render.Point{X: columns * (size.X + layout.ColumnGap), Y: rows * (size.Y + layout.RowGap)}
	var ids []string
	for _, n := range nodes {
		if by := n.Pos.Sub(first.Pos); by.X >= 0 && by.X < reach.X && math.Abs(by.Y) < reach.Y {
			ids = append(ids, n.ID)
		}
	}
	v.Canvas.Frame(ids...)
}

// startRank is least for the boxes where a reader would begin: the inputs.
func (v *View) startRank(id string) int {
	if box := v.doc.Diagram().Box(id); box != nil && box.Members[0].Op == "variable" && box.Members[0].Value == nil {
		return 0
	}
	return 1
}

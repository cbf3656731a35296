package render

import (
	"image"
	"image/color"
	"math"
	"slices"

	"github.com/gradwire/gradwire/internal/draw/theme"
)

// Overlay is what an editor draws over a scene. The zero value adds nothing,
// which suits an exported picture.
type Overlay struct {
	Selected map[string]bool
	Moved    Point // how far the selected nodes have been dragged
	Hover    Hit
	Box      *Rect // the selection box, in world units
	Pull     *Pull // the wire being dragged
	Drop     *Node // a node that is about to be dropped
	Minimap  bool
	Splice   Wire  // the wire that the dragged node would go into
	Stretch  Point // how far the selected note's corner has been dragged
	Scrub    *Scrub
	Prompt   string // says what the keys do, along the bottom
}

// Scrub is the value that a node's Number has been dragged to.
type Scrub struct {
	Node  string
	Value float64
}

// Pull is a wire with one end on a port and the other at the pointer.
type Pull struct {
	Anchor  Hit   // the port that holds it
	Pointer Point // in world units
	Target  Hit   // the port that it would join, if any
	Lifted  Wire  // the scene's wire that was picked up to make it, if any
	// Refusal says why a port on the side opposite to Anchor would not take the
	// wire. It is asked on every frame, of visible ports only, and may be nil.
	Refusal func(Port) error
}

// Painter draws scenes, and keeps glyphs and scratch space between frames. It
// is not safe for concurrent use.
type Painter struct {
	colors   *theme.Colors
	glyphs   glyphCache
	stroker  stroker
	moved    []Rect
	marked   []bool
	overview overview
	visible  []int
	line     []Point
	routes   []visibleWire
	lanes    map[laneKey]bool
}

// NewPainter returns a painter that uses the given colours.
func NewPainter(colors *theme.Colors) *Painter {
	return &Painter{colors: colors, lanes: map[laneKey]bool{}}
}

// detail is how much of a node is worth drawing at some zoom.
type detail uint8

const (
	blocks detail = iota
	titles
	everything
)

func detailAt(zoom float64) detail {
	switch {
	case zoom < 0.22:
		return blocks
	case zoom < 0.5:
		return titles
	}
	return everything
}

// frame is one call of Draw.
type frame struct {
	*Painter
	surface
	Overlay
	image  *image.RGBA // that of the surface
	scene  *Scene
	boxes  []Rect // the scene's, or else as dragged
	view   Viewport
	window Rect    // the part of the world in view
	scale  float64 // pixels to a screen unit
	pixels float64 // pixels to a world unit
	detail detail
}

// Draw fills img with a view of scene, at scale pixels to a screen unit.
func (p *Painter) Draw(img *image.RGBA, scene *Scene, view Viewport, scale float64, overlay Overlay) {
	if img.Rect.Empty() {
		return
	}
	if scale <= 0 || math.IsNaN(scale) {
		scale = 1
	}
	f := frame{Painter: p, surface: newSurface(img), Overlay: overlay, image: img, scene: scene}
	f.view, f.scale = view.Clamped(), clamp(scale, 0.1, 16)
	f.pixels, f.detail = f.view.Zoom*f.scale, detailAt(f.view.Zoom)
	f.window = Rect{f.view.Origin, f.view.ToWorld(f.screen())}

	f.cull()
	f.drawGrid()
	titles := f.drawGroups()
	f.drawNotes()
	f.drawWires()
	if f.detail > blocks {
		f.drawGroupTitles(titles)
	}
	f.drawCallouts(true)
	for _, i := range f.visible {
		f.drawNode(scene.node(i), f.boxes[i], f.marked[i])
	}
	if f.detail == blocks {
		f.drawGroupTitles(titles) // they are now larger than the room kept for them
	}
	f.drawCallouts(false)
	f.drawHint()
	f.drawMinimap()
	f.drawGesture()
	f.drawNotices()
}

// cull places the nodes for this frame, and lists those in view from the
// bottom up. Nodes that are being dragged go on top.
func (f *frame) cull() {
	count := len(f.scene.Outlines)
	f.boxes, f.visible, f.marked = f.scene.boxes.rects, f.visible[:0], slices.Grow(f.marked[:0], count)[:count]
	clear(f.marked)
	for id, selected := range f.Selected {
		if i, ok := f.scene.Index(id); ok {
			f.marked[i] = selected
		}
	}
	near := f.window.grown(markReach + 12/f.view.Zoom)
	f.scene.boxes.each(near, func(i int) {
		if !f.carried(i) {
			f.visible = append(f.visible, i)
		}
	})
	if f.Moved == (Point{}) {
		return
	}
	f.moved = append(f.moved[:0], f.boxes...)
	f.boxes = f.moved
	for i, selected := range f.marked {
		if selected {
			if f.boxes[i] = f.boxes[i].moved(f.Moved); f.boxes[i].overlaps(near) {
				f.visible = append(f.visible, i)
			}
		}
	}
}

// carried reports whether a node is being dragged.
func (f *frame) carried(i int) bool { return f.marked[i] && f.Moved != Point{} }

// screen returns the size of the image in screen units.
func (f *frame) screen() Point { return Point{float64(f.width), float64(f.height)}.Mul(1 / f.scale) }

func (f *frame) toPixel(world Point) Point { return world.Sub(f.view.Origin).Mul(f.pixels) }

func (f *frame) toPixels(world Rect) image.Rectangle {
	return snap(Rect{f.toPixel(world.Min), f.toPixel(world.Max)})
}

// thickness converts the width of a line from world units to whole pixels.
func (f *frame) thickness(world float64) int { return max(round(world*f.pixels), 1) }

// write draws a label measured in world units, from the left end of its middle line.
func (f *frame) write(l label, at Point, c color.NRGBA) {
	f.glyphs.draw(&f.surface, l, f.toPixel(at), f.pixels, c)
}

func (f *frame) drawGrid() {
	f.fill(0, 0, f.width, f.height, inkOf(f.colors.Canvas))
	step := float64(GridStep)
	for step*f.view.Zoom < 17 {
		step *= 2
	}
	first := f.toPixel(Point{math.Floor(f.window.Min.X/step) * step, math.Floor(f.window.Min.Y/step) * step})
	k, dot := inkOf(f.colors.Grid), max(round(1.6*f.scale), 1)
	for y := first.Y; y < float64(f.height); y += step * f.pixels {
		for x := first.X; x < float64(f.width); x += step * f.pixels {
			left, top := round(x)-dot/2, round(y)-dot/2
			f.fill(left, top, left+dot, top+dot, k)
		}
	}
}

func (f *frame) drawHint() {
	if !f.scene.empty() {
		return
	}
	const leading = 26
	lines, _ := style{regular, 15}.wrap(f.scene.Hint, f.screen().X-48, 8)
	for i, line := range lines {
		at := f.screen().Mul(0.5).Add(Point{-line.width / 2, leading * (float64(i) - float64(len(lines)-1)/2)})
		f.glyphs.draw(&f.surface, line, at.Mul(f.scale), f.scale, f.colors.Muted)
	}
}

// drawGesture draws whatever the pointer is dragging.
func (f *frame) drawGesture() {
	if f.Box != nil {
		box := f.toPixels(*f.Box)
		f.fillRect(box, faded(f.colors.Accent, 0.1))
		f.outline(box, 0, max(round(f.scale), 1), 0, f.colors.Accent)
	}
	if f.Drop != nil {
		ghost := *f.Drop
		ghost.Ghost, ghost.Lit = true, true
		f.drawNode(&ghost, ghost.Box(), false)
	}
	if f.Pull != nil {
		f.drawPull()
	} else {
		f.drawHoveredType()
	}
}

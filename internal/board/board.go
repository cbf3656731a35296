// Package board is the widget behind package canvas, with the gestures that edit.
//
// The widget owns the viewport, the hover, the selection and the gesture in
// progress. It never changes the scene: it reports each finished gesture once,
// and its owner answers with SetScene. A cancelled gesture reports nothing.
//
// Positions of type render.Point are in the world. Those of type fyne.Position
// are absolute in the window, as pop-ups need. Like any widget, a Board
// belongs to Fyne's goroutine.
package board

import (
	"cmp"
	"image"
	"maps"
	"slices"

	"fyne.io/fyne/v2"
	fynecanvas "fyne.io/fyne/v2/canvas"
	"fyne.io/fyne/v2/driver/desktop"
	"fyne.io/fyne/v2/widget"

	"github.com/gradwire/gradwire/internal/draw/render"
	"github.com/gradwire/gradwire/internal/draw/theme"
)

// Board shows a scene and turns the pointer and keys into gestures. Any of its callbacks may
// be nil, and any but Accepts may call its methods. With no OnMove, a drag on a node pans, and
// with no OnConnect, a port is just a part of its node.
type Board struct {
	widget.BaseWidget

	// OnSelect reports that the user changed the selection. Select and SetScene
	// do not call it.
	OnSelect func(ids []string)
	// OnMove reports nodes and notes that were dragged or nudged, by a whole number of world units.
	OnMove func(ids []string, by render.Point)
	// OnInsert reports, instead of OnMove, a node with no wires that was dragged onto one.
	OnInsert func(id string, by render.Point, into render.Wire)
	// OnResize reports a note's new size.
	OnResize func(id string, size render.Point)
	// OnFold reports a click on the mark of a group's frame, or a double click on its title.
	OnFold func(id string)
	// OnFix reports a click on one of a node's Fixes.
	OnFix func(id string, fix int)
	// OnScrub reports a node's Number on each step of a drag, and once more as final.
	// If the drag is cancelled, the final value is the one that it began with.
	OnScrub func(id string, value float64, final bool)
	// OnHover reports each change of what is under the pointer, and where the pointer then is.
	OnHover func(over render.Hit, window fyne.Position)
	// OnConnect reports a new wire. The input may hold one already.
	OnConnect func(from, to render.Port)
	// OnRewire reports a wire that was picked up and dropped on another input.
	OnRewire func(old render.Wire, to render.Port)
	// OnDisconnect reports a wire that was cut, or picked up and dropped on nothing.
	OnDisconnect func(render.Wire)
	// OnDropWire reports a new wire from an output, dropped on empty space.
	OnDropWire func(from render.Port, world render.Point, window fyne.Position)
	// Accepts says what is wrong with a wire, which is reported as any other if it is dropped all the same.
	// It is asked at most once in a drag about each port, and only about those in view.
	Accepts func(from, to render.Port) error
	// OnOpen reports a double click, or Enter, on a node or a note.
	OnOpen func(id string)
	// OnSearch reports a double click on empty space, or Shift+A.
	OnSearch func(world render.Point, window fyne.Position)
	// OnMenu reports a right click. The id is that of the node, note or
	// frame under it, which is by then in the selection, or else "".
	OnMenu func(id string, world render.Point, window fyne.Position)
	// OnBreakpoint reports a click on a node's top left corner.
	OnBreakpoint func(id string)
	// OnViewport reports every change of the viewport, whoever made it.
	OnViewport func(render.Viewport)
	// OnKey and OnShortcut receive the keys that the canvas has no use for.
	OnKey      func(key *fyne.KeyEvent, held fyne.KeyModifier)
	OnShortcut func(fyne.Shortcut)

	scene    *render.Scene
	view     render.Viewport
	selected map[string]bool // replaced, never changed, so that it can be shared
	inOrder  []string        // the same ids
	preview  *render.Node
	splice   render.Wire // the wire under the preview
	onSized  func()      // a move of the viewport that must wait for a size

	pointer   render.Point // in screen units
	hovering  bool
	hover     render.Hit
	press     *press
	lastClick click
	keys      heldKeys
	keyed     *pull // a wire that is being led by the keyboard

	painter *render.Painter
	raster  *fynecanvas.Raster
	image   *image.RGBA
}

var (
	_ desktop.Mouseable  = (*Board)(nil)
	_ desktop.Hoverable  = (*Board)(nil)
	_ desktop.Cursorable = (*Board)(nil)
	_ desktop.Keyable    = (*Board)(nil)
	_ fyne.Draggable     = (*Board)(nil)
	_ fyne.Scrollable    = (*Board)(nil)
	_ fyne.Shortcutable  = (*Board)(nil)
)

// New returns an empty canvas at 100%.
func New(colors *theme.Colors) *Board {
	c := &Board{scene: render.NewScene(nil, nil), view: render.Viewport{Zoom: 1}, painter: render.NewPainter(colors)}
	c.raster = fynecanvas.NewRaster(c.draw)
	// The image matches the screen pixel for pixel, so smoothing could only blur it.
	c.raster.ScaleMode = fynecanvas.ImageScalePixels
	c.raster.SetMinSize(fyne.NewSize(120, 90))
	c.ExtendBaseWidget(c)
	return c
}

// CreateRenderer implements fyne.Widget.
func (c *Board) CreateRenderer() fyne.WidgetRenderer { return widget.NewSimpleRenderer(c.raster) }

// SetColors changes the theme.
func (c *Board) SetColors(colors *theme.Colors) {
	c.painter = render.NewPainter(colors)
	c.Refresh()
}

// SetScene shows another scene. The viewport stays, and so do the selection
// and the gesture in progress, as far as their nodes still exist.
func (c *Board) SetScene(scene *render.Scene) {
	if scene == nil {
		scene = render.NewScene(nil, nil)
	}
	c.scene = scene
	if c.press != nil && !c.press.gesture.fits(scene) {
		c.cancel()
	}
	if c.keyed != nil && !c.keyed.fits(scene) {
		c.keyed = nil
	}
	c.updateHover()
	c.Select(c.inOrder...)
}

// Pressed reports whether a button is down, as during a drag.
func (c *Board) Pressed() bool { return c.press != nil }

// Selection returns the ids of the selected nodes, and then notes, in the scene's order.
func (c *Board) Selection() []string { return slices.Clone(c.inOrder) }

// Select replaces the selection. It ignores ids that are not in the scene.
func (c *Board) Select(ids ...string) {
	type ranked struct {
		id   string
		rank int
	}
	var found []ranked
	c.selected, c.inOrder = make(map[string]bool, len(ids)), nil
	for _, id := range ids {
		if rank, exists := c.scene.Rank(id); exists && !c.selected[id] {
			c.selected[id], found = true, append(found, ranked{id, rank})
		}
	}
	slices.SortFunc(found, func(a, b ranked) int { return cmp.Compare(a.rank, b.rank) })
	for _, one := range found {
		c.inOrder = append(c.inOrder, one.id)
	}
	c.Refresh()
}

// choose replaces the selection on the user's behalf.
func (c *Board) choose(ids ...string) {
	before := c.selected
	c.Select(ids...)
	if c.OnSelect != nil && !maps.Equal(before, c.selected) {
		c.OnSelect(c.Selection())
	}
}

// ShowDrop draws a preview of a node, at its Pos, while it is dragged in from
// outside. Nil hides the preview. It lights and returns the wire that the node
// would go into, if there is one.
func (c *Board) ShowDrop(node *render.Node) (into render.Wire, onWire bool) {
	if node != nil || c.preview != nil {
		c.onSized = nil // what is dropped must stay where it lands
		c.preview, c.splice = node, c.wireUnder(node, render.Point{})
		c.Refresh()
	}
	return c.splice, c.splice != render.Wire{}
}

func (c *Board) draw(width, height int) image.Image {
	if area := image.Rect(0, 0, width, height); c.image == nil || c.image.Rect != area {
		c.image = image.NewRGBA(area)
	}
	overlay := render.Overlay{Selected: c.selected, Hover: c.hover, Drop: c.preview, Splice: c.splice, Minimap: true}
	if c.press != nil && c.press.dragged {
		c.press.gesture.show(&overlay)
	} else if c.keyed != nil {
		overlay.Pull, overlay.Prompt = &c.keyed.Pull, wiringPrompt
	}
	c.painter.Draw(c.image, c.scene, c.view, float64(width)/max(c.screen().X, 1), overlay)
	return c.image
}

package app

import (
	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/driver/desktop"

	"github.com/gradwire/gradwire/app/internal/panics"
	"github.com/gradwire/gradwire/canvas"
	"github.com/gradwire/gradwire/internal/draw/diagram"
	"github.com/gradwire/gradwire/internal/draw/render"
	"github.com/gradwire/gradwire/internal/draw/theme"
	"github.com/gradwire/gradwire/model"
)

// graphCanvas is the widget of canvas/internal/board, which documents it. Its type cannot be named from here.
type graphCanvas interface {
	fyne.Widget
	fyne.Focusable
	fyne.Shortcutable
	fyne.Draggable
	desktop.Mouseable

	SetColors(*theme.Colors)
	SetScene(*render.Scene)
	ShowDrop(*render.Node) (into render.Wire, onWire bool)
	Pressed() bool

	Select(ids ...string)
	Selection() []string

	Viewport() render.Viewport
	SetViewport(render.Viewport)
	Frame(ids ...string)
	FrameAll()
	Reveal(id string)

	Centre() render.Point
	Pointer() (world render.Point, inside bool)
	WorldAt(window fyne.Position) (world render.Point, inside bool)
	WindowAt(world render.Point) fyne.Position
	NodePosition(id string) (window fyne.Position, exists bool)
}

// newCanvas makes the editor's canvas, and says what each gesture does.
func (e *editor) newCanvas() graphCanvas {
	c := canvas.ForEditor(e.shell.colors)
	c.OnSelect = func(ids []string) { e.choose(ids...) }
	c.OnMove = e.moveNodes
	c.OnInsert = e.dropOnWire
	c.Accepts = e.wires.accepts
	c.OnHover = func(over render.Hit, pointer fyne.Position) { e.showTip(pointer, e.tipFor(over)) }
	c.OnConnect = func(from, to render.Port) { e.connect("connect", from, to) }
	c.OnDisconnect = e.disconnect
	c.OnRewire = func(old render.Wire, to render.Port) { e.connect("move a wire", old.From, to, wiring{to: old.To}) }
	c.OnDropWire = func(from render.Port, world render.Point, window fyne.Position) {
		e.search(world, window, e.refTo(from))
	}
	c.OnSearch = func(world render.Point, window fyne.Position) { e.search(world, window, model.Ref{}) }
	c.OnBreakpoint = func(id string) { e.toggleBreakpoint(id) }
	c.OnOpen = e.openNode
	c.OnMenu = e.showMenu
	c.OnFix = func(_ string, index int) { e.fixes.take(index) }
	c.OnScrub = func(id string, value float64, final bool) { e.live.scrubTo(id, value, final) }
	c.OnFold = func(id string) {
		group, _ := diagram.GroupOf(id)
		e.fold(group)
	}
	c.OnResize = func(id string, size render.Point) {
		e.applyToView("resize a note", diagram.ChangeNotes(e.doc, e.place, func(n *model.Note) { n.Width, n.Height = size.X, size.Y }, id))
	}
	c.OnViewport = func(render.Viewport) { e.refreshCorner() }
	c.OnKey = e.shell.typedKey
	c.OnShortcut = func(shortcut fyne.Shortcut) {
		if _, isRedo := shortcut.(*fyne.ShortcutRedo); isRedo {
			e.guarded(e.redo)()
		}
	}
	panics.GuardCallbacks(c)
	panics.GuardRasters(c)
	return c
}

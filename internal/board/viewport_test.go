package board

import (
	"testing"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/driver/desktop"
	"fyne.io/fyne/v2/test"

	"github.com/gradwire/gradwire/internal/draw/render"
	"github.com/gradwire/gradwire/internal/draw/theme"
)

func inView(c *Board, id string) bool {
	box := c.scene.Node(id).Box()
	return c.contains(c.view.ToScreen(box.Min)) && c.contains(c.view.ToScreen(box.Max))
}

func TestPanning(t *testing.T) {
	for _, button := range []desktop.MouseButton{middle, right, left} {
		r := newRig(t)
		if button == left {
			r.KeyDown(&fyne.KeyEvent{Name: fyne.KeySpace})
		}
		r.drag(button, bodyX, bodyX.Add(xy(70, 20)))
		if origin := r.Viewport().Origin; origin != xy(-70, -20) {
			t.Errorf("button %d panned to %v", button, origin)
		}
		r.want()
	}
}

func TestWheelZoomsAtThePointer(t *testing.T) {
	r := newRig(t)
	var reported render.Viewport
	r.OnViewport = func(view render.Viewport) { reported = view }
	at := fyne.NewPos(350, 430)
	r.at = empty
	r.Scrolled(&fyne.ScrollEvent{PointEvent: r.event(0).PointEvent, Scrolled: fyne.NewDelta(0, 100)})
	if world, _ := r.WorldAt(at); world != empty || reported != r.Viewport() || reported.Zoom != 2 {
		t.Errorf("the pointer is over %v in %v", world, reported)
	}
}

func TestMinimapSteers(t *testing.T) {
	r := newRig(t)
	r.click(left, onMinimap)
	clicked := r.Centre()
	r.drag(left, onMinimap, xy(770, 575))
	if clicked == xy(400, 300) || !inView(r.Board, "far") {
		t.Errorf("the centre went to %v and then %v", clicked, r.Centre())
	}
	r.want()
}

func TestFraming(t *testing.T) {
	r := newRig(t)
	r.key(fyne.KeyHome)
	if !inView(r.Board, "x") || !inView(r.Board, "far") {
		t.Errorf("Home shows %v", r.Viewport())
	}
	r.Select("y")
	test.Type(r.Board, ".")
	framed := r.Viewport()
	if framed.Zoom != 1 || r.Centre() != xy(120, 240) {
		t.Errorf("the selection is framed by %v", framed)
	}
	if r.Reveal("x"); r.Viewport() != framed {
		t.Error("revealing a node in view moved the view")
	}
	if r.Reveal("far"); !inView(r.Board, "far") || r.Viewport().Zoom != 1 {
		t.Errorf("revealing shows %v", r.Viewport())
	}
}

func TestFrameAllWaitsForTheSizeThatIsDrawn(t *testing.T) {
	test.NewTempApp(t)
	c := New(theme.Dark)
	c.SetScene(sample("far"))
	c.FrameAll()
	window := test.NewTempWindow(t, c)
	window.Resize(fyne.NewSize(800, 600))
	framed := c.Viewport()
	if framed.Zoom != 1 || !inView(c, "x") || !inView(c, "sum") {
		t.Errorf("got %v", framed)
	}
	window.Canvas().Capture()
	if window.Resize(fyne.NewSize(300, 200)); !inView(c, "x") || !inView(c, "sum") {
		t.Errorf("a resize before any gesture shows %v", c.Viewport())
	}
	framed = c.Viewport()
	c.MouseDown(&desktop.MouseEvent{Button: desktop.MouseButtonPrimary})
	if window.Resize(fyne.NewSize(500, 400)); c.Viewport() != framed {
		t.Error("a resize after a gesture framed again")
	}
}

func TestADropEndsTheWaitForASize(t *testing.T) {
	r := newRig(t)
	r.FrameAll()
	framed := r.Viewport()
	r.ShowDrop(&render.Node{})
	if r.Resize(fyne.NewSize(700, 500)); r.Viewport() != framed {
		t.Error("a resize after a drop framed again")
	}
}

func TestPositions(t *testing.T) {
	r := newRig(t)
	r.SetViewport(render.Viewport{Origin: xy(20, 10), Zoom: 2})
	node, _ := r.NodePosition("x")
	input, output := r.WindowAt(r.scene.Node("sum").InputPos(1)), r.WindowAt(r.scene.Node("x").OutputPos(0))
	if node != fyne.NewPos(250, 170) || input != fyne.NewPos(690, 174) || output != fyne.NewPos(410, 174) {
		t.Errorf("got %v, %v and %v", node, input, output)
	}
	if exists(r.scene, render.Hit{Part: render.InputPort, Port: render.Port{Node: "x"}}) {
		t.Error("found an input on a source")
	}
	if _, inside := r.WorldAt(fyne.NewPos(49, 100)); inside {
		t.Error("a position left of the canvas is inside it")
	}
	r.moveTo(xy(100, 100))
	if at, inside := r.Pointer(); !inside || at != xy(70, 60) {
		t.Errorf("the pointer is at %v", at)
	}
	r.MouseOut()
	if at, inside := r.Pointer(); inside || at != r.Centre() {
		t.Errorf("having left, the pointer is at %v", at)
	}
}

func TestDropGhost(t *testing.T) {
	r := newRig(t)
	within := empty.Add(xy(50, 50))
	if r.ShowDrop(&render.Node{Pos: empty}); r.colourAt(within) == theme.Dark.Canvas {
		t.Error("the preview is not shown")
	}
	if r.ShowDrop(nil); r.colourAt(within) != theme.Dark.Canvas {
		t.Error("the preview is not hidden")
	}
}

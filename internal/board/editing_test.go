package board

import (
	"errors"
	"fmt"
	"slices"
	"testing"
	"time"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/driver/desktop"
	"fyne.io/fyne/v2/test"

	"github.com/gradwire/gradwire/internal/draw/layout"
	"github.com/gradwire/gradwire/internal/draw/render"
	"github.com/gradwire/gradwire/internal/draw/theme"
)

// Places in the scene of newFullRig.
var (
	bodyFree, number, fixButton = xy(620, 220), xy(90, 104), xy(380, 174)
	onNote, noteGrip            = xy(100, 500), xy(237, 557)
	frameTitle, frameMark       = xy(120, 18), xy(38, 18)
)

// newFullRig adds to the sample a node with no wires, a number on x, a fix on sum, a frame round x and y, and a note.
func newFullRig(t *testing.T) *rig {
	r := newRig(t)
	content := sample().With([]render.Node{{ID: "free", Pos: xy(560, 200), Inputs: []render.Input{{}}, Outputs: []render.Output{{}}}}, nil)
	content.Groups = []render.Group{{ID: "frame", Title: "inputs", Group: layout.Group{Parent: -1, Nodes: []int{0, 1}}}}
	content.Notes = []render.Note{{ID: "note", Text: "words", Pos: xy(40, 460), Size: xy(200, 100)}}
	r.SetScene(content.Scene().Decorated(render.Decor{Node: func(n *render.Node) {
		switch n.ID {
		case "x":
			n.Number = &render.Number{Value: 0.5}
		case "sum":
			n.State, n.Message, n.Fixes = render.Problem, "wrong", []string{"Put it right"}
		}
	}}))
	note := func(parts ...any) { r.log = append(r.log, fmt.Sprint(parts...)) }
	r.OnInsert = func(id string, by render.Point, into render.Wire) { note("insert "+id+" ", by, into.To) }
	r.OnResize = func(id string, size render.Point) { note("resize "+id+" ", size) }
	r.OnFold = func(id string) { note("fold " + id) }
	r.OnFix = func(id string, fix int) { note("fix "+id+" ", fix) }
	r.OnScrub = func(id string, value float64, final bool) { note("scrub "+id+" ", value, final) }
	return r
}

func TestANodeIsDroppedOnAWire(t *testing.T) {
	r := newFullRig(t)
	r.down(left, bodyFree)
	if r.moveTo(xy(280, 60)); r.colourAt(xy(210, 81)) != theme.Dark.Accent {
		t.Error("the wire is not lit")
	}
	r.up()
	r.want("select [free]", "insert free {-340 -160} {sum 0}")
	r.drag(left, bodyFree, xy(620, 320))
	r.drag(left, bodySum, xy(280, 60))
	r.want("move [free] {0 100}", "select [sum]", "move [sum] {-140 20}")

	preview := *r.scene.Node("free")
	if _, found := r.ShowDrop(&preview); found {
		t.Error("a preview on empty space found a wire")
	}
	preview.Pos = xy(220, 40)
	if into, _ := r.ShowDrop(&preview); into.To != (render.Port{Node: "sum"}) {
		t.Errorf("the preview would go into %v", into)
	}
}

func TestAcceptingPortsLight(t *testing.T) {
	r := newRig(t)
	r.down(left, outY)
	if r.moveTo(empty); r.colourAt(inB) != theme.Dark.Accent {
		t.Error("the port is not lit")
	}
}

func TestCtrlSnapsToTheGrid(t *testing.T) {
	r := newRig(t)
	r.KeyDown(&fyne.KeyEvent{Name: desktop.KeyControlLeft})
	r.drag(left, bodyX, bodyX.Add(xy(51, 300)))
	r.want("select [x]", "move [x] {56 296}")
}

func TestADragAtTheEdgePans(t *testing.T) {
	r := newRig(t)
	var moved render.Point
	r.OnMove = func(_ []string, by render.Point) { moved = by }
	r.down(left, bodyX)
	r.moveTo(xy(790, 60))
	time.Sleep(10 * time.Millisecond)
	watch := r.press.edge
	watch.Tick(0)
	r.up()
	origin := r.Viewport().Origin
	if origin.X < 1 || origin.Y != 0 || moved != rounded(xy(690+origin.X, 0), 1) {
		t.Errorf("the view is at %v, and the node moved %v", origin, moved)
	}
	if watch.Tick(0); r.Viewport().Origin != origin {
		t.Error("the panning outlived the drag")
	}
}

func TestHoverIsReportedWhenItChanges(t *testing.T) {
	r := newRig(t)
	var got []render.Part
	r.OnHover = func(over render.Hit, _ fyne.Position) { got = append(got, over.Part) }
	for _, at := range []render.Point{bodyX, bodyX.Add(xy(3, 0)), onWire, inB, empty} {
		r.moveTo(at)
	}
	if want := []render.Part{render.Body, render.OnWire, render.InputPort, render.Nothing}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestAFixIsClicked(t *testing.T) {
	r := newFullRig(t)
	r.click(left, fixButton)
	r.drag(left, fixButton, empty)
	r.want("fix sum 0")
}

func TestScrubbing(t *testing.T) {
	r := newFullRig(t)
	r.drag(left, number, number.Add(xy(-100, 0)))
	r.want("scrub x 0.53 false", "scrub x 0.4 false", "scrub x 0.4 true")
	r.KeyDown(&fyne.KeyEvent{Name: desktop.KeyShiftLeft})
	r.down(left, number)
	r.moveTo(number.Add(xy(30, 0)))
	r.key(fyne.KeyEscape)
	r.up()
	r.click(left, number)
	r.want("scrub x 0.503 false", "scrub x 0.5 true", "select [x]")
	for first, want := range map[render.Number]float64{
		{Value: float64(float32(0.01))}: 0.014, {}: 0.4, {Value: 3, Whole: true}: 8, {Value: -200}: -160,
	} {
		if got := scrubbed(first, 40); got != want {
			t.Errorf("%v becomes %v, want %v", first, got, want)
		}
	}
}

func TestFrames(t *testing.T) {
	r := newFullRig(t)
	r.drag(left, frameTitle, frameTitle.Add(xy(10, 50)))
	r.want("select [x y]", "move [x y] {10 50}")
	r.click(left, frameMark)
	r.click(left, frameTitle)
	r.click(left, frameTitle)
	r.want("fold frame", "fold frame")
	r.click(left, xy(120, 160))
	r.want("select []")
}

func TestNotes(t *testing.T) {
	r := newFullRig(t)
	r.drag(left, onNote, onNote.Add(xy(20, -30)))
	r.drag(left, noteGrip, noteGrip.Add(xy(50, -200)))
	r.click(left, onNote)
	r.click(left, onNote)
	r.drag(left, outY, onNote)
	r.want("select [note]", "move [note] {20 -30}", "resize note {250 41}", "open note", "drop {y 0} {100 500} {150 530}")
	r.drag(left, xy(300, 570), xy(25, 230))
	r.want("select [y note]")
}

func (r *rig) keysDown(names ...fyne.KeyName) {
	for _, name := range names {
		r.key(name)
	}
}

func TestArrowsMoveTheSelectionAndNudge(t *testing.T) {
	r := newRig(t)
	r.keysDown(fyne.KeyDown, fyne.KeyLeft, fyne.KeyDown, fyne.KeyUp, fyne.KeyRight, fyne.KeyReturn)
	r.want("select [sum]", "select [x]", "select [y]", "select [x]", "select [sum]", "open sum")
	r.KeyDown(&fyne.KeyEvent{Name: desktop.KeyShiftLeft})
	r.key(fyne.KeyUp)
	r.want("move [sum] {0 -24}")
	r.FocusLost()
	if r.key(fyne.KeyRight); !inView(r.Board, "far") {
		t.Error("the view did not follow the selection")
	}
	if test.Type(r.Board, "----"); r.Viewport().Zoom > 0.51 {
		t.Errorf("the zoom is %v", r.Viewport().Zoom)
	}
}

func TestWiringByKeyboard(t *testing.T) {
	r := newRig(t)
	r.Select("y")
	r.keysDown(fyne.KeyW, fyne.KeyRight, fyne.KeyReturn)
	r.keysDown(fyne.KeyW, fyne.KeyRight, fyne.KeyUp, fyne.KeyReturn)
	r.keysDown(fyne.KeyW, fyne.KeyRight, fyne.KeyUp, fyne.KeyDelete)
	r.keysDown(fyne.KeyW, fyne.KeyRight, fyne.KeyEscape, fyne.KeyW, fyne.KeyReturn)
	r.want("connect {y 0} {sum 1}", "connect {y 0} {sum 0}", "disconnect {x 0} {sum 0}", "drop {y 0} {264 242} {314 272}")
	r.Accepts = func(_, _ render.Port) error { return errors.New("no") }
	r.keysDown(fyne.KeyW, fyne.KeyRight, fyne.KeyReturn)
	r.want("connect {y 0} {sum 1}")
}

func TestClipboardShortcutsReachTheOwner(t *testing.T) {
	r := newRig(t)
	for _, shortcut := range []fyne.Shortcut{&fyne.ShortcutCut{}, &fyne.ShortcutCopy{}, &fyne.ShortcutPaste{}} {
		r.TypedShortcut(shortcut)
	}
	r.want("shortcut Cut", "shortcut Copy", "shortcut Paste")
}

func TestColoursChange(t *testing.T) {
	r := newRig(t)
	r.colourAt(onMinimap)
	if r.SetColors(theme.Light); r.colourAt(xy(100, 105)) != theme.Light.Card || r.colourAt(xy(700, 570)) != theme.Light.Panel {
		t.Error("a node or the minimap is still dark")
	}
}

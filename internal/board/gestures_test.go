package board

import (
	"errors"
	"maps"
	"slices"
	"testing"
	"time"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/driver/desktop"

	"github.com/gradwire/gradwire/internal/draw/render"
	"github.com/gradwire/gradwire/internal/draw/theme"
)

func TestSelecting(t *testing.T) {
	r := newRig(t)
	r.down(left, bodyX)
	r.want("select [x]")
	r.up()
	if r.window.Canvas().Focused() != r.Board {
		t.Error("a click did not take the focus")
	}
	r.modifier = fyne.KeyModifierShift
	r.click(left, bodyY)
	r.click(left, bodyX)
	r.click(left, empty)
	r.drag(left, xy(600, 5), bodySum)
	r.want("select [x y]", "select [y]", "select [y sum]")
	r.modifier = 0
	r.drag(left, empty, bodyX)
	r.TypedShortcut(&fyne.ShortcutSelectAll{})
	r.click(left, bodyY)
	r.click(left, inA)
	r.click(left, empty)
	r.want("select [x y]", "select [x y sum far]", "select [y]", "select [sum]", "select []")
}

func TestMoving(t *testing.T) {
	r := newRig(t)
	r.Select("x", "y")
	r.down(left, bodyX)
	r.moveTo(bodyX.Add(xy(0, 400)))
	if r.colourAt(xy(100, 480)) != theme.Dark.Card || r.colourAt(onWire) != theme.Dark.Canvas {
		t.Error("the node and its wire did not follow the pointer")
	}
	r.want()
	r.up()
	r.drag(left, bodySum, bodySum)
	r.want("move [x y] {0 400}", "select [sum]")
	r.SetViewport(render.Viewport{Zoom: 0.5})
	r.drag(left, bodySum.Mul(0.5), bodySum.Mul(0.5).Add(xy(10, 20)))
	r.want("move [sum] {20 40}")
}

func TestWiring(t *testing.T) {
	for name, c := range map[string]struct {
		from, to render.Point
		want     []string
	}{
		"output to input":         {outY, inB, []string{"connect {y 0} {sum 1}"}},
		"roughly":                 {outY.Add(xy(10, 9)), inB.Add(xy(-11, 9)), []string{"connect {y 0} {sum 1}"}},
		"onto a taken input":      {outY, inA, []string{"connect {y 0} {sum 0}"}},
		"onto a body":             {outY, bodySum, []string{"connect {y 0} {sum 1}"}},
		"input to output":         {inB, outY, []string{"connect {y 0} {sum 1}"}},
		"input to a body":         {inB, bodyY, []string{"connect {y 0} {sum 1}"}},
		"output to nothing":       {outY, empty, []string{"drop {y 0} {300 400} {350 430}"}},
		"picked up and moved":     {inA, inB, []string{"rewire {sum 0} {sum 1}"}},
		"picked up and dropped":   {inA, empty, []string{"disconnect {x 0} {sum 0}"}},
		"picked up and put back":  {inA, inA, nil},
		"a wire that exists":      {outX, inA, nil},
		"input to nothing":        {inB, empty, nil},
		"onto its own body":       {xy(500, 62), bodySum, nil},
		"onto a node with no use": {outY, bodyX, nil},
		"off the canvas":          {outY, xy(-20, 300), nil},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			r.drag(left, c.from, c.to)
			r.want(c.want...)
		})
	}
}

func TestAcceptsIsAskedOnceAboutVisiblePorts(t *testing.T) {
	r := newRig(t)
	asked := map[render.Port]int{}
	r.Accepts = func(_, to render.Port) error {
		if asked[to]++; to.Index == 1 {
			return errors.New("no")
		}
		return nil
	}
	usual := r.colourAt(inB)
	r.down(left, outY)
	r.moveTo(empty)
	if r.colourAt(inB) == usual {
		t.Error("the refusing port is not dimmed")
	}
	r.moveTo(inB)
	if r.colourAt(inB.Add(xy(30, 16))) != theme.Dark.Problem {
		t.Error("the reason is not shown")
	}
	r.up()
	r.want("connect {y 0} {sum 1}")
	if !maps.Equal(asked, map[render.Port]int{{Node: "sum"}: 1, {Node: "sum", Index: 1}: 1}) {
		t.Errorf("asked %v", asked)
	}
}

func TestAltClickCuts(t *testing.T) {
	r := newRig(t)
	r.modifier = fyne.KeyModifierAlt
	for _, at := range []render.Point{onWire, empty, bodyX, inB, inA} {
		r.click(left, at)
	}
	r.want("disconnect {x 0} {sum 0}", "disconnect {x 0} {sum 0}")
}

func TestClicks(t *testing.T) {
	r := newRig(t)
	r.click(left, bodyX)
	r.lastClick.when = r.lastClick.when.Add(-time.Minute)
	r.click(left, bodyX)
	r.want("select [x]")
	r.down(left, bodyX)
	r.moveTo(bodyX.Add(xy(2, 2)))
	r.up()
	r.click(left, xy(340, 20))
	r.want("open x", "breakpoint sum")
	r.click(left, empty)
	r.click(left, empty)
	r.want("select []", "search {300 400} {350 430}")
	r.click(right, bodyY)
	r.click(right, empty)
	r.want("select [y]", `menu "y" {100 220} {150 250}`, `menu "" {300 400} {350 430}`)
}

func TestKeys(t *testing.T) {
	r := newRig(t)
	r.moveTo(empty)
	r.KeyDown(&fyne.KeyEvent{Name: desktop.KeyShiftLeft})
	r.key(fyne.KeyF11)
	r.key(fyne.KeyA)
	r.TypedRune('A')
	r.want("key F11 1", "search {300 400} {350 430}")
	r.FocusLost()
	r.key(fyne.KeyDelete)
	r.key(fyne.KeyEscape)
	r.TypedShortcut(&fyne.ShortcutUndo{})
	r.want("key Delete 0", "key Escape 0", "shortcut Undo")
}

func TestEscapeCancels(t *testing.T) {
	r := newRig(t)
	r.Select("x")
	for _, from := range []render.Point{bodyX, outY, inA, xy(5, 5)} {
		r.down(left, from)
		r.moveTo(empty)
		r.key(fyne.KeyEscape)
		r.moveTo(inB)
		r.up()
	}
	r.want()
}

func TestStrayAndMissingReleases(t *testing.T) {
	r := newRig(t)
	r.Select("x")
	r.MouseUp(r.event(left))
	r.DragEnd()
	r.want()

	r.down(left, bodyX)
	r.moveTo(xy(-100, 60))
	r.window.Canvas().Unfocus()
	r.DragEnd()
	r.button, r.dragging = 0, false
	r.want("move [x] {-200 0}")
	if r.window.Canvas().Focused() != r.Board {
		t.Error("a release outside cost the canvas its focus")
	}

	r.down(right, empty)
	r.moveTo(empty.Add(xy(10, 0)))
	r.MouseOut()
	r.button = 0
	r.moveTo(bodyY)
	if origin := r.Viewport().Origin; origin != xy(-10, 0) {
		t.Errorf("the pan outlived its button, and reached %v", origin)
	}
}

func TestSetSceneKeepsWhatStillExists(t *testing.T) {
	r := newRig(t)
	r.Select("x", "y", "unknown")
	r.down(left, outY)
	r.moveTo(inB)
	r.SetScene(sample("x"))
	r.up()
	r.want("connect {y 0} {sum 1}")
	if got := r.Selection(); !slices.Equal(got, []string{"y"}) {
		t.Errorf("the selection is %v", got)
	}
	r.down(left, outY)
	r.moveTo(inB)
	r.SetScene(sample("y"))
	r.up()
	r.want()
}

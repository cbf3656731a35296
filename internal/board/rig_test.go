package board

import (
	"fmt"
	"image/color"
	"slices"
	"testing"
	"time"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/container"
	"fyne.io/fyne/v2/driver/desktop"
	"fyne.io/fyne/v2/test"

	"github.com/gradwire/gradwire/internal/draw/doubleclick"
	"github.com/gradwire/gradwire/internal/draw/render"
	"github.com/gradwire/gradwire/internal/draw/theme"
)

const (
	left   = desktop.MouseButtonPrimary
	right  = desktop.MouseButtonSecondary
	middle = desktop.MouseButtonTertiary
)

// Places in the sample scene. At first they are also places on the canvas.
var (
	bodyX, outX = xy(100, 60), xy(200, 82)
	bodyY, outY = xy(100, 220), xy(200, 242)
	bodySum     = xy(420, 40)
	inA, inB    = xy(340, 62), xy(340, 82)
	onWire      = xy(270, 72)
	empty       = xy(300, 400)
	onMinimap   = xy(660, 530)
)

// corner is where the canvas lies in its window.
var corner = fyne.NewPos(50, 30)

func xy(x, y float64) render.Point { return render.Point{X: x, Y: y} }

// sample has x wired to sum's first input, y unwired, and far out of view.
func sample(without ...string) *render.Scene {
	out, in := []render.Output{{Type: "f32[3]"}}, []render.Input{{Name: "a"}, {Name: "b"}}
	nodes := slices.DeleteFunc([]render.Node{
		{ID: "x", Pos: xy(40, 40), Outputs: out},
		{ID: "y", Pos: xy(40, 200), Outputs: out},
		{ID: "sum", Pos: xy(340, 20), Inputs: in, Outputs: out},
		{ID: "far", Pos: xy(3000, 2000), Inputs: in},
	}, func(n render.Node) bool { return slices.Contains(without, n.ID) })
	return render.NewScene(nodes, []render.Wire{{From: render.Port{Node: "x"}, To: render.Port{Node: "sum"}}})
}

// rig sends a canvas the events that Fyne's desktop driver would, and logs its callbacks.
type rig struct {
	*Board
	t        *testing.T
	window   fyne.Window
	log      []string
	at       render.Point
	button   desktop.MouseButton
	modifier fyne.KeyModifier
	dragging bool
}

func TestMain(m *testing.M) {
	stopped := time.Now()
	doubleclick.Now = func() time.Time { return stopped }
	m.Run()
}

func newRig(t *testing.T) *rig {
	test.NewTempApp(t)
	r := &rig{Board: New(theme.Dark), t: t}
	r.SetScene(sample())
	r.window = test.NewTempWindow(t, container.NewWithoutLayout(r.Board))
	r.window.SetPadded(false)
	r.window.Resize(fyne.NewSize(900, 700))
	// The test driver measures absolute positions from an inset.
	inset, _ := r.window.Canvas().InteractiveArea()
	r.Move(corner.Add(inset))
	r.Resize(fyne.NewSize(800, 600))

	note := func(line string) { r.log = append(r.log, line) }
	r.OnSelect = func(ids []string) { note(fmt.Sprint("select ", ids)) }
	r.OnMove = func(ids []string, by render.Point) { note(fmt.Sprint("move ", ids, by)) }
	r.OnConnect = func(from, to render.Port) { note(fmt.Sprint("connect ", from, to)) }
	r.OnRewire = func(old render.Wire, to render.Port) { note(fmt.Sprint("rewire ", old.To, to)) }
	r.OnDisconnect = func(w render.Wire) { note(fmt.Sprint("disconnect ", w.From, w.To)) }
	r.OnDropWire = func(from render.Port, at render.Point, p fyne.Position) { note(fmt.Sprint("drop ", from, at, p)) }
	r.OnOpen = func(id string) { note("open " + id) }
	r.OnSearch = func(at render.Point, p fyne.Position) { note(fmt.Sprint("search ", at, p)) }
	r.OnMenu = func(id string, at render.Point, p fyne.Position) { note(fmt.Sprintf("menu %q %v %v", id, at, p)) }
	r.OnBreakpoint = func(id string) { note("breakpoint " + id) }
	r.OnKey = func(e *fyne.KeyEvent, held fyne.KeyModifier) { note(fmt.Sprintf("key %s %d", e.Name, held)) }
	r.OnShortcut = func(s fyne.Shortcut) { note("shortcut " + s.ShortcutName()) }
	return r
}

func (r *rig) event(button desktop.MouseButton) *desktop.MouseEvent {
	at := fyne.NewPos(float32(r.at.X), float32(r.at.Y))
	return &desktop.MouseEvent{
		PointEvent: fyne.PointEvent{Position: at, AbsolutePosition: at.Add(corner)}, Button: button, Modifier: r.modifier,
	}
}

func (r *rig) moveTo(at render.Point) {
	if r.at = at; r.button == left || r.button == middle {
		r.dragging = true
		r.Dragged(&fyne.DragEvent{PointEvent: r.event(0).PointEvent})
	} else {
		r.MouseMoved(r.event(r.button))
	}
}

func (r *rig) down(button desktop.MouseButton, at render.Point) {
	r.moveTo(at)
	r.MouseDown(r.event(button))
	r.button = button
}

func (r *rig) up() {
	r.MouseUp(r.event(r.button))
	if r.dragging {
		r.DragEnd()
	}
	r.button, r.dragging = 0, false
}

func (r *rig) click(button desktop.MouseButton, at render.Point) {
	r.down(button, at)
	r.up()
}

func (r *rig) drag(button desktop.MouseButton, from, to render.Point) {
	r.down(button, from)
	r.moveTo(from.Add(xy(30, 30)))
	r.moveTo(to)
	r.up()
}

func (r *rig) key(name fyne.KeyName) { r.TypedKey(&fyne.KeyEvent{Name: name}) }

// want checks the callbacks since it was last called.
func (r *rig) want(lines ...string) {
	r.t.Helper()
	if !slices.Equal(r.log, lines) {
		r.t.Errorf("got %q, want %q", r.log, lines)
	}
	r.log = nil
}

// colourAt draws the window and reads a place on the canvas.
func (r *rig) colourAt(at render.Point) color.Color {
	return color.NRGBAModel.Convert(r.window.Canvas().Capture().At(int(at.X)+int(r.Position().X), int(at.Y)+int(r.Position().Y)))
}

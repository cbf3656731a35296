package app

import (
	"bytes"
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/driver/desktop"
	"fyne.io/fyne/v2/test"

	"github.com/gradwire/gradwire/app/internal/host"
	"github.com/gradwire/gradwire/app/internal/ui"
	"github.com/gradwire/gradwire/assets"
	"github.com/gradwire/gradwire/internal/draw/diagram"
	"github.com/gradwire/gradwire/internal/draw/render"
	"github.com/gradwire/gradwire/model"
)

// The rig's pointer and keys, which go through the widgets.

// sized gives the window room for gestures.
func (r *rig) sized() *rig {
	r.window.Resize(fyne.NewSize(1600, 900))
	r.view.Canvas.SetViewport(render.Viewport{Origin: render.Point{X: -40, Y: -80}, Zoom: 1})
	return r
}

func (r *rig) pointAt(world render.Point) fyne.PointEvent {
	at := r.view.Canvas.Viewport().ToScreen(world)
	return fyne.PointEvent{Position: fyne.NewPos(float32(at.X), float32(at.Y)), AbsolutePosition: r.view.Canvas.WindowAt(world)}
}

func (r *rig) holdAndMove(path ...render.Point) {
	r.view.Canvas.MouseDown(&desktop.MouseEvent{PointEvent: r.pointAt(path[0]), Button: desktop.MouseButtonPrimary})
	for _, at := range path[1:] {
		r.view.Canvas.Dragged(&fyne.DragEvent{PointEvent: r.pointAt(at)})
	}
}

// dragAlong presses at the first point of the world, and lets go at the last. With one point, it clicks.
func (r *rig) dragAlong(path ...render.Point) {
	r.holdAndMove(path...)
	r.view.Canvas.MouseUp(&desktop.MouseEvent{PointEvent: r.pointAt(path[len(path)-1]), Button: desktop.MouseButtonPrimary})
	r.settle()
}

func (r *rig) headerOf(id string) render.Point {
	return r.view.Scene().Node(id).Pos.Add(render.Point{X: 50, Y: 14})
}

// spotOf returns a point near a node at which the pointer would be over a part of it.
func (r *rig) spotOf(id string, part render.Part) render.Point {
	r.t.Helper()
	scene := r.view.Scene()
	for y := 0.0; y < 300; y += 5 {
		for x := 0.0; x < 200; x += 5 {
			at := scene.Node(id).Pos.Add(render.Point{X: x, Y: y})
			if hit := scene.Hit(at, 1); hit.Part == part && hit.Node == id {
				return at.Add(render.Point{X: 2, Y: 2})
			}
		}
	}
	r.t.Fatalf("%s has no part %d", id, part)
	return render.Point{}
}

func (r *rig) typeKeys(names ...fyne.KeyName) {
	for _, name := range names {
		if focused := r.window.Canvas().Focused(); focused != nil {
			focused.TypedKey(&fyne.KeyEvent{Name: name})
		} else {
			r.window.Canvas().OnTypedKey()(&fyne.KeyEvent{Name: name})
		}
		r.settle()
	}
}

// typeLine types into what has the keyboard, and presses Enter.
func (r *rig) typeLine(text string) {
	for _, letter := range text {
		r.window.Canvas().Focused().TypedRune(letter)
	}
	r.pressEnter()
}

func (r *rig) wantWired(id string, sources ...string) {
	r.t.Helper()
	entry := r.doc.Scope().Resolve(id)
	if entry == nil {
		r.t.Fatalf("there is no %s: %s", id, statusOf(r.tab).Message())
	}
	var got []string
	for _, ref := range entry.Node.Inputs {
		got = append(got, ref.Node)
	}
	if !slices.Equal(got, sources) {
		r.t.Errorf("%s takes %q, not %q: %s", id, got, sources, statusOf(r.tab).Message())
	}
}

func (r *rig) wantNoOverlap() {
	r.t.Helper()
	scene := r.view.Scene()
	for _, outline := range scene.Outlines {
		if touching := scene.Touching(outline.Box()); len(touching) > 1 {
			r.t.Errorf("%q lie on one another", touching)
		}
	}
}

// oneStep does an edit, and requires that one undo and one redo restore the file and the selection exactly.
func (r *rig) oneStep(do func()) {
	r.t.Helper()
	now := func() string { return fmt.Sprintf("%s%q", r.doc.Current().Encode(), r.view.Canvas.Selection()) }
	before, doc := now(), r.doc.Current()
	if do(); bytes.Equal(doc.Encode(), r.doc.Current().Encode()) {
		r.t.Fatalf("nothing changed: %s", statusOf(r.tab).Message())
	}
	after := now()
	if r.pickFromMenu("Undo"); now() != before {
		r.t.Errorf("undo gave %s, not %s", now(), before)
	}
	if r.pickFromMenu("Redo"); now() != after {
		r.t.Errorf("redo gave %s, not %s", now(), after)
	}
	r.wantNoOverlap()
}

func (r *rig) oneStepFromMenu(label string) {
	r.t.Helper()
	r.oneStep(func() { r.pickFromMenu(label) })
}

// These leave the background work waiting, unless they answer a dialog.

func (r *rig) addNode(op string, at render.Point, from model.Ref) {
	r.addItem(ui.Item{Name: op}, true, at, from)
}

func (r *rig) addLayer(item ui.Item, at render.Point, from model.Ref) {
	r.addItem(item, false, at, from)
}

func (r *rig) addItem(item ui.Item, isOp bool, at render.Point, from model.Ref) {
	sources := r.tab.PaletteSources()
	sources[slices.IndexFunc(sources, func(s host.PaletteSource) bool { return s.Ops == isOp })].Add(item, at, from)
}

func (r *rig) moveNodes(ids []string, by render.Point) { r.view.Canvas.OnMove(ids, by) }

func (r *rig) fold(group string) { r.view.Canvas.OnFold(diagram.GroupID(group)) }

func (r *rig) showTip(at fyne.Position, text string) { ui.ShowTip(r.window.Canvas(), at, text) }

func (r *rig) randomize() {
	r.SelectPage(host.NodePage)
	test.TapCanvas(r.window.Canvas(), r.find("Random"))
}

func (r *rig) openExample(name string) {
	examples := assets.ListExamples()
	r.do(examples[slices.IndexFunc(examples, func(e assets.Example) bool { return e.Name == name })].Title)
}

// askFeed drops a file on a variable, and types the feed's rows into the dialog.
func (r *rig) askFeed(variable *model.Entry, f model.Feed) {
	r.tab.Drop(r.view.Canvas.WindowAt(r.headerOf(variable.Node.ID)), f.Path)
	if r.settle(); f.Rows != "" {
		test.Type(r.window.Canvas().Focused(), f.Rows)
	}
}

func (r *rig) export(path string) {
	r.do(cmp.Or(map[string]string{".json": "Export JSON…", ".onnx": "Export ONNX…"}[filepath.Ext(path)], "Export a picture…"))
	r.answerChooser(path)
}

// derive fills in the Gradient dialog, and returns an error if that stays open.
func (r *rig) derive(of string, wrt []string) error {
	r.view.Choose(wrt...)
	r.do("Gradient…")
	overlays := r.window.Canvas().Overlays()
	objective := only[*ui.Select](overlays.Top())
	objective.SetOptions([]string{of}, of)
	objective.OnChanged(of)
	for _, check := range widgetsIn[*ui.Check](overlays.Top()) {
		check.SetChecked(slices.Contains(wrt, strings.Fields(check.Text)[0]))
	}
	if test.TapCanvas(r.window.Canvas(), r.find("Derive")); overlays.Top() != nil {
		return fmt.Errorf("the dialog shows %v", topTexts(r.window))
	}
	return nil
}

func absolute(t *testing.T, path string) string {
	t.Helper()
	whole, err := filepath.Abs(path)
	if err != nil {
		t.Fatal(err)
	}
	return whole
}

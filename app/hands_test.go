package app

import (
	"bytes"
	"fmt"
	"slices"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/driver/desktop"

	"github.com/gradwire/gradwire/internal/draw/render"
)

// The rig's pointer and keys, which go through the widgets.

// sized gives the window room for gestures.
func (r *rig) sized() *rig {
	r.window.Resize(fyne.NewSize(1600, 900))
	r.canvas.SetViewport(render.Viewport{Origin: render.Point{X: -40, Y: -80}, Zoom: 1})
	return r
}

func (r *rig) pointAt(world render.Point) fyne.PointEvent {
	at := r.canvas.Viewport().ToScreen(world)
	return fyne.PointEvent{Position: fyne.NewPos(float32(at.X), float32(at.Y)), AbsolutePosition: r.canvas.WindowAt(world)}
}

func (r *rig) holdAndMove(path ...render.Point) {
	r.canvas.MouseDown(&desktop.MouseEvent{PointEvent: r.pointAt(path[0]), Button: desktop.MouseButtonPrimary})
	for _, at := range path[1:] {
		r.canvas.Dragged(&fyne.DragEvent{PointEvent: r.pointAt(at)})
	}
}

// dragAlong presses at the first point of the world, and lets go at the last. With one point, it clicks.
func (r *rig) dragAlong(path ...render.Point) {
	r.holdAndMove(path...)
	r.canvas.MouseUp(&desktop.MouseEvent{PointEvent: r.pointAt(path[len(path)-1]), Button: desktop.MouseButtonPrimary})
	r.settle()
}

func (r *rig) headerOf(id string) render.Point {
	return r.scene().Node(id).Pos.Add(render.Point{X: 50, Y: 14})
}

// spotOf returns a point near a node at which the pointer would be over a part of it.
func (r *rig) spotOf(id string, part render.Part) render.Point {
	r.t.Helper()
	scene := r.scene()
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
	entry := r.scope().Resolve(id)
	if entry == nil {
		r.t.Fatalf("there is no %s: %s", id, r.status.Message())
	}
	var got []string
	for _, ref := range entry.Node.Inputs {
		got = append(got, ref.Node)
	}
	if !slices.Equal(got, sources) {
		r.t.Errorf("%s takes %q, not %q: %s", id, got, sources, r.status.Message())
	}
}

func (r *rig) wantNoOverlap() {
	r.t.Helper()
	scene := r.scene()
	for _, outline := range scene.Outlines {
		if touching := scene.Touching(outline.Box()); len(touching) > 1 {
			r.t.Errorf("%q lie on one another", touching)
		}
	}
}

// oneStep does an edit, and requires that one undo and one redo restore the file and the selection exactly.
func (r *rig) oneStep(do func()) {
	r.t.Helper()
	now := func() string { return fmt.Sprintf("%s%q", r.doc.Encode(), r.canvas.Selection()) }
	before, doc := now(), r.doc
	if do(); bytes.Equal(doc.Encode(), r.doc.Encode()) {
		r.t.Fatalf("nothing changed: %s", r.status.Message())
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

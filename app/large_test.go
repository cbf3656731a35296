package app

import (
	"fmt"
	"strings"
	"testing"

	"github.com/gradwire/gradwire/internal/debug/api"
	"github.com/gradwire/gradwire/internal/draw/diagram"
)

// longModel is a chain in the manner of an exported model: what is made of weights comes before the input.
func longModel() string {
	const length = 70
	var text strings.Builder
	text.WriteString(`"view": {"foldWeights": true}, "nodes": [
		{"id": "w", "op": "variable", "attrs": {"trainable": true}, "value": 2},
		{"id": "shared", "op": "identity", "inputs": ["w"]},
		{"id": "stray", "op": "constant", "value": 0},
		{"id": "n0", "op": "variable"},`)
	for i := range length {
		fmt.Fprintf(&text, `{"id": "n%d", "op": "tanh", "inputs": ["n%d"]},`, i+1, i)
	}
	fmt.Fprintf(&text, `{"id": "scaled", "op": "mul", "inputs": ["n%d", "shared"]}]`, length)
	return text.String()
}

func (r *rig) wantReadable(id string) {
	r.t.Helper()
	at, _ := r.view.Canvas.NodePosition(id)
	if _, inside := r.view.Canvas.WorldAt(at); !inside || r.view.Canvas.Viewport().Zoom < 0.5 {
		r.t.Errorf("%q cannot be read in %+v", id, r.view.Canvas.Viewport())
	}
}

func TestALongModelOpensAndStepsFromItsInput(t *testing.T) {
	r := newRig(t, longModel())
	r.wantReadable("n0")
	r.doc.FillInputs()
	r.view.Canvas.FrameAll()
	for _, want := range []string{"n0", "n1"} {
		r.run.Move(api.Over)
		r.settle()
		if !r.view.Scene().Node(want).Paused {
			t.Fatalf("want %q to be next: %s", want, r.run.Summary())
		}
		r.wantReadable(want)
	}
}

func TestALargeGradientIsFoldedBesideItsObjective(t *testing.T) {
	r := newRig(t, longModel())
	if err := r.derive("scaled", []string{"n0"}); err != nil {
		t.Fatal(err)
	}
	box, objective := r.view.Scene().Node(diagram.GroupID("gradient/scaled")), r.view.Scene().Node("scaled")
	if box.Title != "∇ scaled" || box.Pos.X <= objective.Pos.X {
		t.Errorf("%q is at %v, and the objective at %v", box.Title, box.Pos, objective.Pos)
	}
}

func TestCanvasKeysWorkWhileNothingHasTheKeyboard(t *testing.T) {
	r := newRig(t, longModel())
	r.view.Choose("scaled")
	r.window.Canvas().Unfocus()
	r.window.Canvas().OnTypedRune()('.')
	r.wantReadable("scaled")
}

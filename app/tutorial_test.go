package app

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/gradwire/gradwire/internal/draw/diagram"
)

// TestTutorialFromAnEmptyCanvas does what docs/tutorial.md says, with real mouse and key events.
func TestTutorialFromAnEmptyCanvas(t *testing.T) {
	u := startUser(t, 1280, 720)
	u.press("New graph")
	u.untilStatus("0 nodes")
	u.add("variable", "w", 110, 120)
	u.press("Zeros")
	u.clickAt(u.text("value: one number fills the shape").AddXY(0, 40))
	u.Key("ctrl+a")
	u.Type("3")
	u.Key("ctrl+Return")
	u.add("mul", "square", 340, 120)
	u.wire("w", "square", 0)
	u.wire("w", "square", 1)
	u.untilType("square", "f32[]")
	u.press("∇ Gradient")
	u.press("Derive")
	u.untilType("dsquare/dw", "f32[]")
	u.pick("square")
	u.Key("F9", "F5")
	u.untilStatus("Paused at square")
	u.Key("F10")
	u.until("a step", func(s screen) bool { return !s.Nodes["square"].Paused && strings.Contains(s.Status, "Paused at") })
	u.Key("F5")
	u.untilStatus("Ran ")
	u.pick("w")
	u.press("Gradient")
	u.text("6")
	u.shoot("tutorial-gradient")

	u.Key("ctrl+n")
	u.untilStatus("0 nodes")
	u.dragFromPalette("spirals", 100, 80)
	u.pick("x")
	for i, id := range []string{"dense", "dense_2", "dense_3"} {
		u.Key("ctrl+shift+n")
		u.untilShown("Add a layer after")
		u.submit("dense")
		u.untilType(layerBox(id), "f32[400,32]")
		if i < 2 {
			u.clickAt(u.text("activation").AddXY(150, 0))
			u.press("relu")
			u.untilShown("dense layer")
		}
	}
	u.fill("units", "2")
	u.Key("Return")
	u.untilType(layerBox("dense_3"), "f32[400,2]")
	u.command("Frame all")
	u.Settle()
	last := u.node(layerBox("dense_3")).Header.Subtract(u.observe().Canvas)
	u.add("crossEntropy", "loss", last.X-60, last.Y+110)
	u.wire(layerBox("dense_3"), "loss", 0)
	u.wire("labels", "loss", 1)
	u.untilType("loss", "f32[]")

	u.Key("shift+F8")
	u.untilStatus("Trained to step 1 ")
	first := u.reading("train %g", 0)
	u.Key("F8")
	u.untilStatus("Trained to step 1000")
	if loss, accuracy := u.reading("train %g", 0), u.reading("valid %g", 1); !(first > 0.5 && loss < first/5 && accuracy > 95) {
		t.Errorf("the loss went from %v to %v, and %v%% of the validation rows are right", first, loss, accuracy)
	}
	u.press("log")
	u.press("▦ Arrange")
	u.until("the arrangement", func(s screen) bool { return s.Nodes["loss"].Header.X > s.Nodes[layerBox("dense_3")].Header.X+50 })
	u.clickAt(u.node(layerBox("dense_2")).Header)
	u.untilShown("f32[32,32]")
	u.shoot("docs-training")
	u.press(parametersView)
	u.untilShown("dense_3/weights")
	if output := u.Output(); output != "" {
		t.Errorf("the program wrote %q", output)
	}
}

// dragFromPalette searches the palette, and drags what it finds to a place on the canvas.
func (u *user) dragFromPalette(name string, x, y float32) {
	u.t.Helper()
	u.press("Search operations")
	u.Type(name)
	var found int
	seen := u.until(name+" to be found", func(s screen) bool {
		found = slices.IndexFunc(s.Texts, func(t shownText) bool {
			return t.Text == name && t.Centre.X < s.Canvas.X && t.Centre.Y > s.Canvas.Y && t.Centre.Y < s.Canvas.Y+80
		})
		return found >= 0
	})
	u.drag(seen.Texts[found].Centre, seen.Canvas.AddXY(x, y))
}

// reading returns the number in a text of that format, counting those from the left.
func (u *user) reading(format string, index int) float64 {
	u.t.Helper()
	var numbers []float64
	for _, shown := range u.observe().Texts {
		var number float64
		if _, err := fmt.Sscanf(shown.Text, format, &number); err == nil {
			numbers = append(numbers, number)
		}
	}
	if index >= len(numbers) {
		u.t.Fatalf("only %v are shown as %q", numbers, format)
	}
	return numbers[index]
}

// layerBox is the id of a folded layer, as it comes through the probe's JSON.
func layerBox(id string) string { return strings.ToValidUTF8(diagram.GroupID(id), "\ufffd") }

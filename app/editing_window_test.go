package app

import (
	"testing"

	"fyne.io/fyne/v2"
)

// TestEditingFromAKeyboardAndMouse makes the main edits with real events.
func TestEditingFromAKeyboardAndMouse(t *testing.T) {
	u := startUser(t, 1440, 900, writeFile(t, "graph.json", graphText(workbench)))
	untilGone := func(id string) {
		u.until(id+" to go", func(s screen) bool { return s.Nodes[id].Type == "" })
	}

	scaled, total := u.node("scaled").Outputs[0], u.node("total").Inputs[0]
	u.drag(u.node("loose").Header, fyne.NewPos((scaled.X+total.X)/2, u.node("scaled").Header.Y))
	u.untilType("loose", "f32[1,3]")
	u.Key("ctrl+Delete")
	untilGone("loose")
	u.untilType("total", "f32[]")

	u.wire("w", "product", 1)
	u.until("a fix", func(s screen) bool { return len(s.Nodes["product"].Fixes) > 0 })
	u.shoot("editing-fixes")
	u.Key("ctrl+period")
	u.untilType("product", "f32[1,2]")

	u.pick("total")
	u.Key("ctrl+d")
	u.node("total_2")
	u.Key("ctrl+x")
	untilGone("total_2")
	u.Key("ctrl+v")
	u.untilType("total_2", "f32[]")
	u.Key("ctrl+z")
	untilGone("total_2")

	u.Key("ctrl+shift+a")
	u.untilShown("Type an expression")
	u.Type("h = tanh(x @ w.T)")
	u.untilShown("giving f32[1,2]")
	u.shoot("editing-expression")
	u.Key("Return")
	u.untilType("h", "f32[1,2]")
	u.Key("ctrl+g")
	u.untilStatus("Grouped as group")

	u.Key("ctrl+f")
	u.untilShown("Enter goes to this one")
	u.shoot("editing-find")
	u.submit("op:tanh")
	u.untilStatus("Found 1 of 1: h")
	u.Key("ctrl+bracketleft")
	u.Key("w")
	u.Key("Return")
	u.untilShown("takes this value")
	u.submit("mean")
	u.untilType("mean", "f32[]")
	u.Key("Home")
	u.shoot("editing-trace")
}

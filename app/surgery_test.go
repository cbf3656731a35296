package app

import (
	"strings"
	"testing"

	"fyne.io/fyne/v2"

	"github.com/gradwire/gradwire/app/internal/ui"
	"github.com/gradwire/gradwire/internal/draw/render"
)

// patient has x·sigmoid(x) written out twice, a constant to fold, and a node that no output needs.
const patient = `"nodes": [
	{"id": "x", "op": "variable", "value": [[1, -2, 3]]},
	{"id": "s1", "op": "sigmoid", "inputs": ["x"]}, {"id": "m1", "op": "mul", "inputs": ["x", "s1"]},
	{"id": "s2", "op": "sigmoid", "inputs": ["m1"], "group": "g"}, {"id": "m2", "op": "mul", "inputs": ["m1", "s2"], "group": "g"},
	{"id": "two", "op": "constant", "value": 2}, {"id": "gain", "op": "neg", "inputs": ["two"]},
	{"id": "scaled", "op": "mul", "inputs": ["m2", "gain"]}, {"id": "total", "op": "sum", "inputs": ["scaled"]},
	{"id": "spare", "op": "abs", "inputs": ["x"]}], "outputs": ["total"],
	"view": {"positions": {"x": [0, 0], "s1": [0, 150], "m1": [230, 0], "s2": [460, 200], "m2": [690, 0], "two": [0, 480],
		"gain": [230, 480], "scaled": [460, 480], "total": [900, 480], "spare": [0, 310]}}`

func TestEachEditOfSurgeryIsOneStep(t *testing.T) {
	r := newRig(t, patient).sized()
	answer := func(label, text string) {
		t.Helper()
		r.oneStep(func() { r.do(label); r.typeLine(text) })
	}
	r.view.Choose("s1", "m1")
	answer("Replace all like the selection…", "relu(a) * 2")
	r.wantLive("total", -32)
	r.view.Choose("total")
	answer("Replace one op by another…", "minElement")
	r.wantLive("total", -24)
	r.view.Choose("m1")
	answer("Insert an expression after the selected value…", "_ + 1")
	r.wantLive("total", -28)
	r.oneStepFromMenu("Fold constants")
	r.wantWired("gain")
	r.oneStepFromMenu("Remove what is unused")
	r.wantLive("total", -28)
	r.view.Choose("m2")
	r.oneStepFromMenu("Make the selected value an output")
	r.oneStepFromMenu("Make the selected value an input")
	r.wantWired("m2")
}

func TestANodeDroppedInAFrameJoinsItsGroup(t *testing.T) {
	r := newRig(t, patient).sized()
	wantGroup := func(id, want string) {
		t.Helper()
		if got := r.doc.Scope().Resolve(id).Node.Group; got != want {
			t.Errorf("%s is in %q, not %q", id, got, want)
		}
	}
	r.moveNodes([]string{"spare"}, render.Point{X: 230})
	wantGroup("spare", "")
	r.view.Choose("spare")
	r.oneStep(func() { r.moveNodes([]string{"spare"}, render.Point{X: 460, Y: -110}) })
	wantGroup("spare", "g")
	r.addNode("tanh", render.Point{X: 460, Y: 60}, r.view.RefTo(render.Port{}))
	wantGroup("tanh", "g")
	r.palette().OnDrop(ui.Item{Name: "exp", Family: "Maths"}, r.view.Canvas.WindowAt(render.Point{X: 300, Y: 380}))
	wantGroup("exp", "")
}

func TestSurgeryFromAKeyboardAndMouse(t *testing.T) {
	u := startUser(t, 1440, 900, writeFile(t, "graph.json", graphText(patient)))
	command := func(label string) {
		u.Key("ctrl+shift+p")
		u.submit(label)
	}
	u.drag(u.node("spare").Header, fyne.NewPos(u.node("m2").Header.X, u.node("s2").Header.Y))
	from, to := u.node("scaled").Outputs[0], u.node("total").Inputs[0]
	u.RightClick(int(from.X+to.X)/2, int(from.Y+to.Y)/2)
	u.untilShown("on this wire")
	u.shoot("surgery-wire")
	u.press("Insert an expression on this wire…")
	u.untilShown("_ is")
	u.submit("_ + [1, 2]")
	u.untilShown("would add a problem")
	u.shoot("surgery-refused")
	u.Key("ctrl+a")
	u.submit("tanh(_)")
	u.untilType("tanh", "f32[1,3]")

	u.Key("ctrl+f")
	u.untilShown("Enter goes to this one")
	u.submit("name:1")
	u.untilStatus("of 2")
	command("Select all that were found")
	command("Replace all like")
	u.untilShown("in 2 places")
	u.shoot("surgery-pattern")
	u.submit("relu")
	u.untilStatus("Replaced the pattern in 2 places")
	command("Fold constants")
	u.untilStatus("Folded 1 operation")
	command("Remove what is unused")
	u.untilStatus("Removed 1 node")
	u.Key("Home")
	u.shoot("surgery-simplified")

	u.pick("scaled")
	command("Extract between")
	u.untilShown("opens in a new tab")
	u.Type("m1")
	u.shoot("surgery-cut")
	u.Key("ctrl+Return")
	u.until("the part", func(s screen) bool {
		return s.Nodes["x"].Type == "" && strings.HasPrefix(s.Nodes["scaled"].Type, "f32[1,3]")
	})
	u.shoot("surgery-part")
}

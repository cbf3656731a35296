package app

import (
	"testing"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/test"

	"github.com/gradwire/gradwire/app/internal/inspect"
	"github.com/gradwire/gradwire/app/internal/ui"
	"github.com/gradwire/gradwire/internal/debug/api"
)

const flawed = `"nodes": [
	{"id": "x", "op": "variable", "attrs": {"trainable": true}, "value": [[1.5, 2.5], [3.5, 4.5]]},
	{"id": "turned", "op": "transpose", "inputs": ["x"]},
	{"id": "four", "op": "constant", "value": 4},
	{"id": "less", "op": "sub", "inputs": ["four", "turned"]},
	{"id": "root", "op": "sqrt", "inputs": ["less"]},
	{"id": "total", "op": "sum", "inputs": ["root"]}]`

func inspectorRig(t *testing.T, nodes string) *rig {
	r := newRig(t, nodes)
	r.window.Resize(fyne.NewSize(1280, 800))
	return r
}

func TestAnElementIsFollowedANodeAtATime(t *testing.T) {
	for name, start := range map[string]func(*rig){"live": func(*rig) {}, "in a run": (*rig).runToEnd} {
		t.Run(name, func(t *testing.T) {
			r := inspectorRig(t, flawed)
			start(r)
			r.valueOf("less")
			r.press("0.50")
			r.press("Where does this element come from?")
			r.wantShown("sub of 1 + 1 elements")
			r.press(" [0, 1]")
			r.wantShown("transpose of 1 element")
			r.press(" [1, 0]")
			if r.wantShown("this variable gives it"); r.view.Selected().Node.ID != "x" {
				t.Errorf("it led to %s", r.view.Selected().Title())
			}
			r.press("‹ Back")
			r.press("‹ Back")
			r.wantShown("sub of 1 + 1 elements")
		})
	}
}

func TestAnElementIsFollowedFromPassToPass(t *testing.T) {
	r := inspectorRig(t, doublingLoop)
	r.runToEnd()
	r.valueOf("loop")
	r.press("-64.00")
	r.press("Where does this element come from?")
	for _, source := range []string{"next", "v", "next, pass 4"} {
		r.press(source)
	}
	r.wantShown("add of 1 + 1 elements")
	if got := r.shownValue(); got != "f32[2] [32 -32]" {
		t.Errorf("it led to %s", got)
	}
	r.press("‹ Back")
	r.press("‹ Back")
	if got := r.shownValue(); got != "f32[2] [64 -64]" || r.view.Selected().Node.ID != "next" {
		t.Errorf("it came back to %s, which is %s", r.view.Selected().Title(), got)
	}
}

func TestANaNIsFoundExplainedAndMended(t *testing.T) {
	r := inspectorRig(t, flawed)
	r.valueOf("total")
	r.press("Where did this NaN start?")
	if got := r.view.Selected().Node.ID; got != "root" {
		t.Fatalf("it starts at %s", got)
	}
	r.valueOf("root")
	r.press("Next NaN ›")
	r.wantShown("[1, 1] = ")
	private[inspect.Actions](r.valuePanel(), "actions").SetElement([]int{1, 1}, "7")
	r.settle()
	if got := r.valueOf("root"); got != "f32[2,2] [1.5811388 0.70710677 1.2247449 7]" {
		t.Errorf("the edit gave %s", got)
	}

	r.press("Replace…")
	field := ui.FocusedEntry(r.window.Canvas())
	field.SetText("1 2 3")
	r.press("Replace")
	r.wantShown("there are 3 numbers, and root has 4")
	field.SetText("1\t2\n3\t4")
	r.press("Replace")
	if r.runToEnd(); r.valueOf("total") != "f32[] [10]" {
		t.Errorf("the run went on to %s", r.valueOf("total"))
	}

	r.run.Move(api.Back)
	r.settle()
	r.valueOf("root")
	r.press("Replace…")
	r.press("From a file…")
	r.answerChooser(writeFile(t, "root.csv", "5,6\n7,8\n"))
	if got := r.valueOf("root"); got != "f32[2,2] [5 6 7 8]" {
		t.Errorf("the file gave %s", got)
	}
}

func TestPinningKeepsTheRun(t *testing.T) {
	r := inspectorRig(t, flawed)
	r.runToEnd()
	r.valueOf("less")
	for _, want := range []bool{true, false} {
		if r.press("Watch"); r.view.Selected().Node.Watched != want || !r.run.Active() {
			t.Errorf("the node is not watched: %v, or the run has ended", want)
		}
	}
}

func TestTheGradientShowsBesideItsValue(t *testing.T) {
	r := inspectorRig(t, `"nodes": [
		{"id": "x", "op": "variable", "attrs": {"trainable": true}, "value": [11, 13]},
		{"id": "dx", "op": "add", "inputs": ["x", "x"], "origin": {"gradientOf": ["x"]}}]`)
	r.valueOf("x")
	r.press("13.00")
	r.wantShown("[1] = 13  ∇ 26")
	r.SelectPage(gradientPage)
	r.press("26.00")
	r.wantShown("[1] = 26  value 13")
}

func TestPassesShowAHistoryThatTheRunCanReturnTo(t *testing.T) {
	r := inspectorRig(t, `"nodes": [{"id": "one", "op": "constant", "value": 1}, {"id": "most", "op": "constant", "value": 30},
		{"id": "loop", "op": "while", "inputs": ["one"], "body": {"condition": "go", "outputs": ["twice"], "nodes": [
			{"id": "v", "op": "carry"}, {"id": "go", "op": "lt", "inputs": ["v", "most"]},
		{"id": "twice", "op": "add", "inputs": ["v", "v"]}]}}]`)
	r.runToEnd()
	r.view.GoTo(r.doc.Scope().Resolve("loop").Bodies[0].Resolve("twice"))
	r.valueOf("twice")
	r.press("Passes")
	r.wantShown("pass 4")
	test.TapCanvas(r.window.Canvas(), r.find("pass 0").AddXY(0, -100))
	r.settle()
	if got := r.valueOf("twice"); got != "f32[] [2]" {
		t.Errorf("a click on the first pass gave %s", got)
	}
}

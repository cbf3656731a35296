package app

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/gradwire/gradwire/app/internal/timeline"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/test"

	"github.com/gradwire/gradwire/app/internal/prefs"
	"github.com/gradwire/gradwire/app/internal/ui"
	"github.com/gradwire/gradwire/exec"
	"github.com/gradwire/gradwire/internal/debug/api"
	"github.com/gradwire/gradwire/internal/edit"
	"github.com/gradwire/gradwire/model"
	"github.com/gradwire/gradwire/tensor"
)

// doublingLoop has next = [2, -2] × 2^pass, for six passes.
const doublingLoop = `"nodes": [
	{"id": "x", "op": "variable", "value": [1, -1]},
	{"id": "loop", "op": "while", "inputs": ["x"], "body": {"nodes": [
		{"id": "v", "op": "carry"}, {"id": "i", "op": "iteration"},
		{"id": "n", "op": "constant", "attrs": {"dtype": "int64"}, "value": 6},
		{"id": "goOn", "op": "lt", "inputs": ["i", "n"]},
		{"id": "next", "op": "add", "inputs": ["v", "v"]}], "condition": "goOn", "outputs": ["next"]}},
	{"id": "y", "op": "neg", "inputs": ["loop"]}], "outputs": ["y"]`

const rootOfSum = `"nodes": [
	{"id": "x", "op": "variable", "value": [4, 9]},
	{"id": "noise", "op": "uniform", "attrs": {"shape": [2]}},
	{"id": "root", "op": "sqrt", "inputs": ["x"]},
	{"id": "noisy", "op": "add", "inputs": ["root", "noise"]},
	{"id": "total", "op": "sum", "inputs": ["noisy"]}], "outputs": ["total"]`

func newWideRig(t *testing.T, nodes string) *rig {
	t.Helper()
	r := newRig(t, nodes)
	r.window.Resize(fyne.NewSize(1600, 900))
	return r
}

func (r *rig) entry(id string) *model.Entry {
	r.t.Helper()
	target, err := r.doc.Checked().Find(id)
	if err != nil {
		r.t.Fatal(err)
	}
	return target.Entry
}

func (r *rig) wantStatus(part string) {
	r.t.Helper()
	if status := statusOf(r.tab).Message(); !strings.Contains(status, part) {
		r.t.Fatalf("the status is %q, without %q", status, part)
	}
}

func (r *rig) wantCallout(id, part string) {
	r.t.Helper()
	if message := r.view.Scene().Node(id).Message; !strings.Contains(message, part) {
		r.t.Fatalf("the callout of %s is %q, without %q", id, message, part)
	}
}

// typeOver replaces the text of the field that has the keyboard, key by key.
func (r *rig) typeOver(text string) {
	field := ui.FocusedEntry(r.window.Canvas())
	field.SelectAll()
	test.Type(field, text)
}

func (r *rig) breakIf(id, condition string) {
	r.view.GoTo(r.entry(id))
	r.pickFromMenu(conditionText)
	r.typeOver(condition)
	r.pressEnter()
}

func (r *rig) setX(value string) {
	r.doc.Apply("set x", edit.Change(r.doc.Current(), nil, func(n *model.Node) { n.Value = model.TensorLiteral(parseVector(value)) }, "x"))
	r.settle()
}

func parseVector(text string) *tensor.Tensor {
	var a, b float32
	_, _ = fmt.Sscan(text, &a, &b) // the tests write two numbers
	return tensor.Vector(a, b)
}

func TestAConditionIsCheckedAsItIsTypedAndSaysWhyItStopped(t *testing.T) {
	r := newWideRig(t, doublingLoop)
	r.view.GoTo(r.entry("next"))
	r.pickFromMenu(conditionText)
	r.typeOver("mux > 3")
	r.wantShown(`cannot test "mux"`)
	if r.pressEnter(); r.entry("next").Node.Breakpoint.Condition != "" {
		t.Fatal("a faulty condition was saved")
	}
	r.typeOver("max > 3")
	r.wantShown("It stops just after the node")
	r.pressEnter()
	r.typeInto(len(r.form().Fields)-1, "1")

	r.press(runText)
	r.wantStatus("Paused after loop › next, pass 2")
	r.wantCallout("next", "Breakpoint if max > 3, hit 2: min -8  max 8")
	r.press(continueText)
	r.wantStatus("pass 3")
	r.press("Breakpoints (1)")
	r.wantShown("after it, if max > 3")
	if row := r.frontRows()[0]; row.Cells[1] != "1" || row.Cells[2] != "3" {
		t.Errorf("the row is %q, want 1 to skip and 3 hits", row.Cells)
	}
	r.pickFromMenu("Continue backwards")
	r.wantStatus("Paused after loop › next, pass 2")

	r.press("Remove")
	r.press(continueText)
	r.wantStatus("Ran ")
}

func TestTheTimelineAndTheStackGoToAnyStepAndPass(t *testing.T) {
	r := newWideRig(t, doublingLoop)
	r.press(runText)
	steps, slider := r.run.Stop().Steps, widgetsIn[*timeline.Slider](r.timeline())[0]
	r.wantShown(fmt.Sprintf("step %d of %d", steps, steps))
	for _, step := range []int{3, 1, steps / 2} { // the second is passed while the run is on its way to the first
		slider.Dragged(&fyne.DragEvent{PointEvent: fyne.PointEvent{Position: slider.PlaceOf(step)}})
	}
	slider.DragEnd()
	r.settle()
	r.wantShown(fmt.Sprintf("step %d of %d", steps/2, steps))

	r.window.Canvas().Focus(widgetsIn[*ui.Entry](r.timeline())[0])
	r.typeOver("4")
	r.pressEnter()
	r.wantStatus("pass 4")
	r.press(" − ")
	r.wantStatus("pass 3")
	if got := r.valueOf("next"); got != "f32[2] [8 -8]" {
		t.Errorf("pass 3 starts from %s", got)
	}
	r.press("↑ Out")
	r.wantStatus("Paused at y")
	if r.press("■ Stop"); r.timeline().Visible() {
		t.Error("the timeline outlived the run")
	}
}

func TestSteppingIntoAndOutOfAFoldedGroupAndRunningToANode(t *testing.T) {
	r := newWideRig(t, layered)
	r.doc.FillInputs()
	r.view.Choose(dense)
	r.pickFromMenu("Run to the selected node")
	r.wantCallout(dense, "Paused before product = matmul(x, w)")
	if r.press("↓ Into"); !r.view.Scene().Node("product").Paused {
		t.Fatal("the group did not open at its first node")
	}
	r.press("↑ Out")
	r.wantStatus("Paused at y")
	r.view.Choose("x")
	r.pickFromMenu("Run to the selected node")
	r.wantStatus("Paused at x")
}

func TestAWatchFollowsTheRun(t *testing.T) {
	r := newWideRig(t, doublingLoop)
	r.breakIf("next", "iteration >= 2")
	r.pickFromMenu("Toggle watch")
	r.wantShown("has not run yet")
	r.press(runText)
	r.find("8, -8")
	r.press(continueText)
	r.find("16, -16")
	if r.press("Remove all"); r.entry("next").Node.Watched {
		t.Error("the watch is still there")
	}
}

func TestAnEditWhilePausedReturnsToTheSamePlace(t *testing.T) {
	r := newWideRig(t, rootOfSum)
	r.runToEnd() // so that the next is not run 0
	r.view.Canvas.OnBreakpoint("total")
	r.press(runText)
	noise := r.valueOf("noise")
	r.setX("16 25")
	r.wantStatus("Paused at total")
	if root := r.valueOf("root"); root != "f32[2] [4 5]" || r.valueOf("noise") != noise {
		t.Errorf("after the edit root is %s, and the noise %s for %s", root, r.valueOf("noise"), noise)
	}
	r.doc.Apply("cut", edit.Disconnect(r.doc.Current(), nil, "root", 0))
	r.settle()
	r.wantStatus("will return to total")
	r.doc.Undo()
	r.doc.Undo()
	r.settle()
	if r.wantStatus("Paused at total"); r.valueOf("root") != "f32[2] [2 3]" {
		t.Errorf("after undoing root is %s", r.valueOf("root"))
	}
	r.press("■ Stop")
	if r.setX("1 1"); r.run.Active() {
		t.Error("a run that was stopped came back")
	}
}

func TestBreakingOnNaNAndFindingItsCause(t *testing.T) {
	r := newWideRig(t, rootOfSum)
	r.setX("4 -9")
	r.press(onNaNText)
	r.press(runText)
	r.wantCallout("root", "Paused after root = sqrt(x). It made NaN")
	if !r.doc.Current().BreakOnNaN || !r.view.Scene().Node("root").HasNaN || r.view.Scene().Node("total").HasNaN {
		t.Error("the setting or the marks are wrong")
	}
	r.press(continueText)
	r.press(findNaNText)
	r.wantCallout("root", "sqrt of -9 at [1] gives NaN")
	r.wantShown("root → noisy → total")
	r.press("gave root -9 at [1]")
	if !slices.Equal(r.view.Selection(), []string{"x"}) {
		t.Errorf("the operand's row selected %v", r.view.Selection())
	}

	r.run.Change(func(ctx context.Context, s api.Client) error {
		_, err := s.Set(ctx, api.ValueID{Node: r.entry("root").ID()}, api.Pack(tensor.Vector[float32](2, 3)))
		return err
	})
	r.settle()
	if r.press(continueText); len(r.flaws()) > 0 || r.hasCause() {
		t.Errorf("after the cure %v are not finite", r.flaws())
	}
}

func TestTheCauseIsFoundWithNoRunAndInOtherData(t *testing.T) {
	r := newWideRig(t, rootOfSum)
	r.pickFromMenu("Find where a NaN or Inf started")
	r.wantStatus("holds no NaN or infinity, and no overflow was found behind it")
	r.run.DebugWith(r.doc.Checked(), exec.Run{Feeds: exec.Feeds{r.entry("x").Output(0): tensor.Vector[float32](-1, 1)}}, true)
	r.settle()
	r.wantStatus("Paused after root")

	r.setX("1 -4")
	r.view.Choose("total")
	r.do("Find where a NaN or Inf started")
	r.settle()
	r.wantCallout("root", "sqrt of -4 at [1] gives NaN")
}

func TestTheBudgetIsRememberedAndTheOptimisedPlanCanBeStepped(t *testing.T) {
	r := newWideRig(t, rootOfSum)
	r.view.Canvas.OnBreakpoint("total")
	r.press(runText)
	r.pickFromMenu("Debugger settings…")
	r.typeOver("0")
	r.press("OK")
	r.wantShown("megabytes from 1")
	r.window.Canvas().FocusNext()
	for ui.FocusedEntry(r.window.Canvas()) == nil {
		r.window.Canvas().FocusNext()
	}
	r.typeOver("32")
	r.press(optimizedText)
	r.press("OK")
	if options := r.run.Info(); !options.Optimized || options.Budget != 32<<20 || !r.run.Paused() {
		t.Errorf("the run has %+v: %s", options, r.run.Summary())
	}
	if got := prefs.Open(r.folders.Settings).BudgetMB; got != 32 {
		t.Errorf("the budget was saved as %d", got)
	}
}

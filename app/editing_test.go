package app

import (
	"slices"
	"strings"
	"testing"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/test"

	"github.com/gradwire/gradwire/app/internal/host"
	"github.com/gradwire/gradwire/app/internal/ui"
	"github.com/gradwire/gradwire/app/internal/view"
	"github.com/gradwire/gradwire/internal/draw/diagram"
	"github.com/gradwire/gradwire/internal/draw/render"
	"github.com/gradwire/gradwire/internal/edit"
	"github.com/gradwire/gradwire/model"
)

// workbench has a chain, a loose node, and a matrix that fits the chain only when transposed.
const workbench = `"nodes": [
	{"id": "x", "op": "variable", "value": [[1, -2, 3]]},
	{"id": "gain", "op": "constant", "value": 2},
	{"id": "scaled", "op": "mul", "inputs": ["x", "gain"]},
	{"id": "total", "op": "sum", "inputs": ["scaled"]},
	{"id": "loose", "op": "relu"},
	{"id": "w", "op": "variable", "value": [[1, 0, 0], [0, 1, 0]]},
	{"id": "product", "op": "matmul", "inputs": ["x"]}],
	"view": {"positions": {"x": [0, 0], "gain": [0, 130], "scaled": [230, 0], "total": [700, 0],
		"loose": [460, 170], "w": [0, 300], "product": [230, 300]}}`

func (r *rig) wantLive(id string, want float64) {
	r.t.Helper()
	if got, _ := r.doc.Live.Value(r.doc.Scope().Resolve(id), 0); got == nil || got.Float(0) != want {
		r.t.Errorf("%s is %v, not %v (%+v)", id, got, want, r.doc.Live.Status())
	}
}

func TestNoTwoActionsShareAKey(t *testing.T) {
	labels := map[host.Key]string{}
	for _, a := range newRig(t, workbench).keyedActions() {
		if other, taken := labels[a.Key]; taken && a.Key.Name != "" {
			t.Errorf("%v is the key of %q and of %q", a.Key, other, a.Label)
		}
		labels[a.Key] = a.Label
	}
}

func TestANodeGoesIntoAWireAndComesOutAgain(t *testing.T) {
	r := newRig(t, workbench).sized()
	r.view.Choose("loose")
	r.oneStep(func() { r.dragAlong(r.headerOf("loose"), r.headerOf("loose").Add(render.Point{Y: -170})) })
	r.wantWired("loose", "scaled")
	r.wantLive("total", 8)
	r.oneStepFromMenu("Delete and rejoin")
	r.wantWired("total", "scaled")
	r.wantLive("total", 4)
	r.oneStep(func() {
		r.palette().OnDrop(ui.Item{Name: "neg", Family: "Maths"}, r.view.Canvas.WindowAt(render.Point{X: 540, Y: 40}))
	})
	r.wantLive("total", -4)
}

func TestAGroupGoesIntoAWireByItsUnwiredInput(t *testing.T) {
	r := newRig(t, strings.Replace(workbench, `"op": "relu"}`,
		`"op": "relu", "group": "g"}, {"id": "last", "op": "neg", "inputs": ["loose"], "group": "g"}`, 1)).sized()
	r.fold("g")
	id := diagram.GroupID("g")
	r.oneStep(func() { r.dragAlong(r.headerOf(id), render.Point{X: 510, Y: 14}) })
	r.wantLive("total", -8)
}

func TestARefusedWireIsExplainedAndFixedByOneClick(t *testing.T) {
	r := newRig(t, workbench).sized()
	port := render.Port{Node: "product", Index: 1}
	for from, fits := range map[string]bool{"w": false, "gain": false, "product": false} {
		if err := r.view.Canvas.Accepts(render.Port{Node: from}, port); (err == nil) != fits {
			t.Errorf("a wire from %s: %v", from, err)
		}
	}
	if err := r.view.Canvas.Accepts(render.Port{Node: "w"}, render.Port{Node: "loose"}); err != nil {
		t.Error(err)
	}
	r.oneStep(func() { r.dragAlong(r.view.Scene().Node("w").OutputPos(0), r.view.Scene().Node("product").InputPos(1)) })
	if fixes := r.view.Scene().Node("product").
		Fixes; !slices.ContainsFunc(fixes, func(label string) bool { return strings.Contains(label, "Transpose") }) {
		t.Fatalf("the fixes are %q", fixes)
	}
	r.oneStep(func() { r.dragAlong(r.spotOf("product", render.FixButton)) })
	if err := r.doc.Scope().Resolve("product").Err(); err != nil {
		t.Error(err)
	}
}

func TestFixesComeIntoView(t *testing.T) {
	r := newRig(t, strings.Replace(workbench, `"inputs": ["x"]}`, `"inputs": ["x", "w"]}`, 1)).sized()
	r.view.Canvas.SetViewport(render.Viewport{Origin: render.Point{Y: 420 - float64(r.view.Canvas.Size().Height)}, Zoom: 1})
	r.view.Choose("product")
	r.settle()
	bounds, _ := r.view.Scene().Bounds("product")
	if _, inside := r.view.Canvas.WorldAt(r.view.Canvas.WindowAt(bounds.Max)); !inside || len(r.view.Scene().Node("product").Fixes) == 0 {
		t.Errorf("%v is not in %+v", bounds, r.view.Canvas.Viewport())
	}
}

func TestADroppedWireOffersTheOpsThatFit(t *testing.T) {
	r := newRig(t, `"nodes": [{"id": "flag", "op": "variable", "attrs": {"dtype": "int64"}, "value": [1]}]`).sized()
	r.dragAlong(r.view.Scene().Node("flag").OutputPos(0), render.Point{X: 400, Y: 100})
	test.Type(r.window.Canvas().Focused(), "softmax")
	if _, offered := observeWindow(r.shell).find("logSoftmax"); offered {
		t.Error("an op for floats is offered for integers")
	}
	r.typeKeys(fyne.KeyEscape)
	r.oneStep(func() {
		r.dragAlong(r.view.Scene().Node("flag").OutputPos(0), render.Point{X: 400, Y: 100})
		r.typeLine("unsqueeze")
	})
	if inputs := r.view.Selected().Node.Inputs; len(inputs) == 0 || inputs[0].Node != "flag" {
		t.Errorf("the new node takes %v", inputs)
	}
}

func TestDraggingANumberIsOneStepAndRecomputesOnlyWhatFollows(t *testing.T) {
	r := newRig(t, workbench).sized()
	r.oneStep(func() {
		from := r.spotOf("gain", render.NumberField)
		r.holdAndMove(from, from.Add(render.Point{X: 50}))
		r.settle()
		r.wantLive("total", 5)
		if computed := r.doc.Live.Status().Computed; computed > 3 {
			t.Errorf("%d nodes were computed", computed)
		}
		r.view.Canvas.Dragged(&fyne.DragEvent{PointEvent: r.pointAt(from.Add(render.Point{X: 100}))})
		r.view.Canvas.DragEnd()
		r.settle()
	})
	r.wantLive("total", 6)
	if preview := r.view.Scene().Node("scaled").Preview; !slices.Equal(preview, []float64{3, -6, 9}) {
		t.Errorf("the preview is %v", preview)
	}

	before, from := r.doc.Current(), r.spotOf("gain", render.NumberField)
	r.holdAndMove(from, from.Add(render.Point{X: 50}))
	if r.typeKeys(fyne.KeyEscape); r.doc.Current() != before {
		t.Error("a cancelled drag changed the document")
	}
	r.pickFromMenu("Turn live values on or off")
	r.wantShown("live values off")
	r.pickFromMenu("Turn live values on or off")
	r.wantLive("total", 6)
}

func TestCopiesGoBetweenTabsAndNeverLandOnOldNodes(t *testing.T) {
	r := newRig(t, workbench).sized()
	r.dragAlong(render.Point{X: -20, Y: -30}, render.Point{X: 400, Y: 230})
	r.oneStepFromMenu("Group")
	r.oneStepFromMenu("Duplicate")
	r.wantWired("scaled_2", "x_2", "gain_2")
	if group := r.view.SelectedGroup(); group != "group_2" {
		t.Errorf("the copy's group is %q", group)
	}
	r.oneStepFromMenu("Cut")
	r.oneStepFromMenu("Paste")
	r.do("New")
	r.settle()
	r.oneStepFromMenu("Paste")
	r.oneStepFromMenu("Paste")
	r.wantLive("scaled", 2)
	fyne.CurrentApp().Clipboard().SetContent("shopping list")
	r.pickFromMenu("Paste")
	r.wantShown("holds no graph")
}

func TestGroupsAreRenamedFoldedAndDissolved(t *testing.T) {
	r := newRig(t, workbench).sized()
	r.view.Choose("x", "gain", "scaled")
	r.oneStepFromMenu("Group")
	r.oneStep(func() {
		r.pickFromMenu("Rename")
		r.typeLine("front")
	})
	r.oneStepFromMenu("Fold the selected node's group")
	if r.view.SelectedBox().Group != "front" {
		t.Errorf("the selection is %q", r.view.Canvas.Selection())
	}
	r.oneStepFromMenu("Ungroup")
	r.oneStepFromMenu("Group")
	r.oneStepFromMenu("Fold or unfold all groups")
	r.oneStepFromMenu("Fold or unfold all groups")
}

func TestASelectionIsLinedUpAndArranged(t *testing.T) {
	r := newRig(t, workbench).sized()
	r.view.Choose("scaled", "total", "loose")
	r.oneStepFromMenu(edit.AlignRight.String())
	if at := r.view.Scene().Node("scaled").Pos; at.X != 700 {
		t.Errorf("scaled is at %v", at)
	}
	r.oneStepFromMenu("Arrange the selection")
}

func TestNotesAreWrittenMovedCopiedAndDeleted(t *testing.T) {
	r := newRig(t, workbench).sized()
	r.oneStep(func() {
		r.pickFromMenu("Add a note…")
		test.Type(r.window.Canvas().Focused(), "why")
		r.press("OK")
	})
	r.oneStepFromMenu("Duplicate")
	r.oneStepFromMenu("Cut")
	r.oneStepFromMenu("Paste")
	box, _ := r.view.Scene().Place(diagram.NoteID(1))
	r.oneStep(func() { r.dragAlong(box.Centre(), render.Point{X: 800, Y: 500}) })
	r.oneStepFromMenu("Delete")
	if notes := r.doc.Current().Notes; len(notes) != 1 || notes[0].Text != "why" {
		t.Errorf("the notes are %v", notes)
	}
}

func TestAGraphIsBuiltByKeyboardAlone(t *testing.T) {
	r := newRig(t, `"nodes": []`).sized()
	r.oneStep(func() {
		r.view.Canvas.TypedRune('A')
		r.typeLine("h = relu([1.0, -2.0] * 3")
		r.wantShown("column")
		r.typeLine(")")
	})
	r.pickFromMenu("Find a node…")
	r.typeLine("op:relu")
	r.typeKeys(fyne.KeyW, fyne.KeyReturn)
	r.typeLine("sum")
	r.typeKeys(fyne.KeyF2)
	r.typeLine("loss")
	r.wantLive("loss", 3)
	r.typeKeys(fyne.KeyEscape, fyne.KeyLeft, fyne.KeyLeft, fyne.KeyW, fyne.KeyRight, fyne.KeyRight, fyne.KeyReturn)
	r.wantLive("loss", -3)
}

func TestFindingTracingAndExtracting(t *testing.T) {
	r := newRig(t, workbench).sized()
	r.pickFromMenu("Find a node…")
	r.typeLine("[1,3]")
	first := r.view.Selected().Node.ID
	if r.typeKeys(fyne.KeyF3); first != "x" || r.view.Selected().Node.ID != "scaled" {
		t.Errorf("found %s, then %s", first, r.view.Selected().Node.ID)
	}
	r.pickFromMenu("Trace upstream")
	r.pickFromMenu("Select what is traced")
	if got := r.view.Selection(); !slices.Equal(got, []string{"x", "gain", "scaled"}) {
		t.Errorf("upstream are %q", got)
	}
	r.typeKeys(fyne.KeyEscape)
	if r.pickFromMenu("Go to the next problem"); r.traced() != nil || r.view.Selected().Cause == nil {
		t.Errorf("the trace is %v, and the selection %q", r.traced(), r.view.Selection())
	}
	r.view.Choose("total")
	r.pickFromMenu(extractText)
	if len(r.shell.Tabs()) != 2 || len(r.doc.Current().Nodes) != 2 || len(r.doc.Checked().Problems) > 0 {
		t.Errorf("the extract is %s", r.doc.Current().Encode())
	}
}

func TestSlowEditsWaitInTheBackgroundAndCanBeCancelled(t *testing.T) {
	r := newRig(t, meshText(300)).sized()
	before := r.doc.Current()
	r.do("Arrange")
	r.wantShown("Esc cancels")
	if r.typeKeys(fyne.KeyEscape); r.doc.Current() != before {
		t.Error("a cancelled arrangement was made")
	}
	if err := r.derive("node299", []string{"node99"}); err != nil || r.doc.Current() != before {
		t.Fatalf("the gradient was derived at once: %v", err)
	}
	if r.settle(); len(r.doc.Current().Gradients) != 1 {
		t.Errorf("no gradient came: %s", statusOf(r.tab).Message())
	}
	r.do("Arrange")
	r.doc.Undo()
	if r.settle(); r.doc.Current() != before {
		t.Error("an arrangement of an older graph was made")
	}
}

func TestPartOfAGroupIsCutAndPastedBackIntoIt(t *testing.T) {
	r := newRig(t, `"nodes": [{"id": "a", "op": "variable", "value": 1, "group": "g"},
		{"id": "b", "op": "neg", "inputs": ["a"], "group": "g"}, {"id": "c", "op": "neg", "inputs": ["b"], "group": "g"}]`).sized()
	r.view.Choose("b", "c")
	r.do("Cut")
	if r.do("Paste"); len(r.doc.Current().Nodes) != 3 || r.doc.Current().Nodes[2].Group != "g" {
		t.Errorf("pasting gave %s", r.doc.Current().Encode())
	}
}

func TestUndoPutsDashedBoxesBack(t *testing.T) {
	r := newExampleRig(t, "newton")
	r.view.Enter(model.Place{
		{ID: r.doc.Current().Nodes[slices.IndexFunc(r.doc.Current().Nodes, func(n *model.Node) bool { return n.Op == "while" })].ID},
	})
	at := func() render.Point { return r.view.Scene().Node(view.ResultsID).Pos }
	first, by := at(), render.Point{X: 300, Y: 200}
	r.moveNodes([]string{view.ResultsID}, by)
	r.do("Arrange")
	r.settle()
	for _, want := range []render.Point{first.Add(by), first} {
		if r.doc.Undo(); at() != want {
			t.Errorf("undo left the results at %v, not %v", at(), want)
		}
	}
	if r.doc.Redo(); at() != first.Add(by) {
		t.Errorf("redo left the results at %v", at())
	}
}

func TestAnImportedOperatorsBoxLeadsToItsAttributes(t *testing.T) {
	r := newRig(t, `"nodes": [{"id": "x", "op": "variable", "value": [[1, 2]]},
		{"id": "total", "op": "sum", "inputs": ["x"], "attrs": {"axes": [1]}, "group": "g", "origin": {"operator": "ReduceLogSum"}},
		{"id": "y", "op": "log", "inputs": ["total"], "group": "g", "origin": {"operator": "ReduceLogSum"}}]`).sized()
	r.fold("g")
	r.wantShown("ReduceLogSum")
	if r.press("Attributes of its sum"); r.view.Selected().Node.ID != "total" {
		t.Errorf("the link led to %s", r.view.Selected().Node.ID)
	}
}

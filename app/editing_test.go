package app

import (
	"slices"
	"strings"
	"testing"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/test"

	"github.com/gradwire/gradwire/app/internal/ui"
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
	"view": {"positions": {"x": [0, 0], "gain": [0, 130], "scaled": [230, 0], "total": [700, 0], "loose": [460, 170], "w": [0, 300], "product": [230, 300]}}`

func (r *rig) wantLive(id string, want float64) {
	r.t.Helper()
	if got := r.liveValue(r.scope().Resolve(id), 0); got == nil || got.Float(0) != want {
		r.t.Errorf("%s is %v, not %v (%+v)", id, got, want, r.live.values.Status())
	}
}

func TestNoTwoActionsShareAKey(t *testing.T) {
	labels := map[key]string{}
	for _, m := range newRig(t, workbench).shell.menus() {
		for _, a := range m.actions {
			if other, taken := labels[a.key]; taken && a.key.name != "" {
				t.Errorf("%v is the key of %q and of %q", a.key, other, a.label)
			}
			labels[a.key] = a.label
		}
	}
}

func TestANodeGoesIntoAWireAndComesOutAgain(t *testing.T) {
	r := newRig(t, workbench).sized()
	r.choose("loose")
	r.oneStep(func() { r.dragAlong(r.headerOf("loose"), r.headerOf("loose").Add(render.Point{Y: -170})) })
	r.wantWired("loose", "scaled")
	r.wantLive("total", 8)
	r.oneStepFromMenu("Delete and rejoin")
	r.wantWired("total", "scaled")
	r.wantLive("total", 4)
	r.oneStep(func() { r.palette.OnDrop(ui.Item{Name: "neg"}, r.canvas.WindowAt(render.Point{X: 540, Y: 40})) })
	r.wantLive("total", -4)
}

func TestAGroupGoesIntoAWireByItsUnwiredInput(t *testing.T) {
	r := newRig(t, strings.Replace(workbench, `"op": "relu"}`, `"op": "relu", "group": "g"}, {"id": "last", "op": "neg", "inputs": ["loose"], "group": "g"}`, 1)).sized()
	r.fold("g")
	id := diagram.GroupID("g")
	r.oneStep(func() { r.dragAlong(r.headerOf(id), render.Point{X: 510, Y: 14}) })
	r.wantLive("total", -8)
}

func TestARefusedWireIsExplainedAndFixedByOneClick(t *testing.T) {
	r := newRig(t, workbench).sized()
	port := render.Port{Node: "product", Index: 1}
	for from, fits := range map[string]bool{"w": false, "gain": false, "product": false} {
		if err := r.wires.accepts(render.Port{Node: from}, port); (err == nil) != fits {
			t.Errorf("a wire from %s: %v", from, err)
		}
	}
	if err := r.wires.accepts(render.Port{Node: "w"}, render.Port{Node: "loose"}); err != nil {
		t.Error(err)
	}
	r.oneStep(func() { r.dragAlong(r.scene().Node("w").OutputPos(0), r.scene().Node("product").InputPos(1)) })
	if fixes := r.scene().Node("product").Fixes; !slices.ContainsFunc(fixes, func(label string) bool { return strings.Contains(label, "Transpose") }) {
		t.Fatalf("the fixes are %q", fixes)
	}
	r.oneStep(func() { r.dragAlong(r.spotOf("product", render.FixButton)) })
	if err := r.scope().Resolve("product").Err(); err != nil {
		t.Error(err)
	}
}

func TestFixesComeIntoView(t *testing.T) {
	r := newRig(t, strings.Replace(workbench, `"inputs": ["x"]}`, `"inputs": ["x", "w"]}`, 1)).sized()
	r.canvas.SetViewport(render.Viewport{Origin: render.Point{Y: 420 - float64(r.canvas.Size().Height)}, Zoom: 1})
	r.choose("product")
	r.settle()
	bounds, _ := r.scene().Bounds("product")
	if _, inside := r.canvas.WorldAt(r.canvas.WindowAt(bounds.Max)); !inside || len(r.scene().Node("product").Fixes) == 0 {
		t.Errorf("%v is not in %+v", bounds, r.canvas.Viewport())
	}
}

func TestADroppedWireOffersTheOpsThatFit(t *testing.T) {
	r := newRig(t, `"nodes": [{"id": "flag", "op": "variable", "attrs": {"dtype": "int64"}, "value": [1]}]`).sized()
	r.dragAlong(r.scene().Node("flag").OutputPos(0), render.Point{X: 400, Y: 100})
	test.Type(r.window.Canvas().Focused(), "softmax")
	if _, offered := observeWindow(r.shell).find("logSoftmax"); offered {
		t.Error("an op for floats is offered for integers")
	}
	r.typeKeys(fyne.KeyEscape)
	r.oneStep(func() {
		r.dragAlong(r.scene().Node("flag").OutputPos(0), render.Point{X: 400, Y: 100})
		r.typeLine("unsqueeze")
	})
	if inputs := r.selected().Node.Inputs; len(inputs) == 0 || inputs[0].Node != "flag" {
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
		if computed := r.live.values.Status().Computed; computed > 3 {
			t.Errorf("%d nodes were computed", computed)
		}
		r.canvas.Dragged(&fyne.DragEvent{PointEvent: r.pointAt(from.Add(render.Point{X: 100}))})
		r.canvas.DragEnd()
		r.settle()
	})
	r.wantLive("total", 6)
	if preview := r.scene().Node("scaled").Preview; !slices.Equal(preview, []float64{3, -6, 9}) {
		t.Errorf("the preview is %v", preview)
	}

	before, from := r.doc, r.spotOf("gain", render.NumberField)
	r.holdAndMove(from, from.Add(render.Point{X: 50}))
	if r.typeKeys(fyne.KeyEscape); r.doc != before {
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
	if group := r.selectedGroup(); group != "group_2" {
		t.Errorf("the copy's group is %q", group)
	}
	r.oneStepFromMenu("Cut")
	r.oneStepFromMenu("Paste")
	r.shell.newFile()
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
	r.choose("x", "gain", "scaled")
	r.oneStepFromMenu("Group")
	r.oneStep(func() {
		r.pickFromMenu("Rename")
		r.typeLine("front")
	})
	r.oneStepFromMenu("Fold the selected node's group")
	if r.selectedBox().Group != "front" {
		t.Errorf("the selection is %q", r.canvas.Selection())
	}
	r.oneStepFromMenu("Ungroup")
	r.oneStepFromMenu("Group")
	r.oneStepFromMenu("Fold or unfold all groups")
	r.oneStepFromMenu("Fold or unfold all groups")
}

func TestASelectionIsLinedUpAndArranged(t *testing.T) {
	r := newRig(t, workbench).sized()
	r.choose("scaled", "total", "loose")
	r.oneStepFromMenu(edit.AlignRight.String())
	if at := r.scene().Node("scaled").Pos; at.X != 700 {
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
	box, _ := r.scene().Place(diagram.NoteID(1))
	r.oneStep(func() { r.dragAlong(box.Centre(), render.Point{X: 800, Y: 500}) })
	r.oneStepFromMenu("Delete")
	if notes := r.doc.Notes; len(notes) != 1 || notes[0].Text != "why" {
		t.Errorf("the notes are %v", notes)
	}
}

func TestAGraphIsBuiltByKeyboardAlone(t *testing.T) {
	r := newRig(t, `"nodes": []`).sized()
	r.oneStep(func() {
		r.canvas.TypedRune('A')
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
	first := r.selected().Node.ID
	if r.typeKeys(fyne.KeyF3); first != "x" || r.selected().Node.ID != "scaled" {
		t.Errorf("found %s, then %s", first, r.selected().Node.ID)
	}
	r.pickFromMenu("Trace upstream")
	r.pickFromMenu("Select what is traced")
	if got := r.selection(); !slices.Equal(got, []string{"x", "gain", "scaled"}) {
		t.Errorf("upstream are %q", got)
	}
	r.typeKeys(fyne.KeyEscape)
	if r.pickFromMenu("Go to the next problem"); r.finder.path() != nil || r.selected().Cause == nil {
		t.Errorf("the trace is %v, and the selection %q", r.finder.path(), r.selection())
	}
	r.choose("total")
	r.pickFromMenu(extractText)
	if len(r.shell.editors) != 2 || len(r.doc.Nodes) != 2 || len(r.checked.Problems) > 0 {
		t.Errorf("the extract is %s", r.doc.Encode())
	}
}

func TestSlowEditsWaitInTheBackgroundAndCanBeCancelled(t *testing.T) {
	r := newRig(t, meshText(300)).sized()
	before := r.doc
	r.arrange()
	r.wantShown("Esc cancels")
	if r.typeKeys(fyne.KeyEscape); r.doc != before {
		t.Error("a cancelled arrangement was made")
	}
	if err := r.derive("node299", []string{"node99"}); err != nil || r.doc != before {
		t.Fatalf("the gradient was derived at once: %v", err)
	}
	if r.settle(); len(r.doc.Gradients) != 1 {
		t.Errorf("no gradient came: %s", r.status.Message())
	}
	r.arrange()
	r.undo()
	if r.settle(); r.doc != before {
		t.Error("an arrangement of an older graph was made")
	}
}

func TestPartOfAGroupIsCutAndPastedBackIntoIt(t *testing.T) {
	r := newRig(t, `"nodes": [{"id": "a", "op": "variable", "value": 1, "group": "g"},
		{"id": "b", "op": "neg", "inputs": ["a"], "group": "g"}, {"id": "c", "op": "neg", "inputs": ["b"], "group": "g"}]`).sized()
	r.choose("b", "c")
	r.cutSelection()
	if r.pasteAtPointer(); len(r.doc.Nodes) != 3 || r.doc.Nodes[2].Group != "g" {
		t.Errorf("pasting gave %s", r.doc.Encode())
	}
}

func TestUndoPutsDashedBoxesBack(t *testing.T) {
	r := newExampleRig(t, "newton")
	r.enter(model.Place{{ID: r.doc.Nodes[slices.IndexFunc(r.doc.Nodes, func(n *model.Node) bool { return n.Op == "while" })].ID}})
	at := func() render.Point { return r.scene().Node(resultsID).Pos }
	first, by := at(), render.Point{X: 300, Y: 200}
	r.moveNodes([]string{resultsID}, by)
	r.arrange()
	r.settle()
	for _, want := range []render.Point{first.Add(by), first} {
		if r.undo(); at() != want {
			t.Errorf("undo left the results at %v, not %v", at(), want)
		}
	}
	if r.redo(); at() != first.Add(by) {
		t.Errorf("redo left the results at %v", at())
	}
}

func TestAnImportedOperatorsBoxLeadsToItsAttributes(t *testing.T) {
	r := newRig(t, `"nodes": [{"id": "x", "op": "variable", "value": [[1, 2]]},
		{"id": "total", "op": "sum", "inputs": ["x"], "attrs": {"axes": [1]}, "group": "g", "origin": {"operator": "ReduceLogSum"}},
		{"id": "y", "op": "log", "inputs": ["total"], "group": "g", "origin": {"operator": "ReduceLogSum"}}]`).sized()
	r.fold("g")
	r.wantShown("ReduceLogSum")
	if r.press("Attributes of its sum"); r.selected().Node.ID != "total" {
		t.Errorf("the link led to %s", r.selected().Node.ID)
	}
}

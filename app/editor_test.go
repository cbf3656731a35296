package app

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"fyne.io/fyne/v2"

	"github.com/gradwire/gradwire/app/internal/host"
	"github.com/gradwire/gradwire/app/internal/view"
	"github.com/gradwire/gradwire/internal/debug/api"
	"github.com/gradwire/gradwire/internal/draw/render"
	"github.com/gradwire/gradwire/model"
	"github.com/gradwire/gradwire/tensor"
)

func TestProblemsShowOnTheirNodesAndTheRestRuns(t *testing.T) {
	r := newRig(t, `"nodes": [
		{"id": "x", "op": "constant", "value": [1, 2, 3]},
		{"id": "y", "op": "constant", "value": [1, 2]},
		{"id": "unfed", "op": "variable"},
		{"id": "starved", "op": "neg", "inputs": ["unfed"]},
		{"id": "fine", "op": "neg", "inputs": ["x"]},
		{"id": "shapes", "op": "add", "inputs": ["x", "y"]},
		{"id": "below", "op": "neg", "inputs": ["shapes"]},
		{"id": "open", "op": "add", "inputs": ["x"]},
		{"id": "typo", "op": "sofmax", "inputs": ["x"], "note": "kept"},
		{"id": "a", "op": "neg", "inputs": ["b"]},
		{"id": "b", "op": "neg", "inputs": ["a"]}]`)
	nodes := observe(r.tab).Nodes
	for id, want := range map[string]string{"shapes": "[3] and [2]", "open": "b is not wired", "typo": `"softmax"`, "a": "cycle"} {
		if !nodes[id].Wrong || !strings.Contains(nodes[id].Message, want) {
			t.Errorf("%s shows %+v, want a problem with %q", id, nodes[id], want)
		}
	}
	if nodes["below"].Wrong || nodes["b"].Wrong {
		t.Error("a node below a problem is shown as a second one")
	}
	r.runToEnd()
	if got := r.valueOf("fine"); got != "f32[3] [-1 -2 -3]" {
		t.Errorf("the valid part gave %s", got)
	}
	r.valueOf("starved")
	r.wantShown("starved did not run")

	r.view.Choose("typo")
	r.typeInto(1, "softmax")
	if r.doc.Scope().Resolve("typo").Cause != nil || !bytes.Contains(r.doc.Current().Encode(), []byte(`"note": "kept"`)) {
		t.Errorf("mending the op gave %s", r.doc.Current().Encode())
	}
}

func TestARunThatFailsShowsOnItsNode(t *testing.T) {
	r := newRig(t, `"nodes": [
		{"id": "n", "op": "constant", "attrs": {"dtype": "int32"}, "value": [4, 0]},
		{"id": "q", "op": "div", "inputs": ["n", "n"]}]`)
	r.runToEnd()
	if q := observe(r.tab).Nodes["q"]; !q.Wrong || !strings.Contains(q.Message, "division by zero at [1]") {
		t.Errorf("q shows %+v", q)
	}
	r.view.Choose("n")
	r.typeInto(3, "4 2")
	r.runToEnd()
	if got := r.valueOf("q"); got != "i32[2] [1 1]" {
		t.Errorf("after mending, q is %s", got)
	}
}

func TestAMoveKeepsTheRunAndAnEditEndsIt(t *testing.T) {
	r := newRig(t, strings.TrimSuffix(sineGraph[strings.Index(sineGraph, `"nodes"`):], "}"))
	r.view.Canvas.OnBreakpoint("wave")
	r.runToEnd()
	r.moveNodes([]string{"wave"}, render.Point{X: 30})
	if !observe(r.tab).Nodes["wave"].Paused || r.valueOf("scaled") != "f32[2] [0.75 1.5]" {
		t.Fatal("moving a node ended the run")
	}
	r.run.Move(api.Continue) // its result must not land on the edited graph
	r.view.Canvas.OnConnect(render.Port{Node: "x"}, render.Port{Node: "wave"})
	r.settle()
	if r.run.Active() || r.run.Busy() || observe(r.tab).Nodes["scaled"].Time != "" {
		t.Errorf("the run outlived an edit: %s", r.run.Summary())
	}
}

func TestAFeedOutsideTheFolderWaitsToBeAllowed(t *testing.T) {
	table := writeFile(t, "table.csv", "a,b\n1,2\n3,4\n5,6\n")
	r := newRig(t,
		fmt.Sprintf(`"nodes": [{"id": "x", "op": "variable", "attrs": {"shape": ["rows", 2]}}, {"id": "y", "op": "sum", "inputs": ["x"]}],
		"feeds": {"x": {"path": %q, "rows": "1:"}}`, table))
	if x := observe(r.tab).Nodes["x"]; !x.Wrong || len(r.doc.Checked().Feeds) > 0 {
		t.Fatalf("the feed was read unasked: %+v", x)
	}
	r.doc.Feeds.Allow(table)
	r.runToEnd()
	if got := r.valueOf("y"); got != "f32[] [18]" {
		t.Errorf("y is %s", got)
	}
	if err := os.WriteFile(table, []byte("1,2\n10,20\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	r.runToEnd()
	if got := r.valueOf("y"); got != "f32[] [30]" {
		t.Errorf("after the file changed, y is %s", got)
	}
}

func TestFeedingANumPyFile(t *testing.T) {
	r := newRig(t, `"nodes": [{"id": "x", "op": "variable"}]`)
	r.askFeed(r.doc.Scope().Resolve("x"), model.Feed{Path: absolute(t, "../testdata/cases/files/table-fortran.npy"), Rows: "1:"})
	r.settle()
	r.wantShown("[1,3]")
	r.pressEnter()
	if got := r.valueOf("x"); got != "f32[1,3] [4 5 6]" {
		t.Errorf("x is %s", got)
	}
}

func TestAFailedSaveLosesNothing(t *testing.T) {
	r := newRig(t, `"nodes": []`)
	r.addNode("constant", render.Point{}, model.Ref{})
	if err := os.RemoveAll(filepath.Dir(r.doc.Path())); err != nil {
		t.Fatal(err)
	}
	r.tab.AskToClose(func() { t.Error("it went on as if saved") })
	r.press("Save")
	r.wantShown("The graph was not saved")
	if r.doc.Current() == r.saved() || len(r.doc.Current().Nodes) != 1 {
		t.Error("the work is not kept as unsaved")
	}
}

func TestExportInlinesWhatSaveKeepsBeside(t *testing.T) {
	r := newRig(t, `"nodes": [{"id": "w", "op": "variable", "attrs": {"shape": [100, 100]}}]`)
	r.view.Choose("w")
	r.randomize()
	want := r.doc.Scope().Resolve("w").Op.Stored()
	r.do("Save")
	r.settle()
	r.do("Export JSON…")
	r.pressEnter()
	for path, member := range map[string]string{
		r.doc.Path(): `"valueRef"`, filepath.Join(filepath.Dir(r.doc.Path()), "graph-export.json"): `"value"`,
	} {
		text, _ := os.ReadFile(path)
		doc, err := model.Open(path)
		if err != nil {
			t.Fatal(err)
		}
		if got, err := doc.Nodes[0].Value.Tensor(tensor.Float32); err != nil || !bytes.Equal(got.Bytes(), want.Bytes()) ||
			!bytes.Contains(text, []byte(member)) {
			t.Errorf("%s does not hold the value as %s: %v", path, member, err)
		}
	}
}

func TestBuildingACaseOnTheCanvas(t *testing.T) {
	r := newRig(t,
		`"nodes": [{"id": "x", "op": "constant", "value": 3}, {"id": "i", "op": "constant", "attrs": {"dtype": "int32"}, "value": 1}]`)
	r.addNode("case", render.Point{}, model.Ref{Node: "i"})
	for branch, op := range []string{"exp", "neg"} {
		r.view.Enter(model.Place{{ID: "case", Body: branch}})
		r.addNode(op, render.Point{}, r.view.RefTo(render.Port{Node: view.GhostOf("x")}))
		r.view.Canvas.OnConnect(render.Port{Node: op}, render.Port{Node: view.ResultsID})
	}
	r.view.Leave(0)
	r.runToEnd()
	if got := r.valueOf("case"); got != "f32[] [-3]" {
		t.Errorf("the case gives %s, with problems %v", got, r.doc.Checked().Problems)
	}
}

// Whatever is done in whatever order, nothing panics, and undoing it all restores the file.
func TestRandomActions(t *testing.T) {
	for seed := range uint64(6) {
		r := newRig(t, importedBlock)
		if example := []string{"classifier", "newton", ""}[seed%3]; example != "" {
			r.openExample(example)
			r.settle()
		}
		random, before := rand.New(rand.NewPCG(seed, 1)), r.doc.Current().Encode()
		for range 250 {
			r.actAtRandom(random)
			if random.IntN(3) > 0 {
				r.settle()
			}
			r.closeDialogs()
		}
		if _, err := model.Decode(r.doc.Current().Encode(), ""); err != nil {
			t.Errorf("seed %d: the graph does not reopen: %v", seed, err)
		}
		for r.settle(); r.doc.Current() != r.saved(); {
			r.doc.Undo()
		}
		if !bytes.Equal(r.doc.Current().Encode(), before) {
			t.Errorf("seed %d: undoing everything gave\n%s", seed, r.doc.Current().Encode())
		}
	}
}

func (r *rig) actAtRandom(random *rand.Rand) {
	one := func(list ...string) string { return list[random.IntN(len(list))] }
	nodes := r.view.Scene().Nodes()
	if len(nodes) == 0 || random.IntN(8) == 0 {
		r.addNode(one("add", "sum", "concat", "case", "while", "constant", "carry", "dropout", "pop", "reshape"),
			render.Point{}, model.Ref{})
		return
	}
	a, b := nodes[random.IntN(len(nodes))], nodes[random.IntN(len(nodes))]
	from := render.Port{Node: a.ID, Index: random.IntN(max(len(a.Outputs), 1))}
	to := render.Port{Node: b.ID, Index: random.IntN(max(len(b.Inputs), 1))}
	r.view.Choose(a.ID, one(a.ID, a.ID, b.ID))
	actions := []func(){
		r.doc.Undo, r.doc.Redo, r.action("Delete"), r.action("Wrap selection in a loop"), r.action("Gradient…"),
		r.action("Derive gradients again"), r.action("Use a value from outside…"), r.run.End, r.action("Fold the selected node's group"),
		r.action("Fold or unfold the weights and shapes"),
		r.action("Delete and rejoin"), r.action("Duplicate"), r.action("Cut"), r.action("Paste"), r.action("Group"), r.action("Ungroup"),
		r.action("Go to the next output"),
		func() {
			if entries := r.doc.Scope().Entries; len(entries) > 0 {
				r.view.GoTo(entries[random.IntN(len(entries))])
			}
		},
		r.action("Step into"), r.action("Step over"), r.action("Step back"),
		func() { r.view.Canvas.OnOpen(a.ID) },
		func() { r.view.Leave(0) },
		func() { r.SelectPage(one("Node", "Value", "Gradient")) },
		func() { r.moveNodes([]string{a.ID}, render.Point{X: 10}) },
		func() { r.do("Toggle breakpoint") },
		func() { r.view.Canvas.OnMenu(a.ID, a.Pos, fyne.Position{}) },
		func() {
			r.do("Gradient…")
			r.window.Canvas().Focused().TypedKey(&fyne.KeyEvent{Name: fyne.KeyReturn}) // a refusal is a fair answer
		},
		func() {
			if r.SelectPage(host.NodePage); len(r.form().Fields) > 0 {
				r.typeInto(random.IntN(len(r.form().Fields)), one("", "2", "[1, 2", "batch 3", "loss", "-1", "é\"", "nan"))
			}
		},
	}
	if len(b.Inputs) > 0 {
		actions = append(actions, func() { r.view.Canvas.OnDisconnect(render.Wire{To: to}) })
		if len(a.Outputs) > 0 {
			actions = append(actions, slices.Repeat([]func(){func() { r.view.Canvas.OnConnect(from, to) }}, 3)...)
		}
	}
	actions[random.IntN(len(actions))]()
}

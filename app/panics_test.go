package app

import (
	"bytes"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"fyne.io/fyne/v2"

	"github.com/gradwire/gradwire/exec/cpu"
	"github.com/gradwire/gradwire/grad"
	"github.com/gradwire/gradwire/internal/draw/render"
	"github.com/gradwire/gradwire/internal/test/testgraph"
	"github.com/gradwire/gradwire/model"
	"github.com/gradwire/gradwire/ops"
	"github.com/gradwire/gradwire/tensor"
)

// brittlePart names the part of the op "brittle" that panics. The op cannot be unregistered, so it is otherwise the identity.
var brittlePart atomic.Value

// brittleJudged counts the calls of its judge.
var brittleJudged atomic.Int64

func breakBrittle(t *testing.T, part string) {
	t.Helper()
	brittlePart.Store(part)
	t.Cleanup(func() { brittlePart.Store("") })
	if ops.Registered("brittle") {
		return
	}
	reach := func(part string) {
		if brittlePart.Load() == part {
			panic("the " + part + " snapped")
		}
	}
	testgraph.Must(t, ops.Register(ops.Def{Name: "brittle", Inputs: []ops.Port{{Name: "x"}}, Judge: func(c *ops.Call) ([]ops.Type, error) {
		brittleJudged.Add(1)
		reach("judge")
		return []ops.Type{c.Inputs[0].Type}, nil
	}}))
	testgraph.Must(t, grad.Register("brittle", grad.Rule{Backward: func(_ *ops.Node, dy []ops.Value) []ops.Value {
		reach("rule")
		return dy
	}}))
	testgraph.Must(t, cpu.Register("brittle", func(_ *ops.Call, _ uint64, in, out []*tensor.Tensor) error {
		reach("kernel")
		copy(out[0].Bytes(), in[0].Bytes())
		return nil
	}))
}

const brittleGraph = `"nodes": [
	{"id": "w", "op": "variable", "attrs": {"trainable": true}, "value": 1},
	{"id": "same", "op": "brittle", "inputs": ["w"]},
	{"id": "loss", "op": "mul", "inputs": ["same", "same"]}],
	"training": {"lr": 0.25, "steps": 2}`

func TestAPanicInARegisteredOpIsReportedAndTheDocumentSurvives(t *testing.T) {
	picking := func(label string) func(*rig) { return func(r *rig) { r.pickFromMenu(label) } }
	for _, c := range []struct {
		part, during string
		act          func(*rig)
	}{
		{"kernel", "a run", (*rig).runToEnd},
		{"kernel", "training", picking("Train or pause")},
		{"kernel", "profiling", func(r *rig) { r.shell.TypedKey(&fyne.KeyEvent{Name: fyne.KeyF7}, 0) }},
		{"rule", "training", picking("Train or pause")},
		{"judge", "a run", (*rig).runToEnd},
		{"judge", "training", picking("Train or pause")},
		{"judge", "an edit", func(r *rig) { r.addNode("brittle", render.Point{}, model.Ref{Node: "w"}) }},
		{"judge", "live values", func(r *rig) {
			r.pickFromMenu("Turn live values on or off")
			r.pickFromMenu("Turn live values on or off")
		}},
	} {
		t.Run("its "+c.part+" in "+c.during, func(t *testing.T) {
			breakBrittle(t, "")
			r := newRig(t, brittleGraph)
			r.mayPanic = true
			breakBrittle(t, c.part)
			r.Guarded(func() { c.act(r) })()
			r.settle()
			seen, cause := observeWindow(r.shell), "the "+c.part+" snapped"
			if !seen.shows(cause) && !strings.Contains(seen.Status, cause) {
				t.Errorf("%q is not in the status %q or among %v", cause, seen.Status, seen.Texts)
			}
			if r.closeDialogs(); r.run.Busy() || isTraining(r.tab) {
				t.Error("the editor still waits for the work that failed")
			}

			breakBrittle(t, "")
			r.addConstant()
			r.pickFromMenu("Save")
			doc, err := model.Open(r.doc.Path())
			testgraph.Must(t, err)
			if !bytes.Equal(doc.Encode(), r.doc.Current().Encode()) ||
				!slices.ContainsFunc(doc.Nodes, func(n *model.Node) bool { return n.Op == "brittle" }) {
				t.Errorf("the file holds\n%s", doc.Encode())
			}
			r.run.End()
			if r.runToEnd(); r.run.Failure() != nil || r.run.Stop().Steps == 0 {
				t.Errorf("with the op mended: %s", r.run.Summary())
			}
		})
	}
}

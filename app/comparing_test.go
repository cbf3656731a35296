package app

import (
	"path/filepath"
	"slices"
	"testing"

	"fyne.io/fyne/v2"

	"github.com/gradwire/gradwire/app/internal/run"
	"github.com/gradwire/gradwire/internal/files/tensorfile"
	"github.com/gradwire/gradwire/internal/graphfile"
	"github.com/gradwire/gradwire/internal/test/testgraph"
	"github.com/gradwire/gradwire/tensor"
)

// cancelling loses x in float32, where 1e8 + 1 is 1e8. float16 cannot hold 1e8.
const cancelling = `"nodes": [
	{"id": "x", "op": "variable", "value": [1, 2]},
	{"id": "size", "op": "constant", "value": 10000},
	{"id": "large", "op": "mul", "inputs": ["size", "size"]},
	{"id": "raised", "op": "add", "inputs": ["x", "large"]},
	{"id": "lowered", "op": "sub", "inputs": ["raised", "large"]},
	{"id": "y", "op": "neg", "inputs": ["lowered"]}], "outputs": ["y"]`

func (r *rig) compareAgainst(name string) {
	r.t.Helper()
	r.pickFromMenu("Compare…")
	if name != "float64" {
		r.press("float64")
		r.press(name)
	}
	r.press("Compare")
}

func (r *rig) wantFirst(id, callout string) {
	r.t.Helper()
	if r.wantCallout(id, callout); !slices.Equal(r.view.Selection(), []string{id}) || r.view.Scene().Node(id).Heat < 0.5 {
		r.t.Errorf("%v is selected, and %s has the heat %v", r.view.Selection(), id, r.view.Scene().Node(id).Heat)
	}
}

func TestComparingNamesTheFirstNodeToDiffer(t *testing.T) {
	r := newWideRig(t, cancelling)
	r.compareAgainst("float64")
	r.wantFirst("lowered", "and the reference")
	r.wantStatus("lowered is the first to differ from float64")
	if r.wantShown("greatest error"); r.view.Scene().Node("x").Heat != 0 {
		t.Error("a node that agrees is coloured")
	}
	r.compareAgainst("float16")
	r.wantFirst("large", "First overflow: large has 1e+08, which float16 cannot hold")
	r.compareAgainst("the optimised plan")
	r.wantStatus("0 of 1 value beyond")
	if r.press("Hide the comparison"); r.view.Scene().Node("y").Badge != "" {
		t.Error("the comparison still shows")
	}
}

func TestComparingWithEarlierRuns(t *testing.T) {
	r := newWideRig(t, rootOfSum)
	r.press(runText)
	r.pickFromMenu("Keep this run to compare with")
	r.setX("4 16")
	r.press(runText)
	r.setX("4 25")
	r.compareAgainst(run.PreviousRun)
	r.wantFirst("x", "has 25 at [1], and the reference 16")
	r.compareAgainst(run.KeptRun)
	r.wantFirst("x", "has 25 at [1], and the reference 9")
	if r.view.Scene().Node("noise").Heat != 0 {
		t.Error("the two runs drew different random numbers")
	}
}

func TestACaptureOpensFedRunAndCompared(t *testing.T) {
	r := newWideRig(t, `"nodes": [{"id": "x", "op": "variable", "attrs": {"shape": [2]}},
		{"id": "root", "op": "sqrt", "inputs": ["x"]}, {"id": "y", "op": "neg", "inputs": ["root"]}], "outputs": ["y"]`)
	folder := t.TempDir()
	_, err := graphfile.Write(r.doc.Checked(), filepath.Join(folder, "model.onnx"), graphfile.Options{})
	testgraph.Must(t, err)
	testgraph.Must(t, tensorfile.Write(filepath.Join(folder, "inputs.npz"),
		tensorfile.Named{Name: "x", Tensor: tensor.Vector[float32](4, 9)}))
	testgraph.Must(t, tensorfile.Write(filepath.Join(folder, "activations.npz"),
		tensorfile.Named{Name: "y", Tensor: tensor.Vector[float32](-2, -5)}))
	r.open(filepath.Join(folder, "model.onnx"))
	r.settle()
	r.window.Resize(fyne.NewSize(1500, 900))
	r.wantFirst("y", "has -3 at [1], and the reference -5")
	if r.doc.Current() != r.saved() {
		t.Error("opening a capture left something to be saved")
	}
}

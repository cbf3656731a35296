package app

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/gradwire/gradwire/internal/debug/api"
	"github.com/gradwire/gradwire/internal/draw/theme"
	"github.com/gradwire/gradwire/internal/edit"
	"github.com/gradwire/gradwire/model"
	"github.com/gradwire/gradwire/onnx"
)

// fedModel saves an imported model as a graph file whose input is fed, and returns its path.
func fedModel(t *testing.T, name string) string {
	t.Helper()
	doc, _, err := onnx.Open(t.Context(), "../onnx/testdata/"+name+".onnx", nil)
	if err != nil {
		t.Fatal(err)
	}
	data, err := os.ReadFile("../onnx/testdata/" + name + ".in.npz")
	if err != nil {
		t.Fatal(err)
	}
	inputs := writeFile(t, "in.npz", string(data))
	path := filepath.Join(filepath.Dir(inputs), name+".json")
	if err := edit.Change(doc, nil, func(n *model.Node) { n.Feed = &model.Feed{Path: inputs} }, "x").Save(path); err != nil {
		t.Fatal(err)
	}
	return path
}

func modelRig(t *testing.T, name string) *rig {
	r := inspectorRig(t, labelled)
	r.open(fedModel(t, name))
	r.settle()
	return r
}

const (
	halfOverflow = "Pow of -564 and 2 at [0, 2] gives 318,096, and float16 ends at 65,504"
	findZeroText = "Find where the zero started"
	labelled     = `"nodes": [
		{"id": "names", "op": "constant", "attrs": {"dtype": "string"}, "value": ["cat", "a \"dog\"", "", "größer als eine Maus"]},
		{"id": "classes", "op": "constant", "attrs": {"dtype": "uint8"}, "value": [[1, 0], [3, 2]]},
		{"id": "labels", "op": "gather", "inputs": ["names", "classes"]},
		{"id": "first", "op": "constant", "attrs": {"dtype": "string"}, "value": "cat"},
		{"id": "isCat", "op": "eq", "inputs": ["labels", "first"]},
		{"id": "half", "op": "cast", "inputs": ["classes"], "attrs": {"dtype": "bfloat16"}},
		{"id": "tiny", "op": "cast", "inputs": ["half"], "attrs": {"dtype": "float8e4m3fn"}},
		{"id": "single", "op": "cast", "inputs": ["tiny"], "attrs": {"dtype": "float32"}},
		{"id": "long", "op": "cast", "inputs": ["single"], "attrs": {"dtype": "int64"}}]`
)

func TestBreakOnNaNStopsAtAFloat16Overflow(t *testing.T) {
	r := modelRig(t, "norms-float16")
	r.press("Break on NaN")
	if r.runToEnd(); r.run.Stop().At.Name != "block1.square" {
		t.Fatalf("the run is %s", r.run.Stop().Where())
	}
	r.valueOf("block1.square")
	r.wantShown("Needs 561,750, and float16 ends at 65,504")
	r.wantShown("38% overflowed")
	r.press("Where did this Inf start?")
	r.wantCallout("block1.square", halfOverflow)
}

func TestAnOutputOfZerosLeadsToItsOverflow(t *testing.T) {
	for _, button := range []string{findZeroText, "Where did this zero start?"} {
		r := modelRig(t, "norms-float16")
		r.runToEnd()
		r.valueOf("block2.out")
		r.press(button)
		r.wantCallout("block1.square", halfOverflow)
		r.wantShown("and float16 ends at 65,504")
		r.wantShown("Div of -174.1 and +Inf at [0, 0] gives 0")
	}
}

func TestAQuantisedValueIsReadBothWays(t *testing.T) {
	r := modelRig(t, "channels-int8")
	first := func(id string) string {
		r.valueOf(id)
		whole, err := api.Download(t.Context(), r.valuePanel().Value().Source())
		if err != nil {
			t.Fatal(err)
		}
		return fmt.Sprintf("%v %.4g", whole.DType(), whole.Float(0))
	}
	r.valueOf("layer2.w_quantized")
	r.wantShown("scale 0.573, zero point 0")
	if r.press("Numbers"); first("layer2.w_quantized") != "float64 0" {
		t.Errorf("the stored weight reads as %s", first("layer2.w_quantized"))
	}
	if r.runToEnd(); first("x_QuantizeLinear_Output") != "float64 -0.4693" {
		t.Errorf("as numbers it is %s", first("x_QuantizeLinear_Output"))
	}
	if r.press("Stored"); first("x_QuantizeLinear_Output") != "int8 -20" {
		t.Errorf("as it is stored it is %s", first("x_QuantizeLinear_Output"))
	}
	r.valueOf("layer2.out_QuantizeLinear_Output")
	r.wantShown("9.7% saturated, 54% underflowed to zero")
	r.press("Numbers")
	r.wantShown("as numbers")
	r.wantShown("9.7% saturated, 54% underflowed to zero")
}

func TestStringsShowAsTextAndPortsByType(t *testing.T) {
	r := inspectorRig(t, labelled)
	for _, when := range []func(){r.settle, r.runToEnd} {
		when()
		r.valueOf("labels")
		r.wantShown(`a "dog"`)
		r.wantShown("4 different texts")
		if n := r.view.Scene().Node("labels"); n.Preview != nil || r.view.Scene().Node("first").Number != nil {
			t.Errorf("a string is drawn as a number: %+v", n)
		}
		if text := r.view.Scene().Node("first").Text; text != `"cat"` {
			t.Errorf("a lone string shows as %q", text)
		}
	}
	n := r.view.Scene().Node("labels")
	kinds := []theme.Kind{n.Inputs[0].Kind, n.Inputs[1].Kind, n.Outputs[0].Kind}
	if !slices.Equal(kinds, []theme.Kind{theme.Text, theme.NarrowInteger, theme.Text}) || n.Inputs[1].Type != "u8[2,2]" {
		t.Errorf("the ports are %+v and %+v", n.Inputs, n.Outputs)
	}
}

// TestAnOverflowFromAnOutputOfZeros goes from the symptom to the operator with one click, in the real window.
func TestAnOverflowFromAnOutputOfZeros(t *testing.T) {
	u := startUser(t, 1280, 720, fedModel(t, "norms-float16"))
	u.press(runText)
	u.text(findZeroText)
	u.shoot("float16-symptom")
	u.press(findZeroText)
	u.untilCallout("block1.square", halfOverflow)
	u.untilShown("38% overflowed")
	u.shoot("docs-float16")
}

func TestADraggedNumberStopsAtTheEndOfItsType(t *testing.T) {
	r := inspectorRig(t, `"nodes": [{"id": "n", "op": "constant", "attrs": {"dtype": "uint8"}, "value": 250}]`)
	r.view.Canvas.OnScrub("n", 300, true)
	if r.settle(); r.valueOf("n") != "u8[] [255]" {
		t.Errorf("n is %s", r.valueOf("n"))
	}
}

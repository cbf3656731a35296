package onnx

import (
	"slices"
	"strings"
	"testing"

	"github.com/gradwire/gradwire/internal/test/testgraph"
	"github.com/gradwire/gradwire/model"
	"github.com/gradwire/gradwire/onnx/internal/proto"
	"github.com/gradwire/gradwire/tensor"
)

func TestWeightsTrainAndSettingsDoNot(t *testing.T) {
	vector := tensor.Vector[float32](1, 2)
	doc, _ := imported(t, modelOf(17, floatInput("x", "N 2"), graphInput("shape", proto.Int64, "1"),
		initializer("scale", vector), initializer("bias", vector), initializer("mean", vector), initializer("variance", vector),
		initializer("half", tensor.Scalar[float32](0.5)), int64s("shape", -1),
		graphNode("Identity", "variance", "same"), graphNode("BatchNormalization", "x scale bias mean same", "normal"),
		graphNode("Mul", "normal half", "halved"), graphNode("Reshape", "halved shape", "y"), graphOutputs("y")))
	for id, want := range map[string]string{
		"x": "variable", "scale": "variabletrue", "bias": "variabletrue",
		"mean": "constant", "variance": "constant", "half": "constant", "shape": "variable",
	} {
		if n := nodeOf(t, doc, id); n.Op+string(n.Attrs["trainable"]) != want {
			t.Errorf("%s is a %s with %s", id, n.Op, n.Attrs)
		}
	}
	x := tensor.Must(tensor.New([]float32{1, 2, 1, 2}, 2, 2))
	wantY(t, doc, feeds{"x": x}, tensor.Shape{4}, 0.5, 1, 0.5, 1)
	wantY(t, doc, feeds{"x": x, "shape": tensor.Vector[int64](4), "bias": tensor.Vector[float32](4, 6)}, tensor.Shape{4}, 2, 3, 2, 3)
}

func TestGroupsFollowNameScopes(t *testing.T) {
	scopes := nested(9, words(1, "pkg.torch.onnx.name_scopes"), nested(2, wire("['', 'head', 'head.act', 'relu']")))
	doc, _ := imported(t, modelOf(17, floatInput("x", "1 2"), initializer("w", counting(2, 2)), initializer("b", counting(2)),
		graphNode("Gemm", "x w b", "a", words(3, "/block/fc/Gemm")), graphNode("Tanh", "a", "t", words(3, "/block/Tanh")),
		graphNode("Relu", "t", "r", words(3, "node_relu"), scopes),
		initializer("tail.0.weight", counting(2, 2)), graphNode("MatMul", "r tail.0.weight", "m"),
		graphNode("Softsign", "m", "s"), graphNode("Softsign", "s", "y"), graphOutputs("y")))
	for id, want := range map[string]string{
		"x": "", "w": "block/fc", "a": "block/fc/Gemm", "a/matmul": "block/fc/Gemm", "t": "block", "r": "head/act", "m": "tail/0",
		"s": "Softsign", "y": "Softsign_2",
	} {
		if got := nodeOf(t, doc, id).Group; got != want {
			t.Errorf("%s is in the group %q, want %q", id, got, want)
		}
	}
}

func TestValuesKeepTheirTypes(t *testing.T) {
	halves := nested(5, varints(1, 2), varints(2, int(proto.Float16)), words(8, "h"), varints(5, 0x3c00, 0xc100))
	bytes := nested(5, varints(1, 2), varints(2, int(proto.Int8)), words(8, "b"), nested(9, wire{0xff, 2}))
	doc, notes := imported(t, modelOf(17, halves, bytes,
		graphNode("Cast", "b", "u", intAttr("to", int(proto.Uint8))), graphNode("CastLike", "u h", "f"),
		graphNode("Add", "h f", "y"), graphOutputs("y")))
	wantY(t, doc, nil, tensor.Shape{2}, 256, -0.5)
	for id, want := range map[string]string{"b": " int8", "u": "Cast uint8", "f": "CastLike float16", "y": "Add float16"} {
		v := testgraph.Find(t, check(testgraph.Reopen(t, doc), nil), id)[0]
		if got := nodeOf(t, doc, id).Origin.Operator + " " + dtype(v).String(); got != want {
			t.Errorf("%s is %s, want %s", id, got, want)
		}
	}
	if len(notes) > 0 {
		t.Errorf("the notes are %q", notes)
	}
}

func functionModel() wire {
	alpha := nested(5, words(1, "alpha"), words(21, "slope"))
	function := nested(25, words(1, "Leak"), words(10, "local"), words(4, "in"), words(5, "out"), nested(9, varints(2, 17)),
		nested(7, nodeFields("Neg", "in", "x")), nested(7, nodeFields("LeakyRelu", "x", "out", alpha)))
	return append(modelOf(17, floatInput("x", "2"),
		graphNode("Leak", "x", "a", words(7, "local"), floatAttr("slope", -3)), graphNode("Leak", "a", "y", words(7, "local")),
		graphOutputs("y")), function...)
}

func TestFunctionsAreInlined(t *testing.T) {
	doc, _ := imported(t, functionModel())
	wantY(t, doc, feeds{"x": counting(2)}, tensor.Shape{2}, -0.03, -0.06)
	if nodeOf(t, doc, "a").Group != "Leak/LeakyRelu" || nodeOf(t, doc, "Leak_2/x").Op != "neg" {
		t.Errorf("the document is %s", doc.Encode())
	}
}

func TestWhatFollowsAnUnknownOperatorIsOnlyBlocked(t *testing.T) {
	doc, notes := imported(t, modelOf(17, floatInput("x", "3"), initializer("w", counting(1, 1, 1, 1)),
		graphNode("relu", "x", "a b", words(7, "com.example"), intsAttr("sizes", 1, 2), floatAttr("gain", 2), textAttr("mode", "fast")),
		graphNode("Conv", "b w", "c"), graphNode("Flatten", "c", "y"), graphOutputs("y b")))
	doc = testgraph.Reopen(t, doc)
	problems := doc.Check(model.Options{}).Problems
	if len(problems) != 1 || !strings.Contains(problems[0].Message, "com.example.relu") || len(notes) != 2 {
		t.Errorf("the problems are %v, and the notes %q", problems, notes)
	}
	n := nodeOf(t, doc, "a")
	if !slices.Equal(n.OutputNames, []string{"a", "b"}) || string(n.Attrs["gain"]) != "2.0" || string(n.Attrs["mode"]) != `"fast"` {
		t.Errorf("the node has the outputs %q and the attributes %s", n.OutputNames, n.Attrs)
	}
	if got := nodeOf(t, doc, "c").Inputs[0]; got.Node != "a" || got.Output != 1 || doc.Outputs[1].Label() != "b" {
		t.Errorf("the document is %s", doc.Encode())
	}
}

func TestAnUnknownOperatorIsNotTakenForAMisspelling(t *testing.T) {
	doc, _ := imported(t, modelOf(17, floatInput("x", "2"), graphOutputs("y"), graphNode("Gelu2", "x", "y", words(7, "com.example"))))
	if problems := doc.Check(model.Options{}).Problems; len(problems) != 1 || problems[0].Message != `unknown op "Gelu2"` {
		t.Errorf("the problems are %v", problems)
	}
}

func TestRecordedTypeCarriesPastAnUnknownOperator(t *testing.T) {
	doc, _ := imported(t,
		modelOf(17, floatInput("x", "N"), initializer("w", counting(1, 1, 2)), graphNode("Wobble", "x", "a", words(7, "com.example")),
			declared(13, "a", proto.Float32, "N 1 unk"), graphNode("Conv", "a w", "y"), graphOutputs("y")))
	if problems := doc.Check(model.Options{}).Problems; len(problems) != 1 || nodeOf(t, doc, "a").Origin.Domain != "com.example" {
		t.Errorf("the problems are %v in %s", problems, doc.Encode())
	}
	wantY(t, doc, feeds{"a": counting(2, 1, 3)}, tensor.Shape{2, 1, 2}, 5, 8, 14, 17)
}

func TestUnsupportedFormSaysWhy(t *testing.T) {
	doc, notes := imported(t, modelOf(17, floatInput("x", "3"), int64s("pads", 1, 1),
		graphNode("Pad", "x pads", "y", textAttr("mode", "spiral")), graphOutputs("y")))
	if nodeOf(t, doc, "y").Op != "Pad" || !strings.Contains(notes[0], `its mode "spiral" is not supported`) {
		t.Errorf("the notes are %q", notes)
	}
}

func TestImageOfUnknownSizeChecksWithoutData(t *testing.T) {
	doc, _ := imported(t,
		modelOf(17, floatInput("x", "N 1 ? ?"), initializer("w", counting(1, 1, 3, 3)), graphNode("Conv", "x w", "y"), graphOutputs("y")))
	if problems := doc.Check(model.Options{}).Problems; len(problems) > 0 || doc.Dims["N"] != 1 || doc.Dims["x_2"] < 3 {
		t.Errorf("with the sizes %v the problems are %v", doc.Dims, problems)
	}
}

func TestAnUnknownOperatorKeepsItsDomainsVersion(t *testing.T) {
	doc, _ := imported(t, append(
		modelOf(17, floatInput("x", "2"), graphOutputs("y"), graphNode("Wobble", "x", "h", words(7, "com.example")),
			graphNode("Neg", "h", "y")),
		nested(8, words(1, "com.example"), varints(2, 5))...))
	doc, err := model.Decode(doc.Encode(), "")
	testgraph.Must(t, err)
	path := written(t, "again.onnx", nil)
	_, err = Save(t.Context(), doc.Check(model.Options{}), path, nil)
	testgraph.Must(t, err)
	doc, _, err = Open(t.Context(), path, nil)
	testgraph.Must(t, err)
	if origin := doc.Nodes[doc.Index("h")].Origin; origin.Domain != "com.example" || origin.Version != 5 {
		t.Errorf("it comes back from %+v", origin)
	}
}

package onnx

import (
	"fmt"
	"math"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/gradwire/gradwire/internal/test/testgraph"
	"github.com/gradwire/gradwire/onnx/internal/proto"
	"github.com/gradwire/gradwire/tensor"
)

// TestStandardCasesWithNamedSizes hides from the importer every size of each
// case's first input, so that each converter must compute them in the graph.
func TestStandardCasesWithNamedSizes(t *testing.T) {
	for _, c := range standardCases(t, filepath.Join(standardData, "node", "*")) {
		if !usesOnly(c.graph, isConverted) || !c.hasOnly(isHeld) || knownFailures[c.name] != "" || len(c.graph.Inputs) == 0 {
			continue
		}
		// The length of a shape decides a rank, which cannot vary.
		if strings.HasPrefix(c.name, "constantofshape") {
			continue
		}
		t.Run(c.name, func(t *testing.T) {
			m := &proto.Model{Graph: c.graph, Opset: c.opset}
			for axis := range c.graph.Inputs[0].Shape {
				c.graph.Inputs[0].Shape[axis] = proto.Dim{Size: -1, Name: fmt.Sprint("size", axis)}
			}
			doc, notes, err := newImporter(t.Context(), m, proto.Home{}).run(m, func(float64) {})
			testgraph.Must(t, err)
			testgraph.Must(t, c.verify(t, doc, notes))
		})
	}
}

func TestComputedShapeResolvesForAnyBatch(t *testing.T) {
	doc, _ := imported(t, modelOf(17, floatInput("x", "N 2 2"), int64s("first", 0), int64s("rest", -1), int64s("copy", 0, 0, 1),
		graphNode("Shape", "x", "shape"), graphNode("Gather", "shape first", "batch"), graphNode("Concat", "batch rest",
			"flat", intAttr("axis", 0)),
		graphNode("Reshape", "x flat", "rows"), graphNode("Reshape", "rows copy", "y"), graphOutputs("y")))
	for _, batch := range []int{1, 3} {
		y := testgraph.Find(t, check(doc, feeds{"x": counting(batch, 2, 2)}), "y")[0]
		if got := y.Type().Shape; !got.Equal(tensor.Shape{batch, 4, 1}) {
			t.Errorf("checking gives the shape %v for a batch of %d", got, batch)
		}
	}
}

// PyTorch writes expand and pad with these detours.
func TestExportersShapeArithmeticResolves(t *testing.T) {
	one := nested(5, words(1, "value"), nested(5, varints(1, 1), varints(2, int(proto.Int64)), varints(7, 1)))
	doc, _ := imported(t, modelOf(17, floatInput("x", "N 1"), int64s("wanted", -1, 3),
		int64s("minus", -1), int64s("pairs", 1, 2, 0, 0), int64s("square", 2, 2),
		int64s("zero", 0), int64s("beyond", -9), graphOutputs("y"),
		graphNode("Shape", "wanted", "rank"), graphNode("ConstantOfShape", "rank", "ones", one), graphNode("Mul", "ones minus", "marks"),
		graphNode("Equal", "wanted marks", "kept"), graphNode("Where", "kept ones wanted", "sizes"), graphNode("Expand", "x sizes", "wide"),
		graphNode("Reshape", "pairs square", "table"), graphNode("Slice", "table minus beyond zero minus", "flipped"),
		graphNode("Transpose", "flipped", "sides"), graphNode("Reshape", "sides minus", "pads"), graphNode("Pad", "wide pads", "y")))
	if got := testgraph.Find(t, check(doc, feeds{"x": counting(2, 1)}), "y")[0].Type().Shape; !got.Equal(tensor.Shape{2, 6}) {
		t.Errorf("checking gives the shape %v", got)
	}
	wantY(t, doc, feeds{"x": counting(1, 1)}, tensor.Shape{1, 6}, 0, 1, 1, 1, 0, 0)
}

func TestCeilModeStartsNoWindowInThePadding(t *testing.T) {
	doc, _ := imported(t, modelOf(19, floatInput("x", "1 1 W"), graphOutputs("y"), graphNode("AveragePool", "x", "y",
		intsAttr("kernel_shape", 3), intsAttr("strides", 3), intsAttr("pads", 1, 1), intAttr("ceil_mode", 1),
		intAttr("count_include_pad", 1))))
	wantY(t, doc, feeds{"x": counting(1, 1, 2)}, tensor.Shape{1, 1, 1}, 1)
	wantY(t, doc, feeds{"x": counting(1, 1, 3)}, tensor.Shape{1, 1, 2}, 1, 1.5)
}

func TestSqueezeWithoutAxesGivesTheRecordedRank(t *testing.T) {
	doc, _ := imported(t, modelOf(17, floatInput("x", "A B C"), graphNode("Squeeze", "x", "y"), declared(12, "y", proto.Float32, "? ?")))
	wantY(t, doc, feeds{"x": counting(2, 1, 2)}, tensor.Shape{2, 2}, 1, 2, 3, 4)
	wantY(t, doc, feeds{"x": counting(1, 2, 2)}, tensor.Shape{2, 2}, 1, 2, 3, 4)
}

func TestCausalAttention(t *testing.T) {
	doc, _ := imported(t, modelOf(23, floatInput("q", "N S 2"), floatInput("v", "N S 1"), graphOutputs("y"),
		graphNode("Attention", "q v v", "y", intAttr("q_num_heads", 2), intAttr("kv_num_heads", 1), intAttr("is_causal", 1))))
	second := func(query float64) float64 { return 1 + 1/(1+math.Exp(-query)) }
	wantY(t, doc, feeds{"q": counting(1, 2, 2), "v": counting(1, 2, 1)}, tensor.Shape{1, 2, 2}, 1, 1, second(3), second(4))
}

func TestQuarterTurnOfRotaryEmbedding(t *testing.T) {
	for interleaved, want := range [][]float64{{-3, -4, 1, 2}, {-2, 1, -4, 3}} {
		doc, _ := imported(t, modelOf(23, floatInput("x", "N 1 1 4"), graphOutputs("y"),
			initializer("cos", tensor.Zeros(tensor.Float32, 1, 1, 2)), initializer("sin",
				tensor.Must(tensor.New(slices.Repeat([]float32{1}, 2), 1, 1, 2))),
			graphNode("RotaryEmbedding", "x cos sin", "y", intAttr("interleaved", interleaved))))
		wantY(t, doc, feeds{"x": counting(1, 1, 1, 4)}, tensor.Shape{1, 1, 1, 4}, want...)
	}
}

func TestAnInputWithAnInitializerKeepsItsOpenSizes(t *testing.T) {
	doc, _ := imported(t, modelOf(17, floatInput("x", "N"), floatInput("b", "N"), initializer("b", counting(1)), graphOutputs("y"),
		graphNode("Add", "x b", "y")))
	wantY(t, doc, feeds{"x": counting(3)}, tensor.Shape{3}, 2, 3, 4)
	wantY(t, doc, feeds{"x": counting(3), "b": counting(3)}, tensor.Shape{3}, 2, 4, 6)
}

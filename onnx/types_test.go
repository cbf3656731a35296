package onnx

import (
	"math"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/gradwire/gradwire/engine"
	"github.com/gradwire/gradwire/internal/test/testgraph"
	"github.com/gradwire/gradwire/model"
	"github.com/gradwire/gradwire/onnx/internal/proto"
	"github.com/gradwire/gradwire/tensor"
)

// The float16 results are those of ONNX's reference evaluator, and the others are ONNX Runtime's.
func TestModelsOverflowAndWrapInTheirOwnTypes(t *testing.T) {
	for _, name := range []string{"uint8-wraps", "half-sum", "norms", "norms-float16", "channels-int8"} {
		doc := sample(t, name+".onnx")
		exported := written(t, name+".onnx", nil)
		_, err := Save(t.Context(), check(doc, nil), exported, nil)
		testgraph.Must(t, err)
		again, _, err := Open(t.Context(), exported, nil)
		testgraph.Must(t, err)
		for _, version := range []*model.Document{doc, testgraph.Reopen(t, doc), again} {
			checked := check(version, sampleArrays(t, name+".in.npz"))
			for output, want := range sampleArrays(t, name+".out.npz") {
				for _, plain := range []bool{false, true} {
					got, err := testgraph.Try(t, engine.Options{Plain: plain}, checked.Feeds, testgraph.Find(t, checked, output)...)
					testgraph.Must(t, err)
					if err := agree(got[0], want); err != nil {
						t.Errorf("%s of %s: %v", output, name, err)
					}
				}
			}
		}
	}
}

func TestAnOperatorRoundsOnceAtItsOutput(t *testing.T) {
	half := func(name string, shape tensor.Shape, elements ...float64) wire {
		return initializer(name, typed(tensor.Float16, shape, elements...))
	}
	row, column, inf := tensor.Shape{1, 2}, tensor.Shape{2, 1}, math.Inf(1)
	large := half("x", row, 300, 400)
	for name, c := range map[string]struct {
		opset int
		model wire
		want  []float64
	}{
		// On the way to each of these, a number passes 65,504.
		"ReduceL2": {17, slices.Concat(large, graphNode("ReduceL2", "x", "y")), []float64{500}},
		"Mean":     {17, slices.Concat(half("x", nil, 60000), graphNode("Mean", "x x", "y")), []float64{60000}},
		"Sum":      {17, slices.Concat(half("x", nil, 60000), half("n", nil, -60000), graphNode("Sum", "x x n", "y")), []float64{60000}},
		"Gemm": {
			17, slices.Concat(large, half("w", column, 100, 100), half("b", nil, -60000), graphNode("Gemm", "x w b", "y")), []float64{1e4},
		},
		"RMSNorm": {
			23, slices.Concat(half("x", row, 512, -512), half("s", nil, 3), graphNode("RMSNormalization", "x s", "y")), []float64{3, -3},
		},
		"wide bound": {
			6, slices.Concat(large, graphNode("Clip", "x", "y", floatAttr("min", -3e38), floatAttr("max", 350))), []float64{300, 350},
		},
		"overflow": {17, slices.Concat(large, graphNode("ReduceSumSquare", "x", "y")), []float64{inf}},
		// 1e-8 is 0 in float16.
		"attribute": {
			17, slices.Concat(half("x", nil, -32768), graphNode("LeakyRelu", "x", "y", floatAttr("alpha", 1e-8))), []float64{-3.2759e-4},
		},
	} {
		t.Run(name, func(t *testing.T) {
			doc, _ := imported(t, modelOf(c.opset, c.model, graphOutputs("y")))
			checked := check(doc, nil)
			y := testgraph.Run(t, nil, testgraph.Find(t, checked, "y")...)[0]
			testgraph.Must(t, agree(y, typed(tensor.Float16, y.Shape(), c.want...)))
			for _, e := range checked.Entries {
				if e.Node.Origin.Operator != "" && e.Node.ID != "y" && dtype(e.Output(0)) == tensor.Float16 {
					t.Errorf("%s is float16", e.Node.ID)
				}
			}
		})
	}
}

func TestOneNodeOrAMoveNeedsNoCast(t *testing.T) {
	for _, element := range []proto.Element{proto.Float16, proto.Bfloat16, proto.Int8} {
		doc, _ := imported(t, modelOf(18, graphInput("x", element, "N 4 2 2"), int64s("pads", 0, 0, 1, 1, 0, 0, 1, 1), int64s("k", 1),
			graphInput("fill", element, ""), graphNode("Pad", "x pads fill", "a"), graphNode("DepthToSpace", "a",
				"b", intAttr("blocksize", 2)),
			graphNode("Trilu", "b", "c"), graphNode("TopK", "c k", "d at"), graphNode("Flatten", "d", "e"),
			graphNode("Transpose", "e", "f"),
			graphNode("MatMul", "e f", "g"), graphNode("Neg", "g", "h"), graphNode("Add", "h h", "y"), graphOutputs("y")))
		if len(check(doc, nil).Problems) > 0 || slices.ContainsFunc(doc.Nodes, func(n *model.Node) bool { return n.Op == "cast" }) {
			t.Errorf("the document is %s", doc.Encode())
		}
	}
}

func TestATableIsGatheredBeforeItIsCast(t *testing.T) {
	doc, _ := imported(t, modelOf(23, graphInput("x", proto.Float16, "1 1 3 2"), graphInput("at", proto.Int64, "1 3"),
		initializer("table", tensor.Zeros(tensor.Float16, 4096, 1)),
		graphNode("RotaryEmbedding", "x table table at", "y"), graphOutputs("y")))
	for _, n := range doc.Nodes {
		if len(n.Inputs) > 0 && n.Inputs[0].Node == "table" && n.Op != "gather" {
			t.Errorf("a %s reads the table", n.Op)
		}
	}
}

func TestNarrowWeightsAreNotCopiedOnImport(t *testing.T) {
	halves, integers := tensor.Zeros(tensor.Float16, 2048, 1024), tensor.Zeros(tensor.Int8, 2048, 1024)
	path := written(t, "model.onnx", modelOf(21, graphInput("at", proto.Int64, "N"), initializer("w", halves), initializer("q", integers),
		initializer("one", typed(tensor.Float16, nil, 1)), graphNode("Gather", "w at", "rows"), graphNode("DequantizeLinear", "q one", "v"),
		graphNode("Gemm", "rows w one", "h", intAttr("transB", 1)), graphNode("MatMul", "h v", "y"), graphOutputs("y")))
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	doc, _, err := Open(t.Context(), path, nil)
	testgraph.Must(t, err)
	problems := check(doc, nil).Problems
	runtime.ReadMemStats(&after)
	file := len(halves.Bytes()) + len(integers.Bytes())
	if taken := int(after.TotalAlloc - before.TotalAlloc); len(problems) > 0 || taken > file*9/8 {
		t.Errorf("importing took %d bytes, with the problems %v", taken, problems)
	}
}

func TestInputsOfDifferentTypesAreNotMadeToAgree(t *testing.T) {
	_, notes := imported(t,
		modelOf(17, graphInput("a", proto.Float16, "2"), floatInput("b", "2"), graphNode("Add", "a b", "y"), graphOutputs("y")))
	if len(notes) == 0 || !strings.Contains(notes[0], "float16 but b is float32") {
		t.Errorf("the notes are %q", notes)
	}
}

func TestTheExtremeOfNothingIsTheTypesOwn(t *testing.T) {
	doc, _ := imported(t, modelOf(20, graphInput("x", proto.Int8, "0"), graphInput("axes", proto.Int64, "1"),
		graphNode("ReduceMax", "x axes", "y"), graphOutputs("y")))
	wantY(t, doc, feeds{"x": tensor.Vector[int8](), "axes": tensor.Vector[int64](0)}, tensor.Shape{1}, -128)
}

func TestPackedElementsComeLowestBitsFirst(t *testing.T) {
	for element, want := range map[proto.Element][]float64{
		proto.Uint4: {14, 9, 1}, proto.Int4: {-2, -7, 1}, proto.Float4E2M1: {-4, -0.5, 0.5},
		proto.Uint2: {2, 3, 1, 2, 1}, proto.Int2: {-2, -1, 1, -2, 1},
	} {
		for _, data := range []wire{nested(9, wire{0x9e, 0x01}), varints(5, 0x9e, 0x01)} {
			doc, _ := imported(t,
				modelOf(25, nested(5, varints(1, len(want)), varints(2, int(element)), words(8, "y"), data), graphOutputs("y")))
			wantY(t, doc, nil, tensor.Shape{len(want)}, want...)
		}
	}
}

// The results follow the tables in the standard's description of Cast.
func TestCastsSaturateAndRoundAsAsked(t *testing.T) {
	inf, nan := math.Inf(1), math.NaN()
	unsaturated, x := intAttr("saturate", 0), tensor.Vector[float32](1.25, 1.5, 1e6, float32(inf), 0)
	for _, c := range []struct {
		to    proto.Element
		attrs wire
		want  []float64
	}{
		{proto.Float8E4M3FN, nil, []float64{1.25, 1.5, 448, 448, 0}},
		{proto.Float8E4M3FN, unsaturated, []float64{1.25, 1.5, nan, nan, 0}},
		{proto.Float8E5M2, nil, []float64{1.25, 1.5, 57344, 57344, 0}},
		{proto.Float8E5M2, unsaturated, []float64{1.25, 1.5, inf, inf, 0}},
		{proto.Float8E8M0, nil, []float64{2, 2, 0x1p20, 0x1p127, 0x1p-127}},
		{proto.Float8E8M0, textAttr("round_mode", "down"), []float64{1, 1, 0x1p19, 0x1p127, 0x1p-127}},
		{proto.Float8E8M0, slices.Concat(unsaturated, textAttr("round_mode", "nearest")), []float64{1, 2, 0x1p20, nan, nan}},
	} {
		doc, _ := imported(t,
			modelOf(24, initializer("x", x), graphNode("Cast", "x", "y", intAttr("to", int(c.to)), c.attrs), graphOutputs("y")))
		to, _ := c.to.DType()
		testgraph.Must(t, agree(computeY(t, doc, nil), typed(to, x.Shape(), c.want...)))
	}
}

func TestOperatorsOnBitsAgreeWithGo(t *testing.T) {
	a, b := []int64{-1, 0, 0x5a5a_1234_8765_c3f0, math.MinInt64, -77}, []int64{3, 7, 5, 1, 64}
	for _, dtype := range []tensor.DType{tensor.Uint8, tensor.Int16, tensor.Uint32, tensor.Int64, tensor.Uint64} {
		x, y := tensor.Vector(a...).Cast(dtype), tensor.Vector(b...).Cast(dtype)
		for operator, combine := range map[string]func(x, y uint64) uint64{
			"BitwiseAnd": func(x, y uint64) uint64 { return x & y }, "BitwiseOr": func(x, y uint64) uint64 { return x | y },
			"BitwiseXor": func(x, y uint64) uint64 { return x ^ y }, "BitwiseNot": func(x, _ uint64) uint64 { return ^x },
			"BitShift LEFT": func(x, y uint64) uint64 { return x << y }, "BitShift RIGHT": func(x, y uint64) uint64 { return x >> y },
		} {
			operator, direction, shifts := strings.Cut(operator, " ")
			if shifts && !dtype.IsUnsigned() {
				continue
			}
			doc, _ := imported(t, modelOf(18, initializer("a", x), initializer("b", y),
				graphNode(operator, "a b", "y", textAttr("direction", direction)), graphOutputs("y")))
			want := tensor.Zeros(dtype, len(a))
			for i := range a {
				want.SetBits(i, combine(x.Bits(i), y.Bits(i)))
			}
			if err := agree(computeY(t, doc, nil), want); err != nil {
				t.Errorf("%s %s of %v: %v", operator, direction, dtype, err)
			}
		}
	}
}

func TestStringsAreGatheredAndCompared(t *testing.T) {
	classes := nested(5, varints(1, 3), varints(2, int(proto.String)), words(8, "classes"), words(6, "cat dog émeu"))
	doc, _ := imported(t, modelOf(19, classes, graphInput("at", proto.Uint8, "2"), graphNode("Gather", "classes at", "picked"),
		graphNode("Identity", "picked", "label"), graphNode("Constant", "", "dog", textAttr("value_string", "dog")),
		graphNode("Equal", "label dog", "y"), graphOutputs("label y")))
	results, err := compute(t, testgraph.Reopen(t, doc), feeds{"at": tensor.Vector[uint8](2, 1)})
	testgraph.Must(t, err)
	testgraph.Must(t, agree(results["label"], tensor.Must(tensor.Strings([]string{"émeu", "dog"}, 2))))
	testgraph.Want(t, results["y"], 0, 1)
}

// The results are ONNX Runtime's.
func TestShrinkTakesIntegersWithFractionalAttributes(t *testing.T) {
	doc, _ := imported(t, modelOf(17, initializer("x", tensor.Vector[int8](-4, -1, 1, 2, 127)),
		graphNode("Shrink", "x", "y", floatAttr("lambd", 1.5), floatAttr("bias", 1.5)), graphOutputs("y")))
	wantY(t, doc, nil, tensor.Shape{5}, -2, 0, 0, 0, 125)
}

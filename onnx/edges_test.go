package onnx

import (
	"math"
	"path/filepath"
	"slices"
	"strconv"
	"testing"

	"github.com/gradwire/gradwire/internal/files/tensorfile"
	"github.com/gradwire/gradwire/internal/test/testgraph"
	"github.com/gradwire/gradwire/model"
	"github.com/gradwire/gradwire/onnx/internal/proto"
	"github.com/gradwire/gradwire/tensor"
)

func sampleArrays(t *testing.T, name string) feeds {
	arrays, _, err := tensorfile.ReadAll(filepath.Join("testdata", name))
	testgraph.Must(t, err)
	byName := feeds{}
	for _, array := range arrays {
		byName[array.Name] = array.Tensor
	}
	return byName
}

// The results are ONNX Runtime's, and PyTorch's for masked-row.
func TestModelsGiveThePeersResults(t *testing.T) {
	for _, name := range []string{"align-corners", "masked-row", "slice-backwards", "outlier", "lstm"} {
		results, err := compute(t, sample(t, name+".onnx"), sampleArrays(t, name+".in.npz"))
		testgraph.Must(t, err)
		for output, want := range sampleArrays(t, name+".out.npz") {
			if err := agree(results[output], want); err != nil {
				t.Errorf("%s: %v", name, err)
			}
		}
	}
}

func TestCornersStayCornersAtAnyScale(t *testing.T) {
	doc, _ := imported(t, modelOf(19, floatInput("x", "W"), floatInput("scales", "1"), graphOutputs("y"),
		graphNode("Resize", "x - scales", "y", textAttr("mode", "linear"), textAttr("coordinate_transformation_mode", "align_corners"))))
	for scale, want := range map[float32][]float64{0.3: {1}, 0.6: {1, 4}, 0.9: {1, 2.5, 4}, 1.4: {1, 1.75, 2.5, 3.25, 4}} {
		wantY(t, doc, feeds{"x": counting(4), "scales": tensor.Vector(scale)}, tensor.Shape{len(want)}, want...)
	}
}

func TestAScaleThatChangesNoSizeCopies(t *testing.T) {
	for _, scales := range []wire{floatInput("scales", "1"), initializer("scales", tensor.Vector[float32](1.25))} {
		doc, _ := imported(t, modelOf(19, floatInput("x", "W"), scales, graphOutputs("y"),
			graphNode("Resize", "x - scales", "y", textAttr("mode", "linear"))))
		wantY(t, doc, feeds{"x": counting(3), "scales": tensor.Vector[float32](1.25)}, tensor.Shape{3}, 1, 2, 3)
		wantY(t, doc, feeds{"x": counting(4), "scales": tensor.Vector[float32](1.25)}, tensor.Shape{5}, 1, 1.7, 2.5, 3.3, 4)
	}
}

func TestABackwardSliceStartsAtTheFirstElementAtTheEarliest(t *testing.T) {
	for start, want := range map[int64][]float64{math.MinInt64: {1}, -4: {1}, -3: {1}, -2: {2, 1}, 7: {3, 2, 1}} {
		for _, size := range []string{"3", "N"} {
			for _, starts := range []wire{int64s("starts", start), graphInput("starts", proto.Int64, "1")} {
				doc, _ := imported(t, modelOf(13, floatInput("x", "1 "+size), starts, int64s("ends", -9), int64s("minus", -1),
					graphNode("Slice", "x starts ends minus minus", "y"), graphOutputs("y")))
				wantY(t, doc, feeds{"x": counting(1, 3), "starts": tensor.Vector(start)}, tensor.Shape{1, len(want)}, want...)
			}
		}
	}
}

func TestAQueryThatSeesNoKeyGivesZerosAndNoGradient(t *testing.T) {
	hidden := float32(math.Inf(-1))
	for _, c := range []struct {
		mask   *tensor.Tensor
		causal int
	}{
		{tensor.Must(tensor.New([]bool{false, false, true, false}, 2, 2)), 0},
		{tensor.Must(tensor.New([]float32{hidden, hidden, 0, hidden}, 2, 2)), 0},
		{tensor.Must(tensor.New([]bool{false, true, true, false}, 2, 2)), 1},
	} {
		doc, _ := imported(t, modelOf(23, floatInput("q", "1 1 2 1"), floatInput("v", "1 1 2 1"), initializer("mask", c.mask),
			graphOutputs("y"),
			graphNode("Attention", "q q v mask", "y", intAttr("is_causal", c.causal)), graphNode("ReduceSum", "y", "total")))
		inputs := feeds{"q": counting(1, 1, 2, 1), "v": counting(1, 1, 2, 1)}
		wantY(t, doc, inputs, tensor.Shape{1, 1, 2, 1}, 0, 1)
		doc, _, err := doc.Derive(model.Options{}, "total", "q", "v")
		testgraph.Must(t, err)
		results, err := compute(t, doc, inputs)
		testgraph.Must(t, err)
		testgraph.Want(t, results["dtotal/dq"], 0, 0)
		testgraph.Want(t, results["dtotal/dv"], 1, 0)
	}
}

// sizeSources give the list "sizes" in each way that a model can: as a constant, fed, and computed from floats while it runs.
func sizeSources(list []int64) map[string]wire {
	count := strconv.Itoa(len(list))
	return map[string]wire{
		"constant": int64s("sizes", list...),
		"fed":      graphInput("sizes", proto.Int64, count),
		"computed": slices.Concat(floatInput("floats", count), graphNode("Cast", "floats", "sizes", intAttr("to", int(proto.Int64)))),
	}
}

func TestPartsThatDoNotFitAreErrors(t *testing.T) {
	split, topK := graphNode("Split", "x sizes", "y rest"), graphNode("TopK", "x sizes", "y indices")
	for _, c := range []struct {
		node  wire
		sizes []int64
		want  string
	}{
		{split, []int64{2, 3}, ""},
		{split, []int64{5, 0}, ""},
		{split, []int64{2, 2}, "add up to 4, but axis 0 of [5] has 5 elements"},
		{split, []int64{2, 4}, "add up to 6"},
		{split, []int64{6, -1}, "-1 elements cannot be taken"},
		{topK, []int64{5}, ""},
		{topK, []int64{0}, ""},
		{topK, []int64{6}, "asks for 6 elements, but axis 0 of [5] has only 5"},
		{topK, []int64{-1}, "-1 elements cannot be taken"},
	} {
		floats := tensor.Zeros(tensor.Float32, len(c.sizes))
		for i, size := range c.sizes {
			tensor.Data[float32](floats)[i] = float32(size)
		}
		for name, source := range sizeSources(c.sizes) {
			for _, size := range []string{"5", "N"} {
				doc, _ := imported(t, modelOf(17, floatInput("x", size), source, c.node, graphOutputs("y")))
				inputs := feeds{"x": counting(5), "sizes": tensor.Vector(c.sizes...), "floats": floats}
				results, err := compute(t, testgraph.Reopen(t, doc), inputs)
				if c.want != "" {
					testgraph.WantError(t, err, `"y`, c.want)
				} else if err != nil || results["y"].Len() != int(c.sizes[0]) {
					t.Errorf("the %s sizes %v of %s give %v, %v", name, c.sizes, size, results, err)
				}
			}
		}
	}
}

func TestEqualPartsMustComeOutEvenBeforeOpset18(t *testing.T) {
	for _, c := range []struct {
		opset, size int
		want        string
	}{{13, 8, ""}, {13, 7, "add up to 8"}, {18, 7, ""}, {18, 5, "asks for 6 elements"}} {
		doc, _ := imported(t, modelOf(c.opset, floatInput("x", "N"), graphNode("Split", "x", "a b y d"), graphOutputs("y")))
		if c.want == "" {
			wantY(t, doc, feeds{"x": counting(c.size)}, tensor.Shape{2}, 5, 6)
			continue
		}
		_, err := compute(t, doc, feeds{"x": counting(c.size)})
		testgraph.WantError(t, err, c.want)
	}
}

func TestAModelWithPartsHasNoProblemBeforeItHasData(t *testing.T) {
	for _, nodes := range []wire{
		slices.Concat(int64s("sizes", 3, 4), graphNode("Split", "x sizes", "y rest")),
		slices.Concat(int64s("k", 300), graphNode("TopK", "x k", "y indices")),
		graphNode("Split", "x", "y b c"),
	} {
		if doc, _ := imported(t, modelOf(17, floatInput("x", "N C"), nodes, graphOutputs("y"))); len(check(doc, nil).Problems) > 0 {
			t.Error(check(doc, nil).Problems)
		}
	}
}

func TestSqueezeWithNoAxesDropsAVaryingAxisOfOne(t *testing.T) {
	squeezed := func(nodes ...wire) *model.Document {
		doc, _ := imported(t, modelOf(17, floatInput("x", "N 2 1"), graphNode("Squeeze", "x", "s"),
			slices.Concat(nodes...), graphOutputs("y")))
		if problems := check(doc, nil).Problems; len(problems) > 0 {
			t.Error(problems)
		}
		return doc
	}
	doc := squeezed(graphNode("ReduceSum", "s first", "y", intAttr("keepdims", 0)), int64s("first", 0))
	wantY(t, doc, feeds{"x": counting(1, 2, 1)}, nil, 3)
	wantY(t, doc, feeds{"x": counting(2, 2, 1)}, tensor.Shape{2}, 4, 6)

	doc = squeezed(graphNode("MatMul", "s w", "y"), initializer("w", counting(2, 3)))
	wantY(t, doc, feeds{"x": counting(1, 2, 1)}, tensor.Shape{3}, 9, 12, 15)

	// Flatten is built for two axes, and would give [1,2] for [2,1].
	doc = squeezed(graphNode("Flatten", "s", "y"))
	wantY(t, doc, feeds{"x": counting(2, 2, 1)}, tensor.Shape{2, 2}, 1, 2, 3, 4)
	_, err := compute(t, doc, feeds{"x": counting(1, 2, 1)})
	testgraph.WantError(t, err, `"y`)

	doc, _ = imported(t, modelOf(17, floatInput("x", "2"), graphNode("NonZero", "x", "at"),
		graphNode("Squeeze", "at", "y"), graphOutputs("y")))
	wantY(t, doc, feeds{"x": counting(2)}, tensor.Shape{2}, 0, 1)
	_, err = compute(t, doc, feeds{"x": tensor.Vector[float32](0, 1)})
	testgraph.WantError(t, err, `"y"`, "as many axes")
}

func TestAPositionThatIsBuiltInCannotBeFed(t *testing.T) {
	doc, _ := imported(t, modelOf(17, floatInput("x", "1"), graphInput("at", proto.Int64, ""), initializer("at", tensor.Scalar[int64](1)),
		graphNode("Neg", "x", "minus"), graphNode("SequenceConstruct", "x minus", "both"),
		graphNode("SequenceAt", "both at", "y"), graphOutputs("y")))
	if wantY(t, doc, feeds{"x": counting(1)}, tensor.Shape{1}, -1); nodeOf(t, doc, "at").Feedable() {
		t.Error("the position can be fed, to no effect")
	}
}

func TestAShapeOfALooseRankCarriesNoWrongRankOn(t *testing.T) {
	measured := func(nodes ...wire) *model.Document {
		doc, _ := imported(t, modelOf(17, floatInput("x", "N 2 1"), graphNode("Squeeze", "x", "s"), graphNode("Shape", "s", "sizes"),
			slices.Concat(nodes...), graphOutputs("y")))
		return doc
	}
	one, three := feeds{"x": counting(1, 2, 1)}, feeds{"x": counting(3, 2, 1)}
	wantY(t, measured(int64s("first", 0), graphNode("Gather", "sizes first", "y")), one, tensor.Shape{1}, 2)
	wantY(t, measured(graphNode("Reshape", "x sizes", "y")), one, tensor.Shape{2}, 1, 2)
	computed := slices.Concat(graphNode("Abs", "sizes", "a"), graphNode("Reshape", "x a", "r"))
	for _, copied := range []wire{graphNode("Reshape", "x sizes", "r"), computed} {
		doc := measured(copied, graphNode("Flatten", "r", "y"))
		wantY(t, doc, three, tensor.Shape{3, 2}, 1, 2, 3, 4, 5, 6)
		_, err := compute(t, doc, one)
		testgraph.WantError(t, err, "built for rank 2")
	}
}

func TestAGuessedRankIsRightOrRefused(t *testing.T) {
	after := func(nodes ...wire) *model.Document {
		shapeless := nested(11, words(1, "x"), nested(2, nested(1, varints(1, int(proto.Float32)))))
		doc, _ := imported(t, modelOf(17, shapeless, slices.Concat(nodes...), graphOutputs("y")))
		return doc
	}
	cube := feeds{"x": counting(1, 2, 2)}
	wantY(t, after(int64s("last", -1), graphNode("ReduceSum", "x last", "y")), cube, tensor.Shape{1, 2, 1}, 3, 7)

	// The last axis is counted from the front, as axis 1.
	doc := after(graphNode("Neg", "x", "minus"), int64s("k", 1), graphNode("TopK", "minus k", "y indices"))
	wantY(t, doc, feeds{"x": counting(2, 2)}, tensor.Shape{2, 1}, -1, -3)
	_, err := compute(t, doc, cube)
	testgraph.WantError(t, err, `"y`, "built for rank 2")
}

package onnx

import (
	"math/rand/v2"
	"testing"

	"github.com/gradwire/gradwire/internal/test/testgraph"
	"github.com/gradwire/gradwire/onnx/internal/proto"
	"github.com/gradwire/gradwire/tensor"
)

func TestBranchesMayDifferInSize(t *testing.T) {
	doc, _ := imported(t, modelOf(17, floatInput("x", "N"), graphInput("twice", proto.Bool, ""), graphOutputs("y"),
		graphNode("If", "twice", "y",
			graphAttr("then_branch", graphNode("Concat", "x x", "y", intAttr("axis", 0)), graphOutputs("y")),
			graphAttr("else_branch", graphOutputs("x")))))
	wantY(t, doc, feeds{"x": counting(2), "twice": tensor.Scalar(true)}, tensor.Shape{4}, 1, 2, 1, 2)
	wantY(t, doc, feeds{"x": counting(3), "twice": tensor.Scalar(false)}, tensor.Shape{3}, 1, 2, 3)
}

// squeezeIfOne is how PyTorch writes squeeze(1) for a size that it does not know.
func squeezeIfOne(dims string) wire {
	return modelOf(17, floatInput("x", dims), int64s("one", 1), graphOutputs("y"),
		graphNode("Shape", "x", "shape"), graphNode("Gather", "shape one", "size"), graphNode("Equal", "size one", "single"),
		graphNode("If", "single", "y",
			graphAttr("then_branch", graphNode("Squeeze", "x one", "less"), graphOutputs("less")),
			graphAttr("else_branch", graphNode("Identity", "x", "same"), graphOutputs("same"))))
}

func TestShapesChooseBetweenRanks(t *testing.T) {
	doc, _ := imported(t, squeezeIfOne("N 1"))
	wantY(t, doc, feeds{"x": counting(3, 1)}, tensor.Shape{3}, 1, 2, 3)
	doc, _ = imported(t, squeezeIfOne("1 2"))
	wantY(t, doc, feeds{"x": counting(1, 2)}, tensor.Shape{1, 2}, 1, 2)

	doc, _ = imported(t, squeezeIfOne("1 W"))
	wantY(t, doc, feeds{"x": counting(1, 2)}, tensor.Shape{1, 2}, 1, 2)
	wantY(t, doc, feeds{"x": counting(1, 1)}, tensor.Shape{1}, 1)
}

func TestAFedValueChoosesBetweenRanks(t *testing.T) {
	summedIf := func(after wire) wire {
		return modelOf(17, floatInput("x", "2 2"), graphInput("sum", proto.Bool, ""), int64s("one", 1), graphOutputs("y"),
			graphNode("If", "sum", "chosen",
				graphAttr("then_branch", graphNode("ReduceSum", "x one", "rows", intAttr("keepdims", 0)), graphOutputs("rows")),
				graphAttr("else_branch", graphNode("Identity", "x", "same"), graphOutputs("same"))),
			after)
	}
	yes, no := feeds{"x": counting(2, 2), "sum": tensor.Scalar(true)}, feeds{"x": counting(2, 2), "sum": tensor.Scalar(false)}
	doc, _ := imported(t, summedIf(graphNode("Neg", "chosen", "y")))
	wantY(t, doc, yes, tensor.Shape{2}, -3, -7)
	wantY(t, doc, no, tensor.Shape{2, 2}, -1, -2, -3, -4)

	doc, _ = imported(t, summedIf(graphNode("ReduceMax", "chosen", "y", intAttr("keepdims", 0))))
	wantY(t, doc, yes, tensor.Shape{}, 7)
	wantY(t, doc, no, tensor.Shape{}, 4)

	// Its axis is counted for one rank, so the other must not pass for right.
	doc, _ = imported(t, summedIf(graphNode("Flatten", "chosen", "y", intAttr("axis", -1))))
	wantY(t, doc, yes, tensor.Shape{1, 2}, 3, 7)
	if problems := check(doc, no).Problems; len(problems) != 1 {
		t.Errorf("the other rank gives the problems %v", problems)
	}
}

func TestADeadBranchNeedNotFitTheData(t *testing.T) {
	doc, _ := imported(t, modelOf(17, floatInput("x", "N"), graphInput("pair", proto.Bool, ""), int64s("two", 2), graphOutputs("y"),
		graphNode("If", "pair", "y",
			graphAttr("then_branch", graphNode("Reshape", "x two", "both"), graphOutputs("both")),
			graphAttr("else_branch", graphNode("Neg", "x", "less"), graphOutputs("less")))))
	wantY(t, doc, feeds{"x": counting(3), "pair": tensor.Scalar(false)}, tensor.Shape{3}, -1, -2, -3)
	wantY(t, doc, feeds{"x": counting(2), "pair": tensor.Scalar(true)}, tensor.Shape{2}, 1, 2)
}

func loopModel(step wire) wire {
	return modelOf(17, floatInput("x", "N"), graphInput("count", proto.Int64, ""), graphOutputs("y"), step)
}

func loopBody(nodes wire, outputs string) wire {
	return graphAttr("body", graphInput("i", proto.Int64, ""), graphInput("count", proto.Bool, ""), floatInput("v", "?"),
		nodes, graphOutputs(outputs))
}

func TestLoopStacksItsOutputs(t *testing.T) {
	doc, _ := imported(t, loopModel(graphNode("Loop", "count - x", "last y", loopBody(graphNode("Mul", "v x", "next"), "count next next"))))
	wantY(t, doc, feeds{"x": counting(2), "count": tensor.Scalar[int64](3)}, tensor.Shape{3, 2}, 1, 4, 1, 8, 1, 16)

	checked := check(doc, feeds{"x": counting(2), "count": tensor.Scalar[int64](2)})
	found := testgraph.Find(t, checked, "y", "x")
	testgraph.Want(t, testgraph.Run(t, checked.Feeds, testgraph.Gradients(t, found[0].Sum(), found[1])...)[0], 5, 16)

	results, err := compute(t, doc, feeds{"x": counting(2), "count": tensor.Scalar[int64](0)})
	if err != nil || results["y"].Shape()[0] != 0 {
		t.Errorf("no passes give %v, %v", results, err)
	}
}

func TestCarryMayGrow(t *testing.T) {
	doc, _ := imported(t,
		loopModel(graphNode("Loop", "count - x", "y", loopBody(graphNode("Concat", "v x", "next", intAttr("axis", 0)), "count next"))))
	wantY(t, doc, feeds{"x": counting(2), "count": tensor.Scalar[int64](2)}, tensor.Shape{6}, 1, 2, 1, 2, 1, 2)
}

func TestRecurrentLayerStopsAtEachLength(t *testing.T) {
	ones := tensor.Must(tensor.New([]float32{1, 1}, 2, 1, 1))
	doc, _ := imported(t,
		modelOf(17, floatInput("x", "T N 1"), initializer("w", ones), initializer("lengths", tensor.Vector[int32](2, 1)), graphOutputs("y"),
			graphNode("RNN", "x w w - lengths", "y", textAttr("direction", "bidirectional"),
				nested(5, words(1, "activations"), words(9, "Relu Relu")))))
	wantY(t, doc, feeds{"x": counting(2, 2, 1)}, tensor.Shape{2, 2, 2, 1}, 1, 2, 4, 2, 4, 0, 3, 0)
}

func TestMemoryLayerDifferentiatesTwice(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	noise := func(name string, sizes ...int) wire {
		return initializer(name, testgraph.Noise(random, tensor.Float64, sizes...))
	}
	doc, _ := imported(t,
		modelOf(17, noise("x", 3, 1, 2), noise("w", 1, 4, 2), noise("r", 1, 4, 1), graphNode("LSTM", "x w r", "y"), graphOutputs("y")))
	found := testgraph.Find(t, check(doc, nil), "y", "x", "r")
	testgraph.Must(t, testgraph.Differences(t, 2, testgraph.Weighted(found[0]), found[1:]...))
}

package onnx

import (
	"slices"
	"strings"
	"testing"

	"github.com/gradwire/gradwire/internal/test/testgraph"
	"github.com/gradwire/gradwire/onnx/internal/proto"
	"github.com/gradwire/gradwire/tensor"
)

func whole(name string, n int64) wire { return initializer(name, tensor.Scalar(n)) }

// bodyOf writes a Loop's body, whose first two inputs are i and going.
func bodyOf(carries, results string, nodes ...wire) wire {
	var inputs wire
	for name := range strings.FieldsSeq("i going " + carries) {
		inputs = append(inputs, nested(11, words(1, name))...)
	}
	return graphAttr("body", inputs, slices.Concat(nodes...), graphOutputs("going "+results))
}

func TestALoopThatNoWhileCanHoldIsWrittenOut(t *testing.T) {
	// The first pass has nothing to join, as in PyTorch's as_strided.
	joins := graphNode("If", "first", "z",
		graphAttr("then_branch", graphNode("Identity", "x", "a"), graphOutputs("a")),
		graphAttr("else_branch", graphNode("ConcatFromSequence", "list", "b", intAttr("axis", 0)), graphOutputs("b")))
	doc, notes := imported(t, modelOf(18, floatInput("x", "N"), whole("count", 3), whole("zero", 0), graphOutputs("y"),
		graphNode("SequenceEmpty", "", "none"),
		graphNode("Loop", "count - none", "all", bodyOf("list", "longer",
			graphNode("Equal", "i zero", "first"), joins, graphNode("Add", "z z", "twice"),
			graphNode("SequenceInsert", "list twice", "longer"))),
		graphNode("SequenceAt", "all minus", "y"), whole("minus", -1)))
	if wantY(t, doc, feeds{"x": counting(2)}, tensor.Shape{4}, 4, 8, 8, 16); len(notes) > 0 {
		t.Errorf("the notes are %q", notes)
	}

	doc, _ = imported(t, modelOf(18, floatInput("x", "N"), whole("count", 2), int64s("axes", 0), graphOutputs("y steps"),
		graphNode("Loop", "count - x", "y steps", bodyOf("v", "deeper i", graphNode("Unsqueeze", "v axes", "deeper")))))
	wantY(t, doc, feeds{"x": counting(3)}, tensor.Shape{1, 1, 3}, 1, 2, 3)
	results, err := compute(t, doc, feeds{"x": counting(3)})
	testgraph.Must(t, err)
	testgraph.Want(t, results["steps"], 0, 1)
}

func TestNestedLoopsAreNotWrittenOutWithoutEnd(t *testing.T) {
	loop := graphNode("Identity", "list", "out")
	for range 8 {
		loop = graphNode("Loop", "count - list", "out", bodyOf("list", "out", loop))
	}
	doc, notes := imported(t, modelOf(18, whole("count", 100), graphOutputs("out"), graphNode("SequenceEmpty", "", "list"), loop))
	if len(doc.Nodes) > 10*mostUnrolled || len(notes) == 0 {
		t.Errorf("there are %d nodes, with the notes %q", len(doc.Nodes), notes)
	}
}

func TestASequenceThatLeavesTheModelStaysOneNode(t *testing.T) {
	doc, _ := imported(t, modelOf(18, floatInput("x", "2 N"), graphOutputs("y list"), whole("one", 1),
		graphNode("SplitToSequence", "x", "list", intAttr("keepdims", 0)), graphNode("SequenceAt", "list one", "y")))
	if n := nodeOf(t, doc, "list"); n.Op != "SequenceConstruct" || len(n.Inputs) != 2 || len(check(doc, nil).Problems) != 1 {
		t.Errorf("got %s", doc.Encode())
	}
}

func TestFloatsThatStandForSizesAreNotTrained(t *testing.T) {
	doc, _ := imported(t, modelOf(18, initializer("w", counting(2)), initializer("size", counting(2)), graphOutputs("y"),
		graphNode("Concat", "size size", "sizes", intAttr("axis", 0)), graphNode("Cast", "sizes", "shape", intAttr("to", int(proto.Int64))),
		graphNode("Cast", "w", "unused", intAttr("to", int(proto.Int64))), graphNode("Expand", "w shape", "y")))
	if nodeOf(t, doc, "size").Attrs["trainable"] != nil || nodeOf(t, doc, "w").Attrs["trainable"] == nil {
		t.Errorf("got %s", doc.Encode())
	}
}

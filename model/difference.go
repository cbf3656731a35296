package model

import (
	"bytes"
	"encoding/json"
	"maps"
	"reflect"
	"slices"

	"github.com/gradwire/gradwire/internal/format/notation"
	"github.com/gradwire/gradwire/tensor"
)

// Aspect is a way in which two nodes can differ. Aspects combine with |, and each field of a Node belongs to one.
type Aspect uint32

// The aspects of a node.
const (
	AspectID Aspect = 1 << iota
	AspectOp
	// AspectAttrs is the attributes as they are written, apart from white space.
	AspectAttrs
	// AspectWiring is the inputs, and the conditions, outputs and numbers of nodes of the bodies.
	AspectWiring
	// AspectTypes is the types that are recorded for an unknown op.
	AspectTypes
	// AspectValue is the type and elements of the stored value. Comparing them may read both values whole.
	AspectValue
	// AspectLiteral is which Literal holds the value. It costs nothing to compare, and suits two versions of one document.
	AspectLiteral
	// AspectMode takes the place of those two for a Mode variable, whose value says whether the graph trains.
	AspectMode
	// AspectTraining is Init, Frozen, Mode and Updates.
	AspectTraining
	// AspectData is the files that feed the node.
	AspectData
	// AspectMetadata is OutputNames, Origin and the members that this version does not know.
	AspectMetadata
	// AspectView is how the node is shown and where the debugger stops, with the notes, the folding and the outputs' names of a body.
	AspectView

	// AspectsOfChecking are those that a check depends on. Where none differs, two versions of a node compute the same.
	AspectsOfChecking = AspectID | AspectOp | AspectAttrs | AspectWiring | AspectTypes | AspectLiteral | AspectMode
)

// Differences returns those of the given aspects in which two nodes differ. The nodes in their bodies count too, paired by
// position. Wires are compared by id, so nodes from documents with other ids must be renamed to match first.
func Differences(a, b *Node, among Aspect) (found Aspect) {
	if a == b {
		return 0
	}
	for _, aspect := range aspects {
		if among&aspect.Aspect != 0 && !aspect.same(a, b) {
			found |= aspect.Aspect
		}
	}
	for i := range min(len(a.Bodies), len(b.Bodies)) {
		found |= BodyDifferences(a.Bodies[i], b.Bodies[i], among&^found)
	}
	return found
}

// BodyDifferences is Differences for two bodies, or for the top levels of two documents.
func BodyDifferences(a, b *Body, among Aspect) (found Aspect) {
	if a == b {
		return 0
	}
	if len(a.Nodes) != len(b.Nodes) || !a.Condition.SameValue(b.Condition) || !slices.EqualFunc(a.Outputs, b.Outputs, Ref.SameValue) {
		found |= AspectWiring
	}
	sameName := func(a, b Ref) bool { return a.Name == b.Name }
	if !slices.Equal(a.Notes, b.Notes) || !slices.EqualFunc(a.Outputs, b.Outputs, sameName) ||
		a.Folding.Weights != b.Folding.Weights || !slices.Equal(a.Folding.Groups, b.Folding.Groups) {
		found |= AspectView
	}
	for i := range min(len(a.Nodes), len(b.Nodes)) {
		found |= Differences(a.Nodes[i], b.Nodes[i], among&^found)
	}
	return found & among
}

var aspects = []struct {
	Aspect
	same func(a, b *Node) bool
}{
	{AspectID, func(a, b *Node) bool { return a.ID == b.ID }},
	{AspectOp, func(a, b *Node) bool { return a.Op == b.Op }},
	{AspectAttrs, func(a, b *Node) bool { return maps.EqualFunc(a.Attrs, b.Attrs, sameJSON) }},
	{AspectWiring, func(a, b *Node) bool { return slices.Equal(a.Inputs, b.Inputs) && len(a.Bodies) == len(b.Bodies) }},
	{AspectTypes, func(a, b *Node) bool { return slices.EqualFunc(a.Types, b.Types, sameType) }},
	{AspectValue, func(a, b *Node) bool { return a.Mode || sameValue(a, b) }},
	{AspectLiteral, func(a, b *Node) bool { return a.Mode || a.Value == b.Value }},
	{AspectMode, func(a, b *Node) bool { return !a.Mode || sameValue(a, b) }},
	{AspectTraining, func(a, b *Node) bool {
		return reflect.DeepEqual(a.Init, b.Init) && a.Frozen == b.Frozen && a.Mode == b.Mode && slices.Equal(a.Updates, b.Updates)
	}},
	{AspectData, func(a, b *Node) bool {
		return reflect.DeepEqual([]*Feed{a.Feed, a.TrainingData, a.ValidationData}, []*Feed{b.Feed, b.TrainingData, b.ValidationData})
	}},
	{AspectMetadata, func(a, b *Node) bool {
		return slices.Equal(a.OutputNames, b.OutputNames) && reflect.DeepEqual(a.Origin, b.Origin) &&
			maps.EqualFunc(a.unknown, b.unknown, sameJSON)
	}},
	{AspectView, func(a, b *Node) bool {
		return a.Group == b.Group && a.Watched == b.Watched &&
			reflect.DeepEqual(a.Position, b.Position) && reflect.DeepEqual(a.Breakpoint, b.Breakpoint)
	}},
}

func sameJSON(a, b json.RawMessage) bool {
	return bytes.Equal(a, b) || bytes.Equal(notation.OneLine(a), notation.OneLine(b))
}

func sameType(a, b Type) bool {
	return a.DType == b.DType && a.Stack == b.Stack && slices.Equal(a.Shape, b.Shape)
}

// sameValue compares values bit for bit. One that cannot be read is the same only as itself.
func sameValue(a, b *Node) bool {
	if a.Value == b.Value || a.Value == nil || b.Value == nil {
		return a.Value == b.Value
	}
	read := func(n *Node) *tensor.Tensor {
		dtype, _ := n.Declared()
		t, _ := n.Value.Tensor(dtype) // checking reports it
		return t
	}
	x, y := read(a), read(b)
	return x != nil && y != nil && x.DType() == y.DType() && x.Shape().Equal(y.Shape()) && bytes.Equal(x.Bytes(), y.Bytes()) &&
		x.Verify() == nil && y.Verify() == nil
}

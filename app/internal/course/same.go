package course

import (
	"maps"
	"reflect"
	"slices"

	"github.com/gradwire/gradwire/model"
)

// Same reports whether two documents train alike: they differ at most in how they are shown and where they stop.
func Same(a, b *model.Document) bool {
	return a == b || maps.Equal(a.Dims, b.Dims) && reflect.DeepEqual(a.Training, b.Training) && sameBody(&a.Body, &b.Body)
}

func sameBody(a, b *model.Body) bool {
	return a == b || a.Condition.SameValue(b.Condition) && slices.EqualFunc(a.Outputs, b.Outputs, model.Ref.SameValue) && slices.EqualFunc(a.Nodes, b.Nodes, sameNode)
}

func sameNode(a, b *model.Node) bool {
	if a == b {
		return true
	}
	bare := func(n *model.Node) *model.Node {
		n = n.Clone()
		n.Position, n.Breakpoint, n.Watched, n.Group, n.Bodies, n.Value = nil, nil, false, "", nil, nil
		return n
	}
	// Training sets the mode for itself.
	return (a.Value == b.Value || a.Mode) && reflect.DeepEqual(bare(a), bare(b)) && slices.EqualFunc(a.Bodies, b.Bodies, sameBody)
}

package layer

import (
	"slices"

	"github.com/gradwire/gradwire/model"
)

// Carry makes in doc the changes of value that lead from before to after. doc is an edit of before:
// a variable that it has renamed is followed, and one that it has given another value or shape keeps that.
func Carry(doc, before, after *model.Document) *model.Document {
	old, changed, present := variablesByID(before), variablesByID(after), variablesByID(doc)
	moved := map[*model.Literal]model.NodeID{}
	for key, n := range old {
		if present[key] == nil && n.Value != nil {
			moved[n.Value] = key
		}
	}
	return ChangeVariables(doc, func(place model.Place, n *model.Node) *model.Node {
		key := place.NodeID(n.ID)
		if old[key] == nil {
			key = moved[n.Value]
		}
		from, to := old[key], changed[key]
		if from == nil || to == nil || from.Value == to.Value || n.Value != from.Value || (n.Feed == nil) != (from.Feed == nil) {
			return n
		}
		return holding(n, to)
	})
}

// Revert takes back in doc the changes of value that lead from before to after, whatever those variables hold now.
func Revert(doc, before, after *model.Document) *model.Document {
	old, changed := variablesByID(before), variablesByID(after)
	return ChangeVariables(doc, func(place model.Place, n *model.Node) *model.Node {
		if from, to := old[place.NodeID(n.ID)], changed[place.NodeID(n.ID)]; from != nil && to != nil && from.Value != to.Value {
			return holding(n, from)
		}
		return n
	})
}

// holding returns n with the value of source, if they have one type.
func holding(n, source *model.Node) *model.Node {
	dtype, dims := n.Declared()
	if own, shape := source.Declared(); own != dtype || !slices.Equal(dims, shape) {
		return n
	}
	n = n.Clone()
	n.Value, n.Feed = source.Value, source.Feed
	return n
}

func variablesByID(doc *model.Document) map[model.NodeID]*model.Node {
	found := map[model.NodeID]*model.Node{}
	ChangeVariables(doc, func(place model.Place, n *model.Node) *model.Node {
		found[place.NodeID(n.ID)] = n
		return n
	})
	return found
}

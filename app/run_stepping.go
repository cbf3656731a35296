package app

import (
	"slices"

	"github.com/gradwire/gradwire/internal/debugger"
	"github.com/gradwire/gradwire/model"
)

// arrivalOf returns where a move ends, if the way that the graph is drawn has a say in that, and otherwise nil.
func (e *editor) arrivalOf(move debugger.Move) func(*model.Entry) bool {
	switch from := e.run.next; {
	case from == nil:
	case move == debugger.Out && from.Node.Group != "":
		return debugger.Outside(from.Scope, from.Node.Group)
	case move == debugger.Over && slices.Equal(from.Scope.Place, e.place):
		hidden := e.passedOver(from)
		return func(next *model.Entry) bool { return len(next.Scope.Place) <= len(from.Scope.Place) && !hidden[next] }
	}
	return nil
}

// passedOver returns the nodes at which a step over does not stop, since it would
// seem not to have moved: folded weights, and the rest of the group that it is in.
func (e *editor) passedOver(from *model.Entry) map[*model.Entry]bool {
	hidden := map[*model.Entry]bool{}
	for _, entry := range from.Scope.Entries {
		if box := e.diagram.Box(entry.Node.ID); box == nil || box.Group != "" && box == e.diagram.Showing(from.Node.ID) && entry != from {
			hidden[entry] = true
		}
	}
	return hidden
}

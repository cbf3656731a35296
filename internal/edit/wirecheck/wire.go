package wirecheck

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/gradwire/gradwire/internal/edit"
	"github.com/gradwire/gradwire/internal/edit/find"
	"github.com/gradwire/gradwire/model"
	"github.com/gradwire/gradwire/ops"
)

// FromOutput returns a function that says why an input of the body at place would not accept from, or
// nil if it would. Make one when a drag starts, and ask it about each port in view.
func FromOutput(checked *model.Checked, place model.Place, from model.Ref) func(to edit.Input) error {
	scope := checked.At(place)
	upstream := edit.SetOf(find.Upstream(scope, from.Node))
	return func(to edit.Input) error {
		if upstream[to.Node] {
			return cycle(from.Node, to.Node)
		}
		return refusal(checked, scope, from, to)
	}
}

// FromInput is FromOutput for a wire that is dragged from an input.
func FromInput(checked *model.Checked, place model.Place, to edit.Input) func(from model.Ref) error {
	scope := checked.At(place)
	downstream := edit.SetOf(find.Downstream(scope, to.Node))
	return func(from model.Ref) error {
		if downstream[from.Node] {
			return cycle(from.Node, to.Node)
		}
		return refusal(checked, scope, from, to)
	}
}

func cycle(from, to string) error {
	if from == to {
		return errors.New("a node cannot feed itself")
	}
	return fmt.Errorf("that would make a cycle: %q depends on %q", from, to)
}

// refusal judges types alone. What is not known yet is no reason to refuse.
func refusal(checked *model.Checked, scope *model.Scope, from model.Ref, to edit.Input) error {
	value, e := Operand(scope, from), scope.Owner
	if to.Node != "" {
		e = scope.Resolve(to.Node)
	}
	switch {
	case !value.Wired || e == nil:
		return nil
	case len(e.Bodies) > 0:
		return refusalByTrial(checked, scope, from, to, e)
	}
	_, err := outputsWith(checked, e, to.Port, value)
	return err
}

// outputsWith returns the outputs that e would have with value on a port, which are nil if they cannot be told, or why it refuses.
func outputsWith(checked *model.Checked, e *model.Entry, port int, value ops.Operand) ([]ops.Operand, error) {
	if !ops.Registered(e.Node.Op) || !value.Wired || port < 0 {
		return nil, nil
	}
	q, err := About(e.Node, checked.Sizes)
	if err != nil {
		return nil, nil // a fault in its attributes, which no wire mends
	}
	inputs := Operands(e)
	inputs = append(inputs, make([]ops.Operand, max(port+1-len(inputs), 0))...)
	inputs[port] = value
	answer, refused := q.Complete(inputs)
	switch {
	case refused == nil:
		return answer.Outputs, nil
	case !q.accepts(port, value):
		declared, exists := q.Def.Port(port)
		if !exists {
			return nil, fmt.Errorf("%s has no input %d", q.Def.Name, port)
		}
		return nil, fmt.Errorf("%s must be %v, not %v", declared.Name, declared.Accepts, value.Type)
	case refused == errUnsure, refused.Port != port && (q.lacksAttr() || q.failsWithout(inputs, port, refused)):
		return nil, nil
	}
	return nil, refused.Err
}

func (q *Question) lacksAttr() bool {
	return slices.ContainsFunc(q.Def.Attrs, func(attr ops.AttrDef) bool { return attr.Required && q.attrs[attr.Name] == nil })
}

// failsWithout reports whether the node has the same fault whatever is on a port.
func (q *Question) failsWithout(inputs []ops.Operand, port int, fault *ops.Error) bool {
	inputs = slices.Clone(inputs)
	inputs[port] = ops.Operand{}
	_, err := q.Complete(inputs)
	return err != nil && err.Error() == fault.Error()
}

// refusalByTrial makes the edit, since what a loop or case accepts depends on all that is in it.
func refusalByTrial(checked *model.Checked, scope *model.Scope, from model.Ref, to edit.Input, owner *model.Entry) error {
	value, now := Operand(scope, from), Operand(scope, to.Source(scope.Body))
	if owner.Cause == nil && now.Wired && now.Fits(value.Type) {
		return nil
	}
	tried := checked.After(edit.Wire(checked.Document, scope.Place, from, to))
	after := tried.Entry(owner.ID())
	for _, problem := range tried.Problems {
		inside := problem.Entry
		for inside != nil && inside != after {
			inside = inside.Scope.Owner
		}
		if inside == nil || isUnfinished(problem) {
			continue
		}
		// An old problem counts only where the same wire is its cause.
		isOld := slices.ContainsFunc(checked.Problems, func(old *model.Problem) bool { return old.Error() == problem.Error() })
		if isOld && (!now.Wired || problem.Entry != after || problem.Port != to.Port) {
			continue
		}
		if problem.Entry == after {
			return errors.New(strings.TrimPrefix(problem.Message, after.Node.Op+": "))
		}
		return problem
	}
	return nil
}

// isUnfinished reports whether a problem says no more than that another wire is still to come.
func isUnfinished(problem *model.Problem) bool {
	e := problem.Entry
	if port := problem.Port; port >= 0 {
		return port >= len(e.Node.Inputs) || e.Node.Inputs[port].Node == ""
	}
	return slices.ContainsFunc(e.Node.Bodies, func(b *model.Body) bool {
		return slices.Contains(b.Outputs, model.Ref{}) || len(b.Outputs) != len(e.Node.Bodies[0].Outputs) ||
			e.Node.Is(ops.Loop) && b.Condition.Node == ""
	})
}

// OnWire returns the port and the output by which a node of the body would best go on
// the wire that ends at an input, as edit.Insert takes them, or why it cannot.
func OnWire(checked *model.Checked, place model.Place, id string, on edit.Input) (port, output int, err error) {
	scope := checked.At(place)
	e, from := scope.Resolve(id), on.Source(scope.Body)
	switch {
	case e == nil || e.Scope != scope || from.Node == "":
		return 0, 0, fmt.Errorf("%q and the wire are not in one body", id)
	case slices.Contains(find.Upstream(scope, from.Node), id):
		return 0, 0, cycle(from.Node, id)
	case slices.Contains(find.Upstream(scope, id), on.Node):
		return 0, 0, cycle(id, on.Node)
	}
	port, err = -1, fmt.Errorf("%q has no free input", id)
	for k, free := range freePorts(e.Node) {
		if len(e.Bodies) > 0 {
			return free, max(free-edit.FirstResultPort(e.Node), 0), nil
		}
		outputs, refused := outputsWith(checked, e, free, Operand(scope, from))
		if refused != nil {
			if k == 0 {
				err = refused
			}
			continue
		}
		if port < 0 && (k == 0 || outputs != nil) {
			port = free
		}
		for i, out := range outputs {
			if goesOn(checked, scope, out, on) {
				return free, i, nil
			}
		}
	}
	if port >= 0 {
		return port, 0, nil // what follows will have a problem, which the user may be about to mend
	}
	return 0, 0, err
}

func goesOn(checked *model.Checked, scope *model.Scope, value ops.Operand, to edit.Input) bool {
	if e := scope.Resolve(to.Node); e != nil && len(e.Bodies) == 0 {
		_, err := outputsWith(checked, e, to.Port, value)
		return err == nil
	}
	return value.Fits(Operand(scope, to.Source(scope.Body)).Type)
}

// freePorts lists a node's unwired ports for data. A case's index comes last.
func freePorts(n *model.Node) (free []int) {
	def, err := ops.Lookup(n.Op)
	if err != nil {
		return []int{len(n.Inputs)}
	}
	for i := range max(len(n.Inputs)+1, len(def.Inputs)) {
		port, exists := def.Port(i)
		if exists && (i >= len(n.Inputs) || n.Inputs[i].Node == "") && (!port.Optional || port.Variadic) {
			free = append(free, i)
		}
	}
	if n.Is(ops.Branch) && free[0] == 0 {
		free = append(free[1:], 0)
	}
	return free
}

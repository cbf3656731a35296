package model

import (
	"fmt"
	"slices"

	"github.com/gradwire/gradwire/ops"
	"github.com/gradwire/gradwire/tensor"
)

// An unknown op cannot run, but the graph beyond it can still be checked if the
// file records its types, and can run if it is fed. In the checked graph, a
// variable stands in for each of its outputs.

// Feedable reports whether the node takes data: a variable does, and so does the first output of an unknown op.
func (n *Node) Feedable() bool {
	return n.Op == "variable" || !ops.Registered(n.Op)
}

// Output returns an output of a node whose Op is set.
func (e *Entry) Output(i int) ops.Value {
	if i > 0 && i < len(e.standIns) {
		return e.standIns[i]
	}
	return e.Op.Output(i)
}

// standInDims names each size that is known only at run time, so that data can give it one.
func (n *Node) standInDims(output int) ops.Dims {
	dims := slices.Clone(n.Types[output].Shape)
	for axis, dim := range dims {
		if dim.Size == tensor.Unknown {
			dims[axis] = ops.Dim{Name: fmt.Sprintf("%s:%d axis %d", n.ID, output, axis)}
		}
	}
	return append(ops.Dims{}, dims...)
}

// standIn checks an unknown op as variables, and reports whether it could.
func (c *checker) standIn(e *Entry) bool {
	n, data := e.Node, e.data
	e.setStandIns(nil) // those of the previous check
	if e.def != nil || e.Cause != nil || data == nil && len(n.Types) == 0 ||
		slices.ContainsFunc(n.Types, func(t Type) bool { return t.Stack > 0 }) {
		return false
	}
	var standIns []ops.Value
	for output := range max(len(n.Types), 1) {
		spec := ops.Spec{Op: "variable", Attrs: ops.Attrs{}, FromDocument: true}
		if output < len(n.Types) {
			spec.Attrs = ops.Attrs{"dtype": ops.DType(n.Types[output].DType), "shape": n.standInDims(output)}
		}
		for spec.Name = fmt.Sprintf("%s:%d", n.ID, output); e.Scope.own(spec.Name) != nil; {
			spec.Name += "'"
		}
		if output == 0 {
			spec.Name, spec.Fed = n.ID, data
		}
		v := c.graph.Add(spec).Output(0)
		if v.Err() != nil {
			return false
		}
		standIns = append(standIns, v)
	}
	e.setStandIns(standIns)
	c.accept(e, standIns[0].Node())
	return true
}

func (e *Entry) setStandIns(standIns []ops.Value) {
	if len(standIns)+len(e.standIns) > 0 {
		own := *e.facts
		own.standIns, e.facts = standIns, &own
	}
}

func (c *checker) noteStandIn(e *Entry) {
	if len(e.standIns) == 0 {
		return
	}
	c.hasStandIns = true
	if n := e.Node; e.data != nil {
		c.Warnings = append(c.Warnings, &Problem{
			e, n.ID, -1, fmt.Sprintf("the op %q is unknown, so the data that is fed stands in for its result", n.Op),
		})
	}
}

// blockBeyondStandIns makes each unknown op that is not fed a problem. The
// nodes beyond it keep their types, and are blocked. It returns one such problem in s.
func (c *checker) blockBeyondStandIns(s *Scope, problems map[*Problem]bool) (found *Problem) {
	for _, i := range s.order() {
		e := s.Entries[i]
		if len(e.standIns) > 0 && e.data == nil {
			e.fail(-1, fmt.Errorf("unknown op %q: feed it data to run what comes after it", e.Node.Op))
			problems[e.Cause] = true
		}
		for needed := range e.Needs() {
			if e.Cause == nil && len(e.standIns) == 0 && problems[needed.Cause] {
				e.Cause = needed.Cause
			}
		}
		for _, body := range e.Bodies {
			if inside := c.blockBeyondStandIns(body, problems); e.Cause == nil {
				e.Cause = inside
			}
		}
		if problems[e.Cause] {
			found = e.Cause
		}
	}
	return found
}

// verifyNoStandInBetween refuses a gradient that would have to pass an unknown op, whose part of it would be lost.
func (c *Checked) verifyNoStandInBetween(reached map[*ops.Node]bool, wrt []Ref) error {
	varied := map[*Entry]bool{}
	for _, ref := range wrt {
		varied[c.Top.own(ref.Node)] = true
	}
	for _, i := range c.Top.order() {
		e := c.Top.Entries[i]
		for needed := range e.Needs() {
			if !varied[needed] {
				continue
			}
			if varied[e] = true; slices.ContainsFunc(e.standIns, func(v ops.Value) bool { return reached[v.Node()] }) {
				return fmt.Errorf("node %q: the unknown op %q has no gradient rule", e.Title(), e.Node.Op)
			}
		}
	}
	return nil
}

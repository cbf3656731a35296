package diagram

import (
	"fmt"
	"slices"
	"strings"

	"github.com/gradwire/gradwire/internal/base/humanize"
	"github.com/gradwire/gradwire/internal/draw/render"
	"github.com/gradwire/gradwire/internal/draw/theme"
	"github.com/gradwire/gradwire/model"
)

// Outline returns what a node looks like on its own, before it is checked.
func Outline(n *model.Node) render.Node {
	return New(&model.Body{Nodes: []*model.Node{n}}).Boxes[0].outline()
}

func (b *Box) outline() render.Node {
	n := b.Members[len(b.Members)-1]
	node := render.Node{
		ID: b.ID, Title: ShortName(n.ID), Op: n.Op, Family: b.family, Outputs: make([]render.Output, len(b.Outputs)),
		HasBody: len(n.Bodies) > 0, IsGradient: b.isGradient(),
	}
	for _, member := range b.Members {
		node.Watched, node.Frozen = node.Watched || member.Watched, node.Frozen || member.Frozen
		if member.Breakpoint != nil {
			node.Breakpoint, node.Conditional = true, member.Breakpoint.Condition != "" || member.Breakpoint.Skip > 0
		}
	}
	node.Pos, _ = b.position()
	for _, in := range b.Inputs {
		node.Inputs = append(node.Inputs, in.Input)
	}
	switch origin := n.Origin; {
	case b.Group != "":
		node.Title, node.Op, node.HasBody = ShortName(b.Group), humanize.Count(len(b.Members), "node"), true
		if origin != nil && b.Group == "gradient/"+origin.Gradient {
			node.Title = "∇ " + ShortName(origin.Gradient)
		} else if origin != nil && origin.Operator != "" && b.Group != unusedGroup &&
			!slices.ContainsFunc(b.Members, func(m *model.Node) bool { return m.Group != b.Group }) {
			node.Title, node.Op = ShortName(b.Result().Node), origin.Operator
		}
	case node.IsGradient && strings.HasPrefix(n.ID, "d"+origin.Gradient+"/"):
		// These ids are long, and all begin alike.
		node.Title, node.Op = n.Op, "for "+ShortName(origin.Forward[len(origin.Forward)-1])
		if of := strings.TrimPrefix(n.ID, "d"+origin.Gradient+"/d"); slices.Contains(origin.GradientOf, of) {
			node.Title, node.Op = "∇ "+ShortName(of), n.Op
		}
	}
	return node
}

func (b *Box) isGradient() bool {
	origin := b.Members[len(b.Members)-1].Origin
	return origin != nil && len(origin.Forward) > 0
}

// Outputs describes a checked node's results.
func Outputs(entry *model.Entry) []render.Output {
	if entry.Op == nil {
		return slices.Repeat([]render.Output{{Type: "?"}}, PortsOf(entry.Node).Outputs)
	}
	call := entry.Op.Call()
	outputs := make([]render.Output, len(call.Outputs))
	for i, out := range call.Outputs {
		if outputs[i].Type, outputs[i].Kind = out.String(), theme.KindOf(out.DType); i < len(call.Def.Outputs) {
			outputs[i].Name = call.Def.Outputs[i]
		}
	}
	return outputs
}

// describe returns the whole of a box, with its types and problems, and with so many outputs.
func (d *Diagram) describe(box *Box, scope *model.Scope, outputs int) render.Node {
	n := box.outline()
	n.Outputs = box.describeOutputs(scope)
	for len(n.Outputs) < outputs {
		n.Outputs = append(n.Outputs, render.Output{Type: "?"})
	}
	for i, in := range box.Inputs {
		for _, ref := range in.From {
			source := scope.Resolve(ref.Node)
			if in.Held {
				d.describeHolding(&n, i, ref, scope, len(in.From) == 1)
			}
			if source != nil && source.Op != nil && len(in.From) == 1 {
				if types := source.Op.Call().Outputs; ref.Output >= 0 && ref.Output < len(types) {
					n.Inputs[i].Type, n.Inputs[i].Kind = types[ref.Output].String(), theme.KindOf(types[ref.Output].DType)
				}
			}
		}
	}
	for _, member := range box.Members {
		entry := scope.Resolve(member.ID)
		n.Stale = n.Stale || entry.Stale
		box.describeCause(&n, entry)
		if n.State != render.Problem && d.holdsFault(d.index[member.ID], scope) {
			n.State, n.Message = render.Problem, entry.Cause.Error()
		}
	}
	if box.Group == "" {
		n.Number = number(scope.Resolve(box.ID))
		if node := box.Members[0]; node.Group == unusedGroup && node.Value != nil && len(d.users.of(d.index[node.ID])) == 0 {
			n.Op = "unused " + n.Op // a group of one has no box to say so
		}
	}
	return n
}

// number returns the value of a scalar variable or constant that holds its own.
func number(entry *model.Entry) *render.Number {
	if entry.Node.Value == nil || entry.Node.Feed != nil || entry.Op == nil || len(entry.Op.Output(0).Type().Shape) > 0 {
		return nil
	}
	stored := entry.Op.Stored()
	if stored == nil || stored.Len() != 1 || !stored.DType().IsFloat() && !stored.DType().IsInteger() {
		return nil
	}
	return &render.Number{Value: stored.Float(0), Whole: !stored.DType().IsFloat()}
}

func (b *Box) describeOutputs(scope *model.Scope) (outputs []render.Output) {
	if b.Group == "" {
		return Outputs(scope.Resolve(b.ID))
	}
	for _, refs := range b.Outputs {
		out := render.Output{Type: "?"}
		if all := Outputs(scope.Resolve(refs[0].Node)); len(refs) > 1 {
			out.Type = fmt.Sprintf("%d more", len(refs))
		} else if refs[0].Output < len(all) {
			out.Type, out.Kind = all[refs[0].Output].Type, all[refs[0].Output].Kind
		}
		outputs = append(outputs, out)
	}
	return outputs
}

func (b *Box) describeCause(n *render.Node, entry *model.Entry) {
	switch cause := entry.Cause; {
	case cause == nil || n.State == render.Problem:
	case cause.Entry == entry && b.Group == "":
		n.State, n.Message = render.Problem, cause.Message
		if cause.Port >= 0 && cause.Port < len(n.Inputs) {
			n.Inputs[cause.Port].Wrong = true
		}
	case cause.Entry == entry || within(cause.Entry, entry):
		n.State, n.Message = render.Problem, "inside, at "+cause.ID+": "+cause.Message
		blamed := render.Port{Node: cause.ID, Index: cause.Port}
		if i := slices.IndexFunc(b.Inputs, func(in Input) bool { return slices.Contains(in.To, blamed) }); i >= 0 && cause.Entry == entry {
			if n.Inputs[i].Wrong = true; len(b.Inputs[i].From) == 0 {
				n.Message = fmt.Sprintf("input %s is not wired", b.Inputs[i].Name)
			}
		}
	default:
		n.State = render.Blocked
	}
}

// within reports whether inner lies in one of outer's bodies, at any depth.
func within(inner, outer *model.Entry) bool {
	for inner != nil && inner.Scope.Owner != outer {
		inner = inner.Scope.Owner
	}
	return inner != nil
}

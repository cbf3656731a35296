package onnx

import (
	"slices"

	"github.com/gradwire/gradwire/onnx/internal/proto"
	"github.com/gradwire/gradwire/ops"
	"github.com/gradwire/gradwire/tensor"
)

func init() { converters["If"] = branch }

// fill builds the inside of a body that has just been opened, and closes it even if the operator is refused.
func (c *call) fill(body *ops.Body, build func() (condition ops.Value, outputs values)) *ops.Body {
	outer := c.level
	c.level = &level{body: body, groups: map[string]int{}}
	var condition ops.Value
	var outputs values
	defer func() {
		body.Close(condition, outputs, c.level.named...)
		c.level = outer
	}()
	condition, outputs = build()
	return body
}

func (c *call) subgraph(name string) *proto.Graph {
	g := c.attribute(name).Graph
	if g == nil {
		refuse("it has no %s", name)
	}
	return g
}

// apply adds a subgraph's operators to the open body, and returns its outputs.
func (c *call) apply(g *proto.Graph, inputs ...ops.Value) values {
	s := c.scope.enter(g)
	return c.solidOutputs(s, g, c.inPlace(s, g, inputs))
}

// inPlace adds a subgraph's operators in the scope s. Its results may be tokens.
func (c *call) inPlace(s *scope, g *proto.Graph, inputs values) values {
	if len(inputs) != len(g.Inputs) {
		refuse("its body has %d inputs, not %d", len(g.Inputs), len(inputs))
	}
	for i, info := range g.Inputs {
		c.name(s, info.Name, inputs[i])
	}
	for _, t := range g.Initializers {
		c.addInitializer(s, t, nil)
	}
	for _, n := range g.Nodes {
		c.addOperator(s, n)
	}
	results := s.results(g)
	for i, v := range results {
		results[i] = c.pinned(v)
	}
	return results
}

func (c *call) choice(index ops.Value, bodies ...*ops.Body) values {
	return checked(c.graph.Add(ops.Spec{Op: "case", Attrs: ops.Attrs{"lazy": ops.Bool(true)}, Inputs: values{index}, Bodies: bodies}).
		Output(0)).Node().Outputs()
}

// arm builds one branch. The results that vary marks get sizes that are unknown until it runs.
func (c *call) arm(g *proto.Graph, vary map[int]bool) *ops.Body {
	return c.fill(c.graph.OpenBranch(), func() (_ ops.Value, results values) {
		results = c.apply(g)
		for i := range vary {
			results[i] = varying(results[i])
		}
		return ops.Value{}, results
	})
}

func branch(c *call) values {
	condition, graphs := c.in(0), []*proto.Graph{c.subgraph("else_branch"), c.subgraph("then_branch")}
	if f := c.scope.frame; f != nil && f.isPass && len(known(condition)) == 1 {
		// In one pass of a loop, the other branch may make no sense.
		g := graphs[known(as(condition, tensor.Bool))[0]]
		return c.inPlace(c.scope.enter(g), g, nil)
	}
	undo, kept := c.checkpoint(), c.kept
	otherwise, then := c.arm(graphs[0], nil), c.arm(graphs[1], nil)
	sameRanks := slices.EqualFunc(otherwise.Outputs(), then.Outputs(), func(a, b ops.Value) bool { return rank(a) == rank(b) })
	if !sameRanks || c.kept > kept {
		probed := c.probe(condition)
		fixed := condition.Node().Call().Outputs[condition.Index()].Known != nil
		if c.kept == kept && !fixed && foreseeable(condition) {
			// The branch that is expected goes last, where it gives the types that the rest is built for.
			if c.givesLoose = true; probed != nil && probed.Len() == 1 && probed.Float(0) == 0 {
				return c.choice(not(condition), then, otherwise)
			}
			return c.choice(condition, otherwise, then)
		}
		if probed != nil && probed.Len() == 1 {
			undo()
			return c.liveBranch(graphs, probed.Float(0) != 0)
		}
	}
	if !sameRanks {
		refuse("its branches give results of different ranks, and its condition depends on data")
	}
	vary := map[int]bool{}
	for i, result := range then.Outputs() {
		a, b := shape(result), shape(otherwise.Outputs()[i])
		if !a.Equal(b) || !a.Known() && !sameRecord(graphs[0].Outputs[i], graphs[1].Outputs[i]) {
			vary[i] = true
		}
	}
	if len(vary) > 0 {
		undo()
		otherwise, then = c.arm(graphs[0], vary), c.arm(graphs[1], vary)
	}
	return c.choice(condition, otherwise, then)
}

// sameRecord reports whether the model says that two values always have one shape.
func sameRecord(a, b *proto.Info) bool {
	return a.Shape != nil && slices.Equal(a.Shape, b.Shape) && !slices.Contains(a.Shape, proto.Dim{Size: -1})
}

// liveBranch keeps the one branch that the shapes choose. Asking for the other is an error when it runs.
func (c *call) liveBranch(graphs []*proto.Graph, then bool) values {
	c.note("%s keeps only the branch that its inputs' shapes choose, since the other does not fit them", c.title())
	if then {
		return c.choice(not(c.in(0)), c.arm(graphs[1], nil))
	}
	return c.choice(c.in(0), c.arm(graphs[0], nil))
}

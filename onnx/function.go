package onnx

import (
	"cmp"
	"errors"
	"path"

	"github.com/gradwire/gradwire/onnx/internal/proto"
	"github.com/gradwire/gradwire/ops"
)

type functionKey struct{ domain, name, overload string }

// frame is one call of a local function, or one pass of a loop that is written out. Nil is the model's own graph.
type frame struct {
	group      string
	attributes map[string]*proto.Attribute
	// results gives the function's outputs the names that the caller has for them.
	results map[string]string
	depth   int
	isPass  bool
}

// pass returns the frame of a pass of a loop in f.
func (f *frame) pass(group string) *frame {
	inner := &frame{group: group, isPass: true}
	if f != nil {
		inner.attributes, inner.depth = f.attributes, f.depth
	}
	return inner
}

// id returns the id for a value's name.
func (f *frame) id(name string) string {
	if f == nil || name == "" {
		return name
	}
	return cmp.Or(f.results[name], f.group+"/"+name)
}

// resolve returns attributes by name, with the call's in place of those that refer to them.
func (f *frame) resolve(attributes []*proto.Attribute) map[string]*proto.Attribute {
	resolved := make(map[string]*proto.Attribute, len(attributes))
	for _, a := range attributes {
		if f == nil || a.Ref == "" {
			resolved[a.Name] = a
		} else if given := f.attributes[a.Ref]; given != nil {
			resolved[a.Name] = given
		}
	}
	return resolved
}

// inline adds the operators of a local function in place of a call of it.
func (c *call) inline(function *proto.Function) {
	f := &frame{group: c.level.freeGroup(path.Join(c.place())), attributes: c.attributes, results: map[string]string{}}
	if outer := c.scope.frame; outer != nil {
		f.depth = outer.depth + 1
	}
	checkCallDepth(function, f.depth)
	if len(c.inputs) > len(function.Inputs) || len(c.node.Outputs) > len(function.Outputs) {
		c.keep(errors.New("it has more inputs or outputs than its function"))
		return
	}
	for _, a := range function.Defaults {
		f.attributes[a.Name] = cmp.Or(f.attributes[a.Name], a)
	}
	s := &scope{values: map[string]ops.Value{}, infos: map[string]*proto.Info{}, opset: cmp.Or(function.Opset, c.scope.opset), frame: f}
	for i, name := range function.Inputs {
		s.values[name] = c.optional(i)
	}
	for i, name := range c.node.Outputs {
		f.results[function.Outputs[i]], s.infos[function.Outputs[i]] = c.scope.frame.id(name), c.scope.infos[name]
	}
	for _, n := range function.Nodes {
		c.addOperator(s, n)
	}
	for i, name := range c.node.Outputs {
		if name == "" {
			continue
		}
		v := s.lookup(function.Outputs[i])
		if l := c.labels[v.Node()]; l == nil || l.name != c.scope.frame.id(name) {
			v = c.name(c.scope, name, v)
		}
		c.scope.values[name] = v
	}
}

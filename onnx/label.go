package onnx

import (
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/gradwire/gradwire/model"
	"github.com/gradwire/gradwire/ops"
)

// label is what a node of the checked graph is written into the document with.
type label struct {
	// name is that of the ONNX value in the node's first output. A node with none has an id made from stem.
	name, stem string
	group      string
	// operator is the type of the ONNX operator that the node is part of.
	operator string
	// adoptable marks an initializer that goes into the group of its first user.
	adoptable bool
	// constant marks a variable whose value an operator was built for, and which is therefore written as a constant.
	constant bool
	// foreign is set for an operator that stays unconverted.
	foreign *foreign
}

// origin returns where the node came from, or nil.
func (l *label) origin(n *ops.Node) *model.Origin {
	switch {
	case l.foreign != nil:
		return &model.Origin{Operator: l.operator, Elements: l.foreign.elements}
	case l.name != "":
		return &model.Origin{Operator: l.operator, Elements: []string{dtype(n.Output(0)).String()}}
	case l.operator != "":
		return &model.Origin{Operator: l.operator}
	}
	return nil
}

// name makes v the value with an ONNX name, through a node of its own if it has none to spare.
func (im *importer) name(s *scope, name string, v ops.Value) ops.Value {
	if im.isToken(v) {
		s.values[name] = v
		return v
	}
	n := checked(v).Node()
	if _, lent := im.standIns[v]; lent || im.labels[n] != nil || v.Index() > 0 || n.Parent() != im.level.body {
		v = v.Identity()
	}
	im.labels[v.Node()] = &label{name: s.frame.id(name)}
	im.record(s, name, v)
	return v
}

func (im *importer) record(s *scope, name string, v ops.Value) {
	s.values[name] = v
	im.level.named = append(im.level.named, v)
}

// bind names an operator's outputs, and labels the nodes that it was built from.
func (c *call) bind(outputs values) {
	var named values
	for i, name := range c.node.Outputs {
		if name != "" {
			v := c.name(c.scope, name, outputs[i])
			named, c.guessed[v], c.loose[v] = append(named, v), c.readsGuess(), c.givesLoose
			if c.node.Type == "Shape" && c.loose[c.optional(0)] {
				c.looseShapes[v] = c
			}
		}
	}
	parts := ops.SortWithin(named, func(n *ops.Node) bool {
		_, lent := c.standIns[n.Output(0)]
		return n.Parent() == c.level.body && !lent && (c.labels[n] == nil || slices.Contains(named, n.Output(0)))
	})
	group, own := c.place()
	if len(parts) > 1 {
		group = c.level.freeGroup(path.Join(group, own))
	}
	for _, n := range parts {
		if c.labels[n] == nil {
			c.labels[n] = &label{stem: c.firstOutput()}
		}
		c.labels[n].group, c.labels[n].operator = group, c.node.Type
	}
}

func (l *level) freeGroup(wanted string) string {
	group := wanted
	for l.groups[group] > 0 {
		l.groups[wanted]++
		group = wanted + "_" + strconv.Itoa(l.groups[wanted])
	}
	l.groups[group]++
	return group
}

// place splits the operator's name into the path of its scopes and its own part.
func (c *call) place() (group, own string) {
	parts := strings.FieldsFunc(c.node.Name, func(r rune) bool { return r == '/' })
	if own = c.node.Type; len(parts) > 0 {
		parts, own = parts[:len(parts)-1], parts[len(parts)-1]
	}
	if len(parts) == 0 {
		parts = moduleScopes(c.node.Metadata["pkg.torch.onnx.name_scopes"])
	}
	if len(parts) == 0 && c.scope.frame == nil {
		parts = c.weightScopes()
	}
	if c.scope.frame != nil {
		parts = append([]string{c.scope.frame.group}, parts...)
	}
	return strings.Join(parts, "/"), own
}

// moduleScopes reads the Python list in which PyTorch records the modules around
// an operator, each by its whole path, and then the operator itself.
func moduleScopes(list string) (scopes []string) {
	quoted, outer := strings.Split(list, "'"), ""
	for i := 1; i < len(quoted)-2; i += 2 {
		if module := quoted[i]; module != "" && !strings.HasPrefix(module, "_empty_nn_module_stack") {
			scopes, outer = append(scopes, strings.TrimPrefix(module, outer+".")), module
		}
	}
	return scopes
}

// weightScopes finds the modules in the name of a weight such as "layer1.0.conv1.weight".
// That is all the record there is of an operator that an exporter has fused.
func (c *call) weightScopes() []string {
	module, isWeight := strings.CutSuffix(firstOr(c.node.Inputs[min(1, len(c.node.Inputs)):], ""), ".weight")
	if !isWeight {
		return nil
	}
	return strings.FieldsFunc(module, func(r rune) bool { return r == '.' || r == '/' })
}

// adoptWeights puts the initializers that this operator is the first to use into its group.
func (c *call) adoptWeights() {
	for _, v := range c.inputs {
		if l := c.labels[v.Node()]; l != nil && l.adoptable && v.Node().Parent() == c.level.body {
			l.group, _ = c.place()
			l.adoptable = c.node.Type == "Identity"
		}
	}
}

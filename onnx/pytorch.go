package onnx

import (
	"regexp"
	"slices"
	"strings"

	"github.com/gradwire/gradwire/onnx/internal/proto"
)

// role is what an initializer was in the PyTorch module that a model was exported from.
type role uint8

const (
	unmarked role = iota
	parameter
	// buffer also stands for a tensor that is a plain attribute or a literal.
	buffer
)

func roleOfKind(kind string) role {
	switch kind {
	case proto.ParameterKind:
		return parameter
	case proto.BufferKind, "CONSTANT_TENSOR":
		return buffer
	}
	return unmarked
}

// These are keys of the metadata that torch.onnx.export writes with dynamo=True.
const (
	// signatureKey, on the graph, has a line for each tensor of the module: p_fc_weight: PARAMETER target='fc.weight'.
	signatureKey = "pkg.torch.export.ExportedProgram.graph_signature"
	// foldedKey, on an initializer that the exporter computed, lists what from: ['fc.weight', 'val_3'].
	foldedKey = "pkg.onnxscript.optimizer.folded_from"
	// callKey, on a node, has the call that it is part of: ... linear(args = (%x, %p_fc_weight, %p_fc_bias), kwargs = {}).
	callKey = "pkg.torch.onnx.fx_node"
)

var (
	signatureLine = regexp.MustCompile(`(?m)^(\w+): (PARAMETER|BUFFER|CONSTANT_TENSOR) target='([^']+)'`)
	quotedName    = regexp.MustCompile(`'([^']+)'`)
	callArgument  = regexp.MustCompile(`%\w+`)
	// aliasName is that of a node which the TorchScript exporter puts in the place of an initializer that equals another.
	aliasName = regexp.MustCompile(`^Identity_\d+$`)
)

// torchModule is what a model records of the module that it was exported from.
type torchModule struct {
	graph        *proto.Graph
	initializers map[string]*proto.Tensor
	// roles has that of each initializer, and of each tensor of the module, by name.
	roles map[string]role
	// arguments has the name of each tensor of the module, by what calls write for it.
	arguments map[string]string
	// own has the tensors of the module, and folded those that went into other initializers.
	own, folded map[string]bool
}

// readRoles returns the role of each initializer that the model marks.
//
// Both exporters store tensors that are equal only once. In a module that has yet to be trained, that joins each running
// variance to a norm's weights, and every norm's weights to the next. So each tensor also gets its own initializer back.
func readRoles(m *proto.Model) map[string]role {
	g := m.Graph
	module := &torchModule{
		graph: g, initializers: map[string]*proto.Tensor{}, roles: map[string]role{},
		arguments: map[string]string{}, own: map[string]bool{}, folded: map[string]bool{},
	}
	for _, t := range g.Initializers {
		module.initializers[t.Name] = t
	}
	for _, line := range signatureLine.FindAllStringSubmatch(g.Metadata[signatureKey], -1) {
		module.arguments["%"+line[1]], module.roles[line[3]], module.own[line[3]] = line[3], roleOfKind(line[2]), true
	}
	for _, info := range slices.Concat(g.Inputs, g.Infos) {
		module.readMarks(info)
	}
	if len(module.arguments) > 0 {
		module.separateArguments()
	} else if m.Producer == "pytorch" {
		module.separateAliases()
	}
	return module.roles
}

func (m *torchModule) readMarks(info *proto.Info) {
	if marked := roleOfKind(info.Metadata[proto.KindKey]); marked != unmarked {
		m.roles[info.Name] = marked
	}
	t := m.initializers[info.Name]
	if info.Metadata[foldedKey] == "" || t == nil || len(m.arguments) == 0 {
		return
	}
	folded := buffer
	for _, source := range quotedName.FindAllStringSubmatch(info.Metadata[foldedKey], -1) {
		// A computed scalar may also stand for a literal that equals it.
		if m.folded[source[1]] = true; m.roles[source[1]] == parameter && len(t.Shape) > 0 {
			folded = parameter
		}
	}
	m.roles[info.Name] = folded
}

// separateAliases undoes the TorchScript exporter's joining.
func (m *torchModule) separateAliases() {
	m.graph.Nodes = slices.DeleteFunc(m.graph.Nodes, func(n *proto.Node) bool {
		t, name := m.initializers[firstOr(n.Inputs, "")], firstOr(n.Outputs, "")
		if n.Type != "Identity" || !aliasName.MatchString(n.Name) || t == nil || name == "" {
			return false
		}
		m.graph.Initializers = append(m.graph.Initializers, t.Alias(name))
		return true
	})
}

// separateArguments undoes the dynamo exporter's joining: a node reads one tensor where its call names another that the model lacks.
func (m *torchModule) separateArguments() {
	taken := map[string]bool{}
	for _, n := range m.graph.Nodes {
		for _, name := range slices.Concat(n.Inputs, n.Outputs) {
			taken[name] = true
		}
	}
	// A module that is called twice reads its tensors twice.
	restored := map[string]string{}
	restore := func(n *proto.Node, input int, wanted string, r role) {
		if restored[wanted] == "" {
			name := wanted
			for taken[name] || m.initializers[name] != nil {
				name += "_"
			}
			restored[wanted], taken[name], m.roles[name] = name, true, r
			m.graph.Initializers = append(m.graph.Initializers, m.initializers[n.Inputs[input]].Alias(name))
		}
		n.Inputs[input] = restored[wanted]
	}
	for _, n := range m.graph.Nodes {
		unnamed, missing := m.mismatches(n)
		for i, input := range unnamed {
			if name := n.Inputs[input]; len(missing) == len(unnamed) {
				restore(n, input, missing[i], m.roles[missing[i]])
			} else if m.roles[name] == parameter && len(m.initializers[name].Shape) == 0 {
				restore(n, input, name+".literal", unmarked)
			}
		}
	}
}

// mismatches returns the inputs at which n reads a tensor of the module that its call does not name, and those that the call names in vain.
func (m *torchModule) mismatches(n *proto.Node) (unnamed []int, missing []string) {
	_, call, recorded := strings.Cut(n.Metadata[callKey], "(args = ")
	if !recorded {
		return nil, nil
	}
	named := map[string]int{}
	for _, argument := range callArgument.FindAllString(call, -1) {
		name := m.arguments[argument]
		if named[name]++; name != "" && m.initializers[name] == nil && !m.folded[name] {
			missing = append(missing, name)
		}
	}
	for i, name := range n.Inputs {
		// What the exporter computed is named by no call.
		if named[name]--; named[name] < 0 && m.own[name] && m.initializers[name] != nil {
			unnamed = append(unnamed, i)
		}
	}
	return unnamed, missing
}

package app

import (
	"fmt"

	"github.com/gradwire/gradwire/internal/edit"
	"github.com/gradwire/gradwire/internal/render"
	"github.com/gradwire/gradwire/model"
	"github.com/gradwire/gradwire/ops"
)

// ports is how a node meets wires. It follows from the document alone, so a node with a problem keeps its shape.
type ports struct {
	inputs []render.Input
	// refs has what each input is wired to. Those from own on are the values that its bodies capture.
	refs    []model.Ref
	own     int
	outputs int
}

func portsOf(n *model.Node) ports {
	p := ports{outputs: 1}
	def, err := ops.Lookup(n.Op)
	if err != nil {
		def = &ops.Def{}
	}
	count := max(len(n.Inputs), len(def.Inputs))
	last, _ := def.Port(count - 1)
	switch {
	case last.Variadic && (count > len(def.Inputs) || !last.Optional || count == len(n.Inputs)):
		count++ // a spare, to wire one more
	case def.Random && count > len(n.Inputs):
		count-- // only gradients wire the pass
	}
	for i := range count {
		port, _ := def.Port(i)
		input := render.Input{Name: port.Name, Optional: port.Optional}
		if first := len(def.Inputs) - 1; port.Variadic {
			input = render.Input{Name: fmt.Sprintf("%s %d", port.Name, i-first), Optional: i == count-1}
		}
		p.inputs = append(p.inputs, input)
	}
	p.own, p.refs = count, make([]model.Ref, count)
	copy(p.refs, n.Inputs)
	for _, captured := range edit.Captures(n.Bodies...) {
		p.inputs, p.refs = append(p.inputs, render.Input{Name: captured.Node, Captured: true}), append(p.refs, captured)
	}

	p.outputs = max(p.outputs, len(def.Outputs))
	for _, body := range n.Bodies {
		p.outputs = max(p.outputs, len(body.Outputs))
	}
	if n.Op == "splitLike" || n.Op == "case" {
		p.outputs = max(p.outputs, len(n.Inputs)-1)
	}
	return p
}

func (p ports) size() render.Point { return render.NodeSize(len(p.inputs), p.outputs) }

// resultPorts returns the inputs of the box that stands for what a body gives back.
func resultPorts(scope *model.Scope) (inputs []render.Input, refs []model.Ref) {
	name := "output"
	isLoop := scope.Owner.Node.Op != "case"
	if isLoop {
		name, inputs, refs = "next", []render.Input{{Name: "go on if"}}, []model.Ref{scope.Body.Condition}
	}
	count := len(scope.Body.Outputs) + 1
	if isLoop {
		count = max(count-1, len(scope.Owner.Node.Inputs))
	}
	for i := range count {
		var ref model.Ref
		if i < len(scope.Body.Outputs) {
			ref = scope.Body.Outputs[i]
		}
		inputs = append(inputs, render.Input{Name: fmt.Sprintf("%s %d", name, i), Optional: !isLoop && i == count-1})
		refs = append(refs, ref)
	}
	return inputs, refs
}

// resultIndex turns an input of that box into a port for edit.SetResult.
func resultIndex(scope *model.Scope, input int) int {
	switch {
	case scope.Owner.Node.Op == "case":
		return input
	case input == 0:
		return edit.ConditionPort
	}
	return input - 1
}

package diagram

import (
	"fmt"

	"github.com/gradwire/gradwire/internal/draw/render"
	"github.com/gradwire/gradwire/internal/edit"
	"github.com/gradwire/gradwire/model"
	"github.com/gradwire/gradwire/ops"
)

// Ports is how a node meets wires. It follows from the document alone, so a node with a problem keeps its shape.
type Ports struct {
	Inputs []render.Input
	// Refs has what each input is wired to. Those from Own on are the values that its bodies capture.
	Refs    []model.Ref
	Own     int
	Outputs int
}

// PortsOf returns the ports of n.
func PortsOf(n *model.Node) Ports {
	p := Ports{Outputs: 1}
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
		p.Inputs = append(p.Inputs, input)
	}
	p.Own, p.Refs = count, make([]model.Ref, count)
	copy(p.Refs, n.Inputs)
	for _, captured := range edit.Captures(n.Bodies...) {
		p.Inputs, p.Refs = append(p.Inputs, render.Input{Name: captured.Node, Captured: true}), append(p.Refs, captured)
	}

	p.Outputs = max(p.Outputs, len(def.Outputs))
	for _, body := range n.Bodies {
		p.Outputs = max(p.Outputs, len(body.Outputs))
	}
	if n.Op == "splitLike" || n.Is(ops.Branch) {
		p.Outputs = max(p.Outputs, len(n.Inputs)-1)
	}
	return p
}

package wirecheck

import (
	"cmp"
	"slices"
	"strings"

	"github.com/gradwire/gradwire/internal/edit"
	"github.com/gradwire/gradwire/model"
	"github.com/gradwire/gradwire/ops"
)

// Fit is an op, as edit.Add makes it, that accepts a value on a port.
type Fit struct {
	Op   string
	Port int
}

// OpsFor lists the ops that accept a value of the body at place, likeliest first.
// If its type is not known, that is every op with an input.
func OpsFor(checked *model.Checked, place model.Place, from model.Ref) []Fit {
	value := Operand(checked.At(place), from)
	usual := strings.Fields(usualAfter(value))
	var fits []Fit
	rank := map[string]int{}
	for _, def := range ops.Defs() {
		port, fitting := portFor(def, value, checked.Sizes)
		if !fitting {
			continue
		}
		fits, rank[def.Name] = append(fits, Fit{def.Name, port}), slices.Index(usual, def.Name)
		if rank[def.Name] < 0 {
			rank[def.Name] = len(usual) + min(port, 1)
		}
		if def.SetsAttr(port) && !slices.Contains(usual, def.Name) {
			rank[def.Name]++
		}
	}
	slices.SortStableFunc(fits, func(a, b Fit) int { return cmp.Compare(rank[a.Op], rank[b.Op]) })
	return fits
}

// usualAfter names the ops that most often take such a value. It only orders those that the judges accept.
func usualAfter(value ops.Operand) string {
	switch {
	case value.Stack > 0:
		return "pop push addStacks"
	case value.DType.IsInteger():
		return "cast gather crossEntropy add mul eq lt reshape"
	case !value.DType.IsFloat():
		return "where cast mul add case"
	case value.Rank() > 2:
		return "convolution relu add maxpool batchNormInference matmul mul reshape transpose layerNorm softmax mean"
	case value.Rank() == 0 && value.Wired:
		return "mul add sub div pow neg exp log sqrt lt"
	}
	return "matmul add relu mul softmax sum mean crossEntropy sub tanh sigmoid reshape transpose"
}

func portFor(def *ops.Def, value ops.Operand, sizes map[string]int) (int, bool) {
	q, err := About(edit.NewNode(def.Name), sizes)
	if err != nil || len(def.Inputs) == 0 {
		return 0, false
	}
	var fitting []int
	for i, port := range def.Inputs {
		switch {
		case def.Random && i == len(def.Inputs)-1: // only gradients wire the pass
		case !value.Wired || def.Is(ops.Loop):
			return i, true
		case !port.Accepts.Has(value.Type):
		case def.Is(ops.Branch):
			if i > 0 || value.Shape.Size() == 1 && !value.DType.IsFloat() {
				return i, true
			}
		default:
			inputs := make([]ops.Operand, i+1)
			inputs[i] = value
			if _, err := q.Complete(inputs); err == nil || q.lacksAttr() && !port.Optional {
				fitting = append(fitting, i)
			}
		}
	}
	// Integers are more often the indices than what is indexed.
	for _, i := range fitting {
		if def.Inputs[i].Accepts == ops.Integers && !def.Inputs[i].Optional {
			return i, true
		}
	}
	if len(fitting) == 0 {
		return 0, false
	}
	return fitting[0], true
}

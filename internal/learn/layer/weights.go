package layer

import (
	"fmt"
	"slices"

	"github.com/gradwire/gradwire/internal/files/tensorfile"
	"github.com/gradwire/gradwire/model"
	"github.com/gradwire/gradwire/tensor"
)

// WholeValue returns what a variable stores, with a scalar spread over its shape. The caller must not change it.
func WholeValue(e *model.Entry) (*tensor.Tensor, error) {
	if e.Op == nil {
		return nil, e.Err()
	}
	switch stored, t := e.Op.Stored(), e.Output(0).Type(); {
	case stored == nil:
		return nil, fmt.Errorf("the parameter %q has no value: give it one, or feed it", e.Title())
	case len(stored.Shape()) > 0 || t.Rank() == 0:
		return stored, nil
	case t.DType.IsFloat():
		return Draw(model.Init{Kind: "constant", Mean: stored.Float(0)}, t.DType, t.Shape)
	default:
		return tensor.FromBytes(t.DType, slices.Repeat(stored.Bytes(), t.Shape.Size()), t.Shape...)
	}
}

// ExportWeights writes the parameters, frozen or not, and the running statistics to a .safetensors or .npz file.
// Each is named by an ID that feeds it again.
func ExportWeights(checked *model.Checked, path string) (notes []string, err error) {
	statistics := map[*model.Entry]bool{}
	for _, e := range checked.Entries {
		inputs := e.Node.Inputs
		if op := e.Node.Op; (op == "batchNormTrain" || op == "batchNormInference") && len(inputs) == 5 {
			statistics[e.Scope.Resolve(inputs[3].Node)], statistics[e.Scope.Resolve(inputs[4].Node)] = true, true
		}
		for _, u := range e.Node.Updates {
			if u.Input >= 0 && u.Input < len(inputs) {
				statistics[e.Scope.Resolve(inputs[u.Input].Node)] = true
			}
		}
	}
	var arrays []tensorfile.Named
	for _, e := range checked.Entries {
		n, name := e.Node, e.Node.ID
		if !Trainable(n) && !n.Frozen && (!statistics[e] || n.Value == nil) {
			continue
		}
		if e.Scope != checked.Top {
			name = string(e.JSONPath())
		}
		value, err := WholeValue(e)
		if err != nil {
			return nil, err
		}
		arrays = append(arrays, tensorfile.Named{Name: name, Tensor: value})
	}
	if len(arrays) == 0 {
		return nil, fmt.Errorf("%s: the graph has no weights to write", path)
	}
	return tensorfile.WriteNotes(path, arrays...), tensorfile.Write(path, arrays...)
}

package train

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/gradwire/gradwire/internal/learn/layer"
	"github.com/gradwire/gradwire/model"
	"github.com/gradwire/gradwire/tensor"
)

// A checkpoint with no rolesKey may be of an ONNX model that was opened without regard to PyTorch's marks. Its buffers were
// then trained, its scalar parameters were not, and tensors that the exporter had joined were one. Training goes on from
// the values that it reached, with the parameters that the model has now.

// stateKinds has all that update.carry is called with.
var stateKinds = []string{"velocity", "average", "square", "greatestSquare"}

func (t *Trainer) trainsImported() bool {
	return slices.ContainsFunc(t.Trainables(), func(p Trainable) bool { return p.Imported })
}

// movedBuffers returns the ids of the imported variables that training leaves alone, but that a checkpoint has a value for.
func (t *Trainer) movedBuffers(saved map[string]*tensor.Tensor) (ids []string) {
	held := map[string]bool{}
	for _, h := range t.held() {
		held[h.id] = true
	}
	for _, n := range t.work.doc.Nodes {
		if n.Op == "variable" && layer.Imported(n) && !n.Frozen && !layer.Trainable(n) && !held[n.ID] && saved[variablePrefix+n.ID] != nil {
			ids = append(ids, n.ID)
		}
	}
	return ids
}

// migrate changes the arrays of a checkpoint with no rolesKey into those that t would have written.
func (t *Trainer) migrate(saved map[string]*tensor.Tensor) {
	contents := func(value *tensor.Tensor) string {
		return fmt.Sprint(value.DType(), value.Shape()) + string(value.Bytes())
	}
	var missing []held
	for _, p := range t.work.parameters {
		if saved[variablePrefix+p.id] == nil && layer.Imported(t.update.checked.Top.Resolve(p.id).Node) {
			missing = append(missing, p)
		}
	}
	// twins has, for a first value, the id of the one tensor that stood for all that began with it.
	twins := map[string]string{}
	var untrained []*model.Node
	for _, e := range t.work.source.Check(model.Options{}).Top.Entries {
		if n := e.Node; saved[variablePrefix+n.ID] != nil && layer.Imported(n) && e.Op != nil && e.Op.Stored() != nil {
			if len(missing) > 0 {
				twins[contents(e.Op.Stored())] = n.ID
			}
			if !layer.Trainable(n) && !n.Frozen {
				untrained = append(untrained, n)
			}
		}
	}
	state := map[string]bool{}
	for _, h := range t.update.state {
		state[h.id] = true
	}
	for _, p := range missing {
		twin, scalar := twins[contents(p.first)], len(p.first.Shape()) == 0
		if twin == "" && !scalar {
			continue
		}
		saved[variablePrefix+p.id] = cmp.Or(saved[variablePrefix+twin], p.first)
		for _, kind := range stateKinds {
			if state[p.id+"."+kind] {
				saved[variablePrefix+p.id+"."+kind] = cmp.Or(saved[variablePrefix+twin+"."+kind],
					tensor.Zeros(p.first.DType(), p.first.Shape()...))
			}
		}
	}
	for _, n := range untrained {
		if n.Op == "constant" {
			delete(saved, variablePrefix+n.ID)
		}
		for _, kind := range stateKinds {
			delete(saved, variablePrefix+n.ID+"."+kind)
		}
	}
	saved[rolesKey] = tensor.Scalar[int64](1)
}

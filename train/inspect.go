package train

import (
	"maps"
	"math"
	"slices"

	"github.com/gradwire/gradwire/internal/learn/layer"
	"github.com/gradwire/gradwire/model"
	"github.com/gradwire/gradwire/ops"
	"github.com/gradwire/gradwire/tensor"
)

// Parameter is a copy of a trainable variable as it is now.
type Parameter struct {
	ID    string
	Value *tensor.Tensor
	// Gradient is that of the last step tried, before any clipping, and GradientNorm its Euclidean norm.
	// Before a step they are nil and NaN. For a float16 or bfloat16 parameter, Gradient is float32, with no loss scale.
	Gradient     *tensor.Tensor
	GradientNorm float64

	_ [0]func() // a struct that cannot be compared can gain a field of any type
}

// Parameters copies them all from the device, so ask only when someone is looking.
func (t *Trainer) Parameters() ([]Parameter, error) {
	list := make([]Parameter, len(t.work.parameters))
	for i, p := range t.work.parameters {
		if list[i] = (Parameter{ID: p.name, GradientNorm: math.NaN()}); t.active == nil {
			continue
		}
		// After a cancelled step there is none.
		if gradient, err := t.active.machine.Value(t.update.gradients[i]); err == nil {
			var squares float64
			for k := range gradient.Len() {
				squares += gradient.Float(k) * gradient.Float(k)
			}
			list[i].Gradient, list[i].GradientNorm = gradient, math.Sqrt(squares)
		}
	}
	if err := t.store(); err != nil {
		return nil, err
	}
	for i, p := range t.work.parameters {
		list[i].Value = p.value.Clone()
	}
	return list, nil
}

// Apply returns doc with the parameters and statistics as they are now. doc is the one that is being trained, or an edit of it:
// a variable that has gone, or has another type, is passed over.
func (t *Trainer) Apply(doc *model.Document) (*model.Document, error) {
	if err := t.store(); err != nil {
		return nil, err
	}
	values := map[model.NodeID]*tensor.Tensor{}
	for _, h := range t.work.held() {
		values[h.key] = h.value
	}
	return layer.ChangeVariables(doc, func(place model.Place, n *model.Node) *model.Node {
		value := values[place.NodeID(n.ID)]
		if dtype, dims := n.Declared(); value == nil || dtype != value.DType() ||
			dims != nil && dims.Bind(value.Shape(), map[string]int{}) != nil {
			return n
		}
		n = n.Clone()
		n.Value, n.Feed = model.TensorLiteral(value.Clone()), nil // a feed would hide what was learnt
		return n
	}), nil
}

// Replay is one step, for the debugger or the profiler. Run under Seed, at run number 0, it draws what the step draws.
type Replay struct {
	// Document needs no data: it stores the batch, the mode, and the parameters from before the update.
	Document *model.Document
	// Feeds has those same tensors, and all else that was fed, by the ids of the top-level variables.
	Feeds map[string]*tensor.Tensor
	Seed  uint64
}

// nextBatch returns a copy of what the next step takes.
func (t *Trainer) nextBatch() table {
	rows, batch := t.batches.rows(t.step), table{}
	for _, c := range t.training[len(rows)].columns {
		batch[c.id] = c.batch.Clone()
		c.take(batch[c.id], rows)
	}
	return batch
}

// Next returns the step that Step would make, which after an error is the one that failed, on the user's own nodes.
func (t *Trainer) Next() (Replay, error) {
	doc, err := t.Apply(t.work.source)
	if err != nil {
		return Replay{}, err
	}
	values := t.nextBatch()
	for _, n := range doc.Nodes {
		if n.Mode {
			values[n.ID] = tensor.Scalar(true)
		}
	}
	return t.replay(doc, values), nil
}

// replay stores values in doc, and gives the batch's axis its size.
func (t *Trainer) replay(doc *model.Document, values table) Replay {
	doc = withValues(doc, values)
	doc.Dims = maps.Clone(t.work.source.Dims)
	for id := range t.work.data {
		if at := doc.Index(id); at >= 0 {
			doc.Dims[firstAxis(doc.Nodes[at]).Name] = values[id].Shape()[0]
		}
	}
	feeds := table{}
	for _, e := range doc.Check(model.Options{}).Top.Entries {
		if e.Op != nil && e.Node.Op == "variable" && e.Op.Stored() != nil && e.Op.Stored().Shape().Equal(e.Output(0).Type().Shape) {
			feeds[e.Node.ID] = e.Op.Stored()
		}
	}
	return Replay{doc, feeds, t.seed()}
}

// NextUpdate is Next with the gradient and the optimiser as nodes too. Its outputs are the loss and the next value of each
// variable, which for a parameter or the optimiser's state is named "ID.next".
func (t *Trainer) NextUpdate() (Replay, error) {
	if err := t.store(); err != nil {
		return Replay{}, err
	}
	u := t.update
	outputs := []ops.Value{u.loss}
	for _, assigned := range u.updates {
		outputs = append(outputs, assigned.Next)
	}
	doc, err := model.FromGraph(outputs...)
	if err != nil {
		return Replay{}, err
	}
	doc.Folding = t.work.doc.Folding
	doc.Folding.Fold("gradient", "optimizer")
	for _, n := range doc.Nodes {
		switch own := u.checked.Top.Resolve(n.ID); {
		case own != nil:
			n.Group, n.Breakpoint, n.Watched = own.Node.Group, own.Node.Breakpoint, own.Node.Watched
		case n.Origin != nil:
			n.Group = "gradient"
		default:
			n.Group = "optimizer"
		}
	}
	values := t.nextBatch()
	for _, h := range t.held() {
		values[h.id] = h.value.Clone()
	}
	u.schedule(t.step, t.step/t.batches.perEpoch())
	if t.failed == t.step+1 {
		u.scaler.feed(min(u.scaler.exponent(), 0)) // an overflow that the scale causes would hide the fault
	}
	for v, number := range u.scalars {
		values[v.Node().Name()] = number.Clone()
	}
	return t.replay(doc, values), nil
}

func (t *Trainer) held() []held {
	all := slices.Concat(t.work.held(), t.update.state)
	for _, m := range t.update.masters {
		all = append(all, m.held)
	}
	return all
}

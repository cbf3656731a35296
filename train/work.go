package train

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/gradwire/gradwire/internal/base/humanize"
	"github.com/gradwire/gradwire/internal/format/notation"
	"github.com/gradwire/gradwire/internal/learn/layer"
	"github.com/gradwire/gradwire/internal/learn/setting"
	"github.com/gradwire/gradwire/model"
	"github.com/gradwire/gradwire/ops"
	"github.com/gradwire/gradwire/tensor"
)

const defaultBatch = 32

// work is the document as it is trained: every variable stores what it holds, so that it checks with no data.
type work struct {
	// source has the user's nodes in the user's places. In doc, no body holds a variable, and the held ones store tensors of our own.
	source, doc      *model.Document
	loss             string
	data, validation table
	// heldOut is how many rows of data validate, and do not train.
	heldOut, batch int
	// statistics are the variables that nodes update, and the buffers that a checkpoint has moved.
	parameters, statistics []held
}

// held is a tensor that training changes.
type held struct {
	// id is the variable's in work.doc, name is what its user calls it, and key locates it in the user's document.
	id, name string
	key      model.NodeID
	value    *tensor.Tensor
	// first is what it started as, or nil for zeros.
	first *tensor.Tensor
}

func (w *work) held() []held { return slices.Concat(w.parameters, w.statistics) }

func (w *work) trainingRows() int { return w.data.length() - w.heldOut }

func prepare(doc *model.Document, s setting.Values, options Options, buffers []string) (w *work, err error) {
	w = &work{loss: s.Text("loss")}
	checked := doc.Check(options.Inputs)
	if w.loss == "" {
		if w.loss = checked.GuessLoss(); w.loss == "" {
			return nil, setting.ErrNoLoss
		}
	}
	loss, err := checked.Find(w.loss)
	if err != nil {
		return nil, fmt.Errorf("the loss: %w", err)
	}
	if w.data, err = findData(checked, loss.Entry, options); err != nil {
		return nil, err
	}
	if err = w.findValidation(doc, s.Float("holdout"), options); err != nil {
		return nil, err
	}
	w.batch = cmp.Or(s.Int("batch"), fixedBatch(doc, w.data), defaultBatch)
	if w.source, err = storeInputs(doc, w.data.cut(0, min(w.batch, w.trainingRows())), options); err != nil {
		return nil, err
	}
	checked = w.source.Check(model.Options{})
	if err := verifyLoss(checked, w.loss); err != nil {
		return nil, err
	}
	if err := cmp.Or(w.data.verifyIndices("data", checked), w.validation.verifyIndices("validation data", checked)); err != nil {
		return nil, err
	}
	return w, w.takeVariables(checked, buffers)
}

func verifyLoss(checked *model.Checked, id string) error {
	v, err := findValue(checked, id)
	if err != nil {
		return err
	}
	if t := v.Type(); !ops.Floats.Has(t) || t.Shape.Known() && t.Shape.Size() != 1 {
		return fmt.Errorf("the loss %q must be a scalar float, but it is %v: reduce it with sum or mean", id, t)
	}
	return checked.VerifyGradients(v)
}

func findValue(checked *model.Checked, id string) (ops.Value, error) {
	target, err := checked.Find(id)
	if err != nil {
		return ops.Value{}, err
	}
	return target.Value()
}

// fixedBatch returns the size that the data's variables give their first axis, or 0.
func fixedBatch(doc *model.Document, data table) int {
	for _, id := range data.ids() {
		if size := firstAxis(doc.Nodes[doc.Index(id)]).Size; size > 0 {
			return size
		}
	}
	return 0
}

// storeInputs returns doc with a batch, and all that is fed, as stored values. The batch's variables take any number of rows.
func storeInputs(doc *model.Document, batch table, options Options) (*model.Document, error) {
	var failure error
	sizes := map[string]int{}
	stored := layer.ChangeVariables(doc, func(place model.Place, n *model.Node) *model.Node {
		dtype, dims := n.Declared()
		changed := n.Clone()
		data, err := fedTo(n, options)
		if rows := batch[n.ID]; rows != nil && len(place) == 0 {
			if data, err = rows, nil; dims == nil {
				dims = ops.Sizes(rows.Shape()...)
			}
			dims[0] = ops.Dim{Name: cmp.Or(dims[0].Name, batchAxis)}
			changed.Attrs["shape"] = notation.FormatAttr(dims)
			delete(changed.Attrs, "trainable")
		}
		if data == nil && n.Value == nil && n.Init != nil && err == nil {
			data, err = layer.Draw(*n.Init, dtype, dims.Resolve(doc.Dims))
		}
		if data != nil && dims != nil && err == nil {
			err = dims.Bind(data.Shape(), sizes)
		}
		if data != nil && err == nil {
			data, err = data.Convert(dtype)
			changed.Value, changed.Feed = model.TensorLiteral(data), nil
		}
		if err != nil {
			failure = cmp.Or(failure, fmt.Errorf("node %q: %w", n.ID, err))
		}
		return changed
	})
	stored.Dims = map[string]int{}
	for _, source := range []map[string]int{doc.Dims, options.Inputs.Dims, sizes} {
		maps.Copy(stored.Dims, source)
	}
	return stored, failure
}

// takeVariables finds the parameters and statistics, and gives each a tensor of its own.
func (w *work) takeVariables(checked *model.Checked, buffers []string) error {
	hoisted, request, err := checked.Request(w.loss)
	if err != nil {
		return err
	}
	// What was hoisted follows the top level's own nodes, in the order of the entries.
	sources := map[string]*model.Entry{}
	moved := hoisted.Document.Nodes[len(w.source.Nodes):]
	for _, e := range checked.Entries {
		if e.Scope == checked.Top {
			sources[e.Node.ID] = e
		} else if e.Node.Op == "variable" {
			sources[moved[0].ID], moved = e, moved[1:]
		}
	}
	own := map[string]*tensor.Tensor{}
	take := func(list *[]held, id string) error {
		if own[id] != nil {
			return fmt.Errorf("the variable %q is updated in two ways", id)
		}
		first, err := layer.WholeValue(hoisted.Top.Resolve(id))
		if err == nil {
			own[id] = first.Clone()
			*list = append(*list, held{id, sources[id].Title(), sources[id].ID(), own[id], first})
		}
		return err
	}
	for _, ref := range request.Wrt {
		err = cmp.Or(err, take(&w.parameters, ref.Node))
	}
	training := hoisted.InMode(true)
	loss, failure := findValue(training, w.loss)
	if err = cmp.Or(err, failure); err != nil {
		return err
	}
	for _, u := range stateUpdates(training, loss) {
		err = cmp.Or(err, take(&w.statistics, u.Variable.Node().Name()))
	}
	for _, id := range buffers {
		err = cmp.Or(err, take(&w.statistics, id))
	}
	w.doc = withValues(hoisted.Document, own)
	return err
}

// withValues returns doc with those top-level variables storing those tensors.
func withValues(doc *model.Document, values map[string]*tensor.Tensor) *model.Document {
	return layer.ChangeVariables(doc, func(place model.Place, n *model.Node) *model.Node {
		if value := values[n.ID]; value != nil && len(place) == 0 {
			n = n.Clone()
			n.Value = model.TensorLiteral(value)
		}
		return n
	})
}

func describeBatch(rows int, err error) error {
	return fmt.Errorf("with a batch of %s: %w", humanize.Count(rows, "row"), err)
}

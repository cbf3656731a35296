package live

import (
	"context"
	"fmt"
	"slices"

	"github.com/gradwire/gradwire/exec"
	"github.com/gradwire/gradwire/internal/base/humanize"
	"github.com/gradwire/gradwire/internal/edit"
	"github.com/gradwire/gradwire/model"
	"github.com/gradwire/gradwire/ops"
	"github.com/gradwire/gradwire/tensor"
)

const (
	previewLength = 16
	// longestBatch is how many nodes share the cost of one plan.
	longestBatch = 256
)

// update computes what one check lacks, in batches, each of which is a small graph of its own.
type update struct {
	*Values
	checked *model.Checked
	// current is cancelled once the update has been replaced.
	current  context.Context
	computed int
}

// run returns an error only if live values must turn off. A node's own failure is its result.
func (u *update) run() (err error) {
	// A machine catches its kernels' panics, but a registered op's other code runs here too, and no caller could.
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("computing them panicked: %v", cause)
		}
	}()
	ctx, cancel := context.WithTimeout(u.current, u.options.Patience)
	defer cancel()
	u.forgetOthers()
	var batch []*model.Entry
	var size int64
	lacking := u.lacking()
	unread := u.unread(lacking)
	for _, n := range lacking {
		if unread[n] {
			continue
		}
		e := u.checked.EntryOf(n)
		if n.Is(ops.Source) {
			if r, settled := u.given(n); settled {
				u.file(n, r)
				continue
			}
		}
		bytes := bytesOf(e)
		if bytes > u.options.Memory {
			return fmt.Errorf("node %q needs %s, and only %s is set aside", e.Title(), humanize.Bytes(bytes),
				humanize.Bytes(u.options.Memory))
		}
		if len(batch) == longestBatch || size+bytes > u.options.Memory/4 {
			if err := u.runBatch(ctx, batch); err != nil {
				return err
			}
			batch, size = nil, 0
		}
		batch, size = append(batch, e), size+bytes
	}
	return u.runBatch(ctx, batch)
}

// lacking lists the valid top-level nodes that have no result, each after its operands.
func (u *update) lacking() []*ops.Node {
	var roots []ops.Value
	lacks := map[*ops.Node]bool{}
	u.mutex.Lock()
	defer u.mutex.Unlock()
	for _, e := range u.checked.Top.Entries {
		if e.Cause == nil && u.results[e.Op] == nil {
			roots, lacks[e.Op] = append(roots, e.Op.Output(0)), true
		}
	}
	return ops.SortWithin(roots, func(n *ops.Node) bool { return lacks[n] })
}

// given returns the result of a variable or constant, unless one number must first fill its shape.
func (u *update) given(n *ops.Node) (result, bool) {
	data := u.checked.Feeds[n.Output(0)]
	if data == nil {
		data = n.Stored()
	}
	if data == nil {
		return result{err: n.Errorf("%w", exec.ErrUnfed)}, true
	}
	preview := sample(data)
	if err := data.Verify(); err != nil {
		return result{err: n.Errorf("%w", err)}, true
	}
	return result{outputs: []*tensor.Tensor{data}, preview: preview}, data.Shape().Equal(n.Output(0).Type().Shape)
}

// bytesOf adds up the outputs of known size, of a node and of all in its bodies.
func bytesOf(e *model.Entry) (bytes int64) {
	walk(e, e, func(e, _ *model.Entry) {
		for _, out := range e.Op.Call().Outputs {
			bytes += int64(min(max(out.Shape.Size(), 0), 1<<40) * out.DType.Size())
		}
	})
	return bytes
}

// walk visits a node and those in its bodies that can run, each with its twin in another check.
func walk(e, twin *model.Entry, visit func(e, twin *model.Entry)) {
	if e.Cause != nil || twin.Cause != nil {
		return
	}
	visit(e, twin)
	for i, body := range e.Bodies {
		for k, inner := range body.Entries {
			walk(inner, twin.Bodies[i].Entries[k], visit)
		}
	}
}

// runBatch halves a batch that fails, so that the failure holds up only what lies downstream of it.
func (u *update) runBatch(ctx context.Context, batch []*model.Entry) error {
	batch = slices.DeleteFunc(slices.Clone(batch), u.inheritsFailure)
	if len(batch) == 0 {
		return ctx.Err()
	}
	err := u.compute(ctx, batch)
	switch {
	case err == nil || ctx.Err() != nil:
		return ctx.Err()
	case len(batch) == 1:
		u.fail(batch[0], err)
		return nil
	}
	if err := u.runBatch(ctx, batch[:len(batch)/2]); err != nil {
		return err
	}
	return u.runBatch(ctx, batch[len(batch)/2:])
}

func (u *update) fail(e *model.Entry, err error) {
	walk(e, e, func(e, _ *model.Entry) { u.file(e.Op, result{err: err}) })
}

func (u *update) inheritsFailure(e *model.Entry) bool {
	for _, operand := range e.Op.Operands() {
		if r, _ := u.lookUp(operand.Node()); r.err != nil {
			u.fail(e, r.err)
			return true
		}
	}
	return false
}

func (u *update) compute(ctx context.Context, batch []*model.Entry) error {
	part := u.cut(batch)
	var keep []ops.Value
	for i, e := range batch {
		twin := part.Top.Entries[i]
		if twin.Cause != nil {
			return twin.Cause
		}
		walk(e, twin, func(_, twin *model.Entry) { keep = append(keep, twin.Op.Outputs()...) })
	}
	plan, err := exec.Compile(u.options.Device, exec.Options{Keep: keep, Feeds: part.Feeds, Plain: true})
	if err != nil {
		return err
	}
	machine := exec.NewMachine(plan)
	defer machine.Close()
	if err := machine.Run(ctx, exec.Run{Feeds: part.Feeds}); err != nil {
		return err
	}
	for i, e := range batch {
		walk(e, part.Top.Entries[i], func(e, twin *model.Entry) { u.file(e.Op, read(machine, twin.Op)) })
	}
	for _, e := range part.Top.Entries {
		if len(e.Node.Inputs) > 0 {
			u.computed++
		}
	}
	return nil
}

func read(machine *exec.Machine, n *ops.Node) (r result) {
	for _, v := range n.Outputs() {
		// A branch that was not chosen has no value, and a stack of stacks is no tensor.
		t, _ := machine.Value(v)
		if r.outputs = append(r.outputs, t); t != nil {
			r.bytes += int64(len(t.Bytes()))
		}
	}
	if r.outputs[0] != nil && r.outputs[0].DType() != tensor.String {
		r.preview = sample(r.outputs[0])
	}
	return r
}

func sample(t *tensor.Tensor) []float64 {
	elements := make([]float64, min(previewLength, t.Len()))
	for i := range elements {
		elements[i] = t.Float((2*i + 1) * t.Len() / (2 * len(elements)))
	}
	return elements
}

// cut checks a document that starts with the batch. What that reads is fed
// where its value is held and a variable can stand for it, and else computed again.
func (u *update) cut(batch []*model.Entry) *model.Checked {
	members, inside := slices.Clone(batch), map[*ops.Node]bool{}
	for _, e := range batch {
		inside[e.Op] = true
	}
	held := map[ops.Value]*tensor.Tensor{}
	var entering []ops.Value
	for i := 0; i < len(members); i++ {
		for _, v := range members[i].Op.Operands() {
			if inside[v.Node()] || held[v] != nil {
				continue
			}
			if r, _ := u.lookUp(v.Node()); len(r.outputs) > 0 && r.outputs[v.Index()] != nil && canBeFed(v, r.outputs[v.Index()]) {
				held[v], entering = r.outputs[v.Index()], append(entering, v)
			} else {
				members, inside[v.Node()] = append(members, u.checked.EntryOf(v.Node())), true
			}
		}
	}
	doc, data := &model.Document{}, map[*model.Node]*tensor.Tensor{}
	for _, e := range members {
		doc.Nodes = append(doc.Nodes, e.Node)
		walk(e, e, func(e, _ *model.Entry) { data[e.Node] = u.checked.Feeds[e.Op.Output(0)] })
	}
	renamed := map[model.Ref]model.Ref{}
	for _, v := range entering {
		if inside[v.Node()] {
			continue // another of its outputs could not be fed
		}
		variable := &model.Node{ID: v.Node().Name(), Op: "variable", Attrs: edit.Attrs(ops.Attrs{"dtype": ops.DType(v.Type().DType)})}
		if v.Index() > 0 {
			variable.ID = fmt.Sprintf("%s\x00%d", variable.ID, v.Index())
			renamed[model.Ref{Node: v.Node().Name(), Output: v.Index()}] = model.Ref{Node: variable.ID}
		}
		doc.Nodes, data[variable] = append(doc.Nodes, variable), held[v]
	}
	edit.Redirect(&doc.Body, edit.Replacing(renamed))
	return doc.Check(model.Options{Dims: u.checked.Sizes, Data: func(n *model.Node) (*tensor.Tensor, error) { return data[n], nil }})
}

// canBeFed reports whether data tells a check no more than it knew of v, so that what follows keeps its types.
func canBeFed(v ops.Value, data *tensor.Tensor) bool {
	known := v.Node().Call().Outputs[v.Index()]
	return known.Stack == 0 && known.Shape.Known() && (known.Known != nil || ops.OperandOf(data).Known == nil)
}

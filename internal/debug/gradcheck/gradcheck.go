// Package gradcheck compares derived gradients with finite differences, in a
// float64 copy of the graph, and finds the op whose rule is to blame.
package gradcheck

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/gradwire/gradwire/engine"
	"github.com/gradwire/gradwire/exec"
	"github.com/gradwire/gradwire/grad"
	"github.com/gradwire/gradwire/internal/edit"
	"github.com/gradwire/gradwire/internal/format/notation"
	"github.com/gradwire/gradwire/model"
	"github.com/gradwire/gradwire/ops"
	"github.com/gradwire/gradwire/tensor"
)

// Report is what a check found.
type Report struct {
	Results []Result
	// Culprit is the node whose op's own rule disagrees, if a result does and there is one.
	Culprit *model.Entry
	// Notes say where the graph that was checked differs from the user's.
	Notes []string
}

// Agrees reports whether every gradient did.
func (r *Report) Agrees() bool {
	return !slices.ContainsFunc(r.Results, func(result Result) bool { return !result.Agrees })
}

// Verdict words the outcome.
func (r *Report) Verdict() string {
	switch {
	case r.Agrees():
		return "the gradients agree with finite differences"
	case r.Culprit == nil:
		return "the gradients disagree with finite differences, though each op's own rule agrees: " +
			"look for a NaN or Inf on a side that is not chosen, or the square root of 0"
	}
	return fmt.Sprintf("the gradient rule of %s disagrees with finite differences, at node %q", r.Culprit.Node.Op, r.Culprit.Title())
}

// Check takes IDs as model.Document.Derive does. The graph's inputs must be fed.
func Check(ctx context.Context, device exec.Device, seed uint64, checked *model.Checked, of string, wrt ...string) (*Report, error) {
	hoisted, request, err := checked.Request(of, wrt...)
	if err != nil {
		return nil, err
	}
	// Deriving the graph as it is gives the errors in the user's own terms.
	values, err := valuesOf(hoisted, append([]model.Ref{request.Of}, request.Wrt...)...)
	if err == nil {
		_, err = grad.Of(values[0], values[1:]...)
	}
	if err != nil {
		return nil, err
	}

	c := &checker{ctx: ctx, device: device, seed: seed, sizes: hoisted.Sizes}
	report := &Report{}
	wide := c.check(widen(hoisted, report))
	for _, ref := range request.Wrt {
		result, err := c.checkOne(wide, request.Of, ref)
		if err != nil {
			return nil, err
		}
		result.Wrt = ref.Label()
		report.Results = append(report.Results, result)
	}
	culprit, err := c.blame(wide, request, report.Results)
	if err != nil {
		return nil, err
	}
	if culprit != nil {
		report.Culprit = checked.Entry(culprit.ID())
	}
	return report, nil
}

type checker struct {
	ctx    context.Context
	device exec.Device
	seed   uint64
	sizes  map[string]int
}

func (c *checker) check(doc *model.Document) *model.Checked {
	return doc.Check(model.Options{Dims: c.sizes})
}

func (c *checker) evaluate(values ...ops.Value) ([]*tensor.Tensor, error) {
	program, err := engine.Compile(engine.Options{Device: c.device, Seed: c.seed}, values...)
	if err != nil {
		return nil, err
	}
	defer program.Close()
	return program.Run(c.ctx, nil)
}

// valuesOf returns what references at the top level mean.
func valuesOf(c *model.Checked, refs ...model.Ref) (values []ops.Value, _ error) {
	for _, ref := range refs {
		v, err := model.Target{Entry: c.Top.Resolve(ref.Node), Output: ref.Output}.Value()
		if err != nil {
			return nil, err
		}
		values = append(values, v)
	}
	return values, nil
}

// widen returns the document in float64, and with its data stored in it.
func widen(checked *model.Checked, report *Report) *model.Document {
	body := edit.Widen(checked, func(e *model.Entry, n *model.Node) {
		if v := e.Op.Output(0); ops.Floats.Has(v.Type()) && v.Type().DType.Bits() < 32 {
			note := fmt.Sprintf("the rules are checked in float64, so this does not show what overflows or vanishes in %v", v.Type().DType)
			if !slices.Contains(report.Notes, note) {
				report.Notes = append(report.Notes, note)
			}
		}
		// Its value differs from pass to pass, so the differences cannot hold it constant.
		if n.Op == "stopGradient" && e.Scope.Owner != nil {
			n.Op = "identity"
			report.Notes = append(report.Notes, fmt.Sprintf("the stopGradient at node %q is inside a loop or branch, "+
				"so it is checked as an identity", e.Title()))
		}
		if data := checked.Feeds[e.Op.Output(0)]; data != nil {
			n.Value = model.TensorLiteral(data.Clone()) // the differences write to it
		} else if stored := e.Op.Stored(); stored != nil {
			n.Value = model.TensorLiteral(stored.Clone())
		}
	})
	return &model.Document{Body: *body}
}

// checkOne adds a variable of zeros to the value, through which any node can be nudged.
func (c *checker) checkOne(wide *model.Checked, of, wrt model.Ref) (Result, error) {
	values, err := valuesOf(wide, wrt, of)
	if err != nil {
		return Result{}, err
	}
	// The gradient treats these as constants, so the differences must too.
	stopped := slices.DeleteFunc(ops.Sort(values[1]), func(n *ops.Node) bool {
		return n.Op() != "stopGradient" || n.Output(0).Type().Stack > 0
	})
	values = values[:1]
	for _, n := range stopped {
		values = append(values, n.Output(0))
	}
	data, err := c.evaluate(values...)
	if err != nil {
		return Result{}, err
	}

	free := wide.Document.FreeIDs()
	nudge := stored(free("nudge"), "variable", tensor.Zeros(tensor.Float64, data[0].Shape()...))
	nudged := &model.Node{ID: free("nudged"), Op: "add", Inputs: []model.Ref{wrt, {Node: nudge.ID}}}
	doc := wide.Document.Edit(nil, func(top *model.Body) {
		for i, n := range stopped {
			top.Nodes[top.Index(n.Name())] = stored(n.Name(), "constant", data[i+1])
		}
		top.Outputs = []model.Ref{of}
		edit.Redirect(top, func(r model.Ref) model.Ref {
			if r.SameValue(wrt) {
				return model.Ref{Node: nudged.ID}
			}
			return r
		})
		top.Nodes = append(top.Nodes, nudge, nudged)
	})
	checked := c.check(doc)
	if values, err = valuesOf(checked, doc.Outputs[0], model.Ref{Node: nudge.ID}); err != nil {
		return Result{}, err
	}
	return c.compare(subject{objective: values[0], variable: values[1], scale: data[0]})
}

func stored(id, op string, value *tensor.Tensor) *model.Node {
	attrs := map[string]json.RawMessage{"dtype": notation.FormatAttr(ops.DType(value.DType()))}
	return &model.Node{ID: id, Op: op, Attrs: attrs, Value: model.TensorLiteral(value)}
}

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
	"github.com/gradwire/gradwire/internal/notation"
	"github.com/gradwire/gradwire/model"
	"github.com/gradwire/gradwire/ops"
	"github.com/gradwire/gradwire/tensor"
)

// Report is what a check found.
type Report struct {
	Results []Result
	// Culprit is the node whose op's own rule disagrees, if a result does and there is one.
	Culprit *model.Entry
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
		return "the gradients disagree with finite differences, though each op's own rule agrees: look for a NaN or Inf on a side that is not chosen, or a step too close to the values"
	case r.Culprit.Node.Op == "stopGradient":
		return fmt.Sprintf("finite differences pass through the stopGradient at node %q, so they cannot confirm this gradient", r.Culprit.Title())
	}
	return fmt.Sprintf("the gradient rule of %s disagrees with finite differences, at node %q", r.Culprit.Node.Op, r.Culprit.Title())
}

// Check takes IDs as model.Document.Derive does. The graph's inputs must be fed.
func Check(ctx context.Context, device exec.Device, seed uint64, checked *model.Checked, of string, wrt ...string) (*Report, error) {
	objective, err := checked.Find(of)
	if err != nil {
		return nil, err
	}
	targets, err := checked.Variables(objective, wrt...)
	if err != nil {
		return nil, err
	}
	// Deriving the graph as it is gives the errors in the user's own terms.
	values, err := valuesOf(append(targets, objective)...)
	if err == nil {
		_, err = grad.Of(values[len(targets)], values[:len(targets)]...)
	}
	if err != nil {
		return nil, err
	}

	c := &checker{ctx: ctx, device: device, seed: seed, sizes: checked.Sizes}
	wide := c.check(widen(checked))
	report := &Report{}
	for _, target := range targets {
		result, err := c.checkOne(wide, objective.Ref(), target.Ref())
		if err != nil {
			return nil, err
		}
		result.Wrt = target.Name
		report.Results = append(report.Results, result)
	}
	if !report.Agrees() {
		culprit, err := c.blame(wide, objective.Ref(), targets)
		if err != nil {
			return nil, err
		}
		if culprit != nil {
			report.Culprit = checked.At(culprit.Scope.Place).Resolve(culprit.Node.ID)
		}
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

func valuesOf(targets ...model.Target) (values []ops.Value, _ error) {
	for _, target := range targets {
		v, err := target.Value()
		if err != nil {
			return nil, err
		}
		values = append(values, v)
	}
	return values, nil
}

func at(c *model.Checked, ref model.Ref) model.Target {
	return model.Target{Entry: c.Top.Resolve(ref.Node), Output: ref.Output}
}

// widen returns the document with float64 for float32, and with its data stored in it.
func widen(checked *model.Checked) *model.Document {
	var copyOf func(s *model.Scope) *model.Body
	copyOf = func(s *model.Scope) *model.Body {
		body := s.Body.Clone()
		for i, e := range s.Entries {
			n := e.Node.Clone()
			for k, inner := range e.Bodies {
				n.Bodies[k] = copyOf(inner)
			}
			if body.Nodes[i] = n; e.Op == nil {
				continue
			}
			if call := e.Op.Call(); call.Has("dtype") && call.DType("dtype") == tensor.Float32 {
				n.Attrs["dtype"] = notation.FormatAttr(ops.DType(tensor.Float64))
			}
			if data := checked.Feeds[e.Op.Output(0)]; data != nil {
				n.Value = model.TensorLiteral(data)
			} else if stored := e.Op.Stored(); stored != nil {
				n.Value = model.TensorLiteral(stored)
			}
		}
		return body
	}
	return &model.Document{Body: *copyOf(checked.Top)}
}

// checkOne adds a variable of zeros to the value, through which any node can be nudged.
func (c *checker) checkOne(wide *model.Checked, of, wrt model.Ref) (Result, error) {
	values, err := valuesOf(at(wide, wrt), at(wide, of))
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
	zeros := tensor.Zeros(tensor.Float64, data[0].Shape()...)
	nudge := stored(free("nudge"), "variable", zeros)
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
	if values, err = valuesOf(at(checked, doc.Outputs[0]), at(checked, model.Ref{Node: nudge.ID})); err != nil {
		return Result{}, err
	}
	return c.compare(values[0], values[1], zeros, data[0])
}

func stored(id, op string, value *tensor.Tensor) *model.Node {
	attrs := map[string]json.RawMessage{"dtype": notation.FormatAttr(ops.DType(value.DType()))}
	return &model.Node{ID: id, Op: op, Attrs: attrs, Value: model.TensorLiteral(value)}
}

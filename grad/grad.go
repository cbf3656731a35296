// Package grad derives gradients by symbolic reverse mode.
//
// A gradient is made of ordinary nodes in the objective's graph, so it can be
// run, saved, stepped and differentiated again. Rules may depend on ranks and
// element types but never on sizes: a gradient derived for one batch is right
// for any other. A missing rule is an error, never a zero.
//
// A gradient has its value's element type. In float16 and bfloat16, a rule of
// several steps is given a float32 copy of its node, and its result is rounded once.
//
// [Of] is all that most programs need. [Register] gives a new op its rule.
package grad

import (
	"errors"
	"slices"

	"github.com/gradwire/gradwire/internal/geom"
	"github.com/gradwire/gradwire/ops"
)

// Result is what Derive made.
type Result struct {
	// Gradients has the gradient for each value asked for.
	Gradients []ops.Value
	// Flat lists the values asked for that reach the objective only through
	// steps such as lt. Their gradients are zeros.
	Flat []ops.Value
	// Along has the gradient for each value on the way to the objective, outside bodies.
	// One that feeds only a body which did not run may have NaN here, where Gradients would have 0.
	Along map[ops.Value]ops.Value
}

// Of returns the gradient of objective, which has one element, for each of wrt.
// Each is the one output of a node of its own, so it can be Named.
func Of(objective ops.Value, wrt ...ops.Value) ([]ops.Value, error) {
	result, err := Derive(objective, wrt...)
	return result.Gradients, err
}

// Derive is Of with more to tell. Each of wrt is any float value that is wired to the objective.
func Derive(objective ops.Value, wrt ...ops.Value) (Result, error) {
	if err := objective.Err(); err != nil {
		return Result{}, err
	}
	nodes := ops.Sort(objective)
	if err := verifyRequest(objective, wrt, nodes); err != nil {
		return Result{}, err
	}
	d := &deriver{
		graph: objective.Node().Graph(), flows: map[*ops.Node]*flow{}, parted: map[*ops.Node]map[ops.Value]bool{},
		copies: map[*ops.Node]bool{},
	}
	record := &ops.Derivation{Objective: objective, Wrt: slices.Clone(wrt)}
	var result Result
	d.graph.Record(record, func() { result = d.derive(record, nodes) })
	if d.err != nil {
		return Result{}, d.err
	}
	record.Gradients = slices.Clone(result.Gradients)
	return result, nil
}

func (d *deriver) derive(record *ops.Derivation, nodes []*ops.Node) Result {
	objective, wrt := record.Objective, record.Wrt
	s := d.newSweep(wrt)
	d.deriving(objective.Node(), func() {
		seed := objective.Scalar(1)
		if objective.Type().Rank() > 0 {
			seed = seed.BroadcastLike(objective)
		}
		s.add(objective, share{value: seed})
	})
	s.run(nodes)

	result, taken := Result{Along: make(map[ops.Value]ops.Value, len(s.shares))}, map[ops.Value]bool{}
	for _, v := range wrt {
		if !s.shares[v].exists() {
			result.Flat = append(result.Flat, v)
		}
		d.deriving(v.Node(), func() {
			gradient := s.gradientOrZeros(v)
			if n := gradient.Node(); taken[gradient] || len(n.Call().Outputs) > 1 || n.Derivation() != record {
				gradient = gradient.Identity()
			}
			d.fail(gradient.Err())
			result.Gradients, taken[gradient] = append(result.Gradients, gradient), true
		})
	}
	for _, n := range nodes {
		for _, v := range n.Outputs() {
			if gradient := s.shares[v]; gradient.exists() {
				d.deriving(n, func() { result.Along[v] = gradient.as(v.Type().DType).value })
			}
		}
	}
	return result
}

func verifyRequest(objective ops.Value, wrt []ops.Value, nodes []*ops.Node) error {
	if t := objective.Type(); !ops.Floats.Has(t) || !geom.Agree(t.Shape.Size(), 1) {
		return objective.Node().Errorf("an objective must be one float, not %v: reduce it with sum or mean", t)
	}
	if len(wrt) == 0 {
		return errors.New("there is nothing to take the gradient for")
	}
	wired := make(map[*ops.Node]bool, len(nodes))
	for _, n := range nodes {
		wired[n] = true
	}
	for _, v := range wrt {
		switch err := v.Err(); {
		case err != nil:
			return err
		case !differentiable(v):
			return v.Node().Errorf("is %v, and only floats have gradients: float16, bfloat16, float32 and float64", v.Type())
		case !wired[v.Node()] && v.Node().Parent() != nil:
			return v.Node().Errorf("is inside a loop or branch: ask for a value that goes into it or comes out of it")
		case !wired[v.Node()]:
			return v.Node().Errorf("is not wired to the objective %q", objective.Node().Name())
		}
	}
	return nil
}

// deriver holds what the sweeps of one derivation share.
type deriver struct {
	graph *ops.Graph
	flows map[*ops.Node]*flow
	// parted remembers readInParts.
	parted map[*ops.Node]map[ops.Value]bool
	// copies are the nodes that were recomputed or expanded here, and stand for their Forward.
	copies map[*ops.Node]bool
	err    error
}

func (d *deriver) fail(err error) {
	if d.err == nil {
		d.err = err
	}
}

// original returns the user's node behind n.
func (d *deriver) original(n *ops.Node) *ops.Node {
	if d.copies[n] {
		return n.Forward()
	}
	return n
}

// deriving marks what build adds as part of the gradient of n.
func (d *deriver) deriving(n *ops.Node, build func()) { d.graph.Deriving(d.original(n), build) }

package model

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/gradwire/gradwire/internal/base/humanize"
	"github.com/gradwire/gradwire/internal/format/notation"
	"github.com/gradwire/gradwire/ops"
	"github.com/gradwire/gradwire/tensor"
)

// Options gives a check what lies outside the document.
type Options struct {
	// Data returns what a Feedable node is fed, or nil. An error becomes the node's problem. It may be nil.
	Data func(variable *Node) (*tensor.Tensor, error)
	// Dims overrides the document's sizes for named dimensions. Data overrides both.
	Dims map[string]int
}

// Check gives every type that can be known, the problems, and the checked graph of the valid part.
func (d *Document) Check(options Options) *Checked { return (*Checked)(nil).Recheck(d, options) }

// Recheck returns what d.Check would, but judges only what differs from c's
// document and data, and what lies downstream of that. Every other entry keeps
// its Op. A loop or case is judged again as a whole, and so is the graph when a
// named dimension changes size. c may be nil, and stays valid.
//
// The result can be run. To build on its values, as grad does, use Check.
func (c *Checked) Recheck(d *Document, options Options) *Checked {
	next := &checker{Checked: newChecked(d, options), previous: c, unknown: map[string]error{}}
	next.run()
	return next.Checked
}

// After is Recheck with the options that c was checked with.
func (c *Checked) After(d *Document) *Checked { return c.Recheck(d, c.options) }

type checker struct {
	*Checked
	// previous is the check whose nodes can be used again, or nil.
	previous *Checked
	// steady holds for as long as the top level has been found just as it was in previous.
	steady bool
	// sameWiring says that the top level's nodes and wires are those of previous, so its order still holds.
	sameWiring bool
	hasBodies  bool
	// unknown has the error for each unknown op, and suggestions counts the
	// missing nodes met so far: finding a nearest name is slow.
	unknown     map[string]error
	suggestions int
	hasStandIns bool
}

func (c *checker) run() {
	c.indexDocument()
	if c.sameWiring {
		c.Top.sorted = c.previous.Top.sorted
	}
	c.bindSizes()
	if c.previous != nil && maps.Equal(c.Sizes, c.previous.Sizes) {
		c.graph = c.previous.graph.Fork()
	} else {
		c.graph, c.previous, c.steady = ops.NewGraph(), nil, false
		for name, size := range c.Sizes {
			c.graph.SetSize(name, size)
		}
	}
	c.checkScope(c.Top, nil)
	if c.hasStandIns {
		_ = c.blockBeyondStandIns(c.Top, map[*Problem]bool{}) // the top level has no owner to block
	}
	c.markStale()
	for _, e := range c.Entries {
		if e.Cause != nil && !e.Blocked() {
			c.Problems = append(c.Problems, e.Cause)
		}
	}
	c.checkOutputs()
}

// fail gives e a problem of its own, unless it has a cause already.
func (e *Entry) fail(port int, err error) {
	if e.Cause != nil || err == nil {
		return
	}
	if located, ok := errors.AsType[*ops.Error](err); ok {
		port, err = located.Port, located.Err
	}
	message := err.Error()
	if e.def != nil {
		message = e.Node.Op + ": " + message
	}
	e.Cause = &Problem{e, e.Node.ID, port, message}
}

// checkScope checks a body. unknownCarries is why the types of the nearest loop's carries are not known, if they are not.
func (c *checker) checkScope(s *Scope, unknownCarries *Problem) {
	for _, i := range s.order() {
		e := s.Entries[i]
		if c.reuse(e) {
			continue
		}
		if e.Node.Op == "carry" && e.Cause == nil {
			e.Cause = unknownCarries
		}
		if c.standIn(e) {
			continue
		}
		spec := c.spec(e)
		for _, body := range e.Bodies {
			spec.Bodies = append(spec.Bodies, c.checkBody(body, spec, unknownCarries))
		}
		if e.Cause != nil {
			continue
		}
		n := c.graph.Add(spec)
		if e.fail(-1, n.Err()); e.Cause == nil {
			c.accept(e, n)
		}
	}
}

// accept gives e its node in the checked graph.
func (c *checker) accept(e *Entry, n *ops.Node) {
	if e.Op = n; e.feedable {
		if e.data != nil {
			c.Feeds[n.Output(0)] = e.data
		}
		c.noteStandIn(e)
	}
}

// spec reads the node, and sets its cause if it finds one. A fault of its own counts before one above it.
func (c *checker) spec(e *Entry) ops.Spec {
	n := e.Node
	spec := ops.Spec{Op: n.Op, Name: n.ID, Inputs: make([]ops.Value, len(n.Inputs)), FromDocument: true}
	err := e.unknownOp
	if err == nil {
		spec.Attrs, err = e.attrs()
	} else if n.Origin != nil && n.Origin.Operator == n.Op {
		// A model's operator is not misspelt, and an op with a like name does something else.
		err = fmt.Errorf("unknown op %q", n.Op)
	}
	if e.fail(-1, err); n.Value != nil && e.Cause == nil {
		if data := e.data; data != nil {
			// Data of another batch size stands in for the value, which need not fit it.
			spec.Value, err = n.Value.Tensor(data.DType())
		} else {
			spec.Value, err = n.stored(c.Sizes)
		}
		e.fail(-1, err)
	}
	if spec.Fed = e.data; spec.Fed == nil && n.Op == "variable" {
		spec.Fed = spec.Value
	}
	var above *Problem
	for i, ref := range n.Inputs {
		v, cause, err := c.value(e.Scope, ref)
		if e.fail(i, err); above == nil {
			above = cause
		}
		spec.Inputs[i] = v
	}
	if unwired := slices.Index(n.Inputs, Ref{}); e.def.Is(ops.Loop) && unwired >= 0 {
		e.fail(unwired, fmt.Errorf("input %d is not wired", unwired))
	} else if e.def.Is(ops.Loop) && len(n.Inputs) == 0 {
		e.fail(0, errors.New("input 0 is not wired"))
	}
	if e.sound = e.Cause == nil; e.sound {
		e.Cause = above
	}
	return spec
}

func (e *Entry) attrs() (ops.Attrs, error) {
	def := e.def
	if len(e.Node.Attrs) == 0 && !def.Random {
		return nil, nil
	}
	attrs := make(ops.Attrs, len(e.Node.Attrs))
	for _, name := range slices.Sorted(maps.Keys(e.Node.Attrs)) {
		attr, err := def.Attr(name)
		if err != nil {
			return nil, err
		}
		if attrs[name], err = notation.ParseAttr(attr, e.Node.Attrs[name]); err != nil {
			return nil, err
		}
	}
	if def.Random && attrs["stream"] == nil && e.Scope.Owner != nil {
		attrs["stream"] = ops.Text(e.JSONPath()) // an id alone may repeat in another body
	}
	return attrs, nil
}

// value returns what ref means here, or the problem that blocks it, or what is wrong with ref itself.
func (s *Scope) value(ref Ref) (v ops.Value, cause *Problem, err error) {
	if ref.Node == "" {
		return v, nil, nil
	}
	source := s.Resolve(ref.Node)
	switch {
	case source == nil:
		return v, nil, fmt.Errorf("there is no node %q", ref.Node)
	case source.Op == nil:
		return v, source.Cause, nil
	case ref.Output < 0 || ref.Output >= max(len(source.Op.Call().Outputs), len(source.standIns)):
		return v, nil, fmt.Errorf("node %q has no output %d", ref.Node, ref.Output)
	}
	return source.Output(ref.Output), nil, nil
}

// value is Scope.value with the nearest id in sight, for the first few nodes that are missing.
func (c *checker) value(s *Scope, ref Ref) (v ops.Value, cause *Problem, err error) {
	const mostSuggestions = 10
	v, cause, err = s.value(ref)
	if err == nil || s.Resolve(ref.Node) != nil || c.suggestions == mostSuggestions {
		return v, cause, err
	}
	c.suggestions++
	var ids []string
	for ; ; s = s.Owner.Scope {
		for _, e := range s.Entries {
			ids = append(ids, e.Node.ID)
		}
		if s.Owner == nil {
			return v, nil, fmt.Errorf("%w%s", err, humanize.Suggest(ref.Node, ids))
		}
	}
}

// checkBody checks all of a body, even one whose owner has a problem. Only
// what the condition and the outputs need can block the owner.
func (c *checker) checkBody(s *Scope, spec ops.Spec, unknownCarries *Problem) *ops.Body {
	owner := s.Owner
	var body *ops.Body
	name := "its body"
	if owner.Node.Is(ops.Branch) {
		body, name = c.graph.OpenBranch(), fmt.Sprintf("branch %d", s.Place[len(s.Place)-1].Body)
	} else {
		var carries []ops.Type
		for _, v := range spec.Inputs {
			carries = append(carries, v.Type())
		}
		body, unknownCarries = c.graph.OpenLoop(carries), owner.Cause
	}
	c.checkScope(s, unknownCarries)

	excused := owner.Cause == nil && isPassedOver(s, spec)
	end := func(what string, ref Ref) ops.Value {
		v, cause, err := c.value(s, ref)
		if err != nil {
			owner.fail(-1, fmt.Errorf("%s of %s: %w", what, name, err))
		}
		if owner.Cause == nil {
			owner.Cause = cause
		}
		return v
	}
	var condition ops.Value
	if body.IsLoop() {
		condition = end("the condition", s.Body.Condition)
	}
	var outputs, all []ops.Value
	for i, ref := range s.Body.Outputs {
		outputs = append(outputs, end(fmt.Sprintf("output %d", i), ref))
	}
	if excused && owner.Cause != nil {
		owner.Cause, outputs = nil, nil
		s.excuse(&Problem{owner, owner.Node.ID, -1, "this branch is not chosen, and does not fit the data"})
	}
	for _, e := range s.Entries {
		if e.Op != nil {
			all = append(all, e.Op.Output(0))
		}
	}
	body.Close(condition, outputs, all...)
	return body
}

// isPassedOver reports whether s is a branch of a lazy case whose index is known to choose another.
func isPassedOver(s *Scope, owner ops.Spec) bool {
	if owner.Attrs["lazy"] != ops.Bool(true) || len(owner.Inputs) == 0 || !owner.Inputs[0].Wired() {
		return false
	}
	index := owner.Inputs[0]
	known := index.Node().Call().Outputs[index.Index()].Known
	return len(known) == 1 && known[0] != s.Place[len(s.Place)-1].Body
}

// excuse makes the nodes that have a cause blocked by reason, so that none is a problem.
func (s *Scope) excuse(reason *Problem) {
	for _, e := range s.Entries {
		if e.Cause != nil {
			e.Cause = reason
		}
		for _, body := range e.Bodies {
			body.excuse(reason)
		}
	}
}

func (c *checker) checkOutputs() {
	named := map[string]Ref{}
	for i, ref := range c.Document.Outputs {
		_, _, err := c.value(c.Top, ref)
		if ref.Node == "" {
			err = fmt.Errorf("entry %d of the outputs names no node", i)
		}
		if earlier, taken := named[ref.Label()]; taken && ref.Name != "" && !earlier.SameValue(ref) {
			err = errors.New("another output has the same name")
		}
		if named[ref.Label()] = ref; err != nil {
			c.Problems = append(c.Problems, &Problem{ID: ref.Label(), Port: -1, Message: err.Error()})
		}
	}
}

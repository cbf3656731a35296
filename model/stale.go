package model

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"maps"
	"slices"

	"github.com/gradwire/gradwire/internal/format/notation"
	"github.com/gradwire/gradwire/ops"
)

// markStale finds the gradients whose forward graph has changed. Each gets one
// warning, or one problem if its nodes no longer fit, however many do not.
func (c *checker) markStale() {
	if len(c.Document.Gradients) == 0 {
		return
	}
	parts := map[string][]*Entry{}
	for _, e := range c.Entries {
		if origin := e.Node.Origin; origin != nil && origin.Gradient != "" {
			parts[origin.Gradient] = append(parts[origin.Gradient], e)
		}
	}
	replaced := map[*Problem]*Problem{}
	for _, record := range c.Document.Gradients {
		if own := parts[record.Of.Label()]; len(own) > 0 {
			c.judgeGradient(record, own, replaced)
		}
	}
	for _, e := range c.Entries {
		if cause := replaced[e.Cause]; cause != nil {
			e.Cause = cause
		}
	}
}

// judgeGradient notes in replaced the one cause that stands for the problems of a gradient's parts.
func (c *checker) judgeGradient(record Gradient, parts []*Entry, replaced map[*Problem]*Problem) {
	current, cause := c.current(record)
	if current {
		return
	}
	faulty := slices.DeleteFunc(slices.Clone(parts), func(e *Entry) bool { return e.Cause == nil || e.Blocked() })
	// While the forward graph has a problem, such as wrong data, nothing shows that it has changed.
	if cause == nil {
		for _, e := range parts {
			e.Stale = true
		}
		at := parts[len(parts)-1]
		for at.Scope.Owner != nil {
			at = at.Scope.Owner
		}
		if len(faulty) > 0 {
			at = faulty[len(faulty)-1]
		}
		cause = staleProblem(at, record.Of.Label())
		if len(faulty) == 0 {
			c.Warnings = append(c.Warnings, cause)
		}
	}
	for _, e := range faulty {
		replaced[e.Cause] = cmp.Or(replaced[cause], cause)
	}
}

func staleProblem(at *Entry, objective string) *Problem {
	return &Problem{at, at.Node.ID, -1, fmt.Sprintf("the gradient of %q is stale: the graph has changed since. Derive it again", objective)}
}

// VerifyGradients returns an error if any of values depends on a stale gradient, or on one whose forward graph has a problem,
// which hides whether it is stale.
func (c *Checked) VerifyGradients(values ...ops.Value) error {
	if len(c.Document.Gradients) == 0 {
		return nil
	}
	hidden := map[string]*Problem{}
	for _, record := range c.Document.Gradients {
		_, hidden[record.Of.Label()] = c.valuesOf(record)
	}
	for _, n := range slices.Backward(ops.Sort(values...)) {
		switch e := c.EntryOf(n); {
		case e == nil || e.Node.Origin == nil:
		case e.Stale:
			return staleProblem(e, e.Node.Origin.Gradient)
		case hidden[e.Node.Origin.Gradient] != nil:
			return hidden[e.Node.Origin.Gradient]
		}
	}
	return nil
}

// current reports whether the forward graph is as it was, or else the problem that hides the answer.
func (c *checker) current(record Gradient) (bool, *Problem) {
	values, cause := c.valuesOf(record)
	if values == nil {
		return false, cause
	}
	made := fingerprinted{values: values}
	if c.previous != nil {
		for _, earlier := range c.previous.fingerprints {
			if slices.Equal(earlier.values, values) {
				made.sum = earlier.sum
			}
		}
	}
	if made.sum == "" {
		made.sum = fingerprint(values[0], values[1:])
	}
	c.fingerprints = append(c.fingerprints, made)
	return made.sum == record.fingerprint, nil
}

// valuesOf returns a gradient's objective and then its variables. If one has no value, it returns nil and any problem that blocks it.
func (c *Checked) valuesOf(record Gradient) (values []ops.Value, _ *Problem) {
	for _, ref := range append([]Ref{record.Of}, record.Wrt...) {
		v, cause, _ := c.Top.value(ref)
		if !v.Wired() {
			return nil, cause
		}
		values = append(values, v)
	}
	return values, nil
}

// fingerprinted is the fingerprint of an objective, which is the first of values, and its variables.
type fingerprinted struct {
	values []ops.Value
	sum    string
}

// fingerprint sums up all that a derivation depends on: ops, wiring,
// attributes, element types, ranks, and the constants in bodies, which it
// copies. Ids, sizes and other values are left out, so that they can change.
// Saved files hold it, so a change to this makes their gradients read as stale.
func fingerprint(objective ops.Value, wrt []ops.Value) string {
	hash := sha256.New()
	numbers := map[*ops.Node]int{}
	var line []byte
	refs := func(values ...ops.Value) {
		for _, v := range values {
			line = fmt.Appendf(line, " %d.%d", numbers[v.Node()], v.Index())
		}
		hash.Write(append(line, '\n'))
		line = line[:0]
	}
	var describe func(nodes []*ops.Node)
	describe = func(nodes []*ops.Node) {
		for _, n := range nodes {
			numbers[n] = len(numbers) + 1
			line = append(line, n.Op()...)
			if !n.Is(ops.Source) {
				attrs := n.Attrs()
				for _, name := range slices.Sorted(maps.Keys(attrs)) {
					line = fmt.Appendf(line, " %s=%s", name, notation.FormatAttr(attrs[name]))
				}
			} else if stored := n.Stored(); stored != nil && n.Parent() != nil {
				line = notation.AppendTensor(fmt.Appendf(line, " %v", n.Call().Dims("shape")), stored, stored.Shape())
			}
			for _, out := range n.Call().Outputs {
				line = fmt.Appendf(line, " %v/%d", out.DType, out.Rank())
			}
			refs(n.Inputs()...)
			for _, body := range n.Bodies() {
				describe(body.Nodes())
				refs(append([]ops.Value{body.Condition()}, body.Outputs()...)...)
			}
		}
	}
	describe(ops.Sort(objective))
	refs(append([]ops.Value{objective}, wrt...)...)
	return hex.EncodeToString(hash.Sum(nil)[:8])
}

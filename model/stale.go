package model

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"maps"
	"slices"

	"github.com/gradwire/gradwire/internal/notation"
	"github.com/gradwire/gradwire/ops"
)

// markStale finds the gradients whose forward graph has changed. Each gets one
// warning, or one problem if its nodes no longer fit, however many do not.
func (c *checker) markStale() {
	for _, record := range c.Document.Gradients {
		label := record.Of.Label()
		parts := slices.DeleteFunc(slices.Clone(c.Entries), func(e *Entry) bool {
			return e.Node.Origin == nil || e.Node.Origin.Gradient != label
		})
		if len(parts) == 0 || c.current(record) {
			continue
		}
		last := parts[len(parts)-1]
		for last.Scope.Owner != nil {
			last = last.Scope.Owner
		}
		notice := &Problem{last, last.Node.ID, -1, fmt.Sprintf("the gradient of %q is stale: the graph has changed since. Derive it again", label)}
		replaced := map[*Problem]bool{}
		for _, e := range parts {
			if e.Stale = true; e.Cause != nil && !e.Blocked() {
				notice.Entry, notice.ID, replaced[e.Cause] = e, e.Node.ID, true
			}
		}
		for _, e := range c.Entries {
			if replaced[e.Cause] {
				e.Cause = notice
			}
		}
		if len(replaced) == 0 {
			c.Warnings = append(c.Warnings, notice)
		}
	}
}

func (c *checker) current(record Gradient) bool {
	var values []ops.Value
	for _, ref := range append([]Ref{record.Of}, record.Wrt...) {
		v, err := c.topValue(ref)
		if err != nil {
			return false
		}
		values = append(values, v)
	}
	return fingerprint(values[0], values[1:]) == record.fingerprint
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
			if isSource := n.Op() == "variable" || n.Op() == "constant"; !isSource {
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

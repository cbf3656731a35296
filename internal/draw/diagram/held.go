package diagram

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/gradwire/gradwire/internal/draw/render"
	"github.com/gradwire/gradwire/internal/edit"
	"github.com/gradwire/gradwire/model"
	"github.com/gradwire/gradwire/ops"
	"github.com/gradwire/gradwire/tensor"
)

// While a body folds its weights, some nodes with no position have no box, and are held on the inputs
// that they lead to: weights, and an imported model's bookkeeping. That is what it works out from
// shapes and constants alone, and its other names for a weight. It can be most of a transformer's nodes.

func isUnmarked(n *model.Node) bool { return n.Position == nil && n.Feed == nil && n.Breakpoint == nil }

func isWeight(n *model.Node) bool { return n.Value != nil && isUnmarked(n) }

func isImportedOp(n *model.Node) bool {
	return n.Origin != nil && n.Origin.Operator != "" && n.Value == nil && len(n.Inputs) > 0 && len(n.Bodies) == 0
}

func mayKeepBooks(n *model.Node) bool { return isUnmarked(n) && isImportedOp(n) }

func (d *Diagram) isHeld(source int) bool { return source != outside && d.boxOf[source] == noBox }

// isAlias reports whether a node is another name for a stored variable.
func (d *Diagram) isAlias(n int) bool {
	if node := d.body.Nodes[n]; node.Op != "identity" || !isImportedOp(node) || d.sources.of(n)[0] == outside {
		return false
	}
	source := d.body.Nodes[d.sources.of(n)[0]]
	return source.Op == "variable" && source.Value != nil
}

// bookkeeping marks those nodes, wherever they are.
func (d *Diagram) bookkeeping() []bool {
	nodes := d.body.Nodes
	marked, waiting := make([]bool, len(nodes)), make([]int, len(nodes))
	var fixed []int // nodes that read no tensor's elements but a constant's, and whose users have yet to hear of it
	for i, n := range nodes {
		for _, ref := range n.Inputs {
			if ref.Node != "" {
				waiting[i]++
			}
		}
		measures := isImportedOp(n) && (n.Op == "shapeOf" || n.Op == "sizeOf")
		if measures || n.Op == "constant" {
			// One whose wire was cut must show, to be wired again.
			fixed, marked[i], waiting[i] = append(fixed, i), measures && waiting[i] > 0, 0
		}
		marked[i] = marked[i] || d.isAlias(i)
	}
	for len(fixed) > 0 {
		n := fixed[len(fixed)-1]
		fixed = fixed[:len(fixed)-1]
		for _, user := range d.users.of(n) {
			if waiting[user]--; waiting[user] != 0 || !isImportedOp(nodes[user]) {
				continue
			}
			if def, err := ops.Lookup(nodes[user].Op); err == nil && !def.Random && !lacksWire(nodes[user], def) {
				fixed, marked[user] = append(fixed, user), true
			}
		}
	}
	return marked
}

// lacksWire reports whether a node waits for an input, which the user can give it only if it has a box.
func lacksWire(n *model.Node, def *ops.Def) bool {
	for i := range max(len(n.Inputs), len(def.Inputs)) {
		if port, _ := def.Port(i); !port.Optional && (i >= len(n.Inputs) || n.Inputs[i].Node == "") {
			return true
		}
	}
	return false
}

// findHosts returns, for each node that is held, the first node with a box that it leads to.
func (d *Diagram) findHosts() map[int]int {
	b := d.body
	if !b.Folding.Weights {
		return nil
	}
	var bookkeeping []bool
	if slices.ContainsFunc(b.Nodes, mayKeepBooks) {
		bookkeeping = d.bookkeeping()
	}
	holdable := make([]bool, len(b.Nodes))
	for i, n := range b.Nodes {
		holdable[i] = len(d.users.of(i)) > 0 && (isWeight(n) || mayKeepBooks(n) && bookkeeping[i])
	}
	for _, ref := range append([]model.Ref{b.Condition}, b.Outputs...) {
		if i, ok := d.index[ref.Node]; ok {
			holdable[i] = false
		}
	}
	hosts := map[int]int{}
	var stack []int
	for host := range b.Nodes {
		if holdable[host] {
			continue
		}
		for stack = append(stack, d.sources.of(host)...); len(stack) > 0; {
			n := stack[len(stack)-1]
			if stack = stack[:len(stack)-1]; n == outside || !holdable[n] {
				continue
			}
			if _, found := hosts[n]; !found {
				hosts[n], stack = host, append(stack, d.sources.of(n)...)
			}
		}
	}
	return hosts
}

// heldIndex returns the index of a node, and whether it is held.
func (d *Diagram) heldIndex(id string) (int, bool) {
	n, ok := d.index[id]
	return n, ok && d.isHeld(n)
}

// Held returns the ids of the held nodes that some nodes need, at any remove. With alone, it leaves out those that others need too.
func (d *Diagram) Held(ids []string, alone bool) (held []string) {
	among := map[int]bool{}
	var queue []int
	for _, id := range ids {
		if n, ok := d.index[id]; ok && !among[n] {
			among[n], queue = true, append(queue, n)
		}
	}
	uses := map[int]int{}
	for ; len(queue) > 0; queue = queue[1:] {
		for _, source := range d.sources.of(queue[0]) {
			if !d.isHeld(source) || among[source] {
				continue
			}
			if uses[source]++; !alone || uses[source] == len(d.users.of(source)) {
				among[source], queue, held = true, append(queue, source), append(held, d.body.Nodes[source].ID)
			}
		}
	}
	return held
}

// Holding is a held node, and a short name for it.
type Holding struct{ ID, Name string }

// Holdings lists the held nodes that are wired straight to some nodes, which are in a group or in none.
func (d *Diagram) Holdings(nodes []*model.Node, group string) (list []Holding) {
	listed := map[int]bool{}
	for _, n := range nodes {
		member := d.index[n.ID]
		for port, source := range d.sources.of(member) {
			if d.isHeld(source) && !listed[source] {
				listed[source], list = true, append(list, Holding{d.body.Nodes[source].ID, d.heldName(member, port, group)})
			}
		}
	}
	return list
}

func (d *Diagram) isParameter(n int) bool { return d.body.Nodes[n].Op == "variable" || d.isAlias(n) }

// heldName is a weight's own name, unless the port's says more. Before that comes where in the group the port is.
func (d *Diagram) heldName(member, port int, group string) string {
	source := d.sources.of(member)[port]
	n := d.body.Nodes[source]
	if strings.HasPrefix(n.ID, madeUp) || !d.isParameter(source) && n.Origin != nil && n.Origin.Operator != "" {
		if inner, deeper := strings.CutPrefix(d.body.Nodes[member].Group, group+"/"); deeper {
			return ShortName(cmp.Or(edit.ParentGroup(inner), inner)) + " " + d.portName(member, port)
		}
		return d.portName(member, port)
	}
	return ShortName(n.ID)
}

// isHeldFault reports whether a problem is that of a node with no box to show it.
func (d *Diagram) isHeldFault(cause *model.Problem, scope *model.Scope) bool {
	if cause == nil || cause.Entry == nil || cause.Entry.Scope != scope {
		return false
	}
	_, held := d.heldIndex(cause.Entry.Node.ID)
	return held
}

// holdsFault reports whether a node waits on such a problem, and is the first with a box to do so on the way.
func (d *Diagram) holdsFault(n int, scope *model.Scope) bool {
	cause := scope.Resolve(d.body.Nodes[n].ID).Cause
	return d.isHeldFault(cause, scope) && slices.ContainsFunc(d.sources.of(n), func(source int) bool {
		return d.isHeld(source) && scope.Resolve(d.body.Nodes[source].ID).Cause == cause
	})
}

// describeHeld returns what follows the name of an input that holds a value: a few known numbers, or else its shape.
func describeHeld(entry *model.Entry, output int) string {
	const mostWritten = 5
	outputs := entry.Op.Call().Outputs
	if output < 0 || output >= len(outputs) {
		return ""
	}
	shape, text := outputs[output].Shape, " ="
	switch known := outputs[output].Known; {
	case !shape.Known() || shape.Size() > mostWritten || shape.Size() == 0 || entry.Node.Op == "variable":
	case entry.Node.Op == "constant":
		for i := range shape.Size() {
			stored := entry.Op.Stored()
			if at := min(i, stored.Len()-1); stored.DType() == tensor.String {
				text += fmt.Sprintf(" %q", stored.Text(at))
			} else {
				text += fmt.Sprintf(" %.4g", stored.Float(at))
			}
		}
		return text
	case known != nil:
		for _, number := range known {
			text += fmt.Sprint(" ", number)
		}
		return text
	}
	if shape.Size() == 1 {
		return " " + outputs[output].String() // a lone 1 would read as its value
	}
	sizes := " " + strings.ReplaceAll(strings.Trim(shape.String(), "[]"), ",", "×")
	if dtype := outputs[output].DType; dtype != tensor.Float32 {
		return " " + dtype.Short() + sizes
	}
	return sizes
}

// describeHolding puts a held value, or its fault, on an input.
func (d *Diagram) describeHolding(n *render.Node, input int, ref model.Ref, scope *model.Scope, alone bool) {
	switch entry := scope.Resolve(ref.Node); {
	case d.isHeldFault(entry.Cause, scope):
		n.Inputs[input].Wrong, n.State, n.Message = true, render.Problem, entry.Cause.Error()
	case entry.Op != nil && alone:
		n.Inputs[input].Name += describeHeld(entry, ref.Output)
	}
}

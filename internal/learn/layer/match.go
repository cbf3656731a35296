package layer

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/gradwire/gradwire/internal/edit"
	"github.com/gradwire/gradwire/model"
)

// counterparts pairs the nodes of one build of a layer with those of an earlier one that do the same job.
// It gives the earlier by the later's id.
// A part that has a name of its own goes by that. The others are numbered as they come, so they go by their op and by what feeds them.
func counterparts(earlier, later *model.Body) map[string]*model.Node {
	pairs, taken := map[string]*model.Node{}, map[*model.Node]bool{}
	for _, n := range later.Nodes {
		var best *model.Node
		most := 0
		for _, candidate := range earlier.Nodes {
			if score := likeness(candidate, n, pairs); score > most && !taken[candidate] {
				best, most = candidate, score
			}
		}
		if last := earlier.Nodes[len(earlier.Nodes)-1]; best == nil && isResult(n) && !taken[last] {
			best = last
		}
		if best != nil {
			pairs[n.ID], taken[best] = best, true
		}
	}
	return pairs
}

// likeness is 0 for nodes that cannot be counterparts. pairs has those of the later node's sources.
func likeness(earlier, later *model.Node, pairs map[string]*model.Node) (score int) {
	if jobOf(earlier) != jobOf(later) {
		return 0
	}
	for _, ref := range sources(later) {
		if source := pairs[ref.Node]; source != nil &&
			slices.ContainsFunc(sources(earlier), func(r model.Ref) bool { return r.Node == source.ID }) {
			score += 2
		}
	}
	if score == 0 && len(sources(later)) > 0 && jobOf(later) == "op "+later.Op {
		return 0
	}
	if sameSettings(earlier, later) {
		score++
	}
	return score + 1
}

// jobOf is the name of a part that has one of its own, and otherwise tells the op.
func jobOf(n *model.Node) string {
	if n.Mode {
		return "mode"
	}
	if part := n.Origin.Part; part != "" && strings.TrimRight(part, "0123456789") != n.Op {
		return part
	}
	return "op " + n.Op
}

// sources lists what a node reads, by its inputs and from within its bodies.
func sources(n *model.Node) []model.Ref { return slices.Concat(n.Inputs, edit.Captures(n.Bodies...)) }

// settingsOf returns what a node computes with, apart from its sources and bodies, setting by setting, for merging.
// It leaves out what follows from the layer's name, and what freezing and training change.
func settingsOf(n *model.Node) map[string]string {
	settings := map[string]string{"op": n.Op}
	for name, value := range n.Attrs {
		var compact bytes.Buffer
		if json.Compact(&compact, value) == nil && isSetting(name) {
			settings[name] = compact.String()
		}
	}
	if n.Op == "constant" && n.Value != nil {
		dtype, _ := n.Declared()
		if value, err := n.Value.Tensor(dtype); err == nil {
			settings["value"] = fmt.Sprint(value.Shape()) + string(value.Bytes())
		}
	}
	return settings
}

// computing has the aspects in which a layer's nodes are compared.
const computing = model.AspectOp | model.AspectAttrs | model.AspectValue | model.AspectWiring

// bare returns a node with only what settingsOf takes.
func bare(n *model.Node) *model.Node {
	only := &model.Node{Op: n.Op, Attrs: maps.Clone(n.Attrs)}
	maps.DeleteFunc(only.Attrs, func(name string, _ json.RawMessage) bool { return !isSetting(name) })
	if n.Op == "constant" {
		only.Value = n.Value
	}
	return only
}

func isSetting(attr string) bool { return attr != "stream" && attr != "trainable" }

func sameSettings(a, b *model.Node) bool { return model.Differences(bare(a), bare(b), computing) == 0 }

func sameBodies(a, b *model.Node) bool {
	return model.Differences(outline(a), outline(b), computing) == 0
}

// outline returns a node that has only n's bodies, with bare nodes and numbers for ids.
// A value from outside goes by its place among the captures.
func outline(n *model.Node) *model.Node {
	captures := edit.Captures(n.Bodies...)
	var numbered func(bodies []*model.Body, outer map[string]int) []*model.Body
	numbered = func(bodies []*model.Body, outer map[string]int) (copies []*model.Body) {
		for _, b := range bodies {
			numbers := maps.Clone(outer)
			for i, inner := range b.Nodes {
				numbers[inner.ID] = len(outer) + i
			}
			renumber := func(refs ...model.Ref) (wires []model.Ref) {
				for _, ref := range refs {
					if number, inside := numbers[ref.Node]; inside {
						wires = append(wires, model.Ref{Node: strconv.Itoa(number), Output: ref.Output})
					} else {
						wires = append(wires, model.Ref{Output: slices.IndexFunc(captures, ref.SameValue)})
					}
				}
				return wires
			}
			body := &model.Body{Condition: renumber(b.Condition)[0], Outputs: renumber(b.Outputs...)}
			for _, inner := range b.Nodes {
				only := bare(inner)
				only.Inputs, only.Bodies = renumber(inner.Inputs...), numbered(inner.Bodies, numbers)
				body.Nodes = append(body.Nodes, only)
			}
			copies = append(copies, body)
		}
		return copies
	}
	return &model.Node{Bodies: numbered(n.Bodies, map[string]int{})}
}

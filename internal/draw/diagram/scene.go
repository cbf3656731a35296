package diagram

import (
	"sync"

	"github.com/gradwire/gradwire/internal/draw/render"
	"github.com/gradwire/gradwire/model"
)

// shown is a diagram as it was last asked for.
type shown struct {
	scope *model.Scope
	scene *render.Scene
}

// Scene returns the boxes with their types and problems, the wires, the frames of unfolded groups and
// the notes. scope is the checked form of the diagram's body. Asking again about the same one costs nothing.
func (d *Diagram) Scene(scope *model.Scope) *render.Scene {
	if d.shown.scope != scope {
		scene := d.content(scope).Scene()
		scene.Inherit(d.shown.scene)
		d.shown = shown{scope, scene}
	}
	return d.shown.scene
}

func (d *Diagram) content(scope *model.Scope) render.Content {
	links, outputs := d.links()
	outlines := make([]render.Outline, len(d.Boxes))
	for i, box := range d.Boxes {
		o := render.Outline{ID: box.ID, Family: box.family, Inputs: len(box.Inputs), Outputs: outputs[i], IsGradient: box.isGradient()}
		o.Pos, _ = box.position()
		outlines[i] = o
	}
	for n, node := range d.body.Nodes {
		if d.boxOf[n] == noBox {
			continue
		}
		o, entry := &outlines[d.boxOf[n]], scope.Entries[min(n, len(scope.Entries)-1)]
		if entry.Node != node {
			entry = scope.Resolve(node.ID)
		}
		if cause := entry.Cause; cause != nil {
			o.HasProblem = o.HasProblem || cause.Entry == entry || within(cause.Entry, entry) || d.holdsFault(n, scope)
			o.IsBlocked = !o.HasProblem
		}
		if entry.Op != nil && d.Boxes[d.boxOf[n]].Group == "" {
			o.Outputs = max(o.Outputs, len(entry.Op.Call().Outputs))
		}
	}
	given := make([]bool, len(d.Boxes))
	for _, ref := range d.body.Outputs {
		if i, ok := d.boxIndex(ref.Node); ok {
			given[i] = scope.Owner == nil
		}
	}
	modules := sync.OnceValue(d.modules)
	return render.Content{
		Outlines: outlines, Links: links, Groups: d.frames(), Notes: Notes(d.body),
		Index: func(id string) (int, bool) {
			i, ok := d.boxIndex(id)
			return i, ok && d.Boxes[i].ID == id
		},
		Describe: func(i int) render.Node {
			n := d.describe(d.Boxes[i], scope, outlines[i].Outputs)
			tellApart(&n, d.Boxes[i], modules)
			n.IsOutput = given[i]
			return n
		},
	}
}

// links returns the wires between boxes, and how many outputs each box needs: one that could not be checked has as many as are wired.
func (d *Diagram) links() (links []render.Link, outputs []int) {
	const mostOutputs = 256
	links, outputs = make([]render.Link, 0, len(d.sources.nodes)), make([]int, len(d.Boxes))
	for i, box := range d.Boxes {
		outputs[i] = len(box.Outputs)
	}
	add := func(ref model.Ref, from, to, input int) {
		output := ref.Output
		if d.Boxes[from].Group != "" {
			port, _ := d.Port(ref)
			output = port.Index
		}
		if output >= 0 && output < max(outputs[from], mostOutputs) {
			links, outputs[from] = append(links, render.Link{From: from, Output: output, To: to, Input: input}),
				max(outputs[from], output+1)
		}
	}
	next := 0
	for n, to := range d.boxOf {
		if to != next {
			continue
		}
		next++
		if box := d.Boxes[to]; box.Group != "" {
			for input, in := range box.Inputs {
				for _, ref := range in.From {
					if from, here := d.boxIndex(ref.Node); here {
						add(ref, from, to, input)
					}
				}
			}
			continue
		}
		for input, source := range d.sources.of(n) {
			if source != outside && d.boxOf[source] != noBox {
				add(d.ports[n].Refs[input], d.boxOf[source], to, input)
			}
		}
	}
	return links, outputs
}

// Trace returns the ids of the boxes that those depend on, or with downstream, that depend on them,
// and their own. It suits render.Decor.Path.
func (d *Diagram) Trace(downstream bool, ids ...string) map[string]bool {
	next := d.sources
	if downstream {
		next = d.users
	}
	var stack []int
	for _, id := range d.Members(ids...) {
		stack = append(stack, d.index[id])
	}
	path, seen := map[string]bool{}, make([]bool, len(d.boxOf))
	for len(stack) > 0 {
		n := stack[len(stack)-1]
		if stack = stack[:len(stack)-1]; n == outside || seen[n] {
			continue
		}
		if seen[n], stack = true, append(stack, next.of(n)...); !d.isHeld(n) {
			path[d.Boxes[d.boxOf[n]].ID] = true
		}
	}
	return path
}

package quickfix

import (
	"fmt"
	"iter"
	"slices"

	"github.com/gradwire/gradwire/internal/edit"
	"github.com/gradwire/gradwire/internal/edit/wirecheck"
	"github.com/gradwire/gradwire/internal/geom"
	"github.com/gradwire/gradwire/model"
	"github.com/gradwire/gradwire/ops"
	"github.com/gradwire/gradwire/tensor"
)

// site is the end of a wire that a node's judge sees.
type site struct {
	scope *model.Scope
	edit.Input
}

func (s site) source() model.Ref { return s.Source(s.scope.Body) }

// sitesOf lists the ends of a node's bodies, and then its inputs from the last, which is more often a weight than the data.
func sitesOf(e *model.Entry) (sites []site) {
	for _, body := range slices.Backward(e.Bodies) {
		for port := edit.ConditionPort; port < len(body.Body.Outputs); port++ {
			sites = append(sites, site{body, edit.Input{Port: port}})
		}
	}
	for port := range slices.Backward(e.Node.Inputs) {
		sites = append(sites, site{e.Scope, edit.Input{Node: e.Node.ID, Port: port}})
	}
	return sites
}

// adaptation is a way to give a wire another type.
type adaptation struct {
	Fix
	gives ops.Operand
	apply func() *model.Document
}

// wire is a site with what is known of the value that comes to it, and of the node's others.
type wire struct {
	site
	checked *model.Checked
	from    *model.Entry
	value   ops.Operand
	others  []ops.Operand
	group   string
}

// adaptations yields the fixes that change a type, and that the node's own judge accepts.
func adaptations(checked *model.Checked, problem *model.Problem, offered map[string]bool) iter.Seq[Fix] {
	e := problem.Entry
	wires, inputs := wiresOf(checked, problem), wirecheck.Operands(e)
	q, err := wirecheck.About(e.Node, checked.Sizes)
	accepts := func(w wire, value ops.Operand) bool {
		if len(e.Bodies) > 0 {
			// A loop or case wants like types, or one element to decide by.
			decides := w.Node == "" && w.Port == edit.ConditionPort || w.Node != "" && w.Port == 0 && e.Node.Is(ops.Branch)
			if decides {
				return value.Shape.Size() == 1 && w.value.Shape.Size() != 1
			}
			return slices.ContainsFunc(w.others, func(other ops.Operand) bool { return other.Fits(value.Type) })
		}
		outputs, refused := q.Ask(slices.Replace(slices.Clone(inputs), w.Port, w.Port+1, value)...)
		// Enough new axes make anything broadcast, into a result that nobody meant.
		return refused == nil && (value.Rank() <= w.value.Rank() || len(w.others) == 0 ||
			slices.ContainsFunc(w.others, func(other ops.Operand) bool { return other.Rank() >= min(value.Rank(), outputs[0].Rank()) }))
	}
	return func(yield func(Fix) bool) {
		if err != nil {
			return
		}
		if _, matched := q.Matching(1, inputs); matched {
			if fix, found := jointCast(wires); found && !yield(fix) {
				return
			}
		}
		for _, ways := range []func(wire) []adaptation{wire.promotions, wire.casts, wire.retypings, wire.reshapings, wire.sums} {
			for _, w := range wires {
				for _, way := range ways(w) {
					if offered[way.kind] || way.gives.Fits(w.value.Type) || !accepts(w, way.gives) {
						continue
					}
					if way.Document = way.apply(); way.Document != nil && !yield(way.Fix) {
						return
					}
				}
			}
		}
	}
}

// wiresOf returns the wires that carry tensors, with the one that is blamed first.
func wiresOf(checked *model.Checked, problem *model.Problem) (wires []wire) {
	const mostWires = 16
	var values []ops.Operand
	for _, s := range sitesOf(problem.Entry) {
		blamed := s.Node != "" && s.Port == problem.Port && len(problem.Entry.Bodies) == 0
		if len(wires) >= mostWires && !blamed {
			continue
		}
		if value := wirecheck.Operand(s.scope, s.source()); value.Wired && value.Stack == 0 {
			at := len(wires)
			if blamed {
				at = 0
			}
			w := wire{site: s, checked: checked, from: s.scope.Resolve(s.source().Node), value: value}
			if s.Node != "" {
				w.group = problem.Entry.Node.Group
			}
			wires, values = slices.Insert(wires, at, w), slices.Insert(values, at, value)
		}
	}
	for i := range wires {
		wires[i].others = slices.Delete(slices.Clone(values), i, i+1)
	}
	return wires
}

// inserting returns the way that puts a new node on the wire, if that node is valid.
func (w wire) inserting(kind, label, op string, attrs ops.Attrs) []adaptation {
	n := &model.Node{Op: op, Attrs: edit.Attrs(attrs), Group: w.group}
	q, err := wirecheck.About(n, w.checked.Sizes)
	if err != nil {
		return nil
	}
	outputs, refused := q.Ask(w.value)
	if refused != nil {
		return nil
	}
	return []adaptation{{Fix{Label: label, kind: kind}, outputs[0], func() *model.Document {
		doc := w.checked.Document
		n.ID = doc.FreeIDs()(op)
		doc = doc.Edit(w.scope.Place, func(b *model.Body) { b.Nodes = append(b.Nodes, n) })
		doc, _ = edit.Insert(doc, w.scope.Place, n.ID, 0, 0, w.Input) // nil if it cannot be done
		return doc
	}}}
}

func (w wire) reshapings() []adaptation {
	return slices.Concat(w.transposes(), w.resizings(), w.reshapes())
}

func (w wire) transposes() (ways []adaptation) {
	rank := w.value.Rank()
	if rank < 2 {
		return nil
	}
	axes := geom.Count(rank)
	// The last two axes swapped, and then the channels moved first or last.
	for _, order := range [][]int{
		slices.Concat(axes[:rank-2], []int{rank - 1, rank - 2}),
		slices.Concat([]int{0, rank - 1}, axes[1:rank-1]),
		slices.Concat(axes[:1], axes[2:], axes[1:2]),
	} {
		label := "Transpose " + w.from.Node.ID
		if rank > 2 {
			label += fmt.Sprint(" to the order ", tensor.Shape(order))
		}
		ways = append(ways, w.inserting("transpose", label, "transpose", ops.Attrs{"order": ops.Ints(order)})...)
	}
	return ways
}

// reshapes leave the first axis open where they keep it, since that is often the batch.
func (w wire) reshapes() (ways []adaptation) {
	shape := w.value.Shape
	shapes := []tensor.Shape{append(slices.Clone(shape), 1), append(tensor.Shape{1}, shape...), append(slices.Clone(shape), 1, 1)}
	if len(shape) > 2 {
		shapes = slices.Insert(shapes, 0, tensor.Shape{shape[0], shape[1:].Size()})
	}
	shapes = append(shapes, slices.DeleteFunc(slices.Clone(shape), func(size int) bool { return size == 1 }), tensor.Shape{shape.Size()})
	for _, guess := range wirecheck.Guesses(w.others) {
		shapes = append(shapes, guess.Shape)
	}
	for _, to := range shapes {
		// Only a transpose puts the same sizes in another order.
		if to.Size() != shape.Size() ||
			len(to) == len(shape) && slices.Equal(slices.Sorted(slices.Values(to)), slices.Sorted(slices.Values(shape))) {
			continue
		}
		written := slices.Clone(to)
		if len(to) > 0 && len(shape) > 0 && to[0] == shape[0] && to.Size() > 0 {
			written[0] = -1
		}
		ways = append(ways, w.inserting("reshape", fmt.Sprintf("Reshape %s to %v", w.from.Node.ID, to),
			"reshape", ops.Attrs{"shape": ops.Sizes(written...)})...)
	}
	return ways
}

func (w wire) sums() (ways []adaptation) {
	for axis := w.value.Rank() - 1; axis >= 0 && w.value.Rank() > 1; axis-- {
		label := fmt.Sprintf("Sum %s along axis %d", w.from.Node.ID, axis)
		ways = append(ways, w.inserting("sum", label, "sum", ops.Attrs{"axes": ops.Ints{axis}})...)
	}
	return append(ways, w.inserting("sum", "Sum "+w.from.Node.ID, "sum", nil)...)
}

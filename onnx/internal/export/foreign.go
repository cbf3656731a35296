package export

import (
	"fmt"
	"maps"
	"slices"

	"github.com/gradwire/gradwire/model"
	"github.com/gradwire/gradwire/onnx/internal/proto"
	"github.com/gradwire/gradwire/ops"
	"github.com/gradwire/gradwire/tensor"
)

// A foreign node is an ONNX operator that importing left as it was. In the checked
// graph a variable stands in for each of its outputs, and nothing shows what it reads.

func isForeign(e *model.Entry) bool { return e != nil && e.Op != nil && isUnconverted(e.Node) }

func isUnconverted(n *model.Node) bool {
	return !ops.Registered(n.Op) && isImported(n)
}

// guessTypes lets the graph beyond an operator with no recorded types be checked, and so exported. It
// guesses as importing did when it built that graph: the first input's element type and rank.
func guessTypes(checked *model.Checked) (_ *model.Checked, guessed map[*model.Node]bool) {
	guessed = map[*model.Node]bool{}
	for {
		doc := checked.Document
		for _, e := range checked.Entries {
			if types := guess(e); types != nil {
				typed := e.Node.Clone()
				typed.Types, guessed[typed] = types, true
				doc = doc.Edit(e.Scope.Place, func(body *model.Body) { body.Nodes[body.Index(typed.ID)] = typed })
			}
		}
		if doc == checked.Document {
			return checked, guessed
		}
		checked = doc.Check(model.Options{Dims: checked.Sizes})
	}
}

// guess returns nil for a node that needs no guess, or whose first input has no type yet.
func guess(e *model.Entry) (types []model.Type) {
	if !isUnconverted(e.Node) || e.Node.Types != nil || e.Scope.Resolve(e.Node.ID) != e {
		return nil
	}
	var like ops.Type
	if inputs := inputsOf(e); len(inputs) > 0 && e.Node.Inputs[0].Node != "" {
		if !inputs[0].Wired() {
			return nil
		}
		like = inputs[0].Type()
	}
	for output := range max(len(e.Node.OutputNames), 1) {
		dtype, recorded := recordedElement(e.Node, output).DType()
		if !recorded {
			dtype = like.DType
		}
		types = append(types, model.Type{DType: dtype, Shape: ops.Sizes(unknownSizes(like.Rank())...)})
	}
	return types
}

// recordedElement returns the element type that an output of a node had in its model, or Undefined.
func recordedElement(n *model.Node, output int) proto.Element {
	const lastElement = 32
	if n.Origin != nil && output < len(n.Origin.Elements) {
		for element := range proto.Element(lastElement) {
			if element.String() == n.Origin.Elements[output] {
				return element
			}
		}
	}
	return proto.Undefined
}

// typeInModel returns the type in which an unknown operator takes or gives v. That is v's own, except in a
// graph file of version 1, which holds a model's narrow values in wider types.
func (x *exporter) typeInModel(v ops.Value) tensor.DType {
	own := v.Type().DType
	if e := x.checked.EntryOf(v.Node()); e != nil {
		recorded, supported := recordedElement(e.Node, slices.Index(outputsOf(e), v)).DType()
		if supported && recorded.HasArithmetic() && (recorded.Wide() == own || recorded == tensor.Uint64 && own == tensor.Int64) {
			return recorded
		}
	}
	return own
}

// declaredElement returns v's element type. For an unknown operator that may be one which its stand-in does not have, such as complex64.
func (x *exporter) declaredElement(v ops.Value) proto.Element {
	if e := x.checked.EntryOf(v.Node()); isForeign(e) && x.typeInModel(v) == v.Type().DType {
		if element := recordedElement(e.Node, slices.Index(outputsOf(e), v)); element != proto.Undefined {
			return element
		}
	}
	return elementOf(v.Type())
}

func (x *exporter) isStandIn(n *ops.Node) bool { return isForeign(x.checked.EntryOf(n)) }

func outputsOf(e *model.Entry) []ops.Value {
	outputs := e.Op.Outputs()
	for i := 1; isForeign(e) && i < len(e.Node.Types); i++ {
		outputs = append(outputs, e.Output(i))
	}
	return outputs
}

// inputsOf gives the zero Value for an input that is left out, or that names nothing.
func inputsOf(e *model.Entry) []ops.Value {
	return each(e.Node.Inputs, func(ref model.Ref) ops.Value {
		source := e.Scope.Resolve(ref.Node)
		if source == nil || source.Op == nil || ref.Output < 0 || ref.Output >= len(outputsOf(source)) {
			return ops.Value{}
		}
		return source.Output(ref.Output)
	})
}

// wireForeign records what each foreign node reads as a need of it, and of the loops and cases around it.
func (x *exporter) wireForeign() {
	for _, e := range x.checked.Entries {
		if !isForeign(e) {
			continue
		}
		inputs, outputs := inputsOf(e), outputsOf(e)
		for _, later := range outputs[1:] {
			x.hidden[later.Node()] = outputs[:1]
		}
		for around := e; around != nil; around = around.Scope.Owner {
			x.hidden[around.Op] = append(x.hidden[around.Op], inputs...)
		}
	}
}

// order returns the nodes of a body, or for nil the top level, that roots need: each after those that it needs.
func (x *exporter) order(roots []ops.Value, body *ops.Body) []*ops.Node {
	type visit struct {
		node *ops.Node
		left []ops.Value
	}
	var order []*ops.Node
	seen := map[*ops.Node]bool{}
	for stack := []visit{{left: roots}}; len(stack) > 1 || len(stack[0].left) > 0; {
		top := &stack[len(stack)-1]
		if len(top.left) == 0 {
			order, stack = append(order, top.node), stack[:len(stack)-1]
			continue
		}
		next := top.left[0].Node()
		if top.left = top.left[1:]; next != nil && next.Parent() == body && !seen[next] {
			seen[next], stack = true, append(stack, visit{next, x.needs(next)})
		}
	}
	return order
}

// needs returns the values that must be written before n.
func (x *exporter) needs(n *ops.Node) []ops.Value {
	if f := x.fusions[n]; f != nil {
		return f.operands
	}
	return slices.Concat(n.Operands(), x.hidden[n])
}

// foreign writes the current entry as the operator that it was, with a record of each output's type.
func (x *exporter) foreign(*ops.Node) []*value {
	source, origin, outputs := x.entry.Node, x.entry.Node.Origin, outputsOf(x.entry)
	if origin.Domain == "" && (origin.Operator == "Input" || origin.Operator == "Initializer") {
		x.refusals.add(x.entry, "its type is not supported, so importing did not keep it")
	}
	inputs := make([]*value, len(source.Inputs))
	for i, v := range inputsOf(x.entry) {
		if v.Wired() {
			inputs[i] = x.cast(x.values[v], x.typeInModel(v))
		} else if source.Inputs[i].Node != "" {
			x.refusals.add(x.entry, fmt.Sprintf("input %d names no value", i))
		}
	}
	results := x.emit(origin.Operator, inputs, each(outputs, func(v ops.Value) ops.Type { return ops.Type{DType: x.typeInModel(v)} })...)
	written := results[0].from
	for _, name := range slices.Sorted(maps.Keys(source.Attrs)) {
		a, err := foreignAttribute(name, source.Attrs[name])
		if err != nil {
			x.refusals.add(x.entry, fmt.Sprintf("its attribute %s %v", name, err))
		}
		written.attributes = append(written.attributes, a)
	}
	if written.domain = origin.Domain; written.domain == "" {
		x.carryOver(written, origin.Version)
	} else {
		x.model.opsets[written.domain] = max(x.model.opsets[written.domain], origin.Version, 1)
	}
	for i, result := range results {
		if i > 0 && i < len(source.OutputNames) && source.OutputNames[i] == "" && !x.isRead(outputs[i]) {
			written.outputs[i] = nil // an optional output that the model did not ask for
			continue
		}
		element := x.declaredElement(outputs[i])
		if results[i] = x.cast(result, outputs[i].Type().DType); results[i] == result {
			result.name, result.temporary = x.reserved[outputs[i]], false
		} else {
			element = elementOf(result.Type)
		}
		if x.guessed[source] {
			x.noteHere("the type of its result is not recorded, so the nodes after it assume the element type of its first input")
		} else {
			x.graph.records = append(x.graph.records, declaration{result, element, source.Types[i].Shape, true})
		}
	}
	return results
}

// isRead reports whether anything in the document refers to v.
func (x *exporter) isRead(v ops.Value) bool {
	return slices.ContainsFunc(x.checked.Outputs(), func(t model.Target) bool { return t.Entry.Output(t.Output) == v }) ||
		slices.ContainsFunc(x.checked.Entries, func(e *model.Entry) bool {
			return slices.Contains(e.Op.Operands(), v) || slices.Contains(x.hidden[e.Op], v) ||
				slices.ContainsFunc(e.Op.Bodies(), func(b *ops.Body) bool { return slices.Contains(b.Outputs(), v) })
		})
}

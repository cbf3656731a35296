package edit

import (
	"fmt"
	"maps"
	"slices"

	"github.com/gradwire/gradwire/model"
	"github.com/gradwire/gradwire/ops"
	"github.com/gradwire/gradwire/tensor"
)

// WithOutputsListed returns the checked document with its outputs written out. One that
// lists none has as outputs whatever nothing reads, which an edit would change in passing.
func WithOutputsListed(checked *model.Checked) *model.Document {
	if len(checked.Document.Outputs) > 0 {
		return checked.Document
	}
	return checked.Document.Edit(nil, func(top *model.Body) {
		for _, output := range checked.Outputs() {
			top.Outputs = append(top.Outputs, output.Ref())
		}
	})
}

// Reroute makes all that reads a value in table, the graph's outputs and gradients included, read another in its place.
func Reroute(doc *model.Document, place model.Place, table map[model.Ref]model.Ref) *model.Document {
	to := Replacing(table)
	edited := doc.Edit(place, func(b *model.Body) {
		outputs := slices.Clone(b.Outputs)
		if Redirect(b, to); len(place) == 0 {
			for i, ref := range outputs {
				b.Outputs[i] = keepingLabel(ref, to)
			}
		}
	})
	if len(place) == 0 {
		edited.Gradients = redirectGradients(doc.Gradients, to)
	}
	return edited
}

// MakeInput puts a variable of a value's type in its place, and returns that variable's id. What computed the value stays.
func MakeInput(checked *model.Checked, t model.Target) (*model.Document, string, error) {
	old, place := t.Entry.Node, t.Entry.Scope.Place
	if isInput(old) {
		return nil, "", fmt.Errorf("%q is an input already", t.Entry.Title())
	}
	if err := verifyTensor(t); err != nil {
		return nil, "", err
	}
	id, sizes := old.ID, map[string]int{}
	stays := OutputCount(t.Entry) > 1 || old.Is(ops.LoopState)
	if stays {
		id = checked.Document.FreeIDs()(valueName(t, "_"))
	}
	input, err := probeDimensions(checked.Document, checked.Sizes).inputFor(t, id, sizes)
	if err != nil {
		return nil, "", err
	}
	doc := WithOutputsListed(checked)
	if stays {
		doc = Reroute(doc, place, map[model.Ref]model.Ref{{Node: old.ID, Output: t.Output}: {Node: id}})
		doc = doc.Edit(place, func(b *model.Body) { b.Nodes = append(b.Nodes, input) })
	} else {
		input.Position, input.OutputNames = old.Position, old.OutputNames
		input.Feed, input.TrainingData, input.ValidationData = old.Feed, old.TrainingData, old.ValidationData
		doc = Change(doc, place, func(n *model.Node) { *n = *input }, id)
	}
	if len(sizes) > 0 {
		maps.Copy(sizes, doc.Dims)
		doc.Dims = sizes
	}
	doc, err = Judged(checked, doc)
	return doc, id, err
}

// OutputCount returns how many values a node gives, as far as is known.
func OutputCount(e *model.Entry) int {
	if e.Op == nil {
		return 1
	} else if !ops.Registered(e.Node.Op) {
		return max(len(e.Node.Types), 1)
	}
	return len(e.Op.Outputs())
}

// MakeOutput adds a value to the graph's outputs, and returns its name there. One in a body becomes a further result
// of each loop and case around it: the value in the last pass, or zeros if its body has not run.
func MakeOutput(checked *model.Checked, t model.Target) (*model.Document, string, error) {
	if err := verifyTensor(t); err != nil {
		return nil, "", err
	}
	doc, ref, free := WithOutputsListed(checked), model.Ref{Node: t.Entry.Node.ID, Output: t.Output}, checked.Document.FreeIDs()
	for e := t.Entry; e.Scope.Owner != nil; e = e.Scope.Owner {
		dims := probeDimensions(checked.Document, checked.Sizes).of(t)
		for axis, dim := range dims {
			if dim.Size == tensor.Unknown {
				dims[axis].Size = 0
			}
		}
		zeros := &model.Node{ID: free("zeros"), Op: "constant", Value: number(0)}
		zeros.Attrs = Attrs(ops.Attrs{"dtype": ops.DType(t.Entry.Output(t.Output).Type().DType), "shape": dims})
		doc, ref = passOut(doc, e.Scope, ref, zeros)
	}
	if at := slices.IndexFunc(checked.Document.Outputs, ref.SameValue); at >= 0 {
		return nil, "", fmt.Errorf("that is the output %q already", doc.Outputs[at].Label())
	}
	doc = doc.Edit(nil, func(top *model.Body) { top.Outputs = withOutput(top.Outputs, ref, valueName(t, ":")) })
	name := doc.Outputs[slices.IndexFunc(doc.Outputs, ref.SameValue)].Label()
	doc, err := Judged(checked, doc)
	return doc, name, err
}

// passOut gives the owner of a body one more result, which is a value of that body or else the node otherwise.
func passOut(doc *model.Document, scope *model.Scope, inner model.Ref, otherwise *model.Node) (*model.Document, model.Ref) {
	owner, outside, filler := scope.Owner.Node, scope.Owner.Scope.Place, model.Ref{Node: otherwise.ID}
	result := len(scope.Body.Outputs)
	doc = doc.Edit(outside, func(b *model.Body) { b.Nodes = append(b.Nodes, otherwise) })
	if port := FirstResultPort(owner); owner.Is(ops.Loop) || len(owner.Inputs) > port {
		doc = Connect(doc, outside, filler, owner.ID, port+result)
	}
	for _, body := range scope.Owner.Bodies {
		doc = SetResult(doc, body.Place, filler, result)
	}
	return SetResult(doc, scope.Place, inner, result), model.Ref{Node: owner.ID, Output: result}
}

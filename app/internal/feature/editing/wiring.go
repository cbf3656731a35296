package editing

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/gradwire/gradwire/app/internal/document"
	"github.com/gradwire/gradwire/app/internal/view"
	"github.com/gradwire/gradwire/internal/draw/diagram"
	"github.com/gradwire/gradwire/internal/draw/render"
	"github.com/gradwire/gradwire/internal/edit"
	"github.com/gradwire/gradwire/internal/edit/wirecheck"
	"github.com/gradwire/gradwire/model"
)

// wireChecker says which ports would accept the wire that is being dragged.
// One end stays the same during a drag, and what is known of that end is kept.
type wireChecker struct {
	doc        *document.Controller
	view       *view.View
	scope      *model.Scope
	from       model.Ref
	fromOutput func(edit.Input) error
	to         render.Port
	fromInputs []func(model.Ref) error
}

func (j *wireChecker) accepts(output, to render.Port) error {
	if scope := j.doc.Scope(); scope != j.scope {
		*j = wireChecker{doc: j.doc, view: j.view, scope: scope}
	}
	from, inputs := j.view.RefTo(output), j.view.InputsAt(to)
	if len(inputs) == 0 {
		return view.ErrSharedPort
	}
	if to != j.to {
		j.to, j.fromInputs = to, nil
		if from != j.from {
			j.from, j.fromOutput = from, wirecheck.FromOutput(j.doc.Checked(), j.doc.Place(), from)
		}
	}
	for i, input := range inputs {
		if from != j.from && i == len(j.fromInputs) {
			j.fromInputs = append(j.fromInputs, wirecheck.FromInput(j.doc.Checked(), j.doc.Place(), input))
		}
		var err error
		if from == j.from {
			err = j.fromOutput(input)
		} else {
			err = j.fromInputs[i](from)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// connect makes even a wire that the check refuses, and then selects the node so that its fixes show.
func (e *editing) connect(label string, from, to render.Port, others ...wiring) {
	refusal, before := e.view.Canvas.Accepts(from, to), e.doc.Current()
	e.rewire(label, append([]wiring{{e.view.RefTo(from), to}}, others...)...)
	if refusal != nil && e.doc.Current() != before {
		e.view.Choose(to.Node)
		e.Complain(refusal)
	}
}

// wiring puts from, or nothing if it is zero, on an input.
type wiring struct {
	from model.Ref
	to   render.Port
}

func (e *editing) rewire(label string, changes ...wiring) {
	doc, scope := e.doc.Current(), e.doc.Scope()
	var atNodes []wiring
	for _, w := range changes {
		inputs := []render.Port{w.to}
		if box := e.doc.Diagram().Box(w.to.Node); box != nil {
			inputs = box.Inputs[w.to.Index].To
		}
		if len(inputs) == 0 {
			e.Complain(view.ErrSharedPort)
			return
		}
		// From the last, since unwiring may close up a node's inputs.
		for _, input := range slices.Backward(inputs) {
			atNodes = append(atNodes, wiring{w.from, input})
		}
	}
	for _, w := range atNodes {
		if w.to.Node == view.ResultsID {
			doc = edit.SetResult(doc, e.doc.Place(), w.from, view.ResultIndex(scope, w.to.Index))
			continue
		}
		id, p := w.to.Node, diagram.PortsOf(scope.Resolve(w.to.Node).Node)
		switch {
		case w.to.Index >= p.Own:
			var ok bool
			if doc, ok = edit.Recapture(doc, e.doc.Place(), id, p.Refs[w.to.Index], w.from); !ok {
				e.Complain(fmt.Errorf("a node inside %s is also called %q, and would hide this one: rename either", id, w.from.Node))
				return
			}
		case w.from.Node == "":
			doc = edit.Disconnect(doc, e.doc.Place(), id, w.to.Index)
		default:
			if doc = edit.Connect(doc, e.doc.Place(), w.from, id, w.to.Index); len(e.doc.Place()) == 0 {
				doc = document.WithOutputPassedOn(e.doc.Current(), doc, w.from, id)
			}
		}
	}
	e.doc.Apply(label, doc)
}

// dropOnWire moves a box that has no wires, and puts it into one if it fits there.
func (e *editing) dropOnWire(id string, by render.Point, into render.Wire) {
	box := e.doc.Diagram().Box(id)
	doc := edit.Move(e.doc.Current(), e.doc.Place(), e.view.ContentsOf(id), model.Position(by))
	doc, err := e.insertedOn(into, doc, box)
	if err != nil {
		e.moveNodes([]string{id}, by)
		e.Complain(fmt.Errorf("it does not fit on that wire: %w", err))
		return
	}
	e.doc.ApplySelecting("insert "+cmp.Or(box.Group, id), doc, id)
}

// insertedOn returns doc with one of its boxes on a wire of the canvas, and room made for it.
func (e *editing) insertedOn(wire render.Wire, doc *model.Document, box *diagram.Box) (*model.Document, error) {
	inputs, result := e.view.InputsAt(wire.To), box.Result()
	if len(inputs) == 0 {
		return nil, view.ErrSharedPort
	}
	if box.Group != "" {
		for _, to := range box.Inputs[0].To {
			doc = edit.Connect(doc, e.doc.Place(), e.view.RefTo(wire.From), to.Node, to.Index)
		}
		if box.Inputs[0].Held || len(box.Inputs[0].To) == 0 {
			return nil, errors.New("the group has no free input")
		}
	} else {
		port, output, err := wirecheck.OnWire(e.doc.Checked().After(doc), e.doc.Place(), box.ID, inputs[0])
		if err == nil {
			doc, err = edit.Insert(doc, e.doc.Place(), box.ID, port, output, inputs[0])
		}
		if err != nil {
			return nil, err
		}
		inputs, result.Output = inputs[1:], output
	}
	for _, input := range inputs {
		doc = edit.Wire(doc, e.doc.Place(), result, input)
	}
	return diagram.MakeRoom(doc, e.doc.Place(), box.ID), nil
}

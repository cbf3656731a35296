package app

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/gradwire/gradwire/internal/draw/diagram"
	"github.com/gradwire/gradwire/internal/draw/render"
	"github.com/gradwire/gradwire/internal/edit"
	"github.com/gradwire/gradwire/internal/edit/wirecheck"
	"github.com/gradwire/gradwire/model"
)

// refTo returns the value that leaves by a port on the canvas.
func (e *editor) refTo(output render.Port) model.Ref {
	if box := e.diagram.Box(output.Node); box != nil && box.Group != "" {
		return box.Outputs[output.Index][0]
	}
	return model.Ref{Node: nodeID(output.Node), Output: output.Index}
}

// inputsAt returns the inputs that a port on the canvas stands for. The last of a group's may stand for none.
func (e *editor) inputsAt(port render.Port) (inputs []edit.Input) {
	if port.Node == resultsID {
		return []edit.Input{{Port: resultIndex(e.scope(), port.Index)}}
	}
	for _, to := range e.diagram.Box(port.Node).Inputs[port.Index].To {
		input := edit.Input{Node: to.Node, Port: to.Index}
		if p := diagram.PortsOf(e.scope().Resolve(to.Node).Node); to.Index >= p.Own {
			input = edit.Input{Node: to.Node, Captured: p.Refs[to.Index]}
		}
		inputs = append(inputs, input)
	}
	return inputs
}

var errSharedPort = errors.New("that port stands for several: double-click the group to unfold it")

// wireJudge says which ports would accept the wire that is being dragged.
// One end stays the same during a drag, and what is known of that end is kept.
type wireJudge struct {
	*editor
	scope      *model.Scope
	from       model.Ref
	fromOutput func(edit.Input) error
	to         render.Port
	fromInputs []func(model.Ref) error
}

func (j *wireJudge) accepts(output, to render.Port) error {
	if scope := j.editor.scope(); scope != j.scope {
		*j = wireJudge{editor: j.editor, scope: scope}
	}
	from, inputs := j.refTo(output), j.inputsAt(to)
	if len(inputs) == 0 {
		return errSharedPort
	}
	if to != j.to {
		j.to, j.fromInputs = to, nil
		if from != j.from {
			j.from, j.fromOutput = from, wirecheck.FromOutput(j.checked, j.place, from)
		}
	}
	for i, input := range inputs {
		if from != j.from && i == len(j.fromInputs) {
			j.fromInputs = append(j.fromInputs, wirecheck.FromInput(j.checked, j.place, input))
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

// connect makes even a wire that the judge refuses, and then selects the node so that its fixes show.
func (e *editor) connect(label string, from, to render.Port, others ...wiring) {
	refusal, before := e.wires.accepts(from, to), e.doc
	e.rewire(label, append([]wiring{{e.refTo(from), to}}, others...)...)
	if refusal != nil && e.doc != before {
		e.choose(to.Node)
		e.complain(refusal)
	}
}

func (e *editor) disconnect(wire render.Wire) { e.rewire("disconnect", wiring{to: wire.To}) }

// wiring puts from, or nothing if it is zero, on an input.
type wiring struct {
	from model.Ref
	to   render.Port
}

func (e *editor) rewire(label string, changes ...wiring) {
	doc, scope := e.doc, e.scope()
	var atNodes []wiring
	for _, w := range changes {
		inputs := []render.Port{w.to}
		if box := e.diagram.Box(w.to.Node); box != nil {
			inputs = box.Inputs[w.to.Index].To
		}
		if len(inputs) == 0 {
			e.complain(errSharedPort)
			return
		}
		// From the last, since unwiring may close up a node's inputs.
		for _, input := range slices.Backward(inputs) {
			atNodes = append(atNodes, wiring{w.from, input})
		}
	}
	for _, w := range atNodes {
		if w.to.Node == resultsID {
			doc = edit.SetResult(doc, e.place, w.from, resultIndex(scope, w.to.Index))
			continue
		}
		id, p := w.to.Node, diagram.PortsOf(scope.Resolve(w.to.Node).Node)
		switch {
		case w.to.Index >= p.Own:
			var ok bool
			if doc, ok = edit.Recapture(doc, e.place, id, p.Refs[w.to.Index], w.from); !ok {
				e.complain(fmt.Errorf("a node inside %s is also called %q, and would hide this one: rename either", id, w.from.Node))
				return
			}
		case w.from.Node == "":
			doc = edit.Disconnect(doc, e.place, id, w.to.Index)
		default:
			if doc = edit.Connect(doc, e.place, w.from, id, w.to.Index); len(e.place) == 0 {
				doc = withOutputPassedOn(e.doc, doc, w.from, id)
			}
		}
	}
	e.apply(label, doc)
}

// dropOnWire moves a box that has no wires, and puts it into one if it fits there.
func (e *editor) dropOnWire(id string, by render.Point, into render.Wire) {
	box := e.diagram.Box(id)
	doc := edit.Move(e.doc, e.place, e.contentsOf(id), model.Position(by))
	doc, err := e.insertedOn(into, doc, box)
	if err != nil {
		e.moveNodes([]string{id}, by)
		e.complain(fmt.Errorf("it does not fit on that wire: %w", err))
		return
	}
	e.applySelecting("insert "+cmp.Or(box.Group, id), doc, id)
}

// insertedOn returns doc with one of its boxes on a wire of the canvas, and room made for it.
func (e *editor) insertedOn(wire render.Wire, doc *model.Document, box *diagram.Box) (*model.Document, error) {
	inputs, result := e.inputsAt(wire.To), box.Result()
	if len(inputs) == 0 {
		return nil, errSharedPort
	}
	if box.Group != "" {
		for _, to := range box.Inputs[0].To {
			doc = edit.Connect(doc, e.place, e.refTo(wire.From), to.Node, to.Index)
		}
		if box.Inputs[0].Held || len(box.Inputs[0].To) == 0 {
			return nil, errors.New("the group has no free input")
		}
	} else {
		port, output, err := wirecheck.OnWire(e.checked.After(doc), e.place, box.ID, inputs[0])
		if err == nil {
			doc, err = edit.Insert(doc, e.place, box.ID, port, output, inputs[0])
		}
		if err != nil {
			return nil, err
		}
		inputs, result.Output = inputs[1:], output
	}
	for _, input := range inputs {
		doc = edit.Wire(doc, e.place, result, input)
	}
	return diagram.MakeRoom(doc, e.place, box.ID), nil
}

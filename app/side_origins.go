package app

import (
	"context"
	"errors"
	"math"
	"slices"

	"github.com/gradwire/gradwire/app/internal/host"
	"github.com/gradwire/gradwire/app/internal/inspect"
	"github.com/gradwire/gradwire/internal/debug/debugger"
	"github.com/gradwire/gradwire/internal/debug/lineage"
	"github.com/gradwire/gradwire/internal/draw/diagram"
	"github.com/gradwire/gradwire/model"
	"github.com/gradwire/gradwire/tensor"
)

// element is one of a result's, by its offset in row-major order.
type element struct {
	model.Target
	offset int
}

// waypoint is an element that has been followed. step is where the run was then, if following it moved the run, or else 0.
type waypoint struct {
	element
	step int
}

// hasSources reports whether a node's elements come from those of others.
func hasSources(entry *model.Entry) bool {
	return len(entry.Node.Inputs) > 0 || entry.Node.Op == "carry"
}

// trace answers "where does this element come from?" for the value shown.
func (p *sidePanel) trace(index []int) {
	subject, data := p.subject, p.value.Value()
	offset, err := debugger.Offset(data.Shape(), index)
	find := p.tracer(data, index, offset)
	p.Background(func() func() {
		var sources []debugger.Source
		if err == nil && hasSources(subject.Entry) {
			sources, err = find()
		}
		for i := range sources {
			sources[i].Offsets = faultsFirst(sources[i].Data, sources[i].Offsets)
		}
		return func() {
			if p.value.Value() == data {
				p.value.ShowOrigins(index, p.origins(element{subject, offset}, sources, err))
			}
		}
	})
}

// tracer returns what asks the run in the background or, with no run, works from the live values.
func (p *sidePanel) tracer(data *tensor.Tensor, index []int, offset int) func() ([]debugger.Source, error) {
	if value, inRun := p.valueInRun(p.subject); inRun {
		session := p.run.session
		return func() ([]debugger.Source, error) { return session.Trace(context.Background(), value, index) }
	}
	entry, output := p.subject.Entry, p.subject.Output
	var sources []debugger.Source
	inputs, complete := make([]*tensor.Tensor, len(entry.Op.Inputs())), entry.Scope.Owner == nil
	for port, ref := range entry.Node.Inputs {
		if from := entry.Scope.Resolve(ref.Node); from != nil && port < len(inputs) {
			inputs[port], _ = p.knownValue(from, ref.Output)
			complete = complete && inputs[port] != nil
			sources = append(sources, debugger.Source{Port: port, From: model.Target{Name: ref.Node, Entry: from, Output: ref.Output}, Data: inputs[port]})
		}
	}
	return func() ([]debugger.Source, error) {
		if !complete || len(entry.Bodies) > 0 {
			return nil, errors.New("run the graph (F5) to trace this element")
		}
		behind, err := lineage.Behind(entry.Op, inputs, output, data.Shape(), offset)
		if err != nil {
			return nil, entry.Op.Errorf("%w", err)
		}
		for i := range sources {
			sources[i].Offsets = behind[sources[i].Port]
		}
		return slices.DeleteFunc(sources, func(s debugger.Source) bool { return len(s.Offsets) == 0 }), nil
	}
}

// faultsFirst moves the elements that are not finite to the front, since those are what the user is after.
func faultsFirst(data *tensor.Tensor, offsets []int) []int {
	if data == nil {
		return nil
	}
	var faults []int
	rest := slices.DeleteFunc(offsets, func(offset int) bool {
		x := data.Float(offset)
		faulty := math.IsNaN(x) || math.IsInf(x, 0)
		if faulty {
			faults = append(faults, offset)
		}
		return faulty
	})
	return append(faults, rest...)
}

func (p *sidePanel) origins(of element, sources []debugger.Source, err error) inspect.Origins {
	found := inspect.Origins{Summary: of.Entry.Node.Op}
	switch {
	case err != nil:
		found.Summary = err.Error()
	case len(sources) == 0:
		found.Summary = "No input's element: this " + of.Entry.Node.Op + " gives it."
	}
	for _, source := range sources {
		name := diagram.ShortName(source.From.Name) + debugger.PassText(source.Passes)
		found.Sources = append(found.Sources, inspect.Source{Name: name, Data: source.Data, Offsets: source.Offsets, Follow: func(offset int) {
			here := waypoint{element: of}
			if source.Step > 0 {
				here.step = p.run.at.Steps
			}
			p.travel(waypoint{element{source.From, offset}, source.Step}, append(slices.Clip(p.trail), here))
		}})
	}
	if last := len(p.trail) - 1; last >= 0 {
		trail := p.trail
		found.Back = func() { p.travel(trail[last], trail[:last]) }
	}
	return found
}

// travel visits an element, once the run is at the step where its node holds it. trail is the way back from there.
func (p *sidePanel) travel(to waypoint, trail []waypoint) {
	arrive := func(err error) {
		if p.trail = trail; err != nil {
			p.Complain(err)
		} else {
			p.visit(to.element)
		}
	}
	if to.step == 0 || p.run.session == nil {
		arrive(nil)
	} else if !p.run.busy() {
		p.run.failure = nil
		p.drive("Running…", func(ctx context.Context, session *debugger.Session) (debugger.Stop, error) {
			return session.Seek(ctx, to.step)
		}, arrive)
	}
}

// visit goes to an element's node, and selects the element once the value shows.
func (p *sidePanel) visit(to element) {
	if to.Entry = p.doc.Checked().Entry(to.Entry.ID()); to.Entry == nil {
		return
	}
	trail := p.trail
	p.SelectPage(host.ValuePage)
	p.view.Enter(to.Entry.Scope.Place)
	p.arriving, p.trail = &to, trail
	p.view.GoTo(to.Entry)
}

// fetchPasses answers the panel's wish for the history of the value shown.
func (p *sidePanel) fetchPasses() {
	request := p.asked
	if request.session == nil {
		return
	}
	p.Background(func() func() {
		samples, err := request.session.History(context.Background(), request.value, inspect.MostPasses)
		return func() {
			if request == p.asked {
				p.value.ShowPasses(samples, err)
			}
		}
	})
}

func (p *sidePanel) seekPass(step int) {
	p.changeRun(func(s *debugger.Session) error {
		_, err := s.Seek(context.Background(), step)
		return err
	})
}

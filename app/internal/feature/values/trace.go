package values

import (
	"context"
	"errors"
	"slices"

	"github.com/gradwire/gradwire/app/internal/host"
	"github.com/gradwire/gradwire/app/internal/inspect"
	"github.com/gradwire/gradwire/internal/debug/api"
	"github.com/gradwire/gradwire/internal/debug/lineage"
	"github.com/gradwire/gradwire/internal/draw/diagram"
	"github.com/gradwire/gradwire/model"
	"github.com/gradwire/gradwire/tensor"
)

// element is one of a result's, by its offset in row-major order.
type element struct {
	api.ValueID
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
	offset, err := api.Offset(data.Shape(), index)
	find := p.tracer(data.Shape(), index, offset)
	p.Background(func() func() {
		var found []api.Source
		if err == nil && hasSources(subject.Entry) {
			found, err = find()
		}
		sources := make([]inspect.Source, len(found))
		for i := 0; i < len(found) && err == nil; i++ {
			sources[i], err = inspect.NewSource(found[i])
		}
		return func() {
			if p.value.Value() == data {
				p.value.ShowTrace(index, p.traceOf(element{api.ValueOf(subject), offset}, subject.Entry.Node.Op, sources, err))
			}
		}
	})
}

// tracer returns what asks the run in the background or, with no run, works from the live values.
func (p *sidePanel) tracer(shape tensor.Shape, index []int, offset int) func() ([]api.Source, error) {
	if client, value := p.run.Client(), api.ValueOf(p.subject); p.run.Info().Runs(value.Node) {
		return func() ([]api.Source, error) { return client.Trace(context.Background(), value, index) }
	}
	entry, output := p.subject.Entry, p.subject.Output
	var sources []api.Source
	inputs, complete := make([]*tensor.Tensor, len(entry.Op.Inputs())), entry.Scope.Owner == nil
	for port, ref := range entry.Node.Inputs {
		if from := entry.Scope.Resolve(ref.Node); from != nil && port < len(inputs) {
			inputs[port], _ = p.knownValue(from, ref.Output)
			complete = complete && inputs[port] != nil
			sources = append(sources, api.Source{Port: port, From: api.ValueID{Node: from.ID(), Output: ref.Output}})
		}
	}
	return func() ([]api.Source, error) {
		if !complete || len(entry.Bodies) > 0 {
			return nil, errors.New("run the graph (F5) to trace this element")
		}
		behind, err := lineage.Behind(entry.Op, inputs, output, shape, offset)
		if err != nil {
			return nil, entry.Op.Errorf("%w", err)
		}
		for i := range sources {
			sources[i].Offsets = behind[sources[i].Port]
			sources[i].Take(inputs[sources[i].Port])
		}
		return slices.DeleteFunc(sources, func(s api.Source) bool { return len(s.Offsets) == 0 }), nil
	}
}

func (p *sidePanel) traceOf(of element, op string, sources []inspect.Source, err error) inspect.Trace {
	found := inspect.Trace{Summary: op}
	switch {
	case err != nil:
		found.Summary, sources = err.Error(), nil
	case len(sources) == 0:
		found.Summary = "No input's element: this " + op + " gives it."
	}
	for _, source := range sources {
		source.Name = diagram.ShortName(source.From.Node.Name) + api.PassText(source.Passes)
		source.Follow = func(offset int) {
			here := waypoint{element: of}
			if source.Step > 0 {
				here.step = p.run.Stop().Steps
			}
			p.travel(waypoint{element{source.From, offset}, source.Step}, append(slices.Clip(p.trail), here))
		}
		found.Sources = append(found.Sources, source)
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
	if to.step == 0 || !p.run.Active() {
		arrive(nil)
	} else {
		p.run.Seek(to.step, arrive)
	}
}

// visit goes to an element's node, and selects the element once the value shows.
func (p *sidePanel) visit(to element) {
	entry, trail := p.doc.Checked().Entry(to.Node), p.trail
	if entry == nil {
		return
	}
	p.SelectPage(host.ValuePage)
	p.view.Enter(entry.Scope.Place)
	p.arriving, p.trail = &to, trail
	p.view.GoTo(entry)
}

// fetchPasses answers the panel's wish for the history of the value shown.
func (p *sidePanel) fetchPasses() {
	request := p.asked
	if request.client == nil {
		return
	}
	p.Background(func() func() {
		samples, err := request.client.History(context.Background(), request.value, inspect.MostPasses)
		return func() {
			if request == p.asked {
				p.value.ShowPasses(samples, err)
			}
		}
	})
}

func (p *sidePanel) seekPass(step int) {
	p.run.Change(func(ctx context.Context, client api.Client) error {
		_, err := client.Seek(ctx, step)
		return err
	})
}

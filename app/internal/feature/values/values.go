// Package values shows the selected node's value and gradient, and finds where an element or a NaN comes from.
package values

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/container"

	"github.com/gradwire/gradwire/app/internal/document"
	"github.com/gradwire/gradwire/app/internal/host"
	"github.com/gradwire/gradwire/app/internal/inspect"
	"github.com/gradwire/gradwire/app/internal/run"
	"github.com/gradwire/gradwire/app/internal/ui"
	"github.com/gradwire/gradwire/app/internal/view"
	"github.com/gradwire/gradwire/exec"
	"github.com/gradwire/gradwire/internal/debug/api"
	"github.com/gradwire/gradwire/internal/draw/diagram"
	"github.com/gradwire/gradwire/model"
	"github.com/gradwire/gradwire/ops"
	"github.com/gradwire/gradwire/tensor"
)

const gradientPage = "Gradient"

// sidePanel shows the selected node: its value or its gradient.
type sidePanel struct {
	host.Host
	doc  *document.Controller
	view *view.View
	run  *run.Controller

	content fyne.CanvasObject
	// front is the title of the page that was last shown.
	front string
	value *inspect.Panel
	// output chooses among the results of a node that has several.
	output    *ui.Select
	outputRow fyne.CanvasObject

	// subject is the result in the Value panel. asked is what a run was last asked for, and fetched its answer.
	subject model.Target
	asked   valueRequest
	fetched *fetchedValue
	// arriving is an element to select once its value shows, and trail has those that led to it.
	arriving *element
	trail    []waypoint

	quantized quantized
}

// valueRequest identifies a value and its partner at one moment of one run.
type valueRequest struct {
	client         api.Client
	revision       int
	value, partner api.ValueID
}

type fetchedValue struct {
	data, partner *inspect.Value
	err           error
}

// New gives the Value, Gradient and Cause pages.
func New(h host.Host) host.Feature {
	p := &sidePanel{Host: h, doc: h.Document(), view: h.View(), run: h.Run()}
	p.value = inspect.NewPanel("", inspect.Actions{
		Save: p.askSaveValue, Copy: p.copyValue, Pin: p.pin, Trace: p.trace, History: p.fetchPasses, Seek: p.seekPass,
		SetElement: p.setElement, Replace: p.askReplacement, Dequantize: p.readAsNumbers,
		FindCause: func(index []int) { p.run.FindCause([]api.ValueID{api.ValueOf(p.subject)}, index, p.showCause) },
	})
	p.output = ui.NewSelect(nil, "", func(string) { p.refresh() })
	p.outputRow = ui.Inset(ui.Margin, 4, p.output)
	p.content = container.NewBorder(p.outputRow, nil, nil, nil, p.value)
	page := func(title string) host.Page {
		return host.Page{Title: title, Content: p.content, Refresh: func() {
			p.front = title
			p.refresh()
		}}
	}
	feature := p.causeFeature()
	feature.SidePages = []host.Page{page(host.ValuePage), page(gradientPage)}
	return feature
}

func (p *sidePanel) refresh() {
	entry := p.view.Selected()
	if !p.content.Visible() {
		return
	}
	if entry == nil {
		p.clear("Select a node to see its " + strings.ToLower(p.front) + ".")
		return
	}
	switch gradient := gradientOf(entry); {
	case p.front == host.ValuePage:
		p.showValue(entry, gradient, false)
	case gradient != nil:
		p.showValue(gradient, entry, true)
	case p.doc.Checked().Forward(entry) != nil:
		p.showValue(entry, nil, true)
	default:
		p.clear(fmt.Sprintf("No gradient has been derived for %s. Press ∇ Gradient to add one.", entry.Node.ID))
	}
}

func (p *sidePanel) clear(placeholder string) {
	p.asked, p.fetched, p.arriving = valueRequest{}, nil, nil
	p.outputRow.Hide()
	p.value.Clear(placeholder)
}

// gradientOf returns the node whose first result is the gradient of another's, or nil.
func gradientOf(of *model.Entry) *model.Entry {
	for _, entry := range of.Scope.Entries {
		if origin := entry.Node.Origin; origin != nil && slices.Contains(origin.GradientOf, of.Node.ID) {
			return entry
		}
	}
	return nil
}

// chooseOutput returns which of the node's results to show, under its title.
func (p *sidePanel) chooseOutput(entry *model.Entry) model.Target {
	outputs := diagram.Outputs(entry)
	if len(outputs) == 1 {
		p.outputRow.Hide()
		return model.Target{Name: entry.Node.ID, Entry: entry}
	}
	var options []string
	for i, out := range outputs {
		options = append(options, strings.Join(strings.Fields(fmt.Sprintf("output %d %s %s", i, out.Name, out.Type)), "  "))
	}
	index := max(slices.Index(options, p.output.Selected()), 0)
	if p.arriving != nil && p.arriving.Node == entry.ID() && p.arriving.Output < len(options) {
		index = p.arriving.Output
	}
	p.output.SetOptions(options, options[index])
	p.outputRow.Show()
	return model.Target{Name: fmt.Sprintf("%s:%d", entry.Node.ID, index), Entry: entry, Output: index}
}

// showValue shows a node's result from the run if there is one, and otherwise what is known without. partner may be nil.
func (p *sidePanel) showValue(entry, partner *model.Entry, isGradient bool) {
	if err := entry.Err(); err != nil {
		p.clear(fmt.Sprintf("%s has no value until this is mended:\n%v", entry.Node.ID, err))
		return
	}
	target := p.chooseOutput(entry)
	facts := inspect.Facts{Pinned: entry.Node.Watched, IsGradient: isGradient, HasInputs: hasSources(entry)}
	if target.Output > 0 || partner != nil && partner.Err() != nil {
		partner = nil
	}
	if !p.run.Info().Runs(entry.ID()) {
		data, source := p.knownValue(entry, target.Output)
		if partner != nil {
			known, _ := p.knownValue(partner, 0)
			facts.Partner = inspect.Held(known)
		}
		switch own := p.run.Entry(entry.ID()); {
		case data != nil && (!p.run.Active() || source == stored):
			p.asked, p.fetched = valueRequest{}, nil
			p.present(target, inspect.Held(data), source, facts)
		case own != nil && own.Op != nil:
			p.clear(entry.Node.ID + " did not run: a variable that it needs has no data.")
		default:
			p.clear(fmt.Sprintf("Run the graph (F5) to see %s.", entry.Node.ID))
		}
		return
	}
	request := valueRequest{client: p.run.Client(), revision: p.run.Stop().Revision, value: api.ValueOf(target)}
	if p.run.Info().Keeps(partner.ID()) {
		request.partner.Node = partner.ID()
	}
	if request != p.asked {
		p.fetch(request)
	} else if p.fetched != nil {
		p.showFetched(target, facts)
	}
}

const stored = "stored"

// knownValue returns a result that needs no run to be seen, or nil, and a word for where it is from.
func (p *sidePanel) knownValue(entry *model.Entry, output int) (data *tensor.Tensor, source string) {
	if data := givenData(p.doc.Checked(), entry); data != nil {
		return data, stored
	}
	data, _ = p.doc.Live.Value(entry, output)
	return data, "live"
}

// givenData returns a variable's or constant's tensor, or nil.
func givenData(checked *model.Checked, entry *model.Entry) *tensor.Tensor {
	v := entry.Op.Output(0)
	if data := checked.Feeds[v]; data != nil && data.Verify() == nil {
		return data
	}
	if stored := entry.Op.Stored(); stored != nil && entry.Node.Feed == nil && stored.Shape().Equal(v.Type().Shape) &&
		stored.Verify() == nil {
		return stored
	}
	return nil
}

func (p *sidePanel) fetch(request valueRequest) {
	if p.run.Moving() {
		if request.value != p.asked.value {
			p.clear("Running. Pause (F6) to look.")
		}
		return
	}
	p.asked, p.fetched = request, nil
	fetcher := p.value.Fetcher(p.Background)
	read := func(id api.ValueID) (*inspect.Value, error) {
		return fetcher(context.Background(), api.RunValue{Client: request.client, ID: id, Revision: request.revision})
	}
	p.Background(func() func() {
		var got fetchedValue
		if got.data, got.err = read(request.value); got.err == nil && !request.partner.Node.IsZero() {
			got.partner, _ = read(request.partner) // it may be yet to run
		}
		return func() {
			if request == p.asked && !p.doc.Closed() {
				p.fetched = &got
				p.refresh()
			}
		}
	})
}

func (p *sidePanel) showFetched(target model.Target, facts inspect.Facts) {
	got, given := p.fetched, givenData(p.doc.Checked(), target.Entry)
	facts.Partner, facts.Editable = got.partner, true
	for owner := target.Entry.Scope.Owner; owner != nil; owner = owner.Scope.Owner {
		facts.InLoop = facts.InLoop || owner.Node.Is(ops.Loop)
	}
	switch pending := errors.Is(got.err, exec.ErrNotComputed); {
	case errors.Is(got.err, api.ErrMovedOn): // the next stop asks again
	case pending && given != nil:
		p.present(target, inspect.Held(given), stored, facts)
	case pending:
		p.arriving = nil
		p.value.Clear(target.Entry.Node.ID + " has not run yet.")
	case got.err != nil:
		p.arriving = nil
		p.value.Clear(got.err.Error())
	default:
		device, _, _ := strings.Cut(strings.ToLower(p.run.Device().Name()), " ")
		p.present(target, got.data, device, facts)
	}
}

func (p *sidePanel) present(target model.Target, data *inspect.Value, source string, facts inspect.Facts) {
	data, err := p.reading(target, data, &facts)
	if p.Report(err); data == nil {
		return
	}
	arriving := p.arriving
	if arriving != nil && arriving.Node != target.Entry.ID() {
		arriving = nil
	}
	if arriving == nil && target.Name != p.subject.Name {
		p.trail = nil
	}
	p.subject = target
	if p.value.SetValue(target.Name, data, source, facts); arriving != nil {
		p.arriving = nil
		p.value.Follow(arriving.offset)
	}
}

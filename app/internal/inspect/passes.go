package inspect

import (
	"fmt"
	"math"
	"strings"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/driver/desktop"

	"github.com/gradwire/gradwire/app/internal/ui/paint"
	"github.com/gradwire/gradwire/internal/debug/api"
	"github.com/gradwire/gradwire/internal/debug/scan"
)

// MostPasses is how many passes the panel has room to show.
const MostPasses = 200

// ShowPasses answers History.
func (p *Panel) ShowPasses(samples []api.Sample, err error) {
	p.passes.show(samples, err)
	p.refreshDisplay()
}

// passes plots a value's mean and range over the passes of its loop. Its positions are samples.
type passes struct {
	plot
	asked   bool
	samples []api.Sample
	notice  string
	seek    func(step int)
}

func newPasses(pointed func(), seek func(step int)) *passes {
	h := &passes{seek: seek}
	h.extend(h, h.elementAt, pointed)
	return h
}

// forget keeps the old line until the new one comes, so that stepping does not make it blink.
func (h *passes) forget() { h.asked, h.notice = false, "Running the loop again…" }

func (h *passes) show(samples []api.Sample, err error) {
	h.samples, h.notice, h.hovered, h.scan.result = samples, "It has not run in any pass yet.", -1, nil
	if err != nil {
		h.notice = err.Error()
	}
	if len(samples) == 0 {
		return
	}
	e := &api.Envelope{Values: api.NoValues}
	for i, s := range samples {
		line := api.Stretch{Values: api.NoValues, First: s.Mean, Last: s.Mean, Notable: api.Element{Position: i, Value: s.Mean}}
		if scan.IsFinite(s.Min) && scan.IsFinite(s.Max) && scan.IsFinite(s.Mean) {
			line.Values = api.Range{Low: s.Min, High: s.Max}
			e.Values.Include(s.Min)
			e.Values.Include(s.Max)
		}
		if s.NaNs > 0 {
			line.Notable.Value = math.NaN()
		} else if s.Infs > 0 {
			line.Notable.Value = math.Inf(1)
		}
		e.Stretches = append(e.Stretches, line)
	}
	h.scan.result = e
}

func (h *passes) MouseIn(event *desktop.MouseEvent) { h.MouseMoved(event) }

func (h *passes) MouseMoved(event *desktop.MouseEvent) { h.point(h.elementAt(event.Position), -1) }

// Tapped takes the run to the pass.
func (h *passes) Tapped(event *fyne.PointEvent) {
	if i := h.elementAt(event.Position); i >= 0 {
		h.seek(h.samples[i].Step)
	}
}

func (h *passes) label(i int) string {
	return strings.TrimPrefix(api.PassText(h.samples[i].Passes), ", ")
}

func (h *passes) readout() string {
	if h.hovered < 0 {
		return ""
	}
	switch s := h.samples[h.hovered]; {
	case s.NaNs+s.Infs > 0:
		return h.label(h.hovered) + ": " + s.Flaws()
	case s.Min == s.Max:
		return fmt.Sprintf("%s: %s", h.label(h.hovered), brief(s.Mean))
	default:
		return fmt.Sprintf("%s: mean %s, %s to %s", h.label(h.hovered), brief(s.Mean), brief(s.Min), brief(s.Max))
	}
}

func (h *passes) CreateRenderer() fyne.WidgetRenderer {
	draw := func(p *paint.Painter, box paint.Box) { h.drawEnvelope(p, box, h.notice, h.label, len(h.samples)) }
	return paint.NewRenderer(h, draw, displaySize)
}

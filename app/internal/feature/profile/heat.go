package profile

import (
	"fmt"
	"time"

	"github.com/gradwire/gradwire/app/internal/view"
	"github.com/gradwire/gradwire/internal/base/humanize"
	"github.com/gradwire/gradwire/internal/draw/diagram"
	"github.com/gradwire/gradwire/internal/draw/render"
)

// heatScale is a profile's times for the boxes of one diagram. A loop's includes its body's.
type heatScale struct {
	diagram *diagram.Diagram
	times   map[string]time.Duration
	// estimated marks the boxes that hold part of a fused step.
	estimated map[string]bool
	hottest   time.Duration
}

func (p *profile) heatOf(b *view.Marks) heatScale {
	if p.heat.diagram == b.Diagram {
		return p.heat
	}
	h := heatScale{diagram: b.Diagram, times: map[string]time.Duration{}, estimated: map[string]bool{}}
	scope := p.settled.At(b.Scope.Place)
	for _, row := range p.Nodes {
		entry := p.settled.EntryOf(row.Nodes[0])
		for entry != nil && entry.Scope != scope {
			entry = entry.Scope.Owner
		}
		if entry == nil || row.Calls == 0 || len(row.Nodes[0].Inputs()) == 0 {
			continue
		}
		if box := b.Diagram.Showing(entry.Node.ID); box != nil {
			h.times[box.ID] += row.Median
			h.estimated[box.ID] = h.estimated[box.ID] || row.Estimated && len(entry.Bodies) == 0
			h.hottest = max(h.hottest, h.times[box.ID])
		}
	}
	p.heat = h
	return h
}

// decorate tints each box by its time, unless another overlay has the canvas.
func (p *profilePage) decorate(b *view.Marks) {
	if p.last == nil || p.last.stale || !p.page.Heat().On() || b.Decor.Legend.Title != "" {
		return
	}
	h, total := p.last.heatOf(b), p.last.Total
	if h.hottest == 0 {
		return
	}
	b.Decor.Legend = render.Legend{Title: "Time in a run", Low: "0", High: humanize.Duration(h.hottest)}
	b.EachBox(func(n *render.Node, box *diagram.Box) {
		took, timed := h.times[box.ID]
		if n.Time = ""; !timed {
			return
		}
		if n.Heat, n.Time = float64(took)/float64(h.hottest), humanize.Duration(took); h.estimated[box.ID] {
			n.Time = "~" + n.Time
		}
		if percent := 100 * float64(took) / float64(max(total, 1)); percent >= 1 {
			n.Badge = fmt.Sprintf("%.0f%%", min(percent, 100))
		}
	})
}

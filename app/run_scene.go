package app

import (
	"time"

	"github.com/gradwire/gradwire/app/internal/view"
	"github.com/gradwire/gradwire/internal/base/humanize"
	"github.com/gradwire/gradwire/internal/debug/debugger"
	"github.com/gradwire/gradwire/internal/draw/diagram"
	"github.com/gradwire/gradwire/internal/draw/render"
	"github.com/gradwire/gradwire/model"
)

// decorateRun shows the run on the canvas: previews, times, NaNs, where it is paused and why, and where it failed.
func (e *editor) decorateRun(b *view.Marks) {
	run := &e.run
	b.Preview = func(entry *model.Entry) []float64 { return run.previews[entry.ID()] }
	var paused *diagram.Box
	if run.paused() && !run.at.After {
		if paused = b.BoxOf(run.at.At); paused != nil {
			b.Decor.Flagged = append(b.Decor.Flagged, paused.ID)
		}
	}
	if box := e.view.SelectedBox(); box != nil && run.failure != nil {
		b.Decor.Flagged = append(b.Decor.Flagged, box.ID) // a failure selects its node
	}
	b.EachBox(func(n *render.Node, box *diagram.Box) {
		n.Paused, n.Preview = box == paused, run.previews[b.Scope.Place.NodeID(box.Result().Node)]
		var took time.Duration
		for _, member := range box.Members {
			key := b.Scope.Place.NodeID(member.ID)
			if spent, timed := run.times[key]; timed && len(member.Inputs) > 0 {
				took += spent
				n.Time = humanize.Duration(took)
			}
			n.HasNaN, n.HasInf = n.HasNaN || run.flaws[key].nan, n.HasInf || run.flaws[key].inf
			if run.failure != nil && run.failure.key == key {
				n.State, n.Message = render.Problem, member.Op+": "+run.failure.message
			}
		}
	})
	if run.paused() && (run.comparison == nil || run.comparison.Culprit() == nil) {
		explainStop(b, run.at)
	}
	switch {
	case run.onlyOptimized != nil:
		b.Decor.Banner = "This run is finite, but " + run.onlyOptimized.String()
	case run.session != nil && run.session.Options().Optimized:
		b.Decor.Banner = "The optimised plan: a step may do the work of several nodes"
	}
}

// explainStop adds a callout where the mark over the node does not say it all.
func explainStop(b *view.Marks, stop debugger.Stop) {
	box := b.BoxOf(stop.At)
	if box == nil || box.ID == stop.At.Node.ID && !stop.After && len(stop.Fused) == 0 {
		return
	}
	message := "Paused " + stop.Where()
	if stop.Hit != nil {
		message += ". " + stop.Hit.String()
	}
	b.CallOut(stop.At, render.Warning, message)
}

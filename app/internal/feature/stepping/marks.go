package stepping

import (
	"time"

	"github.com/gradwire/gradwire/app/internal/view"
	"github.com/gradwire/gradwire/internal/base/humanize"
	"github.com/gradwire/gradwire/internal/debug/api"
	"github.com/gradwire/gradwire/internal/draw/diagram"
	"github.com/gradwire/gradwire/internal/draw/render"
	"github.com/gradwire/gradwire/model"
)

// decorateRun shows the run on the canvas: previews, times, NaNs, where it is paused and why, and where it failed.
func (e *tab) decorateRun(b *view.Marks) {
	run := e.run
	b.Preview = func(entry *model.Entry) []float64 { return run.Node(entry.ID()).Preview }
	at, failure := run.Entry(run.Stop().At), run.Failure()
	var paused *diagram.Box
	if run.Paused() && !run.Stop().After {
		if paused = b.BoxOf(at); paused != nil {
			b.Decor.Flagged = append(b.Decor.Flagged, paused.ID)
		}
	}
	if box := e.view.SelectedBox(); box != nil && failure != nil {
		b.Decor.Flagged = append(b.Decor.Flagged, box.ID) // a failure selects its node
	}
	b.EachBox(func(n *render.Node, box *diagram.Box) {
		result := run.Node(b.Scope.Place.NodeID(box.Result().Node))
		n.Paused, n.Preview, n.Text = box == paused, result.Preview, result.Text
		var took time.Duration
		for _, member := range box.Members {
			id := b.Scope.Place.NodeID(member.ID)
			node := run.Node(id)
			if node.Timed && len(member.Inputs) > 0 {
				took += node.Time
				n.Time = humanize.Duration(took)
			}
			n.HasNaN, n.HasInf = n.HasNaN || node.NaN, n.HasInf || node.Inf
			if failure != nil && failure.Entry.ID() == id {
				n.State, n.Message = render.Problem, member.Op+": "+failure.Message
			}
		}
	})
	if run.Paused() && (run.Comparison() == nil || run.Comparison().Culprit() == nil) {
		explainStop(b, at, run.Stop())
	}
	switch {
	case run.OnlyOptimized() != nil:
		b.Decor.Banner = "This run is finite, but " + run.OnlyOptimized().String()
	case run.Info().Optimized:
		b.Decor.Banner = "The optimised plan: a step may do the work of several nodes"
	}
}

// explainStop adds a callout where the mark over the node does not say it all.
func explainStop(b *view.Marks, at *model.Entry, stop api.Stop) {
	box := b.BoxOf(at)
	if box == nil || box.ID == stop.At.Name && !stop.After && len(stop.Fused) == 0 {
		return
	}
	message := "Paused " + stop.Where()
	if stop.Hit != nil {
		message += ". " + stop.Hit.String()
	}
	b.CallOut(at, render.Warning, message)
}

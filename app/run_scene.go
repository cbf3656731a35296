package app

import (
	"slices"
	"time"

	"github.com/gradwire/gradwire/internal/base/humanize"
	"github.com/gradwire/gradwire/internal/debug/debugger"
	"github.com/gradwire/gradwire/internal/draw/diagram"
	"github.com/gradwire/gradwire/internal/draw/render"
	"github.com/gradwire/gradwire/model"
)

// decorateRun shows the run on the canvas: previews, times, NaNs, where it is paused and why, and where it failed.
func decorateRun(b *sceneBuilder) {
	run := &b.run
	var paused *diagram.Box
	if run.paused() && !run.at.After {
		if paused = b.boxOf(run.at.At); paused != nil {
			b.decor.Flagged = append(b.decor.Flagged, paused.ID)
		}
	}
	if box := b.selectedBox(); box != nil && run.failure != nil {
		b.decor.Flagged = append(b.decor.Flagged, box.ID) // a failure selects its node
	}
	b.eachBox(func(n *render.Node, box *diagram.Box) {
		n.Paused, n.Preview = box == paused, run.previews[b.scope.Place.NodeID(box.Result().Node)]
		var took time.Duration
		for _, member := range box.Members {
			key := b.scope.Place.NodeID(member.ID)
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
		b.decor.Banner = "This run is finite, but " + run.onlyOptimized.String()
	case run.session != nil && run.session.Options().Optimized:
		b.decor.Banner = "The optimised plan: a step may do the work of several nodes"
	}
}

// explainStop adds a callout where the mark over the node does not say it all.
func explainStop(b *sceneBuilder, stop debugger.Stop) {
	box := b.boxOf(stop.At)
	if box == nil || box.ID == stop.At.Node.ID && !stop.After && len(stop.Fused) == 0 {
		return
	}
	message := "Paused " + stop.Where()
	if stop.Hit != nil {
		message += ". " + stop.Hit.String()
	}
	b.callOut(stop.At, render.Warning, message)
}

// boxOf returns the box on which a node of any check shows, or nil if it is in another body.
func (b *sceneBuilder) boxOf(entry *model.Entry) *diagram.Box {
	if entry == nil || !slices.Equal(entry.Scope.Place, b.scope.Place) {
		return nil
	}
	return b.diagram.Showing(entry.Node.ID)
}

// boxAround is boxOf that also gives the loop or case which holds the node.
func (b *sceneBuilder) boxAround(entry *model.Entry) *diagram.Box {
	for entry != nil && len(entry.Scope.Place) > len(b.scope.Place) {
		entry = entry.Scope.Owner
	}
	return b.boxOf(entry)
}

// callOut puts a message by a node, or by what holds it.
func (b *sceneBuilder) callOut(entry *model.Entry, state render.State, message string) {
	target := b.boxAround(entry)
	if target == nil {
		return
	}
	if state == render.Problem {
		b.decor.Flagged = append(b.decor.Flagged, target.ID)
	}
	b.eachBox(func(n *render.Node, box *diagram.Box) {
		if box == target {
			n.State, n.Message = state, message
		}
	})
}

// revealCallout makes a node's callout readable, clear of the banner above and the minimap below. It leaves a view that will do.
func (e *editor) revealCallout(entry *model.Entry) {
	const readableZoom, margin, bannerRoom, minimapRoom = 0.85, 16, 56, 100
	box, view, size := e.diagram.Showing(entry.Node.ID), e.canvas.Viewport(), e.canvas.Size()
	if box == nil || size.IsZero() {
		return
	}
	bounds, _ := e.scene().Bounds(box.ID)
	free := render.Rect{Min: render.Point{X: margin, Y: bannerRoom}, Max: render.Point{X: float64(size.Width) - margin, Y: float64(size.Height) - minimapRoom}}
	corner, far := view.ToScreen(bounds.Min), view.ToScreen(bounds.Max)
	if view.Zoom >= readableZoom && corner.X >= free.Min.X && corner.Y >= free.Min.Y && far.X <= free.Max.X && far.Y <= free.Max.Y {
		return
	}
	view.Zoom = max(view.Zoom, readableZoom)
	// The node's inputs lie to its left, so it stands to the right of the middle.
	middle := free.Centre()
	middle.X += max(free.Max.X-free.Min.X-(bounds.Max.X-bounds.Min.X)*view.Zoom, 0) / 4
	// On a low canvas, the banner matters more than the minimap.
	half := (bounds.Max.Y - bounds.Min.Y) * view.Zoom / 2
	middle.Y = max(min(max(middle.Y, free.Min.Y+half), float64(size.Height)-half), half)
	view.Origin = bounds.Centre().Sub(middle.Mul(1 / view.Zoom))
	e.canvas.SetViewport(view)
}

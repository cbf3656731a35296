package app

import (
	"slices"
	"time"

	"github.com/gradwire/gradwire/internal/diagram"
	"github.com/gradwire/gradwire/internal/human"
	"github.com/gradwire/gradwire/internal/render"
)

// decorateRun shows the run on the canvas: previews, times, where it is paused and where it failed.
func decorateRun(b *sceneBuilder) {
	var paused *diagram.Box
	if next := b.run.next; next != nil && b.run.paused() && slices.Equal(next.Scope.Place, b.place) {
		if paused = b.diagram.Showing(next.Node.ID); paused != nil {
			b.decor.Flagged = append(b.decor.Flagged, paused.ID)
		}
	}
	if box := b.selectedBox(); box != nil && b.run.failure != nil {
		b.decor.Flagged = append(b.decor.Flagged, box.ID) // a failure selects its node
	}
	b.eachBox(func(n *render.Node, box *diagram.Box) {
		n.Paused, n.Preview = box == paused, b.run.previews[b.scope.Place.Key(box.Result().Node)]
		var took time.Duration
		for _, member := range box.Members {
			key := b.scope.Place.Key(member.ID)
			if row, timed := b.run.times[key]; timed && len(member.Inputs) > 0 {
				took += row.inclusive
				n.Time = human.Duration(took)
			}
			if b.run.failure != nil && b.run.failure.key == key {
				n.State, n.Message = render.Problem, member.Op+": "+b.run.failure.message
			}
		}
	})
}

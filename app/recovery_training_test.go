package app

import (
	"math"
	"testing"
	"time"

	"github.com/gradwire/gradwire/app/internal/autosave"
	"github.com/gradwire/gradwire/internal/test/testgraph"
)

// slopeAfter is the slope's w after so many steps.
func slopeAfter(step int) float64 { return 3 - math.Ldexp(2, -step) }

// autosaveBetweenIntervals lets an autosave that is due go before the interval that waits.
func (r *rig) autosaveBetweenIntervals() {
	waiting := r.pending
	r.pending, *private[time.Time](r.doc, "backup", "nextWeights") = nil, time.Time{}
	r.tick()
	r.pending = waiting
}

func (r *rig) wantRestored(w float64) {
	r.t.Helper()
	after := r.killed()
	after.restore()
	after.wantTabs("graph.json •")
	after.wantStored("w", w)
}

func TestAutosavedIsTrueOfTheWeightsInTraining(t *testing.T) {
	r := newTrainingRig(t, slope)
	r.addConstant()
	r.tick()
	r.wantShown("autosaved")
	r.trainTo(2)
	if observeWindow(r.shell).shows("autosaved") {
		t.Error("it says so of a copy that has no trained weights")
	}
	r.autosaveBetweenIntervals()
	r.letTrainTo(4)
	r.wantShown("autosaved at step 2")
	r.wantRestored(slopeAfter(2))

	r.doc.PauseTraining()
	r.doc.Undo()
	if r.settle(); observeWindow(r.shell).shows("autosaved") {
		t.Error("it says so of a copy whose weights have been undone")
	}
	r.tick()
	r.wantRestored(1)
	r.doc.Redo()
	r.tick()
	r.wantRestored(slopeAfter(4))
}

func TestTheLastAutosaveHasStepsThatWereNotYetShown(t *testing.T) {
	r := newTrainingRig(t, slope)
	r.trainTo(1)
	for r.training().job.Report().Step < 2 {
		r.pending[0]() // its result never reaches the window
		r.pending = r.pending[1:]
	}
	earlier := autosave.State{Doc: r.doc.Current(), Path: r.doc.Path(), Name: r.doc.FileName(), Unsaved: true}
	testgraph.Must(t, r.shell.KeepWork())
	testgraph.Must(t, r.doc.Slot().Write(earlier))
	r.wantRestored(slopeAfter(2))
}

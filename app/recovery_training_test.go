package app

import (
	"math"
	"testing"
	"time"

	"github.com/gradwire/gradwire/internal/test/testgraph"
)

// slopeAfter is the slope's w after so many steps.
func slopeAfter(step int) float64 { return 3 - math.Ldexp(2, -step) }

// autosaveBetweenStints lets an autosave that is due go before the stint that waits.
func (r *rig) autosaveBetweenStints() {
	waiting := r.pending
	r.pending, r.backup.nextWeights = nil, time.Time{}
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
	r.autosaveBetweenStints()
	r.letTrainTo(4)
	r.wantShown("autosaved at step 2")
	r.wantRestored(slopeAfter(2))

	r.training.hold()
	r.undo()
	if r.settle(); observeWindow(r.shell).shows("autosaved") {
		t.Error("it says so of a copy whose weights have been undone")
	}
	r.tick()
	r.wantRestored(1)
	r.redo()
	r.tick()
	r.wantRestored(slopeAfter(4))
}

func TestTheLastAutosaveHasStepsThatWereNotYetShown(t *testing.T) {
	r := newTrainingRig(t, slope)
	r.trainTo(1)
	for r.training.course.Report().Step < 2 {
		r.pending[0]() // its result never reaches the window
		r.pending = r.pending[1:]
	}
	earlier := r.snapshot()
	testgraph.Must(t, r.shell.keepWork())
	testgraph.Must(t, r.backup.slot.Write(earlier))
	r.wantRestored(slopeAfter(2))
}

package document

import (
	"fmt"
	"time"

	"github.com/gradwire/gradwire/app/internal/autosave"
	"github.com/gradwire/gradwire/app/internal/panics"
	"github.com/gradwire/gradwire/app/internal/trainrun"
	"github.com/gradwire/gradwire/internal/learn/setting"
)

// Training is a run of training on the document. Its weights lie on a device while it goes on.
type Training interface {
	// Pause stops it, and puts its weights into the document. Halt only stops it.
	Pause()
	Halt()
	// Ahead returns the run if it has weights that the document lacks, and else nil.
	Ahead() *trainrun.Run
}

// PauseTraining makes sure that the document has the latest weights.
func (c *Controller) PauseTraining() {
	if c.Training != nil {
		c.Training.Pause()
	}
}

func (c *Controller) ahead() *trainrun.Run {
	if c.Training == nil {
		return nil
	}
	return c.Training.Ahead()
}

// Slot is where the autosave is written.
func (c *Controller) Slot() *autosave.Slot { return c.backup.slot }

// Recovered follows the Load of a document from an autosave, and takes that over.
func (c *Controller) Recovered(tab autosave.Recovered) {
	c.backup.slot, c.imported = tab.Slot, tab.Imported
	if c.disk.agreeOn(tab.Disk); tab.Unsaved {
		c.saved = nil
	}
	c.backup.written = c.snapshot()
}

// backupState is a document's autosave.
type backupState struct {
	slot    *autosave.Slot
	written autosave.State
	// step is that of the weights which the copy has in place of written's, or 0 if it has written's own.
	step   int
	busy   bool
	failed bool
	// notBefore keeps the autosaves of a very large graph, and those that fail, from taking a whole core.
	// nextWeights does the same for those made during training, in each of which every weight is new.
	notBefore, nextWeights time.Time
}

// snapshot is what would restore the tab. The file stands in for a document that has not changed.
func (c *Controller) snapshot() autosave.State {
	state := autosave.State{Path: c.path, Name: c.FileName(), Imported: c.imported, Unsaved: c.Unsaved(), Disk: c.disk.own}
	if state.Unsaved || c.disk.own.Missing() {
		state.Doc = c.doc
	}
	return state
}

// withWeights returns state with the weights that run has reached, if it is not nil. Any goroutine may call it.
func withWeights(state autosave.State, run *trainrun.Run) (autosave.State, trainrun.Snapshot, error) {
	if run == nil {
		return state, trainrun.Snapshot{}, nil
	}
	taken, err := run.Snapshot(setting.Started(state.Doc))
	state.Doc = taken.Document
	return state, taken, err
}

// Autosave writes a copy in the background, if one is due.
func (c *Controller) Autosave() {
	b, state, run := &c.backup, c.snapshot(), c.ahead()
	due := state != b.written || b.step > 0
	if run != nil {
		due = !time.Now().Before(b.nextWeights)
	}
	if b.busy || !due || time.Now().Before(b.notBefore) {
		return
	}
	b.busy = true
	slot := b.slot
	c.front.Background(func() func() {
		var taken trainrun.Snapshot
		var took time.Duration
		err := panics.Attempt(func() (err error) {
			var whole autosave.State
			if whole, taken, err = withWeights(state, run); err == nil {
				start := time.Now()
				err = slot.Write(whole)
				took = taken.Took + time.Since(start)
			}
			return err
		})
		return func() {
			b.rest(took, run != nil)
			if b.busy, b.failed = false, err != nil; err == nil {
				b.written, b.step = state, taken.Step
			} else if state.Unsaved && !c.closed {
				c.front.AutosaveFailed(err)
			}
			c.front.RefreshIndicators()
		}
	})
}

// rest puts off the next autosave after one that took so long.
func (b *backupState) rest(took time.Duration, inTraining bool) {
	const restPerWork, restPerWorkInTraining = 4, 60
	switch {
	case inTraining:
		b.nextWeights = time.Now().Add(max(restPerWorkInTraining*took, 3*time.Second))
	case took > time.Second/restPerWork:
		b.notBefore = time.Now().Add(min(restPerWork*took, 10*time.Second))
	}
}

// AutosaveLast ends training and writes the copy at once, for a program that is about to end.
func (c *Controller) AutosaveLast() error {
	if c.Training != nil {
		c.Training.Halt()
	}
	state, _, err := withWeights(c.snapshot(), c.ahead())
	if err != nil {
		return err
	}
	return c.backup.slot.WriteLast(state)
}

// AutosaveSummary claims no more than a kill would leave.
func (c *Controller) AutosaveSummary() string {
	switch b := &c.backup; {
	case !c.Unsaved():
	case b.failed:
		return "autosave failed"
	case b.written.Doc != c.doc:
	case b.step > 0 && c.ahead() != nil:
		return fmt.Sprintf("autosaved at step %d", b.step)
	case b.step == 0 && c.ahead() == nil:
		return "autosaved"
	}
	return ""
}

package app

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"time"

	"github.com/gradwire/gradwire/app/internal/autosave"
	"github.com/gradwire/gradwire/app/internal/course"
	"github.com/gradwire/gradwire/internal/base/humanize"
	"github.com/gradwire/gradwire/internal/learn/setting"
)

// backupState is an editor's autosave.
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

func (s *shell) autosaveFolder() string { return filepath.Join(s.folders.state, "autosave") }

// snapshot is what would restore the tab. The file stands in for a document that has not changed.
func (e *editor) snapshot() autosave.State {
	state := autosave.State{Path: e.path, Name: e.fileName(), Imported: e.imported, Unsaved: e.unsaved(), Disk: e.disk.own}
	if state.Unsaved || e.disk.own.Missing() {
		state.Doc = e.doc
	}
	return state
}

// withWeights returns state with the weights that run has reached, if it is not nil. Any goroutine may call it.
func withWeights(state autosave.State, run *course.Run) (autosave.State, course.Snapshot, error) {
	if run == nil {
		return state, course.Snapshot{}, nil
	}
	taken, err := run.Snapshot(setting.Started(state.Doc))
	state.Doc = taken.Document
	return state, taken, err
}

func (e *editor) autosave() {
	b, state, run := &e.backup, e.snapshot(), e.training.aheadOfDocument()
	due := state != b.written || b.step > 0
	if run != nil {
		due = !time.Now().Before(b.nextWeights)
	}
	if b.busy || !due || time.Now().Before(b.notBefore) {
		return
	}
	b.busy = true
	slot := b.slot
	e.background(func() func() {
		var taken course.Snapshot
		var took time.Duration
		err := attempt(func() (err error) {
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
			} else if state.Unsaved && !e.closed {
				e.shell.reportAutosave(err)
			}
			e.refreshCorner()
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

// autosaveLast ends training and writes the copy at once, for a program that is about to end.
func (e *editor) autosaveLast() error {
	e.training.halt()
	state, _, err := withWeights(e.snapshot(), e.training.aheadOfDocument())
	if err != nil {
		return err
	}
	return e.backup.slot.WriteLast(state)
}

// reportAutosave tells the user once. The status bar goes on saying so.
func (s *shell) reportAutosave(err error) {
	const title = "Autosave is not working"
	if !s.reported[title] {
		s.reported[title] = true
		s.alert(title, err.Error()+"\n\nYour work is still here, but would not outlast a crash. Save it somewhere that has room and can be written.")
	}
}

// autosaveSummary claims no more than a kill would leave.
func (e *editor) autosaveSummary() string {
	switch b := &e.backup; {
	case e.doc == nil || !e.unsaved():
	case b.failed:
		return "autosave failed"
	case b.written.Doc != e.doc:
	case b.step > 0 && e.training.aheadOfDocument() != nil:
		return fmt.Sprintf("autosaved at step %d", b.step)
	case b.step == 0 && e.training.aheadOfDocument() == nil:
		return "autosaved"
	}
	return ""
}

func (s *shell) discard(slot *autosave.Slot) {
	s.closedSlots = append(s.closedSlots, slot)
	s.background(func() func() {
		slot.Discard()
		return nil
	}, nil)
}

// restore opens again the tabs of any copy of the program that was killed.
func (s *shell) restore() {
	s.background(func() func() {
		found, faults := autosave.Recover(s.autosaveFolder())
		for i := range found {
			if tab := &found[i]; tab.Doc == nil {
				file, err := read(context.Background(), tab.Path, nil)
				if tab.Doc, tab.Disk = file.doc, file.stamp; err != nil {
					faults = append(faults, err)
				}
			}
		}
		return func() {
			if !s.ended {
				s.restored(found, faults)
			}
		}
	}, nil)
}

func (s *shell) restored(found []autosave.Recovered, faults []error) {
	front, count := s.active, 0
	for _, tab := range found {
		twin := s.editorOf(tab.Path)
		if tab.Doc == nil || twin != nil && !tab.Unsaved {
			s.discard(tab.Slot)
			continue
		}
		e := s.add(tab.Doc, tab.Path, tab.Name)
		e.backup.slot, e.imported = tab.Slot, tab.Imported
		if e.disk.agreeOn(tab.Disk); tab.Unsaved {
			e.saved = nil
		}
		e.backup.written = e.snapshot()
		if count++; twin != nil && !twin.unsaved() {
			s.close(twin)
		}
		e.refresh()
	}
	if count > 0 {
		if front != nil && !front.closed {
			s.activate(front)
		}
		s.active.tell("Restored %s from a run that did not end properly", humanize.Count(count, "tab"))
	}
	if len(faults) > 0 {
		s.alert(fmt.Sprintf("%s could not be restored", humanize.Count(len(faults), "tab")), errors.Join(faults...).Error())
	}
}

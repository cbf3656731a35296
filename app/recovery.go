package app

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"time"

	"github.com/gradwire/gradwire/app/internal/autosave"
	"github.com/gradwire/gradwire/internal/human"
)

// backupState is an editor's autosave.
type backupState struct {
	slot    *autosave.Slot
	written autosave.State
	busy    bool
	failed  bool
	// notBefore keeps the autosaves of a very large graph, and those that fail, from taking a whole core.
	notBefore time.Time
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

func (e *editor) autosave() {
	const restPerWork = 4
	b, state := &e.backup, e.snapshot()
	if b.busy || state == b.written || time.Now().Before(b.notBefore) {
		return
	}
	b.busy = true
	slot := b.slot
	e.background(func() func() {
		start := time.Now()
		err := attempt(func() error { return slot.Write(state) })
		took := time.Since(start)
		return func() {
			if took > time.Second/restPerWork {
				b.notBefore = time.Now().Add(min(restPerWork*took, 10*time.Second))
			}
			if b.busy, b.failed = false, err != nil; err == nil {
				b.written = state
			} else if state.Unsaved && !e.closed {
				e.shell.reportAutosave(err)
			}
			e.refreshCorner()
		}
	})
}

// reportAutosave tells the user once. The status bar goes on saying so.
func (s *shell) reportAutosave(err error) {
	const title = "Autosave is not working"
	if !s.reported[title] {
		s.reported[title] = true
		s.alert(title, err.Error()+"\n\nYour work is still here, but would not outlast a crash. Save it somewhere that has room and can be written.")
	}
}

func (e *editor) autosaveSummary() string {
	switch {
	case e.doc == nil || !e.unsaved():
	case e.backup.failed:
		return "autosave failed"
	case e.backup.written.Doc == e.doc:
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
		s.active.tell("Restored %s from a run that did not end properly", human.Count(count, "tab"))
	}
	if len(faults) > 0 {
		s.alert(fmt.Sprintf("%s could not be restored", human.Count(len(faults), "tab")), errors.Join(faults...).Error())
	}
}

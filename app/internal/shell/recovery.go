package shell

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"

	"github.com/gradwire/gradwire/app/internal/autosave"
	"github.com/gradwire/gradwire/app/internal/document"
	"github.com/gradwire/gradwire/app/internal/ui"
	"github.com/gradwire/gradwire/internal/base/humanize"
)

func (s *Shell) autosaveFolder() string { return filepath.Join(s.folders.State, "autosave") }

// AutosaveFailed tells the user once. The status bar goes on saying so.
func (s *Shell) AutosaveFailed(err error) {
	const title = "Autosave is not working"
	if !s.reported[title] {
		s.reported[title] = true
		ui.Alert(s.window.Canvas(), title, err.Error()+"\n\nYour work is still here, but would not outlast a crash. Save it somewhere that has room and can be written.")
	}
}

func (s *Shell) discard(slot *autosave.Slot) {
	s.closedSlots = append(s.closedSlots, slot)
	s.Background(func() func() {
		slot.Discard()
		return nil
	}, nil)
}

// Restore opens again the tabs of any copy of the program that was killed.
func (s *Shell) Restore() {
	s.Background(func() func() {
		found, faults := autosave.Recover(s.autosaveFolder())
		for i := range found {
			if tab := &found[i]; tab.Doc == nil {
				file, err := document.Read(context.Background(), tab.Path, nil)
				if tab.Doc, tab.Disk = file.Doc, file.Stamp; err != nil {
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

func (s *Shell) restored(found []autosave.Recovered, faults []error) {
	front, count := s.active, 0
	for _, tab := range found {
		twin := s.tabOf(tab.Path)
		if tab.Doc == nil || twin != nil && !tab.Unsaved {
			s.discard(tab.Slot)
			continue
		}
		restored := s.add(document.File{Doc: tab.Doc, Path: tab.Path, Name: tab.Name})
		restored.Document().Recovered(tab)
		if count++; twin != nil && !twin.Document().Unsaved() {
			s.close(twin)
		}
		restored.Refresh()
	}
	if count > 0 {
		if front != nil && !front.Document().Closed() {
			s.Activate(front)
		}
		s.active.Tell("Restored %s from a run that did not end properly", humanize.Count(count, "tab"))
	}
	if len(faults) > 0 {
		ui.Alert(s.window.Canvas(), fmt.Sprintf("%s could not be restored", humanize.Count(len(faults), "tab")), errors.Join(faults...).Error())
	}
}

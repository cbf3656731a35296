package shell

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/widget"

	"github.com/gradwire/gradwire/app/internal/autosave"
	"github.com/gradwire/gradwire/app/internal/document"
	"github.com/gradwire/gradwire/app/internal/host"
	"github.com/gradwire/gradwire/app/internal/prefs"
	"github.com/gradwire/gradwire/app/internal/ui"
	"github.com/gradwire/gradwire/app/internal/workspace"
	"github.com/gradwire/gradwire/assets"
	"github.com/gradwire/gradwire/internal/base/humanize"
	"github.com/gradwire/gradwire/internal/debug/api"
	"github.com/gradwire/gradwire/internal/graphfile"
	"github.com/gradwire/gradwire/model"
)

func (s *Shell) newAction() host.Action {
	return host.Action{Label: "New", Key: host.Ctrl(fyne.KeyN), Do: s.newFile}
}

func (s *Shell) openAction() host.Action {
	return host.Action{Label: "Open…", Key: host.Ctrl(fyne.KeyO), Do: s.askOpen}
}

func (s *Shell) openingMenus() []host.Menu {
	recent, examples := host.Menu{Title: "File", Submenu: "Open recent"}, host.Menu{Title: "File", Submenu: "Examples"}
	for _, path := range s.prefs.Recent {
		recent.Actions = append(recent.Actions, host.Action{Label: shortPath(path), Do: func() { s.Open(path) }})
	}
	if len(recent.Actions) > 0 {
		recent.Actions = append(recent.Actions, host.Action{}, host.Action{Label: "Clear the list", Do: func() {
			s.ChangePrefs(func(p *prefs.Prefs) { p.Recent = nil })
		}})
	}
	for _, example := range s.start.examples {
		examples.Actions = append(examples.Actions, host.Action{Label: example.Title, Do: func() { s.openExample(example.Name) }})
	}
	return []host.Menu{{Title: "File", Actions: []host.Action{s.newAction(), s.openAction()}}, recent, examples}
}

// shortPath keeps the end of a path that is too long for a menu.
func shortPath(path string) string {
	const longest = 60
	if runes := []rune(path); len(runes) > longest {
		return "…" + string(runes[len(runes)-longest:])
	}
	return path
}

// ChangePrefs implements host.Shell.
func (s *Shell) ChangePrefs(change func(*prefs.Prefs)) {
	if s.remember(change); s.active == nil {
		s.start.refresh()
	}
	s.refreshMenus()
}

func (s *Shell) newFile() { s.OpenTab(&model.Document{}, "graph") }

// freeName returns a file name that no tab has.
func (s *Shell) freeName(stem string) string {
	name := stem + document.Extension
	for number := 2; slices.ContainsFunc(s.tabs, func(tab *workspace.Tab) bool { return tab.Document().FileName() == name }); number++ {
		name = fmt.Sprintf("%s-%d%s", stem, number, document.Extension)
	}
	return name
}

func readExample(name string) (*model.Document, error) {
	text, err := fs.ReadFile(assets.Examples(), name+document.Extension)
	if err != nil {
		return nil, err
	}
	return model.Decode(text, "")
}

// openExample also runs it, so that there are values to look at.
func (s *Shell) openExample(name string) {
	doc, err := readExample(name)
	if err != nil {
		ui.Alert(s.window.Canvas(), "The example cannot be opened", err.Error())
		return
	}
	s.OpenTab(doc, name).Run().Move(api.Continue)
}

func (s *Shell) askOpen() {
	chooser := ui.FileChooser{Title: "Open a graph or an ONNX model", Extensions: []string{document.Extension, ".onnx"}, OnChosen: s.Open}
	if s.active != nil && s.active.Document().Path() != "" {
		chooser.Folder = filepath.Dir(s.active.Document().Path())
	} else if len(s.prefs.Recent) > 0 {
		chooser.Folder = filepath.Dir(s.prefs.Recent[0])
	}
	chooser.ShowOpen(s.window.Canvas())
}

// tabOf returns the tab that has the file at path, or nil.
func (s *Shell) tabOf(path string) *workspace.Tab {
	for _, tab := range s.tabs {
		if tab.Document().IsAt(path) {
			return tab
		}
	}
	return nil
}

// Open reads a file into a new tab, or again into the tab that has it. A large file gets a progress bar.
func (s *Shell) Open(path string) {
	if tab := s.tabOf(path); tab != nil {
		s.Activate(tab)
		tab.Document().OpenAgain()
		tab.Tick()
		return
	}
	ctx, cancel := context.WithCancel(context.Background())
	bar, dismiss := widget.NewProgressBar(), func() {}
	if isLarge(path) || graphfile.IsModel(path) {
		dismiss = ui.Dialog{Title: "Opening " + filepath.Base(path), Content: bar, OK: "Cancel", OnCancel: cancel}.Show(s.window.Canvas())
	}
	shown := 0.0
	progress := func(fraction float64) {
		if fraction-shown >= 0.02 {
			shown = fraction
			fyne.Do(func() { bar.SetValue(fraction) })
		}
	}
	s.Background(func() func() {
		file, err := document.Read(ctx, path, progress)
		if err == nil && ctx.Err() == nil {
			file.Prepare()
		}
		return func() {
			defer cancel()
			if ctx.Err() != nil {
				return
			}
			if dismiss(); err == nil {
				s.opened(file)
				return
			}
			if file.Stamp.Missing() {
				s.ChangePrefs(func(p *prefs.Prefs) { p.Forget(file.Path) })
			}
			ui.Alert(s.window.Canvas(), "The file cannot be opened", err.Error())
		}
	}, nil)
}

func isLarge(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Size() > 4<<20
}

func (s *Shell) opened(file document.File) {
	if tab := s.tabOf(file.Path); tab != nil {
		s.Activate(tab)
		return
	}
	tab := s.add(file)
	if !file.Stamp.Missing() { // a pipe cannot be opened again
		s.ChangePrefs(func(p *prefs.Prefs) { p.Remember(file.Path) })
	}
	ui.ShowNotes(tab.Window(), "Notes on "+tab.Document().FileName(), file.Notes)
}

// DropFiles opens graphs and models, and feeds the first data file to the document in front.
func (s *Shell) DropFiles(at fyne.Position, files []fyne.URI) {
	tab := s.active
	for _, file := range files {
		path := file.Path()
		extension := strings.ToLower(filepath.Ext(path))
		if s.active == nil || extension == document.Extension || extension != ".pb" && graphfile.IsModel(path) {
			s.Open(path)
		} else if tab != nil {
			tab.Drop(at, path)
			tab = nil
		}
	}
}

func (s *Shell) autosaveFolder() string { return filepath.Join(s.folders.State, "autosave") }

// AutosaveFailed tells the user once. The status bar goes on saying so.
func (s *Shell) AutosaveFailed(err error) {
	const title = "Autosave is not working"
	if !s.reported[title] {
		s.reported[title] = true
		ui.Alert(s.window.Canvas(), title,
			err.Error()+"\n\nYour work is still here, but would not outlast a crash. Save it somewhere that has room and can be written.")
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
		ui.Alert(s.window.Canvas(), fmt.Sprintf("%s could not be restored", humanize.Count(len(faults), "tab")),
			errors.Join(faults...).Error())
	}
}

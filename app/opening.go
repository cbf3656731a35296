package app

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/widget"

	"github.com/gradwire/gradwire/app/internal/ondisk"
	"github.com/gradwire/gradwire/app/internal/prefs"
	"github.com/gradwire/gradwire/app/internal/ui"
	"github.com/gradwire/gradwire/assets"
	"github.com/gradwire/gradwire/internal/debug/debugger"
	"github.com/gradwire/gradwire/internal/draw/diagram"
	"github.com/gradwire/gradwire/internal/graphfile"
	"github.com/gradwire/gradwire/model"
)

func (s *shell) newAction() action { return action{"New", key{ctrl, fyne.KeyN}, s.newFile} }

func (s *shell) openAction() action { return action{"Open…", key{ctrl, fyne.KeyO}, s.askOpen} }

func (s *shell) openingMenus() []menu {
	recent, examples := menu{title: "File", submenu: "Open recent"}, menu{title: "File", submenu: "Examples"}
	for _, path := range s.prefs.Recent {
		recent.actions = append(recent.actions, action{label: shortPath(path), do: func() { s.open(path) }})
	}
	if len(recent.actions) > 0 {
		recent.actions = append(recent.actions, action{}, action{label: "Clear the list", do: func() {
			s.changeRecent(func(p *prefs.Prefs) { p.Recent = nil })
		}})
	}
	for _, example := range s.start.examples {
		examples.actions = append(examples.actions, action{label: example.Title, do: func() { s.openExample(example.Name) }})
	}
	return []menu{{title: "File", actions: []action{s.newAction(), s.openAction()}}, recent, examples}
}

// shortPath keeps the end of a path that is too long for a menu.
func shortPath(path string) string {
	const longest = 60
	if runes := []rune(path); len(runes) > longest {
		return "…" + string(runes[len(runes)-longest:])
	}
	return path
}

func (s *shell) changeRecent(change func(*prefs.Prefs)) {
	if s.remember(change); s.active == nil {
		s.start.refresh()
	}
	s.refreshMenus()
}

func (s *shell) newFile() { s.add(&model.Document{}, "", s.freeName("graph")) }

// freeName returns a file name that no tab has.
func (s *shell) freeName(stem string) string {
	name := stem + graphExtension
	for number := 2; slices.ContainsFunc(s.editors, func(e *editor) bool { return e.fileName() == name }); number++ {
		name = fmt.Sprintf("%s-%d%s", stem, number, graphExtension)
	}
	return name
}

func readExample(name string) (*model.Document, error) {
	text, err := fs.ReadFile(assets.Examples(), name+graphExtension)
	if err != nil {
		return nil, err
	}
	return model.Decode(text, "")
}

// openExample also runs it, so that there are values to look at.
func (s *shell) openExample(name string) {
	doc, err := readExample(name)
	if err != nil {
		s.alert("The example cannot be opened", err.Error())
		return
	}
	s.add(doc, "", s.freeName(name)).move(debugger.Continue)
}

func (s *shell) askOpen() {
	chooser := ui.FileChooser{Title: "Open a graph or an ONNX model", Extensions: []string{graphExtension, ".onnx"}, OnChosen: s.open}
	if s.active != nil && s.active.path != "" {
		chooser.Folder = filepath.Dir(s.active.path)
	} else if len(s.prefs.Recent) > 0 {
		chooser.Folder = filepath.Dir(s.prefs.Recent[0])
	}
	chooser.ShowOpen(s.window.Canvas())
}

// readFile is a file as it was read.
type readFile struct {
	path  string
	doc   *model.Document
	notes []string
	stamp ondisk.Stamp
	// checked and diagram are made beforehand, so that showing a large graph takes the window little time.
	checked *model.Checked
	diagram *diagram.Diagram
}

// read may take long. progress may be nil.
func read(ctx context.Context, path string, progress func(float64)) (readFile, error) {
	file := readFile{path: absolute(path), stamp: ondisk.Look(path)}
	err := attempt(func() (err error) {
		if file.doc, file.notes, err = graphfile.Open(ctx, path, progress); err == nil {
			file.doc = diagram.Placed(file.doc)
		}
		return err
	})
	return file, err
}

// editorOf returns the tab that has the file at path, or nil.
func (s *shell) editorOf(path string) *editor {
	for _, e := range s.editors {
		if ondisk.Same(e.path, absolute(path)) {
			return e
		}
	}
	return nil
}

// open reads a file into a new tab, or goes to the tab that has it. A large file gets a progress bar.
func (s *shell) open(path string) {
	if e := s.editorOf(path); e != nil {
		s.activate(e)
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
	s.background(func() func() {
		file, err := read(ctx, path, progress)
		if err == nil && ctx.Err() == nil {
			file.checked, file.diagram = file.doc.Check(model.Options{}), diagram.New(&file.doc.Body)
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
			if file.stamp.Missing() {
				s.changeRecent(func(p *prefs.Prefs) { p.Forget(file.path) })
			}
			s.alert("The file cannot be opened", err.Error())
		}
	}, nil)
}

func isLarge(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Size() > 4<<20
}

func (s *shell) opened(file readFile) {
	if e := s.editorOf(file.path); e != nil {
		s.activate(e)
		return
	}
	e := newEditor(s)
	e.feeds.plain, e.diagram = file.checked, file.diagram
	s.adopt(e, file.doc, file.path, "")
	e.disk.agreeOn(file.stamp)
	if !file.stamp.Missing() { // a pipe cannot be opened again
		s.changeRecent(func(p *prefs.Prefs) { p.Remember(file.path) })
	}
	e.showNotes("Notes on "+e.fileName(), file.notes)
}

// dropFiles opens graphs and models, and feeds the first data file to the document in front.
func (s *shell) dropFiles(at fyne.Position, files []fyne.URI) {
	e := s.active
	for _, file := range files {
		path := file.Path()
		extension := strings.ToLower(filepath.Ext(path))
		if s.active == nil || extension == graphExtension || extension != ".pb" && graphfile.IsModel(path) {
			s.open(path)
		} else if e != nil {
			e.dropData(at, path)
			e = nil
		}
	}
}

// dropData feeds the variable under the pointer, or else a new one there.
func (e *editor) dropData(at fyne.Position, path string) {
	world, inside := e.canvas.WorldAt(at)
	if !inside {
		world = e.canvas.Centre()
	}
	entry := e.scope().Resolve(e.scene().Hit(world, e.canvas.Viewport().Zoom).Node)
	if entry == nil || !entry.Node.Feedable() {
		e.addNode("variable", world, model.Ref{})
		entry = e.selected()
	}
	e.askFeed(entry, model.Feed{Path: path})
}

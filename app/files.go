package app

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/widget"

	"github.com/gradwire/gradwire/app/internal/ui"
	"github.com/gradwire/gradwire/assets"
	"github.com/gradwire/gradwire/internal/debugger"
	"github.com/gradwire/gradwire/internal/diagram"
	"github.com/gradwire/gradwire/internal/feed"
	"github.com/gradwire/gradwire/internal/graphfile"
	"github.com/gradwire/gradwire/model"
)

const (
	graphExtension = ".json"
	firstExample   = "classifier"
)

func absolute(path string) string {
	if whole, err := filepath.Abs(path); err == nil && path != "" {
		return whole
	}
	return path
}

func (e *editor) fileName() string {
	if e.path == "" {
		return e.name
	}
	return filepath.Base(e.path)
}

func (e *editor) stem() string { return strings.TrimSuffix(e.fileName(), filepath.Ext(e.fileName())) }

func (e *editor) chooser(title, name string, extensions []string, chosen func(path string)) ui.FileChooser {
	chooser := ui.FileChooser{Title: title, Name: name, Extensions: extensions, OnChosen: chosen}
	if e.path != "" {
		chooser.Folder = filepath.Dir(e.path)
	}
	return chooser
}

// keepingWork calls then once there are no unsaved changes, or the user has let them go.
func (e *editor) keepingWork(then func()) {
	if e.waitsForSave(func() { e.keepingWork(then) }) {
		return
	}
	if e.doc == e.saved {
		then()
		return
	}
	choice := func(do func()) func() error {
		return func() error {
			do()
			return nil
		}
	}
	ui.Dialog{
		Title: "Save your changes?", Content: ui.NewLabel(e.fileName() + " has changes that are not saved.").Wrapped(),
		OK: "Save", OnOK: choice(func() { e.save(then) }),
		Other: "Discard", OnOther: choice(then),
	}.Show(e.window.Canvas())
}

func (e *editor) quit() {
	e.commitField()
	e.keepingWork(e.window.Close)
}

func (e *editor) newFile() { e.keepingWork(func() { e.show(&model.Document{}, "") }) }

func exampleNames() []string {
	names, _ := fs.Glob(assets.Examples(), "*"+graphExtension) // the pattern is valid
	for i, name := range names {
		names[i] = strings.TrimSuffix(name, graphExtension)
	}
	return names
}

// openExample also runs it, so that there are values to look at.
func (e *editor) openExample(name string) {
	text, err := fs.ReadFile(assets.Examples(), name+graphExtension)
	var doc *model.Document
	if err == nil {
		doc, err = model.Decode(text, "")
	}
	if err != nil {
		e.alert("The example cannot be opened", err.Error())
		return
	}
	e.show(doc, "")
	e.name = name + graphExtension
	e.move(debugger.Continue)
}

func (e *editor) askOpen() {
	e.chooser("Open a graph or an ONNX model", "", []string{graphExtension, ".onnx"}, e.open).ShowOpen(e.window.Canvas())
}

// open keeps the document that is there until the other has been read. A large file gets a progress bar.
func (e *editor) open(path string) {
	ctx, cancel := context.WithCancel(context.Background())
	bar, dismiss := widget.NewProgressBar(), func() {}
	if isLarge(path) || graphfile.IsModel(path) {
		dismiss = ui.Dialog{Title: "Opening " + filepath.Base(path), Content: bar, OK: "Cancel", OnCancel: cancel}.Show(e.window.Canvas())
	}
	shown := 0.0
	progress := func(fraction float64) {
		if fraction-shown >= 0.02 {
			shown = fraction
			fyne.Do(func() { bar.SetValue(fraction) })
		}
	}
	e.background(func() func() {
		doc, notes, err := graphfile.Open(ctx, path, progress)
		if err == nil {
			doc = diagram.Placed(doc)
		}
		return func() {
			defer cancel()
			if ctx.Err() != nil {
				return
			}
			if dismiss(); err != nil {
				e.alert("The file cannot be opened", err.Error())
				return
			}
			e.keepingWork(func() { e.opened(doc, path, notes) })
		}
	})
}

func isLarge(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Size() > 4<<20
}

func (e *editor) opened(doc *model.Document, path string, notes []string) {
	e.show(doc, path)
	e.showNotes("Notes on "+filepath.Base(path), notes)
}

func (e *editor) showNotes(title string, notes []string) {
	const mostShown = 8
	if len(notes) > mostShown {
		notes = append(notes[:mostShown:mostShown], fmt.Sprintf("and %d more", len(notes)-mostShown))
	}
	if len(notes) > 0 {
		e.alert(title, "• "+strings.Join(notes, "\n• "))
	}
}

// dropFiles opens a graph. Data goes to the variable under the pointer, or else to a new one there.
func (e *editor) dropFiles(at fyne.Position, files []fyne.URI) {
	if len(files) == 0 || ui.ModalOpen(e.window.Canvas()) {
		return
	}
	e.commitField()
	path := files[0].Path()
	if strings.EqualFold(filepath.Ext(path), graphExtension) || !strings.EqualFold(filepath.Ext(path), ".pb") && graphfile.IsModel(path) {
		e.open(path)
		return
	}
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

// save calls then, which may be nil, if it succeeds.
func (e *editor) save(then func()) {
	if e.path == "" || e.imported {
		e.askSave(then)
	} else {
		e.saveAs(e.path, then)
	}
}

func (e *editor) askSave(then func()) {
	e.chooser("Save the graph", e.stem()+graphExtension, []string{graphExtension}, func(path string) { e.saveAs(path, then) }).ShowSave(e.window.Canvas())
}

func (e *editor) saveAs(path string, then func()) {
	if e.waitsForSave(func() { e.saveAs(path, then) }) {
		return
	}
	doc := e.doc
	e.afterSave = []func(){}
	e.tell("Saving…")
	e.background(func() func() {
		err := doc.Save(path)
		return func() {
			waiting := e.afterSave
			e.afterSave = nil
			if e.tell(""); err != nil {
				e.alert("The graph was not saved", err.Error()+"\n\nYour work is still here. Try Save as, in another place.")
				return
			}
			e.path, e.imported, e.saved = path, false, doc
			e.refresh()
			e.wrote("Saved", path)
			if then != nil {
				e.keepingWork(then) // there may be edits since
			}
			for _, do := range waiting {
				do()
			}
		}
	})
}

// waitsForSave reports whether a save is being written, and if so has do called once it has succeeded.
func (e *editor) waitsForSave(do func()) bool {
	if e.afterSave != nil {
		e.afterSave = append(e.afterSave, do)
	}
	return e.afterSave != nil
}

// exporting returns the action that exports in the formats with those extensions.
func (e *editor) exporting(title string, extensions ...string) func() {
	return func() {
		e.chooser(title, e.stem()+"-export"+extensions[0], extensions, e.export).ShowSave(e.window.Canvas())
	}
}

func (e *editor) export(path string) {
	checked := e.checked
	e.tell("Exporting…")
	e.background(func() func() {
		notes, err := graphfile.Write(checked, path, graphfile.JSON{Inline: true, Types: true})
		return func() {
			if e.tell(""); err != nil {
				e.alert("The graph was not exported", err.Error())
				return
			}
			e.wrote("Exported", path)
			e.showNotes("Notes on "+filepath.Base(path), notes)
		}
	})
}

func (e *editor) wrote(verb, path string) {
	e.tell("%s %s", verb, filepath.Base(path))
	if err := feed.KeepAllowed(e.doc, path); err != nil {
		e.complain(err)
	}
}

package app

import (
	"fmt"
	"io/fs"
	"path/filepath"
	"strings"

	"fyne.io/fyne/v2"

	"github.com/gradwire/gradwire/app/internal/ui"
	"github.com/gradwire/gradwire/assets"
	"github.com/gradwire/gradwire/internal/debugger"
	"github.com/gradwire/gradwire/internal/feed"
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

func (e *editor) chooser(title, name string, extensions []string, chosen func(path string)) ui.FileChooser {
	chooser := ui.FileChooser{Title: title, Name: name, Extensions: extensions, OnChosen: chosen}
	if e.path != "" {
		chooser.Folder = filepath.Dir(e.path)
	}
	return chooser
}

// keepingWork calls then once there are no unsaved changes, or the user has let them go.
func (e *editor) keepingWork(then func()) {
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
	e.chooser("Open a graph", "", []string{graphExtension}, e.open).ShowOpen(e.window.Canvas())
}

// open keeps the document that is there until the other has been read.
func (e *editor) open(path string) {
	e.tell("Opening %s…", filepath.Base(path))
	e.background(func() func() {
		doc, err := model.Open(path)
		return func() {
			if e.tell(""); err != nil {
				e.alert("The file cannot be opened", err.Error())
				return
			}
			e.keepingWork(func() { e.show(doc, path) })
		}
	})
}

// dropFiles opens a graph, or feeds data to the variable that is selected.
func (e *editor) dropFiles(_ fyne.Position, files []fyne.URI) {
	if len(files) == 0 || ui.ModalOpen(e.window.Canvas()) {
		return
	}
	switch path, entry := files[0].Path(), e.selected(); {
	case strings.EqualFold(filepath.Ext(path), graphExtension):
		e.open(path)
	case entry != nil && entry.Node.Op == "variable":
		e.askFeed(entry, model.Feed{Path: path})
	default:
		e.complain(fmt.Errorf("select the variable that %s should feed, and drop it again", filepath.Base(path)))
	}
}

// save calls then, which may be nil, if it succeeds.
func (e *editor) save(then func()) {
	if e.path == "" {
		e.askSave(then)
	} else {
		e.saveAs(e.path, then)
	}
}

func (e *editor) askSave(then func()) {
	e.chooser("Save the graph", e.fileName(), []string{graphExtension}, func(path string) { e.saveAs(path, then) }).ShowSave(e.window.Canvas())
}

func (e *editor) saveAs(path string, then func()) {
	if err := e.doc.Save(path); err != nil {
		e.alert("The graph was not saved", err.Error()+"\n\nYour work is still here. Try Save as, in another place.")
		return
	}
	e.path, e.saved = path, e.doc
	e.refresh()
	e.wrote("Saved", path)
	if then != nil {
		then()
	}
}

func (e *editor) askExport() {
	name := strings.TrimSuffix(e.fileName(), graphExtension) + "-export" + graphExtension
	e.chooser("Export as one JSON file, with every value inline", name, []string{graphExtension}, func(path string) {
		if err := e.doc.Export(path); err != nil {
			e.alert("The graph was not exported", err.Error())
			return
		}
		e.wrote("Exported", path)
	}).ShowSave(e.window.Canvas())
}

func (e *editor) wrote(verb, path string) {
	e.tell("%s %s", verb, filepath.Base(path))
	if err := feed.KeepAllowed(e.doc, path); err != nil {
		e.complain(err)
	}
}

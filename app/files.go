package app

import (
	"fmt"
	"path/filepath"
	"strings"

	"fyne.io/fyne/v2"

	"github.com/gradwire/gradwire/app/internal/ondisk"
	"github.com/gradwire/gradwire/app/internal/prefs"
	"github.com/gradwire/gradwire/app/internal/ui"
	"github.com/gradwire/gradwire/internal/feed"
	"github.com/gradwire/gradwire/internal/graphfile"
)

const graphExtension = ".json"

func fileFeature(e *editor) feature {
	return feature{menus: []menu{{title: "File", actions: []action{
		{"Save", key{ctrl, fyne.KeyS}, func() { e.save(nil) }},
		{"Save as…", key{ctrl | shift, fyne.KeyS}, func() { e.askSave(nil) }},
		{"Export JSON…", key{ctrl, fyne.KeyE}, e.exporting("Export as one JSON file, with every value and type", ".json")},
		{"Export ONNX…", key{ctrl | shift, fyne.KeyE}, e.exporting("Export as an ONNX model", ".onnx")},
		{label: "Export a picture…", do: e.exporting("Export as SVG, PNG or DOT", ".svg", ".png", ".dot")},
		{label: cleanText, do: e.askClean},
	}}}}
}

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

// unsaved reports whether closing the tab would lose something: an edit, or a version that its file no longer holds.
func (e *editor) unsaved() bool { return e.doc != e.saved || e.disk.seen != e.disk.own }

func (e *editor) title() string {
	if e.unsaved() {
		return e.fileName() + " •"
	}
	return e.fileName()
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
	if !e.unsaved() {
		then()
		return
	}
	e.shell.activate(e)
	ui.Dialog{
		Title: "Save your changes?", Content: ui.NewLabel(e.fileName() + " has changes that are not saved.").Wrapped(),
		OK: "Save", OnOK: choice(func() { e.save(then) }),
		Other: "Discard", OnOther: choice(then),
	}.Show(e.window.Canvas())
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

// save calls then, which may be nil, if it succeeds.
func (e *editor) save(then func()) {
	switch own := e.disk.own; {
	case e.waitsForSave(func() { e.save(then) }):
	case e.path == "" || e.imported:
		e.askSave(then)
	default:
		e.write(e.path, &own, then)
	}
}

func (e *editor) askSave(then func()) {
	e.chooser("Save the graph", e.stem()+graphExtension, []string{graphExtension}, func(path string) { e.saveAs(path, then) }).ShowSave(e.window.Canvas())
}

// saveAs is for a path from the chooser, which has asked before replacing any file.
func (e *editor) saveAs(path string, then func()) { e.write(path, nil, then) }

// write saves the document. If expected is not nil, it asks before replacing any other version of the file.
func (e *editor) write(path string, expected *ondisk.Stamp, then func()) {
	if e.waitsForSave(func() { e.write(path, expected, then) }) {
		return
	}
	e.training.hold()
	doc := e.doc
	e.afterSave = []func(){}
	e.tell("Saving…")
	e.background(func() func() {
		if found := ondisk.Look(path); expected != nil && found != *expected && !found.Missing() {
			return func() {
				e.afterSave = nil
				e.tell("")
				e.askOverwrite(found, then)
			}
		}
		err := attempt(func() error { return doc.Save(path) })
		stamp := ondisk.Look(path)
		return func() {
			waiting := e.afterSave
			e.afterSave = nil
			if e.tell(""); err != nil {
				e.alert("The graph was not saved", err.Error()+"\n\nYour work is still here. Try Save as, in another place.")
				return
			}
			e.path, e.imported, e.saved = path, false, doc
			e.disk.agreeOn(stamp)
			e.autosave()
			e.refresh()
			e.wrote("Saved", path)
			e.offerToClean()
			e.shell.changeRecent(func(p *prefs.Prefs) { p.Remember(path) })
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
		if graphfile.IsModel(path) {
			notes = append(leftOutNotes(checked.Document), notes...)
		}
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

// askExport asks for a path, and calls write in the background. failure is the title for its error.
func (e *editor) askExport(title, name string, extensions []string, failure string, write func(path string) error) {
	e.chooser(title, name, extensions, func(path string) {
		e.tell("Saving…")
		e.background(func() func() {
			err := write(path)
			return func() {
				if e.tell(""); err != nil {
					e.alert(failure, err.Error())
					return
				}
				e.tell("Saved %s", filepath.Base(path))
			}
		})
	}).ShowSave(e.window.Canvas())
}

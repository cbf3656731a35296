package app

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/gradwire/gradwire/app/internal/ui"
	"github.com/gradwire/gradwire/internal/graphfile"
	"github.com/gradwire/gradwire/model"
)

const cleanText = "Remove unused weights…"

// cleanFeature comes late among the features, since any other offer is more pressing.
func cleanFeature(e *editor) feature {
	return feature{offers: []offer{{cleanText, func() bool { return e.disk.leftWeights == e.doc }, e.askClean}}}
}

// openDocuments lists all that any tab shows, can undo or redo to, or has autosaved.
func (s *shell) openDocuments() (docs []*model.Document) {
	for _, e := range s.editors {
		docs = append(append(docs, e.doc, e.backup.written.Doc), e.history.Documents()...)
	}
	return slices.DeleteFunc(docs, func(doc *model.Document) bool { return doc == nil })
}

// findUnusedWeights looks through the graph's folder in the background.
func (e *editor) findUnusedWeights(then func(folder string, unused []model.WeightsFile, err error)) {
	path, open := e.path, e.shell.openDocuments()
	e.background(func() func() {
		var unused []model.WeightsFile
		folder, err := model.Folder(path)
		if err == nil {
			unused, err = model.FindUnusedWeights(folder, open...)
		}
		return func() {
			if !e.closed {
				then(folder, unused, err)
			}
		}
	})
}

// offerToClean follows a save. The offer stays above the canvas until the next edit.
func (e *editor) offerToClean() {
	saved := e.saved
	e.findUnusedWeights(func(_ string, unused []model.WeightsFile, _ error) { // the save has succeeded regardless
		if len(unused) > 0 && e.doc == saved {
			e.disk.leftWeights = saved
			e.refresh()
			e.tell("Saved %s. Its folder has %s that no graph names", e.fileName(), graphfile.DescribeWeights(unused))
		}
	})
}

func (e *editor) askClean() {
	if e.path == "" {
		e.tell("This graph has no folder until it is saved")
		return
	}
	e.findUnusedWeights(func(folder string, unused []model.WeightsFile, err error) {
		if err != nil {
			e.alert("The folder cannot be searched", err.Error())
			return
		}
		if len(unused) == 0 {
			e.tell("No weights file in this graph's folder is unused")
			return
		}
		about := fmt.Sprintf("The folder %s has %s that no graph there names and no open tab needs. "+
			"Gradwire cannot see the graphs that are kept elsewhere, as in version control.", filepath.Base(folder), graphfile.DescribeWeights(unused))
		ui.Dialog{
			Title: "Remove the unused weights files?", Content: ui.NewLabel(about).Wrapped(),
			OK: "Remove", OnOK: func() error { return e.clean(folder, unused) },
		}.Show(e.window.Canvas())
	})
}

func (e *editor) clean(folder string, unused []model.WeightsFile) error {
	if slices.ContainsFunc(e.shell.editors, func(other *editor) bool { return other.afterSave != nil }) {
		return errors.New("a graph is being saved: try again when that is done")
	}
	open := e.shell.openDocuments()
	e.tell("Removing…")
	e.background(func() func() {
		removed, err := model.RemoveUnusedWeights(folder, unused, open...)
		return func() {
			e.disk.leftWeights = nil
			e.refresh()
			if e.tell("Removed %s", graphfile.DescribeWeights(removed)); err != nil {
				e.alert("Not every file was removed", err.Error())
				return
			}
			var notes []string
			for _, f := range unused {
				if !slices.Contains(removed, f) {
					notes = append(notes, f.Name+" "+graphfile.WhyLeft)
				}
			}
			e.showNotes("These files were left", notes)
		}
	})
	return nil
}

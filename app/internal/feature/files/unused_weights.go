package files

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/gradwire/gradwire/app/internal/host"
	"github.com/gradwire/gradwire/app/internal/ui"
	"github.com/gradwire/gradwire/internal/graphfile"
	"github.com/gradwire/gradwire/model"
)

const cleanText = "Remove unused weights…"

// findUnusedWeights looks through the graph's folder in the background.
func (f *files) findUnusedWeights(then func(folder string, unused []model.WeightsFile, err error)) {
	path, open := f.doc.Path(), f.openDocuments()
	f.Background(func() func() {
		var unused []model.WeightsFile
		folder, err := model.Folder(path)
		if err == nil {
			unused, err = model.FindUnusedWeights(folder, open...)
		}
		return func() {
			if !f.doc.Closed() {
				then(folder, unused, err)
			}
		}
	})
}

// offerToClean follows a save. The offer stays above the canvas until the next edit.
func (f *files) offerToClean() {
	saved, edited := f.doc.Current(), f.doc.Edited()
	f.findUnusedWeights(func(_ string, unused []model.WeightsFile, _ error) { // the save has succeeded regardless
		if len(unused) > 0 && !edited && f.doc.Current() == saved {
			f.leftWeights = saved
			f.Refresh()
			f.Tell("Saved %s. Its folder has %s that no graph names", f.doc.FileName(), graphfile.DescribeWeights(unused))
		}
	})
}

func (f *files) askClean() {
	if f.doc.Path() == "" {
		f.Tell("This graph has no folder until it is saved")
		return
	}
	f.findUnusedWeights(func(folder string, unused []model.WeightsFile, err error) {
		if err != nil {
			f.Alert("The folder cannot be searched", err.Error())
			return
		}
		if len(unused) == 0 {
			f.Tell("No weights file in this graph's folder is unused")
			return
		}
		about := fmt.Sprintf("The folder %s has %s that no graph there names and no open tab needs. "+
			"Gradwire cannot see the graphs that are kept elsewhere, as in version control.", filepath.Base(folder),
			graphfile.DescribeWeights(unused))
		ui.Dialog{
			Title: "Remove the unused weights files?", Content: ui.NewLabel(about).Wrapped(),
			OK: "Remove", OnOK: func() error { return f.clean(folder, unused) },
		}.Show(f.Window())
	})
}

func (f *files) clean(folder string, unused []model.WeightsFile) error {
	if slices.ContainsFunc(f.Shell().Tabs(), func(other host.Host) bool { return other.Document().Saving() }) {
		return errors.New("a graph is being saved: try again when that is done")
	}
	open := f.openDocuments()
	f.Tell("Removing…")
	f.Background(func() func() {
		removed, err := model.RemoveUnusedWeights(folder, unused, open...)
		return func() {
			f.leftWeights = nil
			f.Refresh()
			if f.Tell("Removed %s", graphfile.DescribeWeights(removed)); err != nil {
				f.Alert("Not every file was removed", err.Error())
				return
			}
			var notes []string
			for _, file := range unused {
				if !slices.Contains(removed, file) {
					notes = append(notes, file.Name+" "+graphfile.WhyLeft)
				}
			}
			ui.ShowNotes(f.Window(), "These files were left", notes)
		}
	})
	return nil
}

// openDocuments lists all that any tab shows, can undo or redo to, or has autosaved.
func (f *files) openDocuments() (docs []*model.Document) {
	for _, tab := range f.Shell().Tabs() {
		docs = append(docs, tab.Document().Versions()...)
	}
	return docs
}

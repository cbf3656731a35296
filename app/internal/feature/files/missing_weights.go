package files

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gradwire/gradwire/app/internal/dialogs"
	"github.com/gradwire/gradwire/app/internal/ondisk"
	"github.com/gradwire/gradwire/app/internal/panics"
	"github.com/gradwire/gradwire/app/internal/ui"
	"github.com/gradwire/gradwire/internal/base/humanize"
	"github.com/gradwire/gradwire/internal/graphfile"
	"github.com/gradwire/gradwire/model"
)

const (
	restoreText  = "Restore missing weights…"
	restoreWidth = 520
)

func anyLost(missing []model.MissingValue) bool {
	return slices.ContainsFunc(missing, func(value model.MissingValue) bool { return value.Lost })
}

func gone(missing []model.MissingValue) string {
	return "Your graph lacks " + humanize.Count(len(missing), "weight") + ".\n" + graphfile.DescribeMissing(missing) + "\n\n"
}

// askSaveWithout calls save once the user has let the missing weights go.
func (f *files) askSaveWithout(missing []model.MissingValue, save func()) {
	f.Shell().Activate(f.Host)
	about := gone(missing) + "Nothing has been saved yet. Without these weights the saved graph has your edits, but cannot run " +
		"until you restore them from a model or a weights file."
	ui.Dialog{
		Title: "Some weights are gone", Content: ui.NewLabel(about).Wrapped(), Width: restoreWidth,
		OK: "Restore them…", OnOK: ui.Always(f.askRestore),
		Other: "Save without them", OnOther: ui.Always(func() {
			f.doc.SetWeights("", f.doc.Current().WithoutLostValues())
			f.Refresh()
			save()
		}),
	}.Show(f.Window())
}

// askAboutLoss is for a tab with edits, whose weights have gone with a change on disk.
func (f *files) askAboutLoss(title string, missing []model.MissingValue, now ondisk.Stamp) {
	about := gone(missing) + "Restoring the weights keeps your edits. Reload opens " + f.doc.FileName() +
		" as it is now, and Undo then brings back your edits without these weights. Cancel keeps the graph without them."
	ui.Dialog{
		Title: title, Content: ui.NewLabel(about).Wrapped(), Width: restoreWidth,
		OK: "Restore them…", OnOK: ui.Always(f.askRestore), OnCancel: f.Refresh,
		Other: "Reload", OnOther: ui.Always(func() { f.doc.Reload(now) }),
	}.Show(f.Window())
}

// likelySource returns the file to propose, or nothing. External data can be read only through its model.
func (f *files) likelySource(missing []model.MissingValue) string {
	paths := []string{missing[0].File}
	if f.doc.NeedsPath() {
		paths = []string{f.doc.Path(), missing[0].File}
	}
	for _, path := range paths {
		if _, err := os.Stat(path); err == nil && slices.Contains(graphfile.WeightSources(), strings.ToLower(filepath.Ext(path))) {
			return path
		}
	}
	return ""
}

func (f *files) askRestore() {
	missing := f.doc.Current().MissingValues()
	if len(missing) == 0 {
		f.Tell("No weight is missing")
		return
	}
	choose := func() {
		dialogs.Chooser(f, "Take the missing weights from", "", graphfile.WeightSources(), f.restore).ShowOpen(f.Window())
	}
	source := f.likelySource(missing)
	if source == "" {
		choose()
		return
	}
	about := gone(missing) + "Each is taken by its name, if its type and shape agree. It gets the numbers that the file holds now."
	ui.Dialog{
		Title: "Restore the missing weights", Content: ui.NewLabel(about).Wrapped(), Width: restoreWidth,
		OK: "Take from " + filepath.Base(source), OnOK: ui.Always(func() { f.restore(source) }),
		Other: "Another file…", OnOther: ui.Always(choose),
	}.Show(f.Window())
}

func (f *files) restore(path string) {
	f.doc.PauseTraining()
	doc := f.doc.Current()
	f.doc.StartTask("Restoring the weights", func(ctx context.Context) (func(), error) {
		var restored *model.Document
		var notes []string
		err := panics.Attempt(func() (err error) {
			restored, notes, err = graphfile.RestoreWeights(ctx, doc, path)
			return err
		})
		return func() {
			if err != nil {
				f.Alert("No weight was restored", err.Error())
				return
			}
			count := len(doc.MissingValues()) - len(notes)
			f.doc.Apply("restore weights", restored)
			f.Tell("Restored %s from %s", humanize.Count(count, "weight"), filepath.Base(path))
			ui.ShowNotes(f.Window(), "Some weights are still missing", notes)
		}, nil
	})
}

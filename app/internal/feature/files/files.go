// Package files saves and exports a document, follows its file on disk, and removes the weights files that nothing needs.
package files

import (
	"errors"
	"fmt"
	"path/filepath"
	"strconv"

	"fyne.io/fyne/v2"

	"github.com/gradwire/gradwire/app/internal/dialogs"
	"github.com/gradwire/gradwire/app/internal/document"
	"github.com/gradwire/gradwire/app/internal/host"
	"github.com/gradwire/gradwire/app/internal/ondisk"
	"github.com/gradwire/gradwire/app/internal/prefs"
	"github.com/gradwire/gradwire/app/internal/ui"
	"github.com/gradwire/gradwire/internal/base/humanize"
	"github.com/gradwire/gradwire/internal/feed"
	"github.com/gradwire/gradwire/internal/graphfile"
	"github.com/gradwire/gradwire/model"
	"github.com/gradwire/gradwire/onnx"
)

type files struct {
	host.Host
	doc *document.Controller
	// leftWeights is the document after whose saving the folder had weights files that no graph names.
	leftWeights *model.Document
}

// New adds saving and exporting to the File menu.
func New(h host.Host) host.Feature {
	f := &files{Host: h, doc: h.Document()}
	exportJSON := f.exporting("Export as one JSON file, with every value and type", ".json")
	return host.Feature{
		Menus: []host.Menu{{Title: "File", Actions: []host.Action{
			{Label: "Save", Key: host.Ctrl(fyne.KeyS), Do: func() { f.save(nil) }},
			{Label: "Save as…", Key: host.CtrlShift(fyne.KeyS), Do: func() { f.askSave(nil) }},
			{Label: "Export JSON…", Key: host.Ctrl(fyne.KeyE), Do: exportJSON},
			{Label: "Export ONNX…", Key: host.CtrlShift(fyne.KeyE), Do: f.askModel},
			{Label: "Export a picture…", Do: f.exporting("Export as SVG, PNG or DOT", ".svg", ".png", ".dot")},
			{Label: restoreText, Do: f.askRestore},
			{Label: cleanText, Do: f.askClean},
		}}},
		Offers: []host.Offer{
			{Text: restoreText, Applies: f.doc.LacksValues, Do: f.askRestore},
			{Text: cleanText, Applies: func() bool { return f.leftWeights == f.doc.Current() }, Do: f.askClean, Minor: true},
		},
		Tick:       f.checkFiles,
		AskToClose: f.keepingWork,
	}
}

// keepingWork calls then once there are no unsaved changes, or the user has let them go.
func (f *files) keepingWork(then func()) {
	if f.doc.WaitsForSave(func() { f.keepingWork(then) }) {
		return
	}
	if !f.doc.Unsaved() {
		then()
		return
	}
	f.Shell().Activate(f.Host)
	ui.Dialog{
		Title: "Save your changes?", Content: ui.NewLabel(f.doc.FileName() + " has changes that are not saved.").Wrapped(),
		OK: "Save", OnOK: ui.Always(func() { f.save(then) }),
		Other: "Discard", OnOther: ui.Always(then),
	}.Show(f.Window())
}

// save calls then, which may be nil, if it succeeds.
func (f *files) save(then func()) {
	switch {
	case f.doc.WaitsForSave(func() { f.save(then) }):
	case f.doc.NeedsPath():
		f.askSave(then)
	default:
		f.doc.Save(f.saved(func() { f.save(then) }, then))
	}
}

func (f *files) askSave(then func()) {
	dialogs.Chooser(f, "Save the graph", f.doc.Stem()+document.Extension, []string{document.Extension}, func(path string) {
		save := func() { f.saveAs(path, nil, then) } // the chooser has asked before replacing any file
		// Even a weight that was missing when the graph was opened is missing anew from another file.
		if missing := f.doc.Current().MissingValues(); len(missing) > 0 && !f.doc.IsAt(path) {
			f.askSaveWithout(missing, save)
		} else {
			save()
		}
	}).ShowSave(f.Window())
}

func (f *files) saveAs(path string, expected *ondisk.Stamp, then func()) {
	f.doc.SaveAs(path, expected, f.saved(func() { f.saveAs(path, expected, then) }, then))
}

// saved returns what follows a save. again tries that save once more.
func (f *files) saved(again, then func()) func(ondisk.Stamp, error) {
	return func(found ondisk.Stamp, err error) {
		switch missing := f.doc.Current().MissingValues(); {
		case errors.Is(err, document.ErrChangedOnDisk):
			f.askOverwrite(found, then)
		case err != nil && anyLost(missing):
			f.askSaveWithout(missing, again)
		case err != nil:
			f.Alert("The graph was not saved", err.Error()+"\n\nYour work is still here. Try Save as, in another place.")
		default:
			if f.wrote("Saved", f.doc.Path()); len(missing) > 0 {
				f.Tell("Saved %s, which lacks %s", f.doc.FileName(), humanize.Count(len(missing), "weight"))
			} else {
				f.offerToClean()
			}
			f.Shell().ChangePrefs(func(p *prefs.Prefs) { p.Remember(f.doc.Path()) })
			if then != nil {
				f.keepingWork(then) // there may be edits since
			}
		}
	}
}

func (f *files) checkFiles() {
	f.doc.CheckMapped()
	f.doc.CheckDisk(f.fileChanged)
}

func (f *files) fileChanged(now ondisk.Stamp) {
	field, inFront := ui.FocusedEntry(f.Window()), f.Shell().Front() == f.Host
	switch {
	case inFront && field != nil && field.Editing() || ui.ModalOpen(f.Window()):
		// A dialog may be about the document as it is. The next check finds the change again.
	case !f.doc.Edited():
		f.doc.Reload(now)
	case inFront:
		title := "Open " + f.doc.FileName() + " again?"
		if changed := f.doc.ChangedFile(now); changed != "" {
			title = changed + " has changed on disk"
		}
		f.doc.Ignore(now)
		if missing := f.doc.Current().MissingValues(); len(missing) > 0 {
			f.askAboutLoss(title, missing, now)
			return
		}
		ui.Dialog{
			Title:   title,
			Content: ui.NewLabel("You have unsaved changes too. If you reload the file, Undo brings your version back.").Wrapped(),
			OK:      "Keep mine", OnOK: ui.Always(f.Refresh),
			Other: "Reload", OnOther: ui.Always(func() { f.doc.Reload(now) }),
		}.Show(f.Window())
	}
}

// exporting returns the action that exports in the formats with those extensions.
func (f *files) exporting(title string, extensions ...string) func() {
	return func() {
		dialogs.Chooser(f, title, f.doc.Stem()+"-export"+extensions[0], extensions, func(path string) {
			f.export(path, graphfile.Options{Inline: true, Types: true})
		}).ShowSave(f.Window())
	}
}

// askModel asks where and how to write an ONNX model.
func (f *files) askModel() {
	var options onnx.SaveOptions
	opsets := []string{fmt.Sprintf("%d, or the nearest that fits", onnx.DefaultOpset)}
	for opset := onnx.MinOpset; opset <= onnx.MaxOpset; opset++ {
		opsets = append(opsets, strconv.Itoa(opset))
	}
	chooser := dialogs.Chooser(f, "Export as an ONNX model", f.doc.Stem()+"-export.onnx", []string{".onnx"}, func(path string) {
		f.export(path, graphfile.Options{ONNX: options})
	})
	chooser.Options = ui.NewForm(
		ui.NewCaption("Opset", "The version of ONNX's operators"),
		ui.NewSelect(opsets, opsets[0], func(chosen string) { options.Opset, _ = strconv.Atoi(chosen) }), // the first gives 0
		ui.NewCaption("As it is", "Otherwise a training graph is written as a model that predicts"),
		ui.NewCheck("Keep the loss and the stored data", false, func(on bool) { options.AsIs = on }),
	)
	chooser.ShowSave(f.Window())
}

func (f *files) export(path string, options graphfile.Options) {
	checked := f.doc.Checked()
	f.Tell("Exporting…")
	f.Background(func() func() {
		notes, err := graphfile.Write(checked, path, options)
		if graphfile.IsModel(path) {
			notes = append(document.LeftOutNotes(checked.Document), notes...)
		}
		if missing := checked.Document.MissingValues(); len(missing) > 0 && !graphfile.IsPicture(path) {
			notes = append([]string{"The file lacks the missing weights.\n" + graphfile.DescribeMissing(missing)}, notes...)
		}
		return func() {
			if f.Tell(""); err != nil {
				f.Alert("The graph was not exported", err.Error())
				return
			}
			f.wrote("Exported", path)
			ui.ShowNotes(f.Window(), "Notes on "+filepath.Base(path), notes)
		}
	})
}

func (f *files) wrote(verb, path string) {
	f.Tell("%s %s", verb, filepath.Base(path))
	f.Report(feed.KeepAllowed(f.doc.Current(), path))
}

// askOverwrite is for a save that found another version of the file than the tab's own.
func (f *files) askOverwrite(found ondisk.Stamp, then func()) {
	f.Shell().Activate(f.Host)
	ui.Dialog{
		Title:   f.doc.FileName() + " has changed on disk",
		Content: ui.NewLabel("Something else has written it since you opened or saved it. Overwriting it loses those changes.").Wrapped(),
		OK:      "Save as…", OnOK: ui.Always(func() { f.askSave(then) }),
		Other: "Overwrite", OnOther: ui.Always(func() { f.saveAs(f.doc.Path(), &found, then) }),
	}.Show(f.Window())
}

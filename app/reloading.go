package app

import (
	"context"
	"fmt"

	"github.com/gradwire/gradwire/app/internal/ondisk"
	"github.com/gradwire/gradwire/app/internal/ui"
	"github.com/gradwire/gradwire/internal/edit"
	"github.com/gradwire/gradwire/model"
)

// diskState is what an editor knows of its file.
type diskState struct {
	// own is the version that the editor last read or wrote. Saving over any other is asked about.
	own ondisk.Stamp
	// seen is the last version that has been dealt with, by reloading it or not.
	seen ondisk.Stamp
	// busy is set while the file is being looked at or read.
	busy bool
	// leftWeights is the document after whose saving the folder had weights files that no graph names.
	leftWeights *model.Document
}

func (d *diskState) agreeOn(stamp ondisk.Stamp) { d.own, d.seen = stamp, stamp }

// lookAtFile notices that the file has changed. Even that is done in the background, since a share may hang.
func (e *editor) lookAtFile() {
	if e.path == "" || e.disk.busy || e.afterSave != nil {
		return
	}
	path, seen := e.path, e.disk.seen
	e.disk.busy = true
	e.background(func() func() {
		now := ondisk.Look(path)
		return func() {
			if e.disk.busy = false; !e.closed && e.afterSave == nil && path == e.path && seen == e.disk.seen && now != seen {
				e.fileChanged(now)
			}
		}
	})
}

func (e *editor) fileChanged(now ondisk.Stamp) {
	field := ui.FocusedEntry(e.window.Canvas())
	typing := e == e.shell.active && field != nil && field.Editing()
	switch {
	case now == e.disk.own:
		e.disk.seen = now
		e.refresh()
	case now.Missing():
		e.disk.seen = now
		e.refresh()
		e.complain(fmt.Errorf("%s is no longer on disk. Save it to keep it", e.fileName()))
	case typing || ui.ModalOpen(e.window.Canvas()):
		// A dialog may be about the document as it is. The next look finds the change again.
	case e.doc == e.saved:
		e.reload(now)
	case e == e.shell.active:
		e.disk.seen = now
		ui.Dialog{
			Title:   e.fileName() + " has changed on disk",
			Content: ui.NewLabel("You have unsaved changes too. If you reload the file, Undo brings your version back.").Wrapped(),
			OK:      "Keep mine", OnOK: choice(e.refresh),
			Other: "Reload", OnOther: choice(func() { e.reload(now) }),
		}.Show(e.window.Canvas())
	}
}

// reload reads the file again as one step to undo, and keeps the view.
func (e *editor) reload(noticed ondisk.Stamp) {
	path, doc, before := e.path, e.doc, e.disk
	e.disk.busy = true
	e.background(func() func() {
		file, err := read(context.Background(), path, nil)
		return func() {
			switch e.disk.busy = false; {
			case e.closed || path != e.path || e.disk.own != before.own || e.afterSave != nil:
			case e.doc != doc:
				e.disk.seen = e.disk.own // so that the next look asks
			case err != nil:
				e.disk.seen = noticed
				e.refresh()
				e.complain(fmt.Errorf("the file changed on disk, and was not reloaded: %w", err))
			default:
				distinct, _ := edit.Distinguish(file.doc)
				e.apply("reload "+e.fileName(), distinct)
				e.saved = e.doc
				e.disk.agreeOn(file.stamp)
				e.refresh()
				e.tell("Reloaded %s, which changed on disk", e.fileName())
			}
		}
	})
}

// askOverwrite is for a save that found another version of the file than the editor's own.
func (e *editor) askOverwrite(found ondisk.Stamp, then func()) {
	e.disk.seen = found
	e.shell.activate(e)
	ui.Dialog{
		Title:   e.fileName() + " has changed on disk",
		Content: ui.NewLabel("Something else has written it since you opened or saved it. Overwriting it loses those changes.").Wrapped(),
		OK:      "Save as…", OnOK: choice(func() { e.askSave(then) }),
		Other: "Overwrite", OnOther: choice(func() { e.write(e.path, &found, then) }),
	}.Show(e.window.Canvas())
}

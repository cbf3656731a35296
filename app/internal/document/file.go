package document

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/gradwire/gradwire/app/internal/ondisk"
	"github.com/gradwire/gradwire/app/internal/panics"
	"github.com/gradwire/gradwire/internal/draw/diagram"
	"github.com/gradwire/gradwire/internal/edit"
	"github.com/gradwire/gradwire/internal/graphfile"
	"github.com/gradwire/gradwire/model"
)

// Extension ends the name of a graph's file.
const Extension = ".json"

// File is a document as it was read. One that has no file has a Name in place of a Path.
type File struct {
	Doc        *model.Document
	Path, Name string
	Notes      []string
	Stamp      ondisk.Stamp

	checked *model.Checked
	diagram *diagram.Diagram
}

// Read may take long. progress may be nil.
func Read(ctx context.Context, path string, progress func(float64)) (File, error) {
	file := File{Path: absolute(path), Stamp: ondisk.Stat(path)}
	err := panics.Attempt(func() (err error) {
		if file.Doc, file.Notes, err = graphfile.Open(ctx, path, progress); err == nil {
			file.Doc = diagram.Placed(file.Doc)
		}
		return err
	})
	return file, err
}

// Prepare does on any goroutine most of the work of Load, so that showing a large graph takes the window little time.
func (f *File) Prepare() {
	f.checked, f.diagram = f.Doc.Check(model.Options{}), diagram.New(&f.Doc.Body)
}

func absolute(path string) string {
	if whole, err := filepath.Abs(path); err == nil && path != "" {
		return whole
	}
	return path
}

// diskState is what a controller knows of its file.
type diskState struct {
	// own is the version that it last read or wrote. Saving over any other is asked about.
	own ondisk.Stamp
	// seen is the last version that has been dealt with, by reloading it or not.
	seen ondisk.Stamp
	// busy is set while the file is being looked at or read.
	busy  bool
	again rereading
}

// rereading says that the file is due to be read again whatever its version: because a
// file that its values lie in has changed, or with no name because the user has asked for it.
type rereading struct {
	due     bool
	changed string
}

func (d *diskState) agreeOn(stamp ondisk.Stamp) { d.own, d.seen = stamp, stamp }

// Path is empty for a document that has no file yet.
func (c *Controller) Path() string { return c.path }

// IsAt reports whether path leads to the document's file.
func (c *Controller) IsAt(path string) bool { return ondisk.Same(c.path, absolute(path)) }

// NeedsPath reports whether the document has no file that a save may replace.
func (c *Controller) NeedsPath() bool { return c.path == "" || c.imported }

// FileName is the name of the file, or the one to propose.
func (c *Controller) FileName() string {
	if c.path == "" {
		return c.name
	}
	return filepath.Base(c.path)
}

// Stem is FileName without its extension.
func (c *Controller) Stem() string {
	return strings.TrimSuffix(c.FileName(), filepath.Ext(c.FileName()))
}

// Title is FileName, with a mark if there is something to save.
func (c *Controller) Title() string {
	if c.Unsaved() {
		return c.FileName() + " •"
	}
	return c.FileName()
}

// Edited reports whether the document, with the weights that training has reached, differs from what was last read or saved.
func (c *Controller) Edited() bool { return c.doc != c.saved || c.ahead() != nil }

// Unsaved reports whether closing the tab would lose something: an edit, or a version that its file no longer holds.
func (c *Controller) Unsaved() bool { return c.Edited() || c.disk.seen != c.disk.own }

// MarkSaved says which document needs no saving. With nil, every one does.
func (c *Controller) MarkSaved(doc *model.Document) { c.saved = doc }

// Saving reports whether a save is being written.
func (c *Controller) Saving() bool { return c.afterSave != nil }

// WaitsForSave is Saving that also has do called once that save has succeeded.
func (c *Controller) WaitsForSave(do func()) bool {
	if c.Saving() {
		c.afterSave = append(c.afterSave, do)
	}
	return c.Saving()
}

// ErrChangedOnDisk is for a save that found a version of the file which the user has not agreed to replace.
var ErrChangedOnDisk = errors.New("the file has changed on disk")

// Save writes the document to its own file. If something else has written that, done gets ErrChangedOnDisk and the version that is there.
func (c *Controller) Save(done func(found ondisk.Stamp, err error)) {
	if own := c.disk.own; !c.WaitsForSave(func() { c.Save(done) }) {
		c.SaveAs(c.path, &own, done)
	}
}

// SaveAs is Save for any path, and replaces only the expected version. With nil, it replaces any.
func (c *Controller) SaveAs(path string, expected *ondisk.Stamp, done func(found ondisk.Stamp, err error)) {
	if c.WaitsForSave(func() { c.SaveAs(path, expected, done) }) {
		return
	}
	c.PauseTraining()
	doc := c.doc
	c.afterSave = []func(){}
	c.Status.Tell("Saving…")
	c.front.Background(func() func() {
		stamp, err := ondisk.Stat(path), ErrChangedOnDisk
		if expected == nil || stamp == *expected || stamp.Missing() {
			err = panics.Attempt(func() error { return doc.Save(path) })
			stamp = ondisk.Stat(path)
		}
		return func() {
			waiting := c.afterSave
			c.afterSave = nil
			if c.Status.Tell(""); err != nil {
				if errors.Is(err, ErrChangedOnDisk) {
					c.Ignore(stamp)
				}
				done(stamp, err)
				return
			}
			c.path, c.imported, c.saved = path, false, doc
			c.disk.agreeOn(stamp)
			c.Autosave()
			c.front.Refresh()
			done(stamp, nil)
			for _, do := range waiting {
				do()
			}
		}
	})
}

// CheckDisk notices that the file has changed. Even that is done in the background, since a share may hang.
// changed gets a version that something else has written, at every check until that is given to Reload or Ignore.
func (c *Controller) CheckDisk(changed func(now ondisk.Stamp)) {
	if c.path == "" || c.disk.busy || c.Saving() {
		return
	}
	path, seen := c.path, c.disk.seen
	c.disk.busy = true
	c.front.Background(func() func() {
		now := ondisk.Stat(path)
		return func() {
			switch c.disk.busy = false; {
			case c.closed || c.Saving() || path != c.path || seen != c.disk.seen:
			case c.disk.again.due && !now.Missing():
				changed(now)
			case now == seen:
			case now == c.disk.own || now.Missing():
				c.Ignore(now)
				if c.front.Refresh(); now != c.disk.own {
					c.Status.Complain(fmt.Errorf("%s is no longer on disk. Save it to keep it", c.FileName()))
				}
			default:
				changed(now)
			}
		}
	})
}

// Ignore keeps the document as it is, though its file holds another version.
func (c *Controller) Ignore(version ondisk.Stamp) { c.disk.seen, c.disk.again = version, rereading{} }

// OpenAgain has the next CheckDisk treat the file as changed, unless that could only cost the edits.
func (c *Controller) OpenAgain() {
	if !c.Edited() || c.disk.seen != c.disk.own || c.LacksValues() {
		c.disk.again.due = true
	}
}

// ChangedFile names the file whose change CheckDisk is reporting. It is empty if nothing is known to have changed.
func (c *Controller) ChangedFile(now ondisk.Stamp) string {
	if now != c.disk.own {
		return c.FileName()
	}
	return c.disk.again.changed
}

// Reload reads the file again as one step to undo, and keeps the view.
func (c *Controller) Reload(noticed ondisk.Stamp) {
	path, doc, before, changed := c.path, c.doc, c.disk, c.ChangedFile(noticed)
	c.disk.busy, c.disk.again = true, rereading{}
	c.front.Background(func() func() {
		file, err := Read(context.Background(), path, nil)
		return func() {
			switch c.disk.busy = false; {
			case c.closed || path != c.path || c.disk.own != before.own || c.Saving():
			case c.doc != doc:
				c.disk.seen, c.disk.again = c.disk.own, before.again // so that the next check asks
			case err != nil:
				c.disk.seen = noticed
				c.front.Refresh()
				c.Status.Complain(fmt.Errorf("%s was not reloaded: %w", c.FileName(), err))
			default:
				distinct, _ := edit.Distinguish(file.Doc)
				c.Apply("reload "+c.FileName(), distinct)
				c.saved = c.doc
				c.disk.agreeOn(file.Stamp)
				c.front.Refresh()
				switch changed {
				case "":
					c.Status.Tell("Reloaded %s", c.FileName())
				case c.FileName():
					c.Status.Tell("Reloaded %s, which changed on disk", changed)
				default:
					c.Status.Tell("Reloaded %s, since %s changed on disk", c.FileName(), changed)
				}
			}
		}
	})
}

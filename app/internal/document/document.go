// Package document holds one open document and all that follows from it: its undo history, its check, the body
// on show, its data, its file and its autosave. It knows no Fyne.
//
// These hold between any two calls:
//   - Checked is the check of Current, Place names a body of it, and Diagram is of that body.
//   - Every node of Current has a position, and an id that no other in its body has.
//   - Documents and checks never change, so any goroutine may read one. The Controller itself belongs to the UI thread.
//   - Each Apply is one step to undo. Observers hear of an edit that may change results before it is made.
//   - Unsaved is false only if closing would lose nothing.
package document

import (
	"fmt"
	"strings"

	"github.com/gradwire/gradwire/app/internal/autosave"
	"github.com/gradwire/gradwire/app/internal/panics"
	"github.com/gradwire/gradwire/internal/draw/diagram"
	"github.com/gradwire/gradwire/internal/edit"
	"github.com/gradwire/gradwire/internal/edit/live"
	"github.com/gradwire/gradwire/internal/graphfile"
	"github.com/gradwire/gradwire/model"
)

// Frontend is whatever shows a document. Its methods are called on the UI thread.
type Frontend interface {
	// Background runs work off the UI thread, and then what it returns back on it.
	Background(work func() (done func()))
	// Refresh brings everything on screen up to date, and RefreshSelecting does so with those nodes selected.
	Refresh()
	RefreshSelecting(ids ...string)
	// RefreshControls is for when only what is under way has changed, and RefreshIndicators for when only what is saved has.
	RefreshControls()
	RefreshIndicators()
	// ViewState returns the selection and the ghosts, for the history. Restore brings those back, and goes to the state's place.
	ViewState() edit.State
	Restore(edit.State)
	AutosaveFailed(error)
}

// Observer hears of what happens to a document. Any field may be left out.
type Observer struct {
	// Outdating is called just before results stop being valid, as by an edit or by other data.
	Outdating func()
	// Amend returns doc, or doc with more changes that belong to the same undo step. It is called
	// for each edit that may change results, while Current and Checked are still those from before.
	Amend func(doc *model.Document) *model.Document
	// Checked is called after every check, and Changed then if it was of another document than the last.
	Checked, Changed func()
	// DataRead is called once a variable's file has been read, and the document checked with it.
	DataRead func()
	// Closing is called once, when the tab or the window closes.
	Closing func()
}

// LiveOptions is a variable so that tests can allow an update of the live values any time that it takes.
var LiveOptions live.Options

// Controller is one open document.
type Controller struct {
	Status *Status
	Feeds  *Feeds
	// Live has the values that need no run. They are computed only while something calls its Update.
	Live *live.Values
	// Training may be nil.
	Training Training

	front     Frontend
	observers []Observer
	closed    bool

	doc      *model.Document
	history  edit.History
	checked  *model.Checked
	findings findings
	place    model.Place
	diagram  *diagram.Diagram
	task     task

	// path is empty for a document that has no file yet, and name is then what to propose.
	path, name string
	// imported says that path is an ONNX model, which saving must not replace.
	imported bool
	// saved is what the file holds, or nil if that is not known.
	saved *model.Document
	disk  diskState
	// afterSave is not nil while a save is being written, and holds what must wait for it.
	afterSave []func()
	backup    backupState
	mapped    mappedState
}

// New returns a controller that can be observed, and needs Load before any other use.
func New(front Frontend, slot *autosave.Slot) *Controller {
	c := &Controller{Status: &Status{}, Live: live.New(LiveOptions), front: front, backup: backupState{slot: slot}}
	c.Feeds = newFeeds(c)
	return c
}

// Load gives the controller its document, and checks that.
func (c *Controller) Load(file File) {
	distinct, renamed := edit.Distinguish(file.Doc)
	c.doc, c.path, c.name = diagram.Placed(distinct), absolute(file.Path), file.Name
	c.saved, c.imported, c.Feeds.plain, c.diagram = c.doc, graphfile.IsModel(file.Path), file.checked, file.diagram
	c.disk.agreeOn(file.Stamp)
	if len(renamed) > 0 {
		c.saved = file.Doc
		c.Status.Text, c.Status.IsError = "Nodes that shared an id with another are now "+strings.Join(renamed, ", "), true
	}
	c.Recheck()
}

// Close stops all that is being done for the document, for good.
func (c *Controller) Close() {
	c.closed = true
	c.task.end()
	c.Live.TurnOff("the tab is closed")
	c.notify(func(o Observer) func() { return o.Closing })
}

// Closed reports whether Close has been called, which work that ends later should ask.
func (c *Controller) Closed() bool { return c.closed }

// Observe adds an observer, which is called after the earlier ones.
func (c *Controller) Observe(o Observer) { c.observers = append(c.observers, o) }

// notify calls one hook of every observer that has it. A panic in one does not keep it from the others.
func (c *Controller) notify(hook func(Observer) func()) {
	for _, o := range c.observers {
		if do := hook(o); do != nil {
			panics.Guard(do)
		}
	}
}

// Current returns the document as it is now.
func (c *Controller) Current() *model.Document { return c.doc }

// Checked returns its check against the data that has been read so far.
func (c *Controller) Checked() *model.Checked { return c.checked }

// Place names the body on the canvas.
func (c *Controller) Place() model.Place { return c.place }

// Scope returns the check of the body on the canvas.
func (c *Controller) Scope() *model.Scope { return c.checked.At(c.place) }

// Diagram returns the boxes of the body on the canvas.
func (c *Controller) Diagram() *diagram.Diagram { return c.diagram }

// SetPlace goes to another body, which must exist. It refreshes nothing.
func (c *Controller) SetPlace(place model.Place) {
	c.place, c.diagram = place, diagram.New(c.checked.At(place).Body)
}

// Options gives a check the data that the last one had. Any goroutine may use what it returns.
func (c *Controller) Options() model.Options { return c.Feeds.options }

// Recheck checks the document against its files as they are now.
func (c *Controller) Recheck() {
	c.check()
	c.front.Refresh()
}

func (c *Controller) check() {
	changed := c.checked == nil || c.checked.Document != c.doc
	c.checked = c.Feeds.check(c.doc)
	c.mapped.follow(c.checked)
	for c.checked.At(c.place) == nil {
		c.place = c.place[:len(c.place)-1]
	}
	c.diagram = c.diagram.Update(c.Scope().Body)
	if c.notify(func(o Observer) func() { return o.Checked }); changed {
		c.notify(func(o Observer) func() { return o.Changed })
	}
}

// findings is what takes a walk over a check to find, so that refreshing takes none.
type findings struct {
	of               *model.Checked
	unfed, withFiles []*model.Entry
	stale, lacking   bool
}

func (c *Controller) found() findings {
	if f := &c.findings; f.of != c.checked {
		*f = findings{of: c.checked, lacking: len(c.checked.Problems) > 0 && len(c.checked.Document.MissingValues()) > 0}
		for _, entry := range c.checked.Entries {
			if f.stale = f.stale || entry.Stale; lacksData(c.checked, entry) {
				f.unfed = append(f.unfed, entry)
			}
			if n := entry.Node; n.Feed != nil || n.TrainingData != nil || n.ValidationData != nil {
				f.withFiles = append(f.withFiles, entry)
			}
		}
	}
	return c.findings
}

// Unfed lists the variables that have no value and no file. The caller must not change the list.
func (c *Controller) Unfed() []*model.Entry { return c.found().unfed }

// WithFiles lists the variables that name a file of data. The caller must not change the list.
func (c *Controller) WithFiles() []*model.Entry { return c.found().withFiles }

// LacksValues reports whether the last check found a value that cannot be read.
func (c *Controller) LacksValues() bool { return c.found().lacking }

// Stale reports whether the graph has changed since one of its gradients was derived.
func (c *Controller) Stale() bool { return c.found().stale }

// Status is the last thing that the user was told about a document. The next edit takes it away.
type Status struct {
	Text    string
	IsError bool
	// OnChanged, if set, follows Tell and Complain.
	OnChanged func()
}

func (s *Status) set(text string, isError bool) {
	if s.Text, s.IsError = text, isError; s.OnChanged != nil {
		s.OnChanged()
	}
}

// Tell gives the user some news.
func (s *Status) Tell(format string, args ...any) { s.set(fmt.Sprintf(format, args...), false) }

// Complain tells of a small fault.
func (s *Status) Complain(err error) { s.set(err.Error(), true) }

// Report complains of err, if there is one, and returns whether there is.
func (s *Status) Report(err error) bool {
	if err != nil {
		s.Complain(err)
	}
	return err != nil
}

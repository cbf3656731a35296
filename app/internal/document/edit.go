package document

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/gradwire/gradwire/app/internal/panics"
	"github.com/gradwire/gradwire/internal/draw/diagram"
	"github.com/gradwire/gradwire/internal/edit"
	"github.com/gradwire/gradwire/model"
)

// Apply makes an edit that may change results, so it ends any run. label words it for Undo.
func (c *Controller) Apply(label string, doc *model.Document) { c.ApplyToView(label, c.amended(doc)) }

// ApplyToView makes an edit that changes no result, such as a move.
func (c *Controller) ApplyToView(label string, doc *model.Document) {
	c.record(label, doc)
	c.front.Refresh()
}

// ApplySelecting is Apply that leaves ids selected, with no moment at which nothing is.
func (c *Controller) ApplySelecting(label string, doc *model.Document, ids ...string) {
	c.ApplyToViewSelecting(label, c.amended(doc), ids...)
}

// ApplyToViewSelecting is ApplyToView that leaves ids selected.
func (c *Controller) ApplyToViewSelecting(label string, doc *model.Document, ids ...string) {
	c.record(label, doc)
	c.front.RefreshSelecting(ids...)
}

func (c *Controller) record(label string, doc *model.Document) {
	c.history.Record(label, c.state())
	c.doc, c.Status.Text = diagram.Placed(doc), ""
	c.check()
}

func (c *Controller) state() edit.State {
	state := c.front.ViewState()
	state.Document, state.Place = c.doc, c.place
	return state
}

// Outdate tells the observers that no result holds any longer.
func (c *Controller) Outdate() { c.notify(func(o Observer) func() { return o.Outdating }) }

// amended prepares for an edit that may change results.
func (c *Controller) amended(doc *model.Document) *model.Document {
	c.Outdate()
	for _, o := range c.observers {
		if o.Amend != nil {
			panics.Guard(func() { doc = o.Amend(doc) })
		}
	}
	return doc
}

// Preview shows doc and records nothing, as for each step of a drag. End with Commit, or with a Preview of what was there before.
func (c *Controller) Preview(doc *model.Document) {
	c.Outdate()
	c.doc = doc
	c.Recheck()
}

// Commit ends some previews with an edit, whose undoing leads to before.
func (c *Controller) Commit(label string, before, doc *model.Document) {
	c.doc = before
	c.Apply(label, doc)
}

// SetWeights takes in a document that differs only in its values, and refreshes nothing. With no label, it joins the last undo step.
func (c *Controller) SetWeights(label string, doc *model.Document) {
	if label != "" {
		c.history.Record(label, c.state())
	}
	c.doc = doc
	c.check()
}

// Interpose writes history as if base, the document before the last change, had first become other by an edit with that label.
// If the change was an edit, merged becomes the document. If it was an undo, Redo leads to other.
func (c *Controller) Interpose(label string, base, other *model.Document, merged func() *model.Document) {
	now := c.state()
	before, last := c.history.Undo(now)
	if last != "" && before.Document == base {
		c.history.Record(label, before)
		before.Document = other
		c.history.Record(last, before)
		c.doc = diagram.Placed(merged())
		c.check()
		return
	}
	if last != "" {
		c.history.Redo(before)
	}
	c.history.Record(label, now)
	now.Document = other
	c.history.Undo(now)
}

// Undo goes back by one edit, to the body and the selection of that time.
func (c *Controller) Undo() { c.travel("Undid", "undo", c.history.Undo) }

// Redo is the reverse of Undo.
func (c *Controller) Redo() { c.travel("Redid", "redo", c.history.Redo) }

func (c *Controller) travel(did, do string, move func(edit.State) (edit.State, string)) {
	state, label := move(c.state())
	if label == "" {
		c.Status.Tell("Nothing to %s", do)
		return
	}
	c.Outdate()
	c.doc = state.Document
	c.check()
	c.front.Restore(state)
	c.Status.Tell("%s: %s", did, label)
}

// Versions lists every document that is on show, can be undone or redone to, or is in the autosave.
func (c *Controller) Versions() []*model.Document {
	docs := append(c.history.Documents(), c.doc, c.backup.written.Doc)
	return slices.DeleteFunc(docs, func(doc *model.Document) bool { return doc == nil })
}

// task is a slow edit that is being worked out in the background. A document has one at a time.
type task struct {
	activity string
	cancel   context.CancelFunc
}

// TaskSummary words the task under way for the status bar, and is empty if there is none.
func (c *Controller) TaskSummary() string {
	if c.task.activity == "" {
		return ""
	}
	return c.task.activity + "… Esc cancels"
}

func (t *task) end() {
	if t.cancel != nil {
		t.cancel()
	}
	*t = task{}
}

// SlowEdit works an edit out from copies that it has taken, on any goroutine, and returns what applies it.
type SlowEdit func(ctx context.Context) (finish func(), err error)

// Perform does a quick edit at once, and returns its error. Any other goes to the background.
func (c *Controller) Perform(activity string, quick bool, work SlowEdit) error {
	if !quick {
		c.StartTask(activity, work)
		return nil
	}
	finish, err := work(context.Background())
	if err == nil {
		finish()
	}
	return err
}

// StartTask replaces the task under way. The result is dropped if the document or the body on show changes meanwhile.
func (c *Controller) StartTask(activity string, work SlowEdit) {
	ctx, cancel := context.WithCancel(context.Background())
	c.task.end()
	c.setTask(task{activity, cancel})
	doc, place := c.doc, c.place
	c.front.Background(func() func() {
		var finish func()
		err := panics.Attempt(func() (err error) {
			finish, err = work(ctx)
			return err
		})
		return func() {
			if ctx.Err() != nil {
				return
			}
			c.task.end()
			switch c.setTask(task{}); {
			case err != nil:
				c.Status.Complain(err)
			case c.doc != doc || !slices.Equal(c.place, place):
				c.Status.Complain(fmt.Errorf("%s was given up, since the graph changed meanwhile", strings.ToLower(activity)))
			default:
				finish()
			}
		}
	})
}

func (c *Controller) setTask(t task) {
	c.task, c.Status.Text = t, ""
	c.front.RefreshControls()
}

// CancelTask gives up the task under way.
func (c *Controller) CancelTask() {
	c.task.end()
	c.setTask(task{})
	c.Status.Tell("Cancelled")
}

// Bulk is about how many numbers it takes to write nodes down.
func Bulk(entries []*model.Entry) (numbers int) {
	const forANode = 50
	for _, entry := range entries {
		if numbers += forANode; entry.Node.Value != nil && entry.Op != nil {
			numbers += max(entry.Op.Output(0).Type().Shape.Size(), 0)
		}
		for _, body := range entry.Bodies {
			numbers += Bulk(body.Entries)
		}
	}
	return numbers
}

// IsSmall reports whether the document is small enough to differentiate between two frames.
func (c *Controller) IsSmall() bool { return len(c.checked.Entries) <= 200 }

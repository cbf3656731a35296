package document

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/gradwire/gradwire/app/internal/panics"
	"github.com/gradwire/gradwire/model"
)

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

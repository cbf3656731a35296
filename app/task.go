package app

import (
	"context"
	"fmt"
	"slices"
	"strings"
)

// task is a slow edit that is being worked out in the background. An editor has one at a time.
type task struct {
	activity string
	cancel   context.CancelFunc
}

func (t *task) summary() string {
	if t.activity == "" {
		return ""
	}
	return t.activity + "… Esc cancels"
}

func (t *task) end() {
	if t.cancel != nil {
		t.cancel()
	}
	*t = task{}
}

// slowEdit works an edit out from copies that it has taken, on any goroutine, and returns what applies it.
type slowEdit func(ctx context.Context) (finish func(), err error)

// perform does a quick edit at once, and returns its error. Any other goes to the background.
func (e *editor) perform(activity string, quick bool, work slowEdit) error {
	if !quick {
		e.startTask(activity, work)
		return nil
	}
	finish, err := work(context.Background())
	if err == nil {
		finish()
	}
	return err
}

// startTask replaces the task under way. The result is dropped if the document or the body on show changes meanwhile.
func (e *editor) startTask(activity string, work slowEdit) {
	ctx, cancel := context.WithCancel(context.Background())
	e.task.end()
	e.setTask(task{activity, cancel})
	doc, place := e.doc, e.place
	e.background(func() func() {
		var finish func()
		err := attempt(func() (err error) {
			finish, err = work(ctx)
			return err
		})
		return func() {
			if ctx.Err() != nil {
				return
			}
			e.task.end()
			switch e.setTask(task{}); {
			case err != nil:
				e.complain(err)
			case e.doc != doc || !slices.Equal(e.place, place):
				e.complain(fmt.Errorf("%s was given up, since the graph changed meanwhile", strings.ToLower(activity)))
			default:
				finish()
			}
		}
	})
}

func (e *editor) setTask(t task) {
	e.task, e.note = t, ""
	e.toolbar.refresh()
	e.refreshStatus()
}

func (e *editor) cancelTask() {
	e.task.end()
	e.setTask(task{})
	e.tell("Cancelled")
}

// report shows err, if there is one, and returns whether there is.
func (e *editor) report(err error) bool {
	if err != nil {
		e.complain(err)
	}
	return err != nil
}

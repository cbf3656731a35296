package run

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/gradwire/gradwire/exec"
	"github.com/gradwire/gradwire/internal/debug/api"
	"github.com/gradwire/gradwire/internal/debug/debugger"
	"github.com/gradwire/gradwire/model"
)

const running = "Running…"

// move is something to do with the run, off the UI thread.
type move func(context.Context, api.Client) (api.Stop, error)

// drive makes a move in the background, takes in all that it has changed, and then calls done with its error.
func (c *Controller) drive(activity string, do move, done func(error)) {
	client := c.client
	c.moving = true
	c.Occupy(activity, func(ctx context.Context) func() {
		stop, err := do(ctx, client)
		changes, unread := client.Changes(ctx)
		return func() {
			c.catchUp(stop, changes)
			done(cmp.Or(err, unread))
		}
	})
}

// goOn is drive for a move that leaves any failure behind.
func (c *Controller) goOn(do move, done func(error)) {
	c.failure = nil
	c.drive(running, do, done)
}

func (c *Controller) showStop(err error) {
	if err != nil {
		c.Fail(c.subject.Checked, err)
	} else {
		c.OnStop()
	}
}

// Pause ends the move in progress, once its node has run.
func (c *Controller) Pause() {
	if c.moving && c.Active() {
		c.client.Pause()
	}
}

// Move steps the run, or starts one. The first step of a run only stops before its first node.
func (c *Controller) Move(how api.Move) {
	switch {
	case c.Busy():
	case c.Paused() || c.Active() && (how == api.Back || how == api.Reverse):
		c.advance(how)
	case how == api.Continue:
		c.startThen(func() { c.advance(how) })
	case how == api.Over || how == api.Into:
		c.startThen(func() { c.advance(api.Stay) })
	}
}

func (c *Controller) advance(how api.Move) {
	if how == api.Continue {
		c.cause = nil
	}
	goal := c.goalOf(how)
	c.goOn(func(ctx context.Context, client api.Client) (api.Stop, error) {
		if goal != nil {
			return client.RunUntil(ctx, *goal)
		}
		return client.Move(ctx, how)
	}, func(err error) {
		if c.showStop(err); err == nil && how == api.Continue && c.at.Ended() {
			c.searchOptimized()
		}
	})
}

// goalOf returns where a move ends, if the way that the graph is drawn has a say in that, and otherwise nil.
func (c *Controller) goalOf(how api.Move) *api.Goal {
	switch from := c.Entry(c.at.At); {
	case from == nil:
	case how == api.Out && from.Node.Group != "":
		return &api.Goal{Outside: from.Node.Group, Place: from.Scope.Place, Except: c.passedOver(from)}
	case how == api.Over:
		return &api.Goal{NoDeeper: true, Except: c.passedOver(from)}
	}
	return nil
}

// passedOver returns the nodes on the canvas at which a step over does not stop, since it
// would seem not to have moved: folded weights, and the rest of the group that it is in.
func (c *Controller) passedOver(from *model.Entry) (hidden []model.NodeID) {
	if !slices.Equal(from.Scope.Place, c.doc.Place()) {
		return nil
	}
	boxes := c.doc.Diagram()
	for _, entry := range from.Scope.Entries {
		if box := boxes.Box(entry.Node.ID); box == nil || box.Group != "" && box == boxes.Showing(from.Node.ID) && entry != from {
			hidden = append(hidden, entry.ID())
		}
	}
	return hidden
}

// runThen makes a whole new run, past any breakpoint, and calls next unless it was paused. A failure shows, and next is still called.
func (c *Controller) runThen(next func()) {
	c.startThen(func() {
		c.drive(running, seekTo(api.End), func(err error) {
			if c.showStop(err); !c.Paused() {
				next()
			}
		})
	})
}

func seekTo(step int) move {
	return func(ctx context.Context, client api.Client) (api.Stop, error) { return client.Seek(ctx, step) }
}

// RunTo continues to the first of some nodes. If none lies ahead, it goes round from the start.
func (c *Controller) RunTo(nodes ...model.NodeID) {
	switch {
	case len(nodes) == 0:
		c.doc.Status.Complain(errors.New("select a node to run to"))
	case c.Busy():
	case !c.Active() || c.failure != nil:
		c.startThen(func() { c.runTo(nodes, true) })
	default:
		c.runTo(nodes, false)
	}
}

func (c *Controller) runTo(nodes []model.NodeID, fresh bool) {
	c.drive(running, func(ctx context.Context, client api.Client) (stop api.Stop, err error) {
		if !fresh {
			if stop, err = client.RunUntil(ctx, api.Goal{Only: nodes}); err != nil || !stop.Ended() {
				return stop, err
			}
		}
		if stop, err = client.Seek(ctx, 0); err != nil || slices.Contains(nodes, stop.At) {
			return stop, err
		}
		return client.RunUntil(ctx, api.Goal{Only: nodes})
	}, func(err error) {
		if c.showStop(err); err == nil && c.at.Ended() {
			c.doc.Status.Complain(fmt.Errorf("the run does not stop at %s", nodes[0]))
		}
	})
}

// Scrub goes to a step, and shows it. Of the steps that a drag passes while the run is on its way, only the last is sought.
func (c *Controller) Scrub(step int) {
	if c.seeking {
		c.wanted = step
	}
	if c.Active() && !c.Busy() {
		c.seeking, c.wanted = true, step
		c.goOn(seekTo(step), func(err error) {
			c.seeking = false
			if c.showStop(err); c.wanted != step {
				c.Scrub(c.wanted)
			}
		})
	}
}

// Seek goes to a step and calls done, which shows it. It does nothing while there is no run, or that is busy.
func (c *Controller) Seek(step int, done func(error)) {
	if c.Active() && !c.Busy() {
		c.goOn(seekTo(step), done)
	}
}

// SeekPass goes to the start of a pass of a loop around the stop.
func (c *Controller) SeekPass(loop model.NodeID, pass int64) {
	if c.Active() && !c.Busy() {
		c.goOn(func(ctx context.Context, client api.Client) (api.Stop, error) {
			return client.SeekPass(ctx, loop, pass)
		}, c.showStop)
	}
}

// SeekAfter takes the run to just after a node in one pass, if the node is in a loop, and then calls done.
func (c *Controller) SeekAfter(node model.NodeID, passes []int64, done func(error)) {
	if len(passes) == 0 || !c.Active() || c.Busy() {
		done(nil)
		return
	}
	c.goOn(func(ctx context.Context, client api.Client) (api.Stop, error) {
		stop, err := client.SeekNode(ctx, node, passes)
		if err != nil {
			return stop, err
		}
		return client.Seek(ctx, stop.Steps+1)
	}, done)
}

// Change lets change work on the run in the background, as to set a value, and then shows the run as it is.
func (c *Controller) Change(change func(context.Context, api.Client) error) {
	if !c.Active() || c.Busy() {
		c.doc.Status.Complain(errors.New("only a run that is paused or has ended can be changed"))
		return
	}
	c.drive("Changing the run…", func(ctx context.Context, client api.Client) (api.Stop, error) {
		refused := change(ctx, client)
		stop, err := client.Move(ctx, api.Stay)
		return stop, cmp.Or(refused, err)
	}, func(err error) {
		if !c.doc.Status.Report(err) {
			c.failure, c.cause, c.comparison, c.seenEnd = nil, nil, nil, c.at.Ended()
		}
	})
}

// resumePoint is where a run was paused when an edit ended it.
type resumePoint struct {
	at     api.Stop
	run    exec.Run
	chased *api.OptimizedFault
	// tried is the last document on which a run set out for the place, so that a failure is not repeated.
	tried *model.Document
}

// ResumeAfterEdit runs the edited graph to where the run was paused, with the same random numbers. The view stays
// as it is. While the graph does not reach that place, as between cutting a wire and drawing the next, each edit tries again.
func (c *Controller) ResumeAfterEdit() {
	point, checked := c.resume, c.doc.Checked()
	if point == nil || point.tried == c.doc.Current() || c.Busy() || c.Active() || c.doc.Feeds.Reading() {
		return
	}
	point.tried = c.doc.Current()
	if goal := checked.Entry(point.at.At); goal == nil || goal.Err() != nil {
		return
	}
	if _, err := debugger.Runnable(checked); err != nil {
		return
	}
	note := c.doc.Status.Text
	c.chased = point.chased
	c.open(checked, exec.Run{Feeds: checked.Feeds, Seed: point.run.Seed, Number: point.run.Number}, func() {
		c.drive(fmt.Sprintf("Returning to %s…", point.at.At), func(ctx context.Context, client api.Client) (api.Stop, error) {
			return client.SeekNode(ctx, point.at.At, point.at.Passes)
		}, func(err error) {
			switch {
			case errors.Is(err, api.ErrNotReached):
				c.Drop()
				c.resume = point
			case err != nil:
				c.Fail(checked, err)
			default:
				c.resume, c.doc.Status.Text = nil, note
			}
		})
	})
}

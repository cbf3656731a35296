package run

import (
	"context"

	"github.com/gradwire/gradwire/exec"
	"github.com/gradwire/gradwire/internal/debug/api"
	"github.com/gradwire/gradwire/internal/debug/debugger"
)

// The names of the earlier runs that there can be to compare with.
const (
	PreviousRun = "the run before the last edit"
	KeptRun     = "the kept run"
)

// Comparison is a report, and the name of its reference.
type Comparison struct {
	*api.Comparison
	Against string
}

// Comparison returns the last one, or nil.
func (s *state) Comparison() *Comparison { return s.comparison }

// HideComparison forgets it.
func (c *Controller) HideComparison() {
	c.comparison = nil
	c.front.Refresh()
}

// Keep makes the run on screen, or else the next, the KeptRun. It calls done once the data has been read.
func (c *Controller) Keep(done func()) {
	c.WhenFed(func() {
		kept, checked := c.subject, c.doc.Checked()
		if !c.Active() {
			kept = debugger.Subject{Checked: checked, Device: c.device, Run: exec.Run{Feeds: checked.Feeds, Number: c.number}}
		}
		c.earlier.Store(KeptRun, kept)
		done()
	})
}

// HasEarlier reports whether there is a run of that name.
func (c *Controller) HasEarlier(name string) bool { return c.earlierRun(name).Checked != nil }

func (c *Controller) earlierRun(name string) debugger.Subject {
	found, _ := c.earlier.Load(name)
	subject, _ := found.(debugger.Subject)
	return subject
}

// Compare makes the Comparison with a reference that the user knows by a name, and calls done. It leaves the run
// where it is. With none, it makes one, so that there are values to look at.
func (c *Controller) Compare(name string, against api.Reference, tolerance api.Tolerance, done func(error)) {
	if !c.Active() {
		c.runThen(func() { c.Compare(name, against, tolerance, done) })
		return
	}
	client := c.client
	c.Occupy("Comparing with "+name+"…", func(ctx context.Context) func() {
		report, err := client.Compare(ctx, against, tolerance)
		if err != nil && (report == nil || report.Culprit() == nil) {
			return func() { done(err) }
		}
		if err != nil {
			report.Notes = append(report.Notes, "the comparison ended early: "+err.Error())
		}
		return func() {
			c.comparison, c.cause = &Comparison{report, name}, nil
			done(nil)
		}
	})
}

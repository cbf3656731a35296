package run

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/gradwire/gradwire/exec"
	"github.com/gradwire/gradwire/internal/debug/api"
	"github.com/gradwire/gradwire/model"
	"github.com/gradwire/gradwire/ops"
)

// Cause returns the last explanation of a NaN or an infinity, and the fault of it that is on show. Both are nil if there is none.
func (s *state) Cause() (*api.Cause, *api.Fault) {
	if s.cause == nil {
		return nil, nil
	}
	return s.cause, s.fault
}

// HideCause forgets it.
func (c *Controller) HideCause() {
	c.cause = nil
	c.front.Refresh()
}

// Suspect returns the node whose NaN or infinity calls for an explanation at the present stop, or zero.
func (s *state) Suspect() model.NodeID { return s.suspect }

// SuspectFlaw names what is wrong with the suspect, or is empty if there is none to be explained.
func (s *state) SuspectFlaw() string {
	if s.suspect.IsZero() || s.cause != nil || s.Busy() {
		return ""
	}
	if s.at.Ended() {
		return cmp.Or(s.nodes[s.suspect].Flaw(), api.Zero)
	}
	return cmp.Or(s.at.NonFinite(), s.nodes[s.suspect].Flaw())
}

// findSuspect returns the node that the run has stopped for, or at the end a result, with NaN before Inf.
func (s *state) findSuspect() (suspect model.NodeID) {
	if s.at.After && s.nodes[s.at.At].Flaw() != "" || s.at.NonFinite() != "" {
		return s.at.At
	}
	if !s.at.Ended() {
		return suspect
	}
	for _, result := range s.subject.Checked.Outputs() {
		if n := s.nodes[result.Entry.ID()]; n.NaN {
			return result.Entry.ID()
		} else if n.Inf && suspect.IsZero() {
			suspect = result.Entry.ID()
		}
	}
	if suspect.IsZero() {
		return s.findZeroed()
	}
	return suspect
}

// findZeroed returns a result that looks all zeros, if some node has computed an infinity that may have made it so.
func (s *state) findZeroed() model.NodeID {
	checked := s.subject.Checked
	for _, result := range checked.Outputs() {
		preview := s.nodes[result.Entry.ID()].Preview
		if len(preview) > 0 && !slices.ContainsFunc(preview, func(x float64) bool { return x != 0 }) &&
			result.Entry.Output(0).Type().DType.IsFloat() && slices.ContainsFunc(checked.Entries, s.madeInf) {
			return result.Entry.ID()
		}
	}
	return model.NodeID{}
}

// madeInf reports whether a node holds an infinity that none of its inputs has. A mask is given its own.
func (s *state) madeInf(e *model.Entry) bool {
	brings := func(v ops.Value) bool { return s.nodes[s.subject.Checked.EntryOf(v.Node()).ID()].Inf }
	return s.nodes[e.ID()].Inf && !e.Op.Is(ops.Source) && !e.Op.Is(ops.KeepsFinite) && !slices.ContainsFunc(e.Op.Inputs(), brings)
}

// FindCause answers "where did this NaN start?" as api.Client's Why does, for values of one node. It starts a run if there
// is none, and runs on if the node has yet to. It stops just after the first node at fault, and then calls found.
func (c *Controller) FindCause(values []api.ValueID, index []int, found func(api.Fault)) {
	switch node := values[0].Node; {
	case c.Busy():
	case !c.Active():
		c.startThen(func() { c.FindCause(values, index, found) })
	case !c.info.Runs(node):
		c.doc.Status.Complain(fmt.Errorf("%s is not part of this run", node))
	default:
		c.explain(values, index, found)
	}
}

// FindCauseIn is FindCause for whichever of a node's outputs is not finite.
func (c *Controller) FindCauseIn(node model.NodeID, found func(api.Fault)) {
	values := []api.ValueID{{Node: node}}
	if entry := c.Entry(node); entry != nil && entry.Op != nil {
		values = api.OutputsOf(entry)
	}
	c.FindCause(values, nil, found)
}

// FindAnyCause explains the node that selected gives if that is not finite, or else whatever the run has found.
func (c *Controller) FindAnyCause(selected func() *model.Entry, found func(api.Fault)) {
	switch chosen := selected().ID(); {
	case c.Busy():
	case !c.Active():
		c.runThen(func() { c.FindAnyCause(selected, found) })
	case c.nodes[chosen].Flaw() != "":
		c.FindCauseIn(chosen, found)
	case !c.suspect.IsZero():
		c.FindCauseIn(c.suspect, found)
	case !chosen.IsZero():
		c.FindCauseIn(chosen, found)
	default:
		c.doc.Status.Tell("No result holds a NaN or Inf. To ask about another node, select it")
	}
}

func (c *Controller) explain(values []api.ValueID, index []int, found func(api.Fault)) {
	var cause *api.Cause
	c.drive("Looking for the cause…", func(ctx context.Context, client api.Client) (stop api.Stop, err error) {
		if cause, err = client.Why(ctx, values, index); errors.Is(err, exec.ErrNotComputed) {
			if _, err = client.Seek(ctx, api.End); err == nil {
				cause, err = client.Why(ctx, values, index)
			}
		}
		if err != nil {
			stop, _ = client.Move(ctx, api.Stay) // the first error is the one to tell
			return stop, err
		}
		return client.SeekFault(ctx, cause.Faults[0])
	}, func(err error) {
		if c.cause = nil; !c.doc.Status.Report(err) {
			c.cause, c.fault, c.failure = cause, &cause.Faults[0], nil
			found(cause.Faults[0])
		}
	})
}

// SeekFault goes to one of the cause's faults, and then calls show.
func (c *Controller) SeekFault(fault api.Fault, show func()) {
	if !c.Active() || c.Busy() {
		return
	}
	seek := func(ctx context.Context, client api.Client) (api.Stop, error) { return client.SeekFault(ctx, fault) }
	c.drive(running, seek, func(err error) {
		if err != nil {
			c.Fail(c.subject.Checked, err)
			return
		}
		c.fault = &fault
		show()
	})
}

// searchOptimized finds out whether the NaN that the user is waiting for shows only in the optimised plan.
func (c *Controller) searchOptimized() {
	if c.metNaN || !c.suspect.IsZero() || c.info.Optimized || !c.BreaksOnNaN() {
		return
	}
	client := c.client
	c.metNaN = true
	c.Occupy("Looking for NaN in the optimised plan…", func(ctx context.Context) func() {
		fault, _ := client.FaultWhenOptimized(ctx) // the search is a courtesy, so its failure is not the run's
		return func() { c.onlyOptimized = fault }
	})
}

// OnlyOptimized returns the fault that the optimised plan has though this run is finite, or nil.
func (s *state) OnlyOptimized() *api.OptimizedFault { return s.onlyOptimized }

// StepOptimized repeats the run on the optimised plan, up to that fault. The next run is on the usual plan again.
func (c *Controller) StepOptimized() {
	plain := c.state
	if plain.onlyOptimized == nil {
		return
	}
	c.Drop()
	c.borrowed, c.breakOnNaN, c.chased = plain.borrowed, true, plain.onlyOptimized
	c.open(plain.subject.Checked, plain.subject.Run, func() { c.advance(api.Continue) })
}

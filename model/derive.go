package model

import (
	"fmt"
	"slices"

	"github.com/gradwire/gradwire/grad"
	"github.com/gradwire/gradwire/ops"
)

// Derive returns the document with nodes and outputs named dOF/dWRT added, and
// warnings. of and wrt are IDs, as Checked.Find takes. With no wrt, it takes
// every trainable variable that the objective reaches. An earlier gradient of
// the same objective is made again, together with the new one.
func (d *Document) Derive(options Options, of string, wrt ...string) (*Document, []string, error) {
	checked, request, err := d.Check(options).Request(of, wrt...)
	if err != nil {
		return nil, nil, err
	}
	derived := *checked.Document
	if len(d.Outputs) == 0 {
		// These were outputs by default, and would stop being so.
		derived.Outputs = each(checked.outputs(), Target.Ref)
	}
	asked := func(g Gradient) bool { return g.Of.Label() == request.Of.Label() }
	if !slices.ContainsFunc(d.Gradients, asked) {
		derived.Gradients = append(slices.Clip(d.Gradients), Gradient{Of: request.Of})
	}
	derived.Gradients = checked.inOrder(derived.Gradients)
	at := slices.IndexFunc(derived.Gradients, asked)
	derived.Gradients[at].Of = request.Of
	return derived.deriveFrom(checked.options, at, request.Wrt)
}

// DeriveAgain returns the document with all its gradients made from the graph as it is now, and warnings.
func (d *Document) DeriveAgain(options Options) (*Document, []string, error) {
	if len(d.Gradients) == 0 {
		return d, nil, nil
	}
	checked, _ := d.Check(options).hoistVariables()
	ordered := *checked.Document
	ordered.Gradients = checked.inOrder(d.Gradients)
	return ordered.deriveFrom(checked.options, 0, nil)
}

// inOrder returns a copy of records in which each comes after the gradients that its objective uses.
// They were derived in that order, but an edit may since have wired a later one into an earlier one's objective.
func (c *Checked) inOrder(records []Gradient) (ordered []Gradient) {
	placed := make([]bool, len(records))
	var place func(i int)
	place = func(i int) {
		if placed[i] {
			return
		}
		placed[i] = true
		if slices.Contains(placed, false) {
			used := gradientsAbove(c.Top.own(records[i].Of.Node))
			for k, other := range records {
				if used[other.Of.Label()] {
					place(k)
				}
			}
		}
		ordered = append(ordered, records[i])
	}
	for i := range records {
		place(i)
	}
	return ordered
}

// gradientsAbove returns the labels of the gradients that objective, which may be nil, is part of or depends on.
func gradientsAbove(objective *Entry) map[string]bool {
	labels, seen := map[string]bool{}, map[*Entry]bool{nil: true}
	for work := []*Entry{objective}; len(work) > 0; work = work[1:] {
		if e := work[0]; !seen[e] {
			if seen[e], work = true, slices.AppendSeq(work, e.Needs()); e.Node.Origin != nil {
				labels[e.Node.Origin.Gradient] = true
			}
		}
	}
	return labels
}

// deriveFrom makes gradient number first, and those after it, since they may
// be gradients of it. One of those that cannot be made is left stale.
func (d *Document) deriveFrom(options Options, first int, wanted []Ref) (*Document, []string, error) {
	doc, warnings, err := d.derive(options, first, wanted)
	for i := first + 1; i < len(d.Gradients) && err == nil; i++ {
		if next, more, err := doc.derive(options, i, nil); err != nil {
			warnings = append(warnings, fmt.Sprintf("the gradient of %q could not be made again: %v", d.Gradients[i].Of.Label(), err))
		} else {
			doc, warnings = next, append(warnings, more...)
		}
	}
	return doc, warnings, err
}

// derive replaces the nodes of one gradient, and takes it for what is wanted too.
// Any other of its variables is dropped if it has gone.
func (d *Document) derive(options Options, index int, wanted []Ref) (*Document, []string, error) {
	record := d.Gradients[index]
	label := record.Of.Label()
	doc := d.WithoutGradient(label)
	checked := doc.Check(options)
	objective, err := checked.topValue(record.Of)
	if err != nil {
		return nil, nil, err
	}
	wired := map[*ops.Node]bool{}
	for _, n := range ops.Sort(objective) {
		wired[n] = true
	}
	var warnings []string
	var wrt []ops.Value
	asked := withEarlier(wanted, record.Wrt)
	record.Wrt = nil
	for i, ref := range asked {
		v, err := checked.topValue(ref)
		switch {
		case (err != nil || !wired[v.Node()]) && i >= len(wanted):
			warnings = append(warnings, fmt.Sprintf("%q is no longer wired to %q, so its gradient is gone", ref.Label(), label))
		case err != nil:
			return nil, nil, err
		default:
			record.Wrt, wrt = append(record.Wrt, ref), append(wrt, v)
		}
	}
	if err := checked.verifyNoStandInBetween(wired, record.Wrt); err != nil {
		return nil, nil, err
	}
	result, err := grad.Derive(objective, wrt...)
	if err != nil {
		return nil, nil, err
	}
	for _, v := range result.Flat {
		warnings = append(warnings,
			fmt.Sprintf("%q reaches %q only through steps with no gradient, so its gradient is zeros", v.Node().Name(), label))
	}
	record.fingerprint = fingerprint(objective, wrt)
	doc = doc.Edit(nil, func(top *Body) {
		checked.emitGradient(top, record, objective, result, d.resultIDs(d.Gradients[index]))
		top.Outputs = mergeOutputs(d.Outputs, top)
	})
	doc.Gradients = slices.Clone(d.Gradients)
	doc.Gradients[index] = record
	return doc, warnings, nil
}

// withEarlier returns wanted, and then those of earlier that are not among them.
func withEarlier(wanted, earlier []Ref) []Ref {
	labels, values := map[string]bool{}, map[Ref]bool{}
	for _, ref := range wanted {
		labels[ref.Label()], values[ref.value()] = true, true
	}
	return slices.Concat(wanted,
		slices.DeleteFunc(slices.Clone(earlier), func(ref Ref) bool { return labels[ref.Label()] || values[ref.value()] }))
}

func (c *Checked) topValue(ref Ref) (ops.Value, error) {
	v, cause, err := c.Top.value(ref)
	switch {
	case cause != nil:
		return v, cause
	case err == nil:
		err = v.Err()
	}
	return v, err
}

// WithoutGradient returns the document without the nodes, outputs and record of the gradient of that objective.
func (d *Document) WithoutGradient(objective string) *Document {
	doc := d.Edit(nil, func(top *Body) {
		gone := map[string]bool{}
		top.Nodes = slices.DeleteFunc(top.Nodes, func(n *Node) bool {
			gone[n.ID] = n.Origin != nil && n.Origin.Gradient == objective
			return gone[n.ID]
		})
		top.Outputs = slices.DeleteFunc(top.Outputs, func(r Ref) bool { return gone[r.Node] })
	})
	doc.Gradients = slices.DeleteFunc(slices.Clone(d.Gradients), func(g Gradient) bool { return g.Of.Label() == objective })
	return doc
}

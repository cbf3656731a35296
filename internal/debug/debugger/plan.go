package debugger

import (
	"errors"
	"slices"

	"github.com/gradwire/gradwire/exec"
	"github.com/gradwire/gradwire/internal/feed"
	"github.com/gradwire/gradwire/model"
	"github.com/gradwire/gradwire/ops"
)

// Runnable returns the valid nodes that have all the data they need, in the order to step them.
func Runnable(checked *model.Checked) ([]*ops.Node, error) {
	var roots []ops.Value
	for _, entry := range checked.Top.Entries {
		if entry.Op != nil {
			roots = append(roots, entry.Op.Output(0))
		}
	}
	starved := map[*ops.Node]bool{}
	for _, entry := range checked.Entries {
		for outer := entry; outer != nil && feed.Unfed(checked, entry); outer = outer.Scope.Owner {
			starved[outer.Op] = true
		}
	}
	for _, n := range ops.Sort(roots...) {
		starved[n] = starved[n] || slices.ContainsFunc(n.Operands(), func(v ops.Value) bool { return starved[v.Node()] })
	}
	var nodes []*ops.Node
	for _, entry := range inStepOrder(checked) {
		outermost := entry
		for outermost.Scope.Owner != nil {
			outermost = outermost.Scope.Owner
		}
		if entry.Err() == nil && !starved[outermost.Op] {
			nodes = append(nodes, entry.Op)
		}
	}
	if len(nodes) == 0 {
		return nil, errors.New("nothing can run yet: give a variable a value or a file, and mend what is red")
	}
	return nodes, nil
}

// inStepOrder lists a model's weights, and what is made of them alone, last. Each then
// runs just before its first use, and stepping starts at the input and does not jump about.
func inStepOrder(checked *model.Checked) []*model.Entry {
	if !checked.Top.Body.Folding.Weights {
		return checked.Entries
	}
	fixed := map[*ops.Node]bool{}
	var early, late []*model.Entry
	for _, entry := range checked.Entries {
		varies := func(v ops.Value) bool { return !fixed[v.Node()] }
		n := entry.Op
		if n != nil && entry.Scope == checked.Top &&
			(entry.Node.Value != nil || len(n.Operands()) > 0 && !slices.ContainsFunc(n.Operands(), varies)) {
			fixed[n], late = true, append(late, entry)
		} else {
			early = append(early, entry)
		}
	}
	return append(early, late...)
}

// allFit reports whether every node's result can be kept, with room for checkpoints and for a second run to compare with.
func allFit(nodes []*ops.Node, device exec.Device) bool {
	const worthAsking = 16 << 20
	var bytes float64
	for _, n := range nodes {
		for _, out := range n.Call().Outputs {
			if out.Shape.Known() && len(n.Inputs()) > 0 {
				bytes += float64(out.Shape.Size()) * float64(out.DType.Size())
			}
		}
	}
	return bytes < worthAsking || 3*bytes < float64(device.Available())
}

// prepare returns the graph that an ordinary run compiles, as far as it has the nodes that the user is looking at, and the feeds for it.
func prepare(written *model.Checked, options Options) (*model.Checked, exec.Feeds) {
	kept := map[model.NodeID]bool{}
	for _, id := range options.Keep {
		kept[id] = true
	}
	var named []string
	for _, e := range written.Entries {
		fed := e.Op != nil && options.Run.Feeds[e.Output(0)] != nil
		if fed || kept[e.ID()] || e.Node.Watched || e.Node.Breakpoint != nil {
			named = append(named, string(e.JSONPath()))
		}
	}
	prepared := written.Prepare(named...)
	if prepared == written {
		return written, options.Run.Feeds
	}
	feeds := exec.Feeds{}
	for v, data := range options.Run.Feeds {
		if e := prepared.Entry(written.EntryOf(v.Node()).ID()); e != nil {
			feeds[e.Output(v.Index())] = data
		}
	}
	return prepared, feeds
}

// keepList returns the values that the plan is to keep, which must be enough to make all of nodes run.
func keepList(written, checked *model.Checked, nodes []*ops.Node, options Options) (keep []ops.Value) {
	if !options.Lean && !options.Optimized {
		for _, n := range nodes {
			keep = append(keep, n.Outputs()...)
		}
		return keep
	}
	used := map[*ops.Node]bool{}
	for _, n := range nodes {
		for i, v := range n.Inputs() {
			port, _ := n.Call().Def.Port(i)
			used[v.Node()] = used[v.Node()] || !port.TypeOnly
		}
	}
	// What preparing has wired round is no result of the graph, though nothing uses it now.
	if written != checked {
		for _, e := range written.Top.Entries {
			for needed := range e.Needs() {
				used[checked.Entry(needed.ID()).Op] = true
			}
		}
	}
	for _, output := range checked.Outputs() {
		used[output.Entry.Op] = false
	}
	for _, id := range options.Keep {
		if e := checked.Entry(id); e != nil {
			used[e.Op] = false
		}
	}
	for _, n := range nodes {
		saved := checked.EntryOf(n).Node
		conditional := saved.Breakpoint != nil && saved.Breakpoint.Condition != ""
		// A lean run finds a node's value as the one result of its tick, and sets a loop's state through its carry.
		needed := !options.Optimized && (len(n.Call().Outputs) > 1 || n.Op() == "carry")
		if !used[n] || saved.Watched || conditional || needed {
			keep = append(keep, n.Outputs()...)
		}
	}
	return keep
}

// site is one of the plan's steps, as the document sees it.
type site struct {
	// entry is nil for a node that checking added, and at the end.
	entry *model.Entry
	// fused lists the other nodes that an optimised step works for.
	fused []*model.Entry
	// starts says that a tick from here is a step, and direct that it is the node's own op and not its expansion.
	starts, direct bool
	// supplies marks a variable or constant, and carries an op that cannot make a NaN or an infinity of its own.
	supplies, carries bool
	// continues says that a tick passes through here, and does not stop.
	continues bool
	index     int
	// total is shared by the sites of one node. listed says that this one is in activity.touched.
	total  *usage
	listed bool
}

func sitesOf(checked *model.Checked, plan *exec.Plan) []site {
	steps := plan.Steps()
	sites := make([]site, len(steps)+1)
	totals := make(map[*model.Entry]*usage, len(steps))
	for i, step := range steps {
		n := step.Parts[0].Node
		at := site{entry: checked.EntryOf(n), index: i, direct: step.Label == n.Op(), continues: step.Continues}
		for _, part := range step.Parts[1:] {
			if e := checked.EntryOf(part.Node); e != nil && e != at.entry && !slices.Contains(at.fused, e) {
				at.fused = append(at.fused, e)
			}
		}
		at.starts = at.entry != nil && !step.Joint
		at.supplies = at.fused == nil && n.Is(ops.Source)
		at.carries = at.fused == nil && n.Is(ops.KeepsFinite)
		if totals[at.entry] == nil {
			totals[at.entry] = &usage{}
		}
		at.total = totals[at.entry]
		sites[i] = at
	}
	sites[len(steps)].index = len(steps)
	return sites
}

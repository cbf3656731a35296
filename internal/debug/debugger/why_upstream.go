package debugger

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/gradwire/gradwire/internal/debug/api"
	"github.com/gradwire/gradwire/internal/debug/scan"
	"github.com/gradwire/gradwire/model"
	"github.com/gradwire/gradwire/ops"
	"github.com/gradwire/gradwire/tensor"
)

// upstream searches all that fed a finite value for a number that was too large for its type.
type upstream struct {
	*Session
	ctx   context.Context
	asked ops.Value
	// nodes has the asked value's and all behind it, each after its operands. user has the next on a way from each to that value.
	nodes []*ops.Node
	user  map[*ops.Node]*ops.Node
	// behind has the elements that fed those asked about. For the nodes in whole, any may have.
	behind map[ops.Value]map[int]bool
	whole  map[*ops.Node]bool
}

// suspect is the first tick at which a node made a NaN or an infinity.
type suspect struct {
	node *ops.Node
	tick int
}

// feeders returns the values that a node's results are made of, through loops and branches too.
func feeders(n *ops.Node) []ops.Value {
	values := slices.Clone(n.Operands())
	for _, body := range n.Bodies() {
		values = append(values, body.Outputs()...)
	}
	if n.Op() == "carry" {
		values = append(values, n.Parent().Owner().Output(0))
	}
	return slices.DeleteFunc(values, func(v ops.Value) bool { return !v.Wired() })
}

// whyFinite names an overflow or a wrapped integer that fed the element at an index, or else any element of a value.
func (s *Session) whyFinite(ctx context.Context, v ops.Value, index []int) (*api.Cause, error) {
	value, err := s.value(ctx, v)
	if err != nil {
		return nil, err
	}
	u := &upstream{Session: s, ctx: ctx, asked: v, user: map[*ops.Node]*ops.Node{}, whole: map[*ops.Node]bool{}}
	u.collect(v.Node(), nil)
	suspects, err := u.suspects()
	if err != nil {
		return nil, err
	}
	integers := slices.DeleteFunc(slices.Clone(u.nodes), func(n *ops.Node) bool { return !u.mayLose(n) })
	origins := slices.Clone(integers)
	for _, found := range suspects {
		origins = append(origins, found.node)
	}
	u.narrowDown(value, index, origins)
	for _, found := range suspects {
		if cause := u.overflowAt(found); cause != nil {
			return cause, nil
		}
	}
	for _, n := range integers {
		if cause := u.lossAt(n); cause != nil {
			return cause, nil
		}
	}
	e := s.checked.EntryOf(v.Node())
	name := cmp.Or(s.title(e), e.ID().String())
	return nil, cmp.Or(ctx.Err(), fmt.Errorf("node %q %w%s, and no overflow was found behind it", name, api.ErrFinite, api.AtIndex(index)))
}

func (u *upstream) collect(n, user *ops.Node) {
	if _, seen := u.user[n]; !seen {
		u.user[n] = user
		for _, v := range feeders(n) {
			u.collect(v.Node(), n)
		}
		u.nodes = append(u.nodes, n)
	}
}

// suspects runs again from the start.
func (u *upstream) suspects() (found []suspect, err error) {
	listed := map[*ops.Node]bool{}
	err = u.review(u.ctx, func() error {
		n := u.last.entry.Op
		if _, feeds := u.user[n]; !feeds || listed[n] {
			return nil
		}
		made, err := u.madeNonFinite()
		if made != "" {
			listed[n], found = true, append(found, suspect{n, u.ticks})
		}
		return err
	})
	return found, err
}

// mayLose reports whether a node gives integers that it may have had to wrap. Quantising
// saturates as a matter of course, so that counts only for the value asked about.
func (u *upstream) mayLose(n *ops.Node) bool {
	v := n.Output(0)
	if dtype := v.Type().DType; !dtype.IsInteger() || roomier(dtype) == dtype || v.Type().Stack > 0 || u.checked.EntryOf(n) == nil {
		return false
	}
	if u.isQuantizer(n) {
		return v == u.asked || v == u.dequantized(u.asked)
	}
	return n.Op() == "cast" || len(n.Inputs()) > 0 && len(n.Bodies()) == 0 && !n.Is(ops.KeepsFinite)
}

// narrowDown traces the elements asked about back, as far as any of the origins.
func (u *upstream) narrowDown(value *tensor.Tensor, index []int, origins []*ops.Node) {
	u.behind = map[ops.Value]map[int]bool{u.asked: {}}
	if at, err := api.Offset(value.Shape(), index); index != nil && err == nil {
		u.behind[u.asked][at] = true
	} else if u.whole[u.asked.Node()] = value.Len() > mostTraced; !u.whole[u.asked.Node()] {
		for at := range value.Len() {
			u.behind[u.asked][at] = true
		}
	}
	reached, below := map[*ops.Node]bool{}, map[*ops.Node]bool{}
	for _, n := range origins {
		reached[n] = true
	}
	for _, n := range u.nodes {
		below[n] = len(n.Bodies()) > 0 || n.Parent() != nil ||
			slices.ContainsFunc(feeders(n), func(v ops.Value) bool { return reached[v.Node()] || below[v.Node()] })
	}
	var giveUp func(n *ops.Node)
	giveUp = func(n *ops.Node) {
		for _, v := range feeders(n) {
			if !u.whole[v.Node()] {
				u.whole[v.Node()], u.user[v.Node()] = true, u.userFor(v.Node(), n)
				giveUp(v.Node())
			}
		}
	}
	for _, n := range slices.Backward(u.nodes) {
		if !below[n] || !u.feeds(n) || len(origins) == 0 {
			continue
		}
		if u.whole[n] || n.Parent() != nil || len(n.Bodies()) > 0 || !u.traceAll(u.ctx, n, u.behind) {
			giveUp(n)
			continue
		}
		for _, v := range n.Inputs() {
			if len(u.behind[v]) > 0 {
				u.user[v.Node()] = u.userFor(v.Node(), n)
			}
		}
	}
}

// userFor keeps a node's user, unless nothing that was asked about goes that way.
func (u *upstream) userFor(n, other *ops.Node) *ops.Node {
	if known := u.user[n]; known == nil || u.feeds(known) {
		return known
	}
	return other
}

func (u *upstream) feeds(n *ops.Node) bool {
	return u.whole[n] || slices.ContainsFunc(n.Outputs(), func(v ops.Value) bool { return len(u.behind[v]) > 0 })
}

// first returns the first of a value's size elements that feeds those asked about and passes a test, or -1.
func (u *upstream) first(v ops.Value, size int, test func(at int) bool) int {
	if !u.whole[v.Node()] {
		offsets := slices.Sorted(maps.Keys(u.behind[v]))
		if i := slices.IndexFunc(offsets, func(at int) bool { return at < size && test(at) }); i >= 0 {
			return offsets[i]
		}
		return -1
	}
	for at := range size {
		if test(at) {
			return at
		}
	}
	return -1
}

// onward returns the nodes after n, up to the one that was asked about.
func (u *upstream) onward(n *ops.Node) (way []*ops.Node) {
	for n = u.user[n]; n != nil && len(way) < len(u.nodes); n = u.user[n] {
		way = append(way, n)
	}
	return way
}

func (u *upstream) pathFrom(n *ops.Node) (path []model.NodeID) {
	for _, next := range u.onward(n) {
		if e := u.checked.EntryOf(next); e != nil {
			path = append(path, e.ID())
		}
	}
	return path
}

// overflowAt returns nil for an infinity that fed nothing asked about, or that is a true one, as the log of a mask is.
func (u *upstream) overflowAt(found suspect) (cause *api.Cause) {
	v := found.node.Output(0)
	_ = u.excursion(func() error { // what cannot be read is not blamed
		if err := u.redo(u.ctx, found.tick, nil); err != nil {
			return err
		}
		data, err := u.value(u.ctx, v)
		if err != nil {
			return err
		}
		at := u.first(v, data.Len(), func(at int) bool { return !scan.IsFinite(data.Float(at)) })
		if at < 0 {
			return nil
		}
		own, err := u.whyNonFinite(u.ctx, v, data.Shape().Index(at))
		if err != nil || own.Faults[0].Supplied {
			return err
		}
		f := own.Faults[0]
		if err = u.redo(u.ctx, f.Tick, nil); err != nil {
			return err
		}
		// Nothing is wider than float64, so there an infinity that is not the pole at a zero is taken for an overflow.
		atPole := slices.ContainsFunc(f.Operands, func(o api.Operand) bool { return isZero(o.Value) })
		if u.findOverflow(u.ctx, &f); f.Exact != 0 || f.DType == tensor.Float64 && isInf(f.Result) && !atPole {
			cause = own
		}
		return nil
	})
	if cause == nil {
		return nil
	}
	last := found.node
	if zeroed, at := u.zeroedAfter(found.node); zeroed != nil {
		cause, last = zeroed, at
	}
	cause.Flaw, cause.Others, cause.Path = api.Overflow, nil, append(cause.Path, u.pathFrom(last)...)
	return cause
}

// zeroedAfter explains the first finite value on the way from an overflow, if that has made a zero of it.
func (u *upstream) zeroedAfter(n *ops.Node) (*api.Cause, *ops.Node) {
	for _, next := range u.onward(n) {
		v := next.Output(0)
		data, err := u.value(u.ctx, v)
		if err != nil || v.Type().Stack > 0 || !data.DType().IsFloat() {
			break
		}
		if u.first(v, data.Len(), func(at int) bool { return !scan.IsFinite(data.Float(at)) }) >= 0 {
			continue
		}
		z := newZeroSearch(u.ctx, u.Session)
		if at := u.first(v, data.Len(), func(at int) bool { return isZero(data.Float(at)) }); at >= 0 {
			z.follow(v, data, at, false)
		}
		return z.overflow, next
	}
	return nil, nil
}

// lossAt explains an integer that is not the number which its node computed, or returns nil.
func (u *upstream) lossAt(n *ops.Node) *api.Cause {
	v := n.Output(0)
	if !u.feeds(n) {
		return nil
	}
	data, err := u.value(u.ctx, v)
	if err != nil {
		return nil
	}
	exact, steps := u.beforeRounding(u.ctx, v, data)
	if exact == nil || exact.Len() != data.Len() {
		return nil
	}
	lowest, highest := data.DType().Range()
	at := u.first(v, data.Len(), func(at int) bool {
		return scan.IsFinite(exact.Float(at)) && (exact.Float(at) >= highest+1 || exact.Float(at) <= lowest-1)
	})
	flaw := api.Overflow
	// As with floats, a few numbers that round to nothing are no answer.
	if at < 0 && steps != nil && u.first(v, data.Len(), func(at int) bool { return !withinHalfAStep(steps.Float(at)) }) < 0 {
		at, flaw = u.first(v, data.Len(), func(at int) bool { return steps.Float(at) != 0 }), api.Zero
	}
	if at < 0 {
		return nil
	}
	f, computed := (&tracing{u.Session, u.ctx, v, data, at, u.ticks}).computedFault()
	if !computed {
		return nil
	}
	if flaw == api.Zero {
		f.Steps = steps.Float(at)
	} else {
		f.Exact, f.Wrapped = exact.Float(at), steps == nil && exact.DType().IsInteger()
	}
	return &api.Cause{Flaw: flaw, Faults: []api.Fault{f}, Path: append([]model.NodeID{f.Node}, u.pathFrom(n)...)}
}

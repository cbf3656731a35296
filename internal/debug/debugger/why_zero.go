package debugger

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/gradwire/gradwire/internal/base/humanize"
	"github.com/gradwire/gradwire/internal/debug/api"
	"github.com/gradwire/gradwire/internal/debug/scan"
	"github.com/gradwire/gradwire/model"
	"github.com/gradwire/gradwire/ops"
	"github.com/gradwire/gradwire/tensor"
)

// mostZeroHops bounds the time spent on following zeros, and mostLost what is reported of them.
const mostZeroHops, mostLost = 4096, 4

// zeroSearch follows an element that is 0 back to where a type lost a number. Zeros are too common to be followed
// forwards as a NaN is, so it goes by lineage, through the inputs that gave nothing but zeros. It moves the run.
type zeroSearch struct {
	*Session
	ctx  context.Context
	seen map[zeroElement]bool
	// way has the nodes between the value that was asked about and the present one.
	way []model.NodeID
	// overflow is the first infinity that was found to have become 0, or nil. lost has the numbers that were too small for their types.
	overflow *api.Cause
	lost     []api.Fault
	// lostWay is the path from the first of those.
	lostWay []model.NodeID
}

type zeroElement struct {
	v         ops.Value
	at, ticks int
}

func newZeroSearch(ctx context.Context, s *Session) *zeroSearch {
	return &zeroSearch{Session: s, ctx: ctx, seen: map[zeroElement]bool{}}
}

func isZero(x float64) bool { return x == 0 }

// whyZero explains the element at an index, or else some of a value's zeros.
func (s *Session) whyZero(ctx context.Context, v ops.Value, index []int) (*api.Cause, error) {
	value, err := s.value(ctx, v)
	if err != nil {
		return nil, err
	}
	z, suspects := newZeroSearch(ctx, s), spreadZeros(value)
	if index != nil {
		at, _ := api.Offset(value.Shape(), index) // whyNonFinite has refused a wrong one
		suspects = []int{at}
	}
	// A few underflows among other numbers are what rounding always does, so they are no answer unless one was pointed at.
	wanted := index != nil || firstElement(value, func(x float64) bool { return x != 0 }) < 0
	for _, at := range suspects {
		if z.overflow == nil && (!wanted || !z.found()) && value.DType().IsFloat() && isZero(value.Float(at)) {
			z.follow(v, value, at, false)
		}
	}
	switch {
	case z.overflow != nil:
		z.overflow.Flaw, z.overflow.Others, z.overflow.Zeros = api.Zero, nil, z.lost
		return z.overflow, nil
	case wanted && z.found():
		return &api.Cause{Flaw: api.Zero, Faults: z.lost, Path: z.lostWay}, nil
	case wanted && len(z.seen) > 0 && s.options.Optimized:
		return nil, v.Node().Errorf("holds zeros, which the optimised plan keeps too few values to follow: step the plain plan")
	}
	return nil, v.Node().Errorf("%w%s", cmp.Or(ctx.Err(), api.ErrFinite), api.AtIndex(index))
}

// spreadZeros returns the offset of the first zero in each of a few stretches of a value.
func spreadZeros(value *tensor.Tensor) (offsets []int) {
	for at, stretch := 0, value.Len()/otherElements+1; at < value.Len(); at++ {
		if isZero(value.Float(at)) {
			offsets, at = append(offsets, at), (at/stretch+1)*stretch-1
		}
	}
	return offsets
}

func (z *zeroSearch) found() bool { return z.overflow != nil || len(z.lost) > 0 }

// behindFault looks for what was lost behind the zeros that a NaN or an infinity was made of. The run is just after the fault's tick.
func (z *zeroSearch) behindFault(f api.Fault) {
	for _, o := range f.Operands {
		if scan.IsFinite(f.Result) || f.Tick == 0 || !isZero(o.Value) || o.From.IsZero() {
			continue
		}
		v := z.checked.Entry(f.Node).Op.Inputs()[o.Port]
		if data, err := z.value(z.ctx, v); err == nil && o.Offset < data.Len() && isZero(data.Float(o.Offset)) {
			z.follow(v, data, o.Offset, false)
		}
	}
}

// follow reports whether it has found why an element of v is 0. isTerm says that the element is added to
// something, or is its lower bound. A value that cannot be read or traced ends the search there, with nothing found.
func (z *zeroSearch) follow(v ops.Value, data *tensor.Tensor, at int, isTerm bool) (found bool) {
	e, element := z.checked.EntryOf(v.Node()), zeroElement{v, at, z.ticks}
	if known, seen := z.seen[element]; seen || e == nil || !data.DType().IsFloat() || len(z.seen) > mostZeroHops || z.ctx.Err() != nil {
		return known
	}
	z.seen[element], z.way = false, append(z.way, e.ID())
	defer func() { z.seen[element], z.way = found, z.way[:len(z.way)-1] }()

	t := &tracing{z.Session, z.ctx, v, data, at, z.ticks}
	if v.Node().Is(ops.Source) {
		return z.lostConstant(t, isTerm)
	}
	if q := z.dequantized(v); q.Wired() && z.quantizedAway(q, at) {
		return true
	}
	sources, _ := z.trace(z.ctx, v, data.Shape().Index(at))
	for _, from := range sources {
		if !slices.ContainsFunc(from.Offsets, func(offset int) bool { return !isZero(from.data.Float(offset)) }) {
			op := v.Node().Op()
			term := op == "add" || op == "max" || isTerm && (op == "cast" || v.Node().Is(ops.KeepsFinite))
			z.visit(from, func(input ops.Value) { found = z.follow(input, from.data, from.Offsets[0], term) || found })
		}
	}
	return found || len(sources) > 0 && z.madeHere(t, sources)
}

// quantizedAway finds out whether an element of q, which stands for 0, was quantised from a number that was not.
func (z *zeroSearch) quantizedAway(q ops.Value, at int) bool {
	data, err := z.value(z.ctx, q)
	if err != nil || !z.isQuantizer(q.Node()) || at >= data.Len() {
		return false
	}
	exact, steps := z.beforeRounding(z.ctx, q, data)
	if exact == nil || steps == nil || !withinHalfAStep(steps.Float(at)) {
		return false
	}
	e := z.checked.EntryOf(q.Node())
	z.way = append(z.way, e.ID())
	defer func() { z.way = z.way[:len(z.way)-1] }()
	if isZero(steps.Float(at)) {
		return z.follow(z.before(q.Node().Inputs()[0], "clip", "add", "round", "cast"), steps, at, false)
	}
	fault, computed := (&tracing{z.Session, z.ctx, q, data, at, z.ticks}).computedFault()
	if fault.Steps = steps.Float(at); computed {
		z.note(fault)
	}
	return computed
}

// visit does work on a source's value, with the run where that holds the source's elements.
func (z *zeroSearch) visit(from source, work func(ops.Value)) {
	v := z.checked.Entry(from.From.Node).Output(from.From.Output)
	if from.Step == 0 {
		work(v)
		return
	}
	_ = z.excursion(func() error { // a step that cannot be reached has nothing to find
		err := z.windTo(func(at cursor, _ []int64) bool { return at.steps < from.Step })
		for err == nil && !z.ended() && (z.steps < from.Step || !z.resting()) {
			err = z.tick(z.ctx, nil)
		}
		if err == nil {
			work(v)
		}
		return err
	})
}

// lostConstant finds a number that is 0 only in its type. A model's file has only the rounded one, so a lone 0
// in a narrow type that is added to something is taken for an epsilon, and its fault is worded as a guess.
func (z *zeroSearch) lostConstant(t *tracing, isTerm bool) bool {
	exact, dtype := 0.0, t.data.DType()
	if written := z.written(t.v); written != nil && (written.Len() == t.data.Len() || written.Len() == 1) {
		exact = written.Float(min(t.at, written.Len()-1))
	}
	least, _ := dtype.Smallest()
	const smallestEpsilon = 1e-20
	if exact == 0 && (!isTerm || t.data.Len() > 1 || t.v.Node().Stored() == nil || least < smallestEpsilon) {
		return false
	}
	fault, computed := t.fault()
	if fault.Supplied, fault.Exact = true, exact; computed {
		z.note(fault)
	}
	return computed
}

// madeHere finds out whether a node has made its zero by an underflow, or of an infinity.
func (z *zeroSearch) madeHere(t *tracing, sources []source) bool {
	var operands []api.Operand
	for _, from := range sources {
		if o, found := mostTelling(from.data, slices.Values(from.Offsets), flawInf, -1); found && from.Port >= 0 &&
			from.data.DType().IsFloat() {
			o.Port, o.From, o.Text = from.Port, from.From.Node, humanize.Number(o.Value)
			operands = append(operands, o)
		}
	}
	if len(operands) == 0 {
		return false
	}
	exact := 0.0
	_ = z.excursion(func() error { // without its inputs, it is not known to have underflowed
		computed, err := t.findInputs()
		inputs, unread := z.inputsOf(z.ctx, t.v.Node())
		if computed && unread == nil {
			if wide := z.unrounded(z.ctx, t.v, inputs); wide != nil && wide.Len() == t.data.Len() {
				exact = wide.Float(t.at)
			}
		}
		return err
	})
	least, _ := t.data.DType().Smallest()
	underflowed := exact != 0 && math.Abs(exact) < least
	infinite := slices.IndexFunc(operands, func(o api.Operand) bool { return isInf(o.Value) })
	if !underflowed && infinite < 0 {
		return false
	}
	fault, computed := t.fault()
	if fault.Operands = operands; !computed {
		return false
	}
	if underflowed {
		fault.Exact = exact
		z.note(fault)
		return true
	}
	if z.overflow == nil {
		from := sources[slices.IndexFunc(sources, func(s source) bool { return s.Port == operands[infinite].Port })]
		z.visit(from, func(input ops.Value) {
			// An infinity that was given, such as a mask, is meant to make zeros.
			if cause, err := z.whyNonFinite(z.ctx, input, operands[infinite].Index); err == nil && !cause.Faults[0].Supplied {
				cause.Faults, cause.Path, z.overflow = append(cause.Faults, fault), append(cause.Path, z.path()...), cause
			}
		})
	}
	return z.overflow != nil
}

// path leads from the present node to the one that was asked about.
func (z *zeroSearch) path() []model.NodeID {
	path := slices.Clone(z.way)
	slices.Reverse(path)
	return path
}

func (z *zeroSearch) note(f api.Fault) {
	if len(z.lost) == 0 {
		z.lostWay = z.path()
	}
	if len(z.lost) < mostLost && !slices.ContainsFunc(z.lost, func(known api.Fault) bool { return known.Node == f.Node }) {
		z.lost = append(z.lost, f)
	}
}

// fault describes the element as of the tick that computed it, unless the user has set it.
func (t *tracing) fault() (f api.Fault, computed bool) {
	_ = t.excursion(func() (err error) { // computed is then false
		if computed, err = t.rewind(); computed {
			f = t.faultAt(t.checked.EntryOf(t.v.Node()), t.data, t.at)
			if isZero(f.Result) {
				f.Result = 0 // it may be -0
			}
		}
		return err
	})
	return f, computed
}

// computedFault is fault with the operands.
func (t *tracing) computedFault() (api.Fault, bool) {
	f, computed := t.fault()
	sources, _ := t.trace(t.ctx, t.v, t.data.Shape().Index(t.at)) // it can be worded without them
	for _, from := range sources {
		if o, found := mostTelling(from.data, slices.Values(from.Offsets), flawInf, -1); found && from.Port >= 0 {
			o.Port, o.From, o.Text = from.Port, from.From.Node, humanize.Number(o.Value)
			f.Operands = append(f.Operands, o)
		}
	}
	return f, computed
}

package debugger

import (
	"context"
	"errors"
	"math"

	"github.com/gradwire/gradwire/exec"
	"github.com/gradwire/gradwire/internal/debug/api"
	"github.com/gradwire/gradwire/internal/debug/scan"
	"github.com/gradwire/gradwire/internal/format/notation"
	"github.com/gradwire/gradwire/ops"
	"github.com/gradwire/gradwire/tensor"
)

// roomier returns a type that holds what a result of dtype may overflow to, or dtype itself if there is none.
func roomier(dtype tensor.DType) tensor.DType {
	switch {
	case dtype == tensor.Float32 || dtype == tensor.Bfloat16:
		return tensor.Float64
	case dtype.IsInteger() && dtype.Bits() < 64:
		return tensor.Int64
	}
	return dtype.Wide()
}

// unrounded computes v again from its node's inputs, in a roomier type. It returns nil for
// a node that rounds nothing or cannot be repeated so, since callers can do without.
func (s *Session) unrounded(ctx context.Context, v ops.Value, inputs []*tensor.Tensor) *tensor.Tensor {
	n, dtype := v.Node(), v.Type().DType
	if n.Op() == "cast" {
		return inputs[0]
	}
	if roomier(dtype) == dtype || len(inputs) == 0 || len(n.Bodies()) > 0 || n.Is(ops.KeepsFinite) || n.Call().Def.Random {
		return nil
	}
	g, feeds := ops.NewGraph(), exec.Feeds{}
	spec := ops.Spec{Op: n.Op(), Attrs: n.Attrs(), Inputs: make([]ops.Value, len(inputs)), FromDocument: true}
	for i, data := range inputs {
		if data == nil {
			continue
		}
		spec.Inputs[i] = g.Input("", data.DType(), data.Shape()...)
		if feeds[spec.Inputs[i]] = data; data.DType() == dtype {
			spec.Inputs[i] = spec.Inputs[i].Cast(roomier(dtype))
		}
	}
	for name, value := range spec.Attrs {
		if value == ops.DType(dtype) {
			spec.Attrs[name] = ops.DType(roomier(dtype))
		}
	}
	wide := g.Add(spec).Output(v.Index())
	plan, err := exec.Compile(s.options.Device, exec.Options{Keep: []ops.Value{wide}, Feeds: feeds, Plain: true})
	if err != nil {
		return nil
	}
	machine := exec.NewMachine(plan)
	defer machine.Close()
	if machine.Run(ctx, exec.Run{Feeds: feeds}) != nil {
		return nil
	}
	exact, _ := machine.Value(wide)
	return exact
}

// written returns the numbers that the document gives for a small constant or variable, before they were rounded to its type, or nil.
func (s *Session) written(v ops.Value) *tensor.Tensor {
	const longest = 16 << 10
	literal, stored := s.checked.EntryOf(v.Node()).Node.Value, v.Node().Stored()
	if literal == nil || stored == nil || !stored.DType().IsFloat() || s.run.Feeds[v] != nil {
		return nil
	}
	exact, _ := notation.ParseTensor(literal.JSON(longest), tensor.Float64)
	return exact
}

// losses holds a value against what it was before its type rounded it. It returns nil if that cannot be known.
func (s *Session) losses(ctx context.Context, v ops.Value, data *tensor.Tensor) *api.Losses {
	if dtype := data.DType(); !dtype.IsFloat() && !dtype.IsInteger() || v.Type().Stack > 0 {
		return nil
	}
	exact, steps := s.beforeRounding(ctx, v, data)
	lost := countLosses(data, exact, steps)
	// A weight that is written in its own type's digits says nothing of what it once was.
	if v.Node().Is(ops.Source) && lost != nil && *lost == (api.Losses{}) {
		return nil
	}
	return lost
}

func (s *Session) isQuantizer(n *ops.Node) bool {
	return n.Op() == "cast" && s.isOperator(n, "Quantize", "QLinear")
}

// dequantized returns the quantised value whose numbers v has, or one that is not wired.
func (s *Session) dequantized(v ops.Value) ops.Value {
	if e := s.checked.EntryOf(v.Node()); isNamed(e) && s.isOperator(v.Node(), "Dequantize") {
		if _, inputs := s.partsBehind(e); len(inputs) > 0 {
			return inputs[0]
		}
	}
	return ops.Value{}
}

func withinHalfAStep(steps float64) bool { return math.Abs(steps) <= 0.5 }

// beforeRounding returns what countLosses takes for a value. exact is nil if it cannot be known.
func (s *Session) beforeRounding(ctx context.Context, v ops.Value, data *tensor.Tensor) (exact, steps *tensor.Tensor) {
	n, t := v.Node(), &tracing{s, ctx, v, data, 0, s.ticks}
	_ = s.excursion(func() error { // callers can do without
		if computed, err := t.findInputs(); !computed {
			return err
		}
		if n.Is(ops.Source) {
			exact = s.written(v)
			return nil
		}
		inputs, err := s.inputsOf(ctx, n)
		if err == nil && s.isQuantizer(n) {
			// It clips, adds the zero point and rounds before it casts.
			unclipped := s.before(n.Inputs()[0], "clip")
			if inputs[0], err = s.value(ctx, unclipped); err == nil && data.DType().IsInteger() {
				steps, err = s.value(ctx, s.before(unclipped, "add", "round", "cast"))
			}
		}
		if err == nil && (steps == nil || steps.Len() == data.Len()) {
			exact = s.unrounded(ctx, v, inputs)
		}
		return err
	})
	return exact, steps
}

// countLosses takes the exact number behind each element of data, or one for all. For a quantised
// value, steps has each in units of its scale, before it was rounded. Otherwise it is nil.
func countLosses(data, exact, steps *tensor.Tensor) *api.Losses {
	if exact == nil || exact.Len() != data.Len() && exact.Len() != 1 {
		return nil
	}
	lost, dtype := &api.Losses{}, data.DType()
	lowest, highest := dtype.Range()
	least, _ := dtype.Smallest()
	furthest := 0.0
	for i := range data.Len() {
		x, got := exact.Float(min(i, exact.Len()-1)), data.Float(i)
		switch beyond := max(x-highest, lowest-x); {
		case !scan.IsFinite(x):
		case beyond > 0:
			switch {
			case !scan.IsFinite(got):
				lost.Overflowed++
			case dtype.IsInteger() && exact.DType().IsInteger() && steps == nil:
				lost.Wrapped++
			default:
				lost.Saturated++
			}
			lost.Below, lost.Above = lost.Below || x < lowest, lost.Above || x > highest
			if beyond > furthest {
				furthest, lost.Furthest = beyond, x
			}
		case steps != nil && steps.Float(i) != 0 && withinHalfAStep(steps.Float(i)),
			dtype.IsFloat() && got == 0 && x != 0 && math.Abs(x) < least:
			lost.Underflowed++
		}
	}
	return lost
}

func (s *Session) scale(ctx context.Context, v ops.Value) (scan.Scale, error) {
	q := s.checked.Quantization(v)
	if q == nil {
		return scan.Scale{}, v.Node().Errorf("%w", errNotQuantized)
	}
	return scan.ReadScale(q, func(part ops.Value) (*tensor.Tensor, error) { return s.value(ctx, part) })
}

var errNotQuantized = errors.New("is not quantised: no Quantize, Dequantize or QLinear operator gives it a scale")

// scaleText words how a value is quantised, or is empty.
func (s *Session) scaleText(ctx context.Context, v ops.Value) string {
	scale, err := s.scale(ctx, v)
	if err != nil {
		return ""
	}
	return scale.String()
}

func (s *Session) dequantize(ctx context.Context, v ops.Value, data *tensor.Tensor) (*tensor.Tensor, error) {
	scale, err := s.scale(ctx, v)
	if err != nil {
		return nil, err
	}
	if data, err = scale.Apply(data); err != nil {
		return nil, v.Node().Errorf("%w", err)
	}
	return data, nil
}

package train

import (
	"context"
	"math"
	"slices"

	"github.com/gradwire/gradwire/ops"
	"github.com/gradwire/gradwire/tensor"
)

// Small gradients vanish in float16. So the loss is multiplied by a scale before it is differentiated, and the gradients
// are divided by it in float32. The scale is a power of two, which moves as that of torch.amp.GradScaler does.
const (
	firstExponent = 16
	// growthInterval is how many updates in a row double the scale.
	growthInterval = 2000
	// A gradient that is not finite even at leastExponent is no fault of the scale.
	leastExponent, greatestExponent = -14, 64
	// greatestInFloat16 is the limit for a loss that is itself float16, whose own gradient is the scale.
	greatestInFloat16 = 15
)

// The elements of a scaler's state.
const (
	exponentAt = iota
	streakAt
	skippedAt
)

// scaler keeps its state among the optimiser's, so that it is saved, resumed, reset and taken over with that.
// A nil scaler is that of a graph which needs none.
type scaler struct {
	state    []int64
	enabled  bool
	greatest int64
	// fed is the scale of the coming run.
	fed *tensor.Tensor
}

// scaled returns what to differentiate, and the scale, which is not wired if no gradient is float16.
func (u *update) scaled(variables []ops.Value) (objective, scale ops.Value) {
	if !passesFloat16(u.loss, variables) {
		return u.loss, ops.Value{}
	}
	s := &scaler{enabled: u.settings.Bool("lossScaling"), greatest: greatestExponent, fed: tensor.Scalar(1.0)}
	if u.loss.Type().DType == tensor.Float16 {
		s.greatest = greatestInFloat16
	}
	first := tensor.Vector(min(firstExponent, s.greatest), 0, 0)
	state := held{id: u.free("lossScaling"), value: first.Clone(), first: first}
	s.state, u.scaler, u.state = tensor.Data[int64](state.value), s, append(u.state, state)
	loss, scale := u.loss.Single(), u.feed("lossScale", s.fed)
	return loss.Mul(scale.Cast(loss.Type().DType)).Named(u.free("scaledLoss")), scale
}

// passesFloat16 reports whether any value between the variables and the loss is float16.
func passesFloat16(loss ops.Value, variables []ops.Value) bool {
	varied := map[*ops.Node]bool{}
	for _, v := range variables {
		varied[v.Node()] = true
	}
	return slices.ContainsFunc(ops.Sort(loss), func(n *ops.Node) bool {
		varied[n] = varied[n] || slices.ContainsFunc(n.Operands(), func(v ops.Value) bool { return varied[v.Node()] })
		return varied[n] && givesFloat16(n)
	})
}

func givesFloat16(n *ops.Node) bool {
	return slices.ContainsFunc(n.Outputs(), func(v ops.Value) bool { return v.Type().DType == tensor.Float16 }) ||
		slices.ContainsFunc(n.Bodies(), func(body *ops.Body) bool { return slices.ContainsFunc(body.Nodes(), givesFloat16) })
}

func (s *scaler) active() bool { return s != nil && s.enabled }

func (s *scaler) exponent() int64 {
	if !s.active() {
		return 0
	}
	return min(max(s.state[exponentAt], leastExponent), s.greatest)
}

func (s *scaler) skipped() int {
	if s == nil {
		return 0
	}
	return int(s.state[skippedAt])
}

func (s *scaler) feed(exponent int64) {
	if s != nil {
		tensor.Data[float64](s.fed)[0] = math.Ldexp(1, int(exponent))
	}
}

// count notes an update that was made, or a step that was skipped.
func (s *scaler) count(skipped bool) {
	switch {
	case !s.active():
	case skipped:
		s.state[exponentAt], s.state[streakAt] = s.exponent()-1, 0
		s.state[skippedAt]++
	case s.state[streakAt]+1 >= growthInterval:
		s.state[exponentAt], s.state[streakAt] = min(s.exponent()+1, s.greatest), 0
	default:
		s.state[streakAt]++
	}
}

// scaleOverflowed tells why a step's gradients are not finite, by running its batch again with no scale, and then with the least.
func (t *Trainer) scaleOverflowed(ctx context.Context, rows []int) (bool, error) {
	s := t.update.scaler
	if !s.active() {
		return false, nil
	}
	for _, exponent := range []int64{0, leastExponent} {
		if exponent >= s.exponent() {
			continue
		}
		s.feed(exponent)
		if _, err := t.active.run(ctx, rows, t.seed()); err != nil {
			return false, err
		}
		if t.unsoundGradient() == "" {
			return true, nil
		}
	}
	return false, nil
}

// LossScale returns what the next step multiplies the loss by, and how many steps have made no update because
// their scaled gradients overflowed. Only a graph with float16 gradients has a scale other than 1.
func (t *Trainer) LossScale() (scale float64, skipped int) {
	return math.Ldexp(1, int(t.update.scaler.exponent())), t.update.scaler.skipped()
}

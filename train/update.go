package train

import (
	"cmp"
	"fmt"
	"math"

	"github.com/gradwire/gradwire/exec"
	"github.com/gradwire/gradwire/grad"
	"github.com/gradwire/gradwire/internal/learn/layer"
	"github.com/gradwire/gradwire/internal/learn/setting"
	"github.com/gradwire/gradwire/model"
	"github.com/gradwire/gradwire/ops"
	"github.com/gradwire/gradwire/tensor"
)

// update is the graph of one step, added to that of the document in training mode.
type update struct {
	measured
	settings setting.Values
	graph    *ops.Graph
	free     func(wanted string) string

	// gradients are unscaled, and at least float32.
	gradients []ops.Value
	// soundness is the sum of all the gradients and rounded masters, which is finite if they are.
	soundness ops.Value
	updates   []exec.Update
	// state is the optimiser's.
	state   []held
	masters []master
	scaler  *scaler
	// The numbers that change from step to step are worked out on the host in float64, as PyTorch does, and fed.
	rate, correction *tensor.Tensor
	scalars          exec.Feeds
}

func newUpdate(w *work, s setting.Values, options Options) (*update, error) {
	m, err := measure(w, true, options.Watch)
	if err != nil {
		return nil, err
	}
	u := &update{
		measured: *m, settings: s, graph: m.loss.Node().Graph(), free: w.doc.FreeIDs(),
		rate: tensor.Scalar(0.0), correction: tensor.Scalar(1.0), scalars: exec.Feeds{},
	}
	u.keepStatistics(stateUpdates(m.checked, m.loss), w.statistics)
	wired := map[*ops.Node]bool{}
	for _, n := range ops.Sort(m.loss) {
		wired[n] = true
	}
	var variables []ops.Value
	var used []held
	for _, p := range w.parameters {
		// One that only inference reads has no gradient.
		if v := m.checked.Top.Resolve(p.id).Output(0); wired[v.Node()] {
			variables, used = append(variables, v), append(used, p)
		}
	}
	w.parameters = used
	objective, scale := u.scaled(variables)
	if u.gradients, err = grad.Of(objective, variables...); err != nil {
		return nil, err
	}
	for i, gradient := range u.gradients {
		if u.gradients[i] = gradient.Single(); scale.Wired() {
			u.gradients[i] = u.gradients[i].Div(scale.Cast(u.gradients[i].Type().DType))
		}
	}
	u.soundness = u.total(u.gradients, func(g ops.Value) ops.Value { return g }).Named(u.free("gradientSum"))
	rate, correction := u.feed("stepSize", u.rate), u.feed("correction", u.correction)
	for i, gradient := range u.clipped() {
		p, dtype := variables[i], gradient.Type().DType
		if p.Type().DType.IsHalf() {
			p = u.addMaster(used[i])
		}
		next := u.project(u.descend(p, gradient, rate.Cast(dtype), correction.Cast(dtype)))
		if options.Project != nil {
			next = options.Project(used[i].name, next)
		}
		if err := next.Err(); err != nil {
			return nil, fmt.Errorf("the update of %q: %w", used[i].name, err)
		}
		if next = u.assign(p, next.Identity()); p != variables[i] {
			u.round(variables[i], next)
		}
	}
	for _, m := range u.masters {
		u.soundness = u.soundness.Add(m.rounded.Single().Sum().Cast(tensor.Float64))
	}
	return u, nil
}

// stateUpdates returns what the nodes under loss store in variables. A batchNormTrain that lists nothing updates its statistics.
func stateUpdates(checked *model.Checked, loss ops.Value) (updates []exec.Update) {
	under := map[*ops.Node]bool{}
	for _, n := range ops.Sort(loss) {
		under[n] = true
	}
	for _, e := range checked.Top.Entries {
		if e.Op == nil {
			continue
		}
		listed := e.Node.Updates
		if listed == nil && e.Node.Op == "batchNormTrain" && under[e.Op] {
			listed = []model.Update{{Output: 1, Input: 3}, {Output: 2, Input: 4}}
		}
		for _, u := range listed {
			// Those of a layer that the loss does not use would need that layer's inputs.
			if u.Input < 0 || u.Input >= len(e.Op.Inputs()) || !under[e.Op] && e.Node.Origin != nil {
				continue
			}
			v := e.Op.Inputs()[u.Input]
			if source := checked.EntryOf(v.Node()); source != nil && source.Node.Op == "variable" && !layer.Trainable(source.Node) {
				updates = append(updates, exec.Update{Variable: v, Next: e.Op.Output(u.Output)})
			}
		}
	}
	return updates
}

func (u *update) feed(name string, value *tensor.Tensor) ops.Value {
	v := u.graph.Input(u.free(name), tensor.Float64)
	u.scalars[v] = value
	return v
}

// schedule sets the fed numbers for a step and its epoch, both counted from 0.
func (u *update) schedule(step, epoch int) {
	s := u.settings
	rate := s.Float("lr")
	if every := s.Int("decayEvery"); every > 0 {
		rate *= math.Pow(s.Float("decayBy"), float64(epoch/every))
	}
	u.scaler.feed(u.scaler.exponent())
	if count := float64(max(step-u.scaler.skipped(), 0) + 1); s.Text("optimizer") != "sgd" {
		rate /= 1 - math.Pow(s.Float("beta1"), count)
		tensor.Data[float64](u.correction)[0] = math.Sqrt(1 - math.Pow(s.Float("beta2"), count))
	}
	tensor.Data[float64](u.rate)[0] = rate
}

// total adds up the elements of what term makes of each value, in float64.
func (u *update) total(values []ops.Value, term func(ops.Value) ops.Value) ops.Value {
	sum := u.graph.Scalar(tensor.Float64, 0)
	for _, v := range values {
		sum = sum.Add(term(v).Sum().Cast(tensor.Float64))
	}
	return sum
}

// wideSquare does not overflow on the large gradients that clipping is for.
func wideSquare(v ops.Value) ops.Value {
	wide := v.Cast(tensor.Float64)
	return wide.Mul(wide)
}

// clipped follows clip_grad_value_ and then clip_grad_norm_.
func (u *update) clipped() []ops.Value {
	gradients := append([]ops.Value{}, u.gradients...)
	if most := u.settings.Float("clipValue"); most > 0 {
		for i, g := range gradients {
			gradients[i] = g.Clip(-most, most)
		}
	}
	if most := u.settings.Float("clipNorm"); most > 0 {
		norm := u.total(gradients, wideSquare).Sqrt().Named(u.free("gradientNorm"))
		share := norm.Scalar(most).Div(norm.AddScalar(1e-6)).MinScalar(1)
		for i, g := range gradients {
			gradients[i] = g.Mul(share.Cast(g.Type().DType))
		}
	}
	return gradients
}

// descend returns p after one step of torch.optim's SGD or Adam.
func (u *update) descend(p, g, rate, correction ops.Value) ops.Value {
	s := u.settings
	if decay := s.Float("weightDecay"); decay > 0 {
		g = g.Add(p.MulScalar(decay))
	}
	if s.Text("optimizer") == "sgd" {
		if momentum := s.Float("momentum"); momentum > 0 {
			velocity := u.carry(p, "velocity", func(old ops.Value) ops.Value { return old.MulScalar(momentum).Add(g) })
			if !s.Bool("nesterov") {
				return p.Sub(velocity.Mul(rate))
			}
			g = g.Add(velocity.MulScalar(momentum))
		}
		return p.Sub(g.Mul(rate))
	}
	beta1, beta2 := s.Float("beta1"), s.Float("beta2")
	mean := u.carry(p, "average", func(old ops.Value) ops.Value { return old.Add(g.Sub(old).MulScalar(1 - beta1)) })
	square := u.carry(p, "square", func(old ops.Value) ops.Value { return old.MulScalar(beta2).Add(g.MulScalar(1 - beta2).Mul(g)) })
	if s.Text("optimizer") == "amsgrad" {
		square = u.carry(p, "greatestSquare", square.Max)
	}
	return p.Sub(mean.Mul(rate).Div(square.Sqrt().Div(correction).AddScalar(s.Float("epsilon"))))
}

// carry adds state that is shaped as p and starts at zero, and returns its next value.
func (u *update) carry(p ops.Value, what string, advance func(old ops.Value) ops.Value) ops.Value {
	state := held{id: u.free(p.Node().Name() + "." + what), value: tensor.Zeros(p.Type().DType, p.Type().Shape...)}
	u.state = append(u.state, state)
	old := u.variable(state)
	return u.assign(old, advance(old))
}

func (u *update) variable(h held) ops.Value {
	return u.graph.Add(ops.Spec{Op: "variable", Name: h.id, Value: h.value, Attrs: ops.Attrs{"dtype": ops.DType(h.value.DType())}}).
		Output(0)
}

func (u *update) assign(variable, next ops.Value) ops.Value {
	next = next.Named(u.free(variable.Node().Name() + ".next"))
	u.updates = append(u.updates, exec.Update{Variable: variable, Next: next})
	return next
}

func (u *update) project(p ops.Value) ops.Value {
	switch bound := u.settings.Float("bound"); u.settings.Text("projection") {
	case "nonnegative":
		return p.Relu()
	case "box":
		return p.Clip(-bound, bound)
	case "ball":
		norm := wideSquare(p).Sum().Sqrt()
		return p.Mul(norm.Scalar(bound).Div(norm.MaxScalar(cmp.Or(bound, 1))).Cast(p.Type().DType))
	}
	return p
}

package grad

import (
	"github.com/gradwire/gradwire/internal/base/registry"
	"github.com/gradwire/gradwire/ops"
)

// Rule says how gradients pass through an op. The zero Rule says that none do, as for lt.
type Rule struct {
	// Backward builds the gradient for each input of n from dy, the gradient for
	// each output. Some of dy may be the zero Value, but never all. It may leave
	// out, or give the zero Value for, an input that gets none.
	Backward func(n *ops.Node, dy []ops.Value) []ops.Value
	// Pointwise says that the op broadcasts its inputs. Backward then gives
	// gradients of the output's shape, and each is summed to its input's for it.
	Pointwise bool
}

var rules = registry.New[Rule]("gradient rule")

// Register gives a registered op its rule. A second rule for one op is an error.
// An op with an Expand needs none.
func Register(op string, rule Rule) error {
	if _, err := ops.Lookup(op); err != nil {
		return err
	}
	return rules.Add(op, rule)
}

// Lookup returns an op's rule.
func Lookup(op string) (Rule, bool) { return rules.Get(op) }

// Rules lists the ops that have a rule.
func Rules() []string { return rules.Names() }

// step is what the rule of an op with one output is written in terms of.
type step struct {
	*ops.Call
	node     *ops.Node
	in       []ops.Value
	x, y, dy ops.Value
}

// like builds op with the attributes of the step's own.
func (s step) like(op string, inputs ...ops.Value) ops.Value {
	return s.node.Graph().Op(op, s.node.Attrs(), inputs...)
}

type values = []ops.Value

func backward(rule func(step) values) func(*ops.Node, values) values {
	return func(n *ops.Node, dy values) values {
		return rule(step{n.Call(), n, n.Inputs(), n.Inputs()[0], n.Output(0), dy[0]})
	}
}

func register(op string, rule func(step) values) {
	registry.Must(Register(op, Rule{Backward: backward(rule)}))
}

// registerFirst is for an op whose first input alone gets a gradient.
func registerFirst(op string, rule func(step) ops.Value) {
	register(op, func(s step) values { return values{rule(s)} })
}

func registerMany(op string, rule func(n *ops.Node, dy values) values) {
	registry.Must(Register(op, Rule{Backward: rule}))
}

func registerFlat(names ...string) {
	for _, op := range names {
		registry.Must(Register(op, Rule{}))
	}
}

// orZeros returns gradient, or zeros of v's type if there is none.
func orZeros(gradient, v ops.Value) ops.Value {
	if gradient.Wired() {
		return gradient
	}
	return v.ZerosLike()
}

// plus adds two gradients, of which either may be missing.
func plus(a, b ops.Value) ops.Value {
	switch {
	case !a.Wired():
		return b
	case !b.Wired():
		return a
	case a.Type().Stack > 0:
		return a.Op("addStacks", nil, b)
	}
	return a.Add(b)
}

package ops

import (
	"errors"
	"fmt"
	"slices"

	"github.com/gradwire/gradwire/internal/base/humanize"
	"github.com/gradwire/gradwire/internal/geom"
	"github.com/gradwire/gradwire/tensor"
)

func init() {
	register(familyControl,
		Def{
			Name:   "while",
			Traits: Loop | Forwards | KeepsFinite,
			Help: "Runs its body while the body's condition is not zero. " +
				"The inputs start the carries, and the outputs are their last values.",
			Aliases: []string{"loop", "for", "scan", "Loop"},
			Inputs:  []Port{{Name: "start", Accepts: AnyValue, Variadic: true}},
			Attrs: []AttrDef{
				{Name: "maxIterations", Kind: IntKind, Default: Int(10_000_000), Help: "more passes than this are an error"},
			},
			Verify: verifyWhile,
			Judge: func(c *Call) (carries []Type, _ error) {
				for _, start := range c.Inputs {
					carries = append(carries, start.Type)
				}
				return carries, nil
			},
			Example: exampleLoop,
		},
		Def{
			Name: "carry", Traits: LoopState | Forwards | KeepsFinite,
			Help:  "In a loop's body, the value of one carry at the start of this pass.",
			Attrs: []AttrDef{{Name: "index", Kind: IntKind, Default: Int(0), Help: "which of the loop's inputs"}},
			Judge: func(c *Call) ([]Type, error) {
				index, carries := c.Int("index"), c.context.Carries
				if index < 0 || index >= len(carries) {
					return nil, fmt.Errorf("there is no carry %d: the loop has %s", index, humanize.Count(len(carries), "input"))
				}
				return carries[index : index+1], nil
			},
			Example: exampleLoop,
		},
		Def{
			Name: "iteration", Traits: LoopState, Help: "In a loop's body, the pass number: an int64 from 0.", Aliases: []string{"counter"},
			Judge:   func(*Call) ([]Type, error) { return []Type{{DType: tensor.Int64}}, nil },
			Example: exampleLoop,
		},
		Def{
			Name:    "case",
			Traits:  Branch | Forwards | KeepsFinite,
			Help:    "Runs only the branch that index chooses. An index out of range gives the fallbacks, or an error if there are none.",
			Aliases: []string{"if", "cond", "switch", "If"},
			Inputs:  []Port{{Name: "index"}, {Name: "fallback", Accepts: AnyValue, Variadic: true, Optional: true}},
			Attrs: []AttrDef{{
				Name: "lazy", Kind: BoolKind, Default: Bool(false),
				Help: "where the index follows from shapes or fed values, the branches that it does not choose may " +
					"differ in type, or be wrong",
			}},
			Verify: func(c *Call) error { return c.Blame(0, verifyOneElement("index", c.Inputs[0].Type)) },
			Judge:  judgeCase,
			Example: func(g *Graph, _ string) Value {
				x := g.sample(3)
				return g.Case(g.Scalar(tensor.Int32, 1), []Value{x},
					func() []Value { return []Value{x.Exp()} },
					func() []Value { return []Value{x.Mul(x)} },
				)[0]
			},
		},
	)
	registerStackOps()
	register(familyControl, predicateDef)
}

func exampleLoop(g *Graph, _ string) Value {
	gain := g.sample()
	return g.For(3, []Value{g.sample(2)}, func(_ Value, carries []Value) []Value {
		return []Value{carries[0].Mul(gain).Sin()}
	})[0]
}

func verifyOneElement(name string, t Type) error {
	if t.Stack > 0 || !geom.Agree(t.Shape.Size(), 1) {
		return fmt.Errorf("the %s must have one element, but it is %v", name, t)
	}
	return nil
}

func verifyWhile(c *Call) error {
	ends := c.context.Bodies[0]
	next, condition := ends[:len(ends)-1], ends[len(ends)-1]
	if len(next) != len(c.Inputs) {
		return fmt.Errorf("has %s, but its body has %s: each carry needs one of each",
			humanize.Count(len(c.Inputs), "input"), humanize.Count(len(next), "output"))
	}
	for i, start := range c.Inputs {
		if !start.Fits(next[i]) {
			return c.blamef(i, "carry %d starts as %v, but a pass makes it %v: a carry must keep its type", i, start.Type, next[i])
		}
	}
	if c.Int("maxIterations") < 0 {
		return errors.New("maxIterations cannot be negative")
	}
	return verifyOneElement("condition", condition)
}

// judgeLazyCase gives the types of the branch that is chosen, if checking can tell
// which, and else those of the last. Choosing one that does not fit them fails the run.
func judgeLazyCase(c *Call) ([]Type, error) {
	branches, known := c.context.Bodies, c.Inputs[0].Known
	if len(known) == 1 && known[0] >= 0 && known[0] < len(branches) {
		branches = branches[known[0] : known[0]+1]
	}
	results := slices.Clone(branches[len(branches)-1])
	if len(results) == 0 {
		return nil, errors.New("the branch that is chosen gives no value")
	}
	for _, types := range branches {
		if slices.EqualFunc(types, results, Type.Fits) {
			for i, t := range types {
				results[i] = results[i].either(t)
			}
		}
	}
	return results, nil
}

func judgeCase(c *Call) ([]Type, error) {
	if c.Bool("lazy") && len(c.Inputs) > 1 {
		return nil, c.blamef(1, "a lazy case has no fallbacks")
	}
	if c.Bool("lazy") && len(c.context.Bodies) > 0 {
		return judgeLazyCase(c)
	}
	var results []Type
	for _, fallback := range c.Inputs[1:] {
		results = append(results, fallback.Type)
	}
	first := "the fallbacks"
	for branch, types := range c.context.Bodies {
		if branch == 0 && len(results) == 0 {
			results, first = append(results, types...), "branch 0"
		}
		if len(types) != len(results) {
			return nil, fmt.Errorf("branch %d gives %s, against %d from %s",
				branch, humanize.Count(len(types), "value"), len(results), first)
		}
		for i, t := range types {
			if !t.Fits(results[i]) {
				return nil, fmt.Errorf("output %d is %v from branch %d, but %v from %s", i, t, branch, results[i], first)
			}
			results[i] = results[i].either(t)
		}
	}
	if len(results) == 0 {
		return nil, errors.New("has no branch or fallback that gives a value")
	}
	return results, nil
}

// While adds a loop, and returns the last values of its carries. pass builds
// the body from the pass number and the carries. A pass first computes only
// what the condition needs; if that is not zero, next replaces the carries.
// attrs may set "maxIterations".
func (g *Graph) While(start []Value, attrs Attrs, pass func(iteration Value, carries []Value) (condition Value, next []Value)) []Value {
	body := g.OpenLoop(typesOf(start))
	carries := make([]Value, len(start))
	for i := range carries {
		carries[i] = g.Op("carry", Attrs{"index": Int(i)})
	}
	body.Close(pass(g.Op("iteration", nil), carries))
	return g.Add(Spec{Op: "while", Inputs: start, Attrs: attrs, Bodies: []*Body{body}}).firstOutputs(len(start))
}

// For adds a loop of count passes, as While does.
func (g *Graph) For(count int, start []Value, pass func(iteration Value, carries []Value) (next []Value)) []Value {
	return g.While(start, Attrs{"maxIterations": Int(max(count, 0))}, func(iteration Value, carries []Value) (Value, []Value) {
		return iteration.Lt(g.Constant(tensor.Scalar(int64(count)))), pass(iteration, carries)
	})
}

// Case adds a choice between branches, each built by a function. Only the one
// that index chooses runs. An index out of range gives fallbacks, which may be nil.
func (g *Graph) Case(index Value, fallbacks []Value, branches ...func() []Value) []Value {
	spec := Spec{Op: "case", Inputs: append([]Value{index}, fallbacks...)}
	count := max(len(fallbacks), 1)
	for _, build := range branches {
		body := g.OpenBranch()
		body.Close(Value{}, build())
		spec.Bodies = append(spec.Bodies, body)
		count = max(count, len(body.outputs))
	}
	return g.Add(spec).firstOutputs(count)
}

package cuda

import (
	"slices"

	"github.com/gradwire/gradwire/exec"
	"github.com/gradwire/gradwire/exec/internal/flow"
	"github.com/gradwire/gradwire/internal/geom"
)

// Optimize fuses chains of pointwise ops, and then has steps read through the transposes, slices and biases before them.
func (d *device) Optimize(steps []*flow.Step) []*flow.Step {
	steps = flow.FuseChains(steps, fusible, func(c *flow.Chain) flow.Recipe { return d.chain(c.Label(), formulaOf(c)) })
	b := &bypass{d: d, users: flow.Users(steps), indexMaps: map[*flow.Value][]indexMap{}}
	for _, s := range steps {
		rewritten := b.rewrite(s) // which may add a step of its own first
		b.done = append(b.done, rewritten)
	}
	return b.done
}

// An integer division stays alone, so that its error names it.
func fusible(s *flow.Step) bool {
	return expressions[s.Op()] != "" && !dividesIntegers(s.Call) && s.Out[0].Shape.Size() > 0
}

// recipe is a step of the device's own making.
type recipe struct {
	d     *device
	label string
	build func(*program)
	// formula is set for a chain.
	formula *formula
}

func (r *recipe) Label() string { return r.label }

func (r *recipe) Prepare() (exec.Kernel, error) { return r.d.prepare(r.build) }

func (d *device) chain(label string, f *formula) *recipe {
	return &recipe{d, label, func(p *program) { p.pointwise(f) }, f}
}

func formulaOf(c *flow.Chain) *formula {
	f, numbers := &formula{shape: c.Shape}, map[*flow.Value]int{}
	for i, v := range c.In {
		numbers[v] = i
		if slices.ContainsFunc(c.Steps, func(s *flow.Step) bool { return slices.Contains(s.In[:arity(s.Op())], v) }) {
			f.loads = append(f.loads, load{view: geom.Dense(v.Shape), dtype: v.DType})
		} else {
			f.loads = append(f.loads, load{unread: true}) // it only gave a shape
		}
	}
	for _, s := range c.Steps {
		t := term{op: s.Op(), dtype: s.Out[0].DType}
		for _, v := range s.In[:arity(t.op)] {
			t.operands = append(t.operands, numbers[v])
		}
		numbers[s.Out[0]], f.terms = len(f.loads)+len(f.terms), append(f.terms, t)
	}
	for _, v := range c.Out {
		f.results = append(f.results, numbers[v])
	}
	return f
}

package flow_test

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/gradwire/gradwire/exec/internal/flow"
	"github.com/gradwire/gradwire/ops"
	"github.com/gradwire/gradwire/tensor"
)

func step(op string, size int, in ...*flow.Value) *flow.Step {
	s := &flow.Step{In: in, Out: []*flow.Value{flow.NewValue(tensor.Float32, size)}}
	if op != "" {
		s.Call = &ops.Call{Def: &ops.Def{Name: op}}
	}
	s.Out[0].Fixed = s.Fixed()
	return s
}

func fuse(steps []*flow.Step) []*flow.Step {
	return flow.FuseChains(steps, func(s *flow.Step) bool { return s.Op() == "add" }, func(c *flow.Chain) flow.Recipe { return c })
}

func TestAChainEndsBeforeTheStepThatReadsIt(t *testing.T) {
	x := step("", 4)
	a := step("add", 4, x.Out[0])
	b := step("add", 4, a.Out[0])
	sum := step("sum", 4, a.Out[0])
	c := step("add", 4, b.Out[0], sum.Out[0])
	d := step("add", 4, c.Out[0])
	d.Out[0].Escapes = true
	fused := fuse([]*flow.Step{x, a, b, sum, c, d})
	if len(fused) != 4 || fused[0] != x || fused[2] != sum {
		t.Fatalf("there are %d steps, or they are out of order", len(fused))
	}
	if !slices.Equal(fused[1].Out, slices.Concat(a.Out, b.Out)) || !slices.Equal(fused[3].In, c.In) || !slices.Equal(fused[3].Out, d.Out) {
		t.Errorf("the chains make %d and %d values", len(fused[1].Out), len(fused[3].Out))
	}
}

func randomSteps(random *rand.Rand) (steps []*flow.Step) {
	others := 1 + random.IntN(40)
	for i := range 120 {
		var in []*flow.Value
		for n := 1 + random.IntN(3); n > 0 && i > 3; n-- {
			in = append(in, steps[i-1-random.IntN(min(i, 1<<random.IntN(5)))].Out[0])
		}
		op, size := "add", 4
		if i == 0 || random.IntN(others) == 0 {
			op, size = []string{"", "sum", "add"}[random.IntN(3)], 1+3*random.IntN(2)
		}
		steps = append(steps, step(op, size, in...))
		steps[i].Out[0].Escapes = random.IntN(6) == 0
		for _, v := range in {
			v.Escapes = v.Escapes || op == ""
		}
	}
	return flow.Prune(steps)
}

func TestFusingKeepsEveryValueBeforeItsUse(t *testing.T) {
	longest := 0
	for seed := range uint64(500) {
		steps := randomSteps(rand.New(rand.NewPCG(seed, 0)))
		made, done := map[*flow.Value]bool{}, map[*flow.Step]int{}
		for _, s := range fuse(steps) {
			members, known := []*flow.Step{s}, slices.Clone(s.In)
			if chain, ok := s.Recipe.(*flow.Chain); ok {
				members, longest = chain.Steps, max(longest, len(chain.Steps))
			}
			if slices.ContainsFunc(s.In, func(v *flow.Value) bool { return !made[v] }) {
				t.Fatalf("seed %d: a step reads a value that has not been made", seed)
			}
			for _, member := range members {
				if slices.ContainsFunc(member.In, func(v *flow.Value) bool { return !slices.Contains(known, v) }) {
					t.Fatalf("seed %d: a chain lacks an input, or is out of order", seed)
				}
				if out := member.Out[0]; !out.Shape.Equal(s.Out[0].Shape) || out.Fixed != s.Fixed() {
					t.Fatalf("seed %d: a chain mixes shapes, or what runs once with what does not", seed)
				}
				known = append(known, member.Out[0])
				done[member]++
			}
			for _, v := range s.Out {
				made[v] = true
			}
		}
		for i, s := range steps {
			if done[s] != 1 || s.Out[0].Escapes && !made[s.Out[0]] {
				t.Fatalf("seed %d: step %d is done %d times, or its result is lost", seed, i, done[s])
			}
		}
	}
	if longest != 32 {
		t.Errorf("the longest chain has %d steps, want 32", longest)
	}
}

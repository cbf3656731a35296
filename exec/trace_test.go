package exec_test

import (
	"slices"
	"testing"
	"time"

	"github.com/gradwire/gradwire/exec"
	"github.com/gradwire/gradwire/exec/cpu"
	"github.com/gradwire/gradwire/internal/test/testgraph"
	"github.com/gradwire/gradwire/ops"
	"github.com/gradwire/gradwire/tensor"
)

// sineless is an accelerator that leaves sin to the host.
type sineless struct{ *watched }

func (s sineless) Supports(op string) bool { return op != "sin" && s.watched.Supports(op) }

func (sineless) Host() exec.Device { return cpu.New(1) }

func TestSpansCoverEveryStepOfEveryPassInOrder(t *testing.T) {
	const passes = 700
	g := ops.NewGraph()
	end := g.While(values{g.Variable("x", tensor.Scalar(1.0))}, nil, func(i ops.Value, v values) (ops.Value, values) {
		return i.Lt(i.Scalar(passes)), values{v[0].Sin().Neg()}
	})[0]
	plan, err := exec.Compile(sineless{newWatched()}, exec.Options{Keep: values{end}, Plain: true})
	testgraph.Must(t, err)
	machine, steps := exec.NewMachine(plan), plan.Steps()
	defer machine.Close()

	seen := map[string][]exec.Activity{}
	var reached time.Duration
	machine.Observe(func(span exec.Span) {
		if span.Start < reached || span.Took < 0 || span.Live <= 0 {
			t.Errorf("%+v follows a span that ended at %v", span, reached)
		}
		label := steps[span.Step].Label
		reached, seen[label] = span.Start+span.Took, append(seen[label], span.Activity)
	})
	rerun(t, machine, nil)

	for label, each := range map[string][]exec.Activity{"neg": {exec.Compute}, "sin": {exec.Download, exec.Compute, exec.Upload}} {
		if want := append([]exec.Activity{exec.Prepare}, slices.Repeat(each, passes)...); !slices.Equal(seen[label], want) {
			t.Errorf("%s has %d spans, not %d, or others than %v", label, len(seen[label]), len(want), each)
		}
	}
	testgraph.Must(t, testgraph.Near(testgraph.Read(t, machine, end), testgraph.Run(t, nil, end)[0]))
}

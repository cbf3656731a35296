package exec_test

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"math"
	"slices"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/gradwire/gradwire/engine"
	"github.com/gradwire/gradwire/exec"
	"github.com/gradwire/gradwire/exec/cpu"
	"github.com/gradwire/gradwire/internal/test/testgraph"
	"github.com/gradwire/gradwire/ops"
	"github.com/gradwire/gradwire/tensor"
)

var (
	firstMixed = flag.Uint64("first", 0, "the seed of the first mixed graph")
	mixedCount = flag.Uint64("graphs", 600, "how many mixed graphs to try")
)

func sameResults(got, want []*tensor.Tensor) error {
	for i := range want {
		if err := testgraph.Near(got[i], want[i]); err != nil {
			return fmt.Errorf("output %d: %w", i, err)
		}
	}
	return nil
}

func TestEveryPlanAgreesOnMixedGraphs(t *testing.T) {
	device, used := cpu.New(2), map[string]bool{}
	for seed := *firstMixed; seed < *firstMixed+*mixedCount; seed++ {
		var want []*tensor.Tensor
		for _, float := range []tensor.DType{tensor.Float64, tensor.Float32} {
			graph := testgraph.NewMixed(seed, float)
			for _, plain := range []bool{true, false} {
				got, err := testgraph.Try(t, engine.Options{Device: device, Plain: plain}, graph.Feeds, graph.Outputs...)
				if want == nil {
					want = got
				}
				if err == nil {
					err = sameResults(got, want)
				}
				if err != nil {
					t.Errorf("seed %d, %v, plain %v: %v", seed, float, plain, err)
				}
			}
			for _, n := range ops.Sort(graph.Outputs...) {
				used[n.Op()] = true
			}
		}
	}
	for _, op := range builtInKernels {
		if !used[op] && *mixedCount >= 600 {
			t.Errorf("no graph has a %s", op)
		}
	}
}

func TestTheOptimisedPlanOverflowsAndWrapsWhereThePlainOneDoes(t *testing.T) {
	device, overflows := cpu.New(2), map[tensor.DType]uint64{}
	for seed := *firstMixed; seed < *firstMixed+*mixedCount/3; seed++ {
		for _, dtype := range testgraph.NarrowTypes {
			graph := testgraph.NewNarrow(seed, dtype)
			want, err := testgraph.Try(t, engine.Options{Device: device, Plain: true}, graph.Feeds, graph.Outputs...)
			testgraph.Must(t, err)
			got, err := testgraph.Try(t, engine.Options{Device: device}, graph.Feeds, graph.Outputs...)
			for i := 0; i < len(want) && err == nil; i++ {
				err = testgraph.Equal(got[i], want[i])
			}
			if err != nil {
				t.Errorf("seed %d, %v: %v", seed, dtype, err)
			}
			if slices.ContainsFunc(want, holdsInfinity) {
				overflows[dtype]++
			}
		}
	}
	for _, dtype := range []tensor.DType{tensor.Float16, tensor.Bfloat16} {
		if *mixedCount >= 600 && overflows[dtype] < *mixedCount/3/10 {
			t.Errorf("only %d graphs in %v end with an infinity", overflows[dtype], dtype)
		}
	}
}

func holdsInfinity(t *tensor.Tensor) bool {
	return slices.ContainsFunc(tensor.Data[float64](t.Cast(tensor.Float64)), func(x float64) bool { return math.IsInf(x, 0) })
}

// builtInKernels is taken before any test registers an op of its own.
var builtInKernels = cpu.Kernels()

// impatient is cancelled once it has been asked so many times, which is often inside a kernel.
type impatient struct {
	context.Context
	left atomic.Int64
}

func (c *impatient) Err() error {
	if c.left.Add(-1) < 0 {
		return context.Canceled
	}
	return nil
}

// runInBursts finishes a run that is cancelled again and again.
func runInBursts(ctx context.Context, machine *exec.Machine, graph testgraph.Mixed, patience int64) ([]*tensor.Tensor, error) {
	err := machine.Start(exec.Run{Feeds: graph.Feeds})
	for going := err == nil; going; going = errors.Is(err, context.Canceled) {
		burst := &impatient{Context: ctx}
		burst.left.Store(patience)
		err, patience = machine.Finish(burst), patience+1
	}
	results := make([]*tensor.Tensor, len(graph.Outputs))
	for i := 0; i < len(results) && err == nil; i++ {
		results[i], err = machine.Value(graph.Outputs[i])
	}
	return results, err
}

func TestMachinesOfOnePlanSurviveCancellationAndChangedData(t *testing.T) {
	device := cpu.New(3)
	for seed := *firstMixed; seed < *firstMixed+*mixedCount/4; seed++ {
		graph := testgraph.NewMixed(seed, tensor.Float32)
		plan, err := exec.Compile(device, exec.Options{Keep: graph.Outputs, Feeds: graph.Feeds})
		testgraph.Must(t, err)
		machines := []*exec.Machine{exec.NewMachine(plan), exec.NewMachine(plan)}
		for round := range 3 {
			// The second round changes nothing, so it finds all that was folded.
			for i := int(seed % 3); round == 2 && i < len(graph.Data); i += 3 {
				data := graph.Data[i]
				if negated := ops.NewGraph().Variable("", data).Neg(); negated.Err() == nil {
					copy(data.Bytes(), testgraph.Run(t, nil, negated)[0].Bytes())
					data.Changed()
				}
			}
			want, err := testgraph.Try(t, engine.Options{Plain: true}, graph.Feeds, graph.Outputs...)
			testgraph.Must(t, err)
			var runs sync.WaitGroup
			for i, machine := range machines {
				runs.Go(func() {
					got, err := runInBursts(t.Context(), machine, graph, int64(1+2*i))
					if err == nil {
						err = sameResults(got, want)
					}
					if err != nil {
						t.Errorf("seed %d, round %d: %v", seed, round, err)
					}
				})
			}
			runs.Wait()
		}
		for _, machine := range machines {
			machine.Close()
		}
	}
}

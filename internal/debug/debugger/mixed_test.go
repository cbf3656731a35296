package debugger

import (
	"errors"
	"flag"
	"fmt"
	"math"
	"slices"
	"testing"

	"github.com/gradwire/gradwire/internal/debug/api"
	"github.com/gradwire/gradwire/internal/debug/lineage"
	"github.com/gradwire/gradwire/internal/test/testgraph"
	"github.com/gradwire/gradwire/model"
	"github.com/gradwire/gradwire/ops"
	"github.com/gradwire/gradwire/tensor"
)

var graphs = flag.Uint64("graphs", 20, "how many random graphs to trace")

// Each graph is given one NaN. No op that only moves elements may be blamed for it, and each that holds it must be traced to it.
func TestANaNIsFollowedThroughRandomGraphs(t *testing.T) {
	for seed := range *graphs {
		mixed := testgraph.NewMixed(seed, tensor.Float32)
		if i := slices.IndexFunc(mixed.Data, func(d *tensor.Tensor) bool { return d.DType().IsFloat() && d.Len() > 0 }); i >= 0 {
			tensor.Data[float32](mixed.Data[i])[mixed.Data[i].Len()/2] = float32(math.NaN())
		}
		doc, err := model.FromGraph(mixed.Outputs...)
		testgraph.Must(t, err)
		for _, optimized := range []bool{false, true} {
			t.Run(fmt.Sprint(seed, optimized), func(t *testing.T) {
				r := open(t, doc, Options{Optimized: optimized}, "")
				if _, err := r.Move(t.Context(), api.Continue); err != nil {
					t.Log("the NaN has ended the run early:", err)
				}
				for _, e := range r.checked.Entries {
					for i, v := range e.Op.Outputs() {
						r.followNaN(api.ValueID{Node: e.ID(), Output: i}, v)
					}
				}
			})
		}
	}
}

func TestTheTimelineKnowsHowLongARunIs(t *testing.T) {
	for seed := range *graphs {
		doc, err := model.FromGraph(testgraph.NewMixed(seed, tensor.Float32).Outputs...)
		testgraph.Must(t, err)
		for _, optimized := range []bool{false, true} {
			r := open(t, doc, Options{Optimized: optimized}, "")
			stop, err := r.Move(t.Context(), api.Continue)
			testgraph.Must(t, err)
			info, err := r.Info(t.Context())
			testgraph.Must(t, err)
			if least, more := info.LeastSteps, info.MoreSteps; stop.Steps < least || !more && stop.Steps != least {
				t.Errorf("seed %d, optimised %v: the run took %d steps, but %d were foreseen (more: %v)",
					seed, optimized, stop.Steps, least, more)
			}
		}
	}
}

func (r rig) followNaN(id api.ValueID, v ops.Value) {
	value, err := r.download(id)
	if err != nil || v.Type().Stack > 0 || firstElement(value, math.IsNaN) < 0 {
		return
	}
	cause, err := r.cause(id)
	testgraph.Must(r.t, err)
	for _, f := range cause.Faults {
		if r.checked.Entry(f.Node).Node.Is(ops.KeepsFinite) && len(f.Fused) == 0 {
			r.t.Errorf("the NaN in %v is blamed on %s: %v", v.Node(), f.Where(), f)
		}
	}
	if r.options.Optimized {
		return
	}
	sources, err := r.Trace(r.t.Context(), id, value.Shape().Index(firstElement(value, math.IsNaN)))
	if errors.Is(err, lineage.ErrNoRule) && v.Node().Op() == "pop" {
		return // from a sum of stacks
	}
	testgraph.Must(r.t, err)
	brings := func(s api.Source) bool {
		return firstElement(tensor.Must(s.Elements.Unpack()), math.IsNaN) >= 0
	}
	if v.Node().Is(ops.KeepsFinite) && !slices.ContainsFunc(sources, brings) {
		r.t.Errorf("the NaN in %v is traced to %+v", v.Node(), sources)
	}
}

// What a type is said to have lost must show in the value, and each cause must give a number that its type cannot hold.
func TestLossesAndCausesHoldInRandomNarrowGraphs(t *testing.T) {
	explained := map[string]int{}
	for seed := range *graphs {
		dtype := []tensor.DType{tensor.Float16, tensor.Bfloat16, tensor.Float16, tensor.Uint8}[seed%4]
		doc, err := model.FromGraph(testgraph.NewNarrow(seed, dtype).Outputs...)
		testgraph.Must(t, err)
		r := open(t, doc, Options{Lean: seed%3 == 0}, "")
		end, err := r.Move(t.Context(), api.Continue)
		if err != nil {
			t.Logf("seed %d: an overflow has ended the run early: %v", seed, err)
		}
		for _, e := range r.checked.Entries {
			id := api.ValueID{Node: e.ID()}
			a, err := r.Inspect(t.Context(), id, api.Query{StatisticsUpTo: math.MaxInt, Losses: true})
			if err != nil || a.Statistics == nil || e.Output(0).Type().Stack > 0 {
				continue
			}
			if s, lost := a.Statistics, a.Losses; lost != nil && (lost.Overflowed > s.Infs+s.NaNs || lost.Underflowed > s.Zeros) {
				t.Errorf("seed %d: %v has %+v, and lost %+v", seed, e.Op, s, lost)
			}
			cause, err := r.cause(id)
			if errors.Is(err, api.ErrFinite) {
				continue
			}
			testgraph.Must(t, err)
			explained[cause.Flaw]++
			for _, f := range slices.Concat(cause.Faults, cause.Zeros) {
				held := f.DType.Float(f.DType.FromFloat(f.Exact))
				if f.Wrapped { // only uint8 is drawn
					held = float64(uint8(int64(f.Exact)))
				}
				if f.Exact != 0 && held != f.Result {
					t.Errorf("seed %d: %s: %v, but that rounds to %v", seed, f.Where(), f, held)
				}
			}
		}
		if stop := r.move(api.Stay); stop.Steps != end.Steps || stop.Furthest != end.Furthest {
			t.Errorf("seed %d: the questions moved the run from %+v to %+v", seed, end, stop)
		}
	}
	if explained["Inf"] == 0 || explained[api.Zero] == 0 || explained[api.Overflow] == 0 {
		t.Errorf("the graphs had too few flaws: %v", explained)
	}
}

package debugger

import (
	"fmt"
	"slices"
	"testing"

	"github.com/gradwire/gradwire/exec"
	"github.com/gradwire/gradwire/exec/cpu"
	"github.com/gradwire/gradwire/internal/test/testgraph"
	"github.com/gradwire/gradwire/model"
	"github.com/gradwire/gradwire/ops"
	"github.com/gradwire/gradwire/tensor"
	"github.com/gradwire/gradwire/train"
)

func TestTheOptimisedPlanIsThatOfARun(t *testing.T) {
	g := ops.NewGraph()
	net := train.NewNet(g)
	x := net.Layer("conv2D", "conv", g.Input("x", tensor.Float32, 2, 3, 8, 8), nil)
	doc, err := net.Document(net.Layer("dropout", "drop", net.Layer("batchNorm", "norm", x, nil), nil))
	testgraph.Must(t, err)
	data := tensor.Zeros(tensor.Float32, 2, 3, 8, 8)
	checked := doc.Check(model.Options{Data: func(n *model.Node) (*tensor.Tensor, error) {
		return map[string]*tensor.Tensor{"x": data}[n.ID], nil
	}})

	prepared := checked.Prepare()
	result, err := prepared.Outputs()[0].Value()
	testgraph.Must(t, err)
	plan, err := exec.Compile(cpu.New(1), exec.Options{Keep: []ops.Value{result}, Feeds: prepared.Feeds})
	testgraph.Must(t, err)
	session, err := Open(checked, Options{Device: cpu.New(1), Optimized: true})
	testgraph.Must(t, err)
	defer session.Close()

	describe := func(sites []site) (steps []string) {
		for _, at := range sites {
			step := at.entry.ID().String()
			for _, e := range at.fused {
				step += fmt.Sprint(" + ", e.ID())
			}
			steps = append(steps, step)
		}
		return steps
	}
	got, want := describe(session.sites), describe(sitesOf(prepared, plan))
	if !slices.Equal(got, want) {
		t.Errorf("the debugger steps\n%q\nand a run\n%q", got, want)
	}
	if slices.ContainsFunc(session.sites, func(at site) bool { return at.entry != nil && at.entry.Node.Is(ops.Branch) }) {
		t.Errorf("the mode is still chosen in the run: %q", got)
	}
}

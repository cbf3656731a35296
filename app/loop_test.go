package app

import (
	"fmt"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/gradwire/gradwire/exec/cpu"
	"github.com/gradwire/gradwire/grad"
	"github.com/gradwire/gradwire/internal/base/registry"
	"github.com/gradwire/gradwire/ops"
	"github.com/gradwire/gradwire/tensor"
)

// With withCube set, the program has an op of its own, as any that calls Main may. Its gradient rule lacks a factor of 3.
const withCube = "GRADWIRE_TEST_WITH_CUBE"

func init() {
	if os.Getenv(withCube) == "" {
		return
	}
	registry.Must(ops.Register(ops.Def{
		Name: "cube", Help: "x × x × x.", Inputs: []ops.Port{{Name: "x", Accepts: ops.Floats}},
		Judge: func(c *ops.Call) ([]ops.Type, error) { return []ops.Type{c.Inputs[0].Type}, nil },
	}))
	registry.Must(cpu.Register("cube", func(_ *ops.Call, _ uint64, in, out []*tensor.Tensor) error {
		for i := range in[0].Len() {
			if cubed := math.Pow(in[0].Float(i), 3); out[0].DType() == tensor.Float32 {
				tensor.Data[float32](out[0])[i] = float32(cubed)
			} else {
				tensor.Data[float64](out[0])[i] = cubed
			}
		}
		return nil
	}))
	registry.Must(grad.Register("cube", grad.Rule{Backward: func(n *ops.Node, dy []ops.Value) []ops.Value {
		return []ops.Value{dy[0].Mul(n.Inputs()[0].PowScalar(2))}
	}}))
}

const sineGraph = `{"format": "gradwire", "version": 1, "nodes": [
	{"id": "x", "op": "variable", "attrs": {"trainable": true}, "value": [0.5, 1]},
	{"id": "gain", "op": "variable", "attrs": {"trainable": true}, "value": 1.5},
	{"id": "scaled", "op": "mul", "inputs": ["x", "gain"]},
	{"id": "wave", "op": "sin", "inputs": ["scaled"]},
	{"id": "total", "op": "sum", "inputs": ["wave"]}], "outputs": ["total"]}`

func writeFile(t *testing.T, name, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

// TestLoopFromASelection wraps, enters, steps and differentiates a loop with real mouse and key events.
func TestLoopFromASelection(t *testing.T) {
	t.Setenv(withCube, "1")
	u := startUser(t, 1280, 720, writeFile(t, "sine.json", sineGraph))
	u.pick("scaled")
	u.Holding("shift", func() { u.clickAt(u.node("wave").Header) })
	at := u.node("wave").Header
	u.RightClick(int(at.X), int(at.Y))
	u.shoot("loop-1-menu")
	u.press("Wrap selection in a loop")
	u.untilShown("replaces x")
	u.Type("3")
	u.shoot("loop-1-asked")
	u.Key("Return")
	u.untilType("loop", "f32[2]")
	if inputs := u.node("loop").Inputs; len(inputs) != 3 {
		t.Fatalf("the loop has %d inputs, want a carry, a spare and the captured gain", len(inputs))
	}
	u.shoot("loop-2-wrapped")

	u.open("loop")
	u.untilType("ghost:gain", "f32[]")
	u.wire("pass", "ghost:", 1)
	u.until("the carry's problem", func(s screen) bool { return strings.Contains(s.Nodes["ghost:"].Message, "must keep its type") })
	u.shoot("loop-3-carry")
	u.wire("wave", "ghost:", 1)

	u.pick("wave")
	u.Key("F9")
	u.press("main graph")
	u.node("total")
	u.Key("F5")
	u.untilStatus("Paused at loop › wave, pass 0")
	u.Key("F5")
	u.untilStatus("Paused at loop › wave, pass 1")
	u.open("scaled")
	u.untilShown(fmt.Sprintf("%.2f", 1.5*math.Sin(1.5)))
	u.shoot("loop-4-paused")
	u.Key("shift+F10")
	u.untilStatus("Paused at loop › scaled, pass 1")
	u.Key("shift+F5")
	u.pick("wave")
	u.Key("F9", "Prior")

	u.press("∇ Gradient")
	u.press("Derive")
	u.untilType("dtotal/dgain", "f32[]")
	u.Key("F5")
	u.untilStatus("Ran ")
	u.open("dtotal/dgain")
	iterated := func(gain float64) (total float64) {
		for _, x := range []float64{0.5, 1} {
			total += math.Sin(gain * math.Sin(gain*math.Sin(gain*x)))
		}
		return total
	}
	u.untilShown(fmt.Sprintf("%.5f", (iterated(1.5+1e-6)-iterated(1.5-1e-6))/2e-6)[:5])
	u.shoot("loop-5-gradient")

	u.add("cube", "cubed", 620, 60)
	u.wire("loop", "cubed", 0)
	u.wire("cubed", "total", 0)
	u.until("the gradient to be stale", func(s screen) bool { return s.Nodes["dtotal/dgain"].Stale })
	u.pick("dtotal/dgain")
	u.shoot("loop-6-stale")
	u.press("Derive again")
	u.until("the gradient to be fresh", func(s screen) bool { return !s.Nodes["dtotal/dgain"].Stale })

	u.Key("ctrl+shift+k")
	u.press("Check")
	u.untilShown("rule of cube disagrees")
	u.shoot("loop-7-gradcheck")
	u.Key("Escape")

	before := len(u.observe().Nodes)
	u.Key("ctrl+o")
	u.untilShown("Open a graph")
	u.shoot("loop-8-open")
	u.submit(writeFile(t, "broken.json", "{\"format\": \"gradwire\",\n\"version\": 1,\n\"nodes\": [}"))
	u.untilShown("line 3")
	u.Key("Return", "ctrl+q")
	u.untilShown("Save your changes?")
	if after := len(u.observe().Nodes); after != before {
		t.Errorf("%d nodes are left of %d after a file failed to open", after, before)
	}
	u.press("Discard")
	waitForExit(t, u)
	if output := u.Output(); output != "" {
		t.Errorf("the program wrote %q", output)
	}
}

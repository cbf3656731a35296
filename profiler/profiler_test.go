package profiler

import (
	"bytes"
	"encoding/json"
	"maps"
	"testing"

	"github.com/gradwire/gradwire/engine"
	"github.com/gradwire/gradwire/exec"
	"github.com/gradwire/gradwire/internal/doctest"
	"github.com/gradwire/gradwire/model"
	"github.com/gradwire/gradwire/ops"
)

func compile(t *testing.T, source string) *exec.Plan {
	t.Helper()
	v, err := doctest.Parse(t, source).Check(model.Options{}).Outputs()[0].Value()
	if err != nil {
		t.Fatal(err)
	}
	plan, err := exec.Compile(engine.Default(), exec.Options{Keep: []ops.Value{v}, Plain: true})
	if err != nil {
		t.Fatal(err)
	}
	return plan
}

func TestProfileCountsTheCallsOfOneRun(t *testing.T) {
	plan := compile(t, `x = weight {"shape": [4, 4]} = 0; n = int = 3; unused = neg x; out loop
		loop = while x; do; v = carry; i = iteration; goOn = lt i n; if goOn
			pick = case i v; do; square = matmul v v; out square; end; do; wave = sin v; out wave; end
			product = matmul pick x; out product
		end`)
	report, err := Profile(t.Context(), plan, exec.Run{}, 3)
	if err != nil {
		t.Fatal(err)
	}
	calls, steps := map[string]int{}, 0
	for _, n := range report.Nodes {
		calls[n.Node.Name()], steps = n.Calls, steps+n.Calls
		if n.Node.Name() == "product" && (n.Operations() != 3*2*4*4*4 || n.Bytes() != 64) {
			t.Errorf("the product takes %v operations and %d bytes", n.Operations(), n.Bytes())
		}
	}
	want := map[string]int{"x": 1, "n": 1, "loop": 1, "i": 4, "goOn": 4, "v": 3, "pick": 3, "square": 1, "wave": 1, "product": 3}
	if !maps.Equal(calls, want) {
		t.Errorf("the calls are %v, want %v", calls, want)
	}

	var text bytes.Buffer
	var trace struct{ TraceEvents []struct{ Name, Ph string } }
	if err := report.WriteTrace(&text); err != nil || json.Unmarshal(text.Bytes(), &trace) != nil || len(trace.TraceEvents) != steps {
		t.Fatalf("%v, or not %d events in %s", err, steps, &text)
	}
	if last := trace.TraceEvents[steps-1]; last.Name != "loop › goOn" || last.Ph != "X" {
		t.Errorf("the last event is %v", last)
	}
}

func TestErrors(t *testing.T) {
	plan := compile(t, "x = int = 0; y = div x x")
	_, err := Profile(t.Context(), plan, exec.Run{}, 1)
	doctest.ExpectError(t, err, `node "y"`)
	_, err = Time(t.Context(), plan, exec.Run{}, 0)
	doctest.ExpectError(t, err, "at least one run")
}

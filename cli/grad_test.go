package cli

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/gradwire/gradwire/grad"
	"github.com/gradwire/gradwire/internal/base/registry"
	"github.com/gradwire/gradwire/ops"
)

const testFamily = "Tests"

func init() {
	registry.Must(ops.Register(ops.Def{
		Name: "badDouble", Family: testFamily, Inputs: []ops.Port{{Name: "x"}},
		Judge:  func(c *ops.Call) ([]ops.Type, error) { return []ops.Type{c.Inputs[0].Type}, nil },
		Expand: func(_ *ops.Call, in []ops.Value) []ops.Value { return []ops.Value{in[0].MulScalar(2)} },
	}))
	registry.Must(grad.Register("badDouble", grad.Rule{Backward: func(_ *ops.Node, dy []ops.Value) []ops.Value { return dy }}))
}

func TestGrad(t *testing.T) {
	workIn(t)
	expect(t, "grad linear.json --of loss -o out.json", outcome{0, "wrote out.json with 1 gradient:\n  dloss/dw", ""})
	expect(t, "run out.json --input x=x.csv --output dloss/dw", outcome{0, "dloss/dw  f32[2,1]\n[[4],\n [6]]", ""})

	expect(t, "grad --json -o cubing.json --of loop cubing.json", outcome{0, `{"outputs":["dloop/dx"]}`, ""})
	expect(t, "grad cubing.json --json --of dloop/dx --wrt x -o cubing.json", outcome{0, `{"outputs":["ddloop/dx/dx"]}`, ""})
	expect(t, "run cubing.json --json --output ddloop/dx/dx", outcome{0, scalar("ddloop/dx/dx", "12"), ""})

	writeGraph(t, "flat.json", "x = weight = 1; y = floor x; z = lt y x; odd = rleu x")
	expect(t, "grad flat.json --json --of z -o out.json", outcome{0, `{"outputs":["dz/dx"]}`, "its gradient is zeros"})
	expect(t, "grad flat.json --json --of z -o out.json", outcome{0, `{"outputs":["dz/dx"]}`, `warning: flat.json: node "odd"`})
}

func TestAStaleGradientIsDerivedAgainBeforeItRuns(t *testing.T) {
	workIn(t)
	writeGraph(t, "g.json", "x = weight = 3; y = neg x")
	expect(t, "grad g.json --json --of y -o g.json", outcome{0, `{"outputs":["dy/dx"]}`, ""})
	writeFile(t, "g.json", strings.Replace(readFile(t, "g.json"), `"neg"`, `"abs"`, 1))
	expect(t, "run g.json --json --output dy/dx", outcome{0, scalar("dy/dx", "1"), "derived again"})
	writeFile(t, "x.csv", "-2.5")
	expect(t, "run g.json --json --output dy/dx --input x=x.csv", outcome{1, "", "the data has shape [1,1]"})
	expect(t, "convert g.json g.onnx", outcome{0, "", "derived again"})
	expect(t, "run g.onnx --json --output dy/dx", outcome{0, scalar("dy/dx", "1"), ""})
	expect(t, "train g.json --loss dy/dx --steps 1 -o trained.json", outcome{1, "", `the gradient of "y" is stale`})
	expect(t, "grad g.json --json --of y -o g.json", outcome{0, `{"outputs":["dy/dx"]}`, ""})
	expect(t, "run g.json --json --output dy/dx", outcome{0, scalar("dy/dx", "1"), ""})
}

func TestAStaleGradientThatCannotBeDerivedAgainIsRefused(t *testing.T) {
	workIn(t)
	writeGraph(t, "g.json", "x = weight = 3; pair = constant = [1, 2]; total = sum pair; y = add x total")
	expect(t, "grad g.json --json --of y -o g.json", outcome{0, `{"outputs":["dy/dx"]}`, ""})
	writeFile(t, "g.json", strings.Replace(readFile(t, "g.json"), `"op": "sum"`, `"op": "abs"`, 1))
	expect(t, "run g.json --json --output dy/dx", outcome{1, "", `the gradient of "y" is stale`})
	expect(t, "run g.json --json --output x", outcome{0, scalar("x", "3"), "stale"})
}

func TestGradcheck(t *testing.T) {
	workIn(t)
	expect(t, "gradcheck linear.json --of loss --wrt y --wrt x --fill random --dim batch=3",
		outcome{0, "y  agrees at 3 elements\nx  agrees at 6 elements", ""})
	if got := gradwire("gradcheck linear.json --of loss --wrt x --fill zeros --dim batch=0 --json"); got.status != 0 ||
		!strings.Contains(got.stdout, `"index":[]`) {
		t.Errorf("got %+v", got)
	}

	writeGraph(t, "bad.json", strings.Replace(cubing, "mul v x", "badDouble v", 1))
	expect(t, "gradcheck bad.json --of loop", outcome{
		1, "x  disagrees: at [] it is 1, but finite differences give 4", "the gradient rule of badDouble disagrees",
	})
	if got := decoded[gradcheckReport](t, "gradcheck bad.json --of loop", 1); got.OK || got.Op != "badDouble" ||
		string(got.Path) != `["loop","next"]` {
		t.Errorf("got %+v", got)
	}
}

// The cases' gradients are PyTorch's, so a failure is a false alarm unless the objective or gradient is not finite.
func TestGradcheckPassesTheSharedCases(t *testing.T) {
	refusals := map[string]string{
		"exp-near-overflow":          "is +Inf, so it has no slope",
		"logSumExp-infinite-element": "is +Inf, so it has no slope",
		"acosh-at-ones":              "is NaN, so it has no slope",
		"atan2-infinite":             "it is NaN, but finite differences give 0",
	}
	var cases string
	for _, name := range []string{"core", "network", "control", "edges"} {
		cases += readFile(t, "../testdata/cases/"+name+".jsonl")
	}
	t.Chdir(t.TempDir())
	checked := 0
	for line := range strings.Lines(cases) {
		var c struct {
			Name, Of string
			Wrt      []string
			Graph    json.RawMessage
		}
		if succeed(t, json.Unmarshal([]byte(line), &c)); c.Of == "" {
			continue
		}
		writeFile(t, "case.json", string(c.Graph))
		got := gradwire(fmt.Sprintf("gradcheck case.json --of %s --wrt %s", c.Of, strings.Join(c.Wrt, " --wrt ")))
		if refusal := refusals[c.Name]; (got.status == 0) != (refusal == "") || !strings.Contains(got.stdout+got.stderr, refusal) {
			t.Errorf("%s: %+v", c.Name, got)
		}
		checked++
	}
	if checked == 0 {
		t.Error("no case has gradients")
	}
}

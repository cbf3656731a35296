package gradcheck

import (
	"context"
	"errors"
	"strings"
	"testing"

	"github.com/gradwire/gradwire/engine"
	"github.com/gradwire/gradwire/grad"
	"github.com/gradwire/gradwire/internal/base/registry"
	"github.com/gradwire/gradwire/internal/test/doctest"
	"github.com/gradwire/gradwire/model"
	"github.com/gradwire/gradwire/ops"
)

const threePasses = "do; v = carry; i = iteration; n = int = 3; go = lt i n; if go;"

func init() {
	register := func(name string, forward, slope func(x ops.Value) ops.Value) {
		registry.Must(ops.Register(ops.Def{
			Name: name, Inputs: []ops.Port{{Name: "x"}},
			Judge:  func(c *ops.Call) ([]ops.Type, error) { return []ops.Type{c.Inputs[0].Type}, nil },
			Expand: func(_ *ops.Call, in []ops.Value) []ops.Value { return []ops.Value{forward(in[0])} },
		}))
		registry.Must(grad.Register(name, grad.Rule{Backward: func(n *ops.Node, dy []ops.Value) []ops.Value {
			return []ops.Value{dy[0].Mul(slope(n.Inputs()[0]))}
		}}))
	}
	register("badSquare", func(x ops.Value) ops.Value { return x.Mul(x) }, func(x ops.Value) ops.Value { return x.MulScalar(2.01) })
	// At 0 its slope is between those on the two sides, as a right rule's is.
	register("badRelu", ops.Value.Relu, func(x ops.Value) ops.Value { return x.GteScalar(0).MulScalar(0.5) })
	register("badAtZero", ops.Value.Abs, func(x ops.Value) ops.Value { return x.Sgn().Add(x.EqScalar(0).MulScalar(5)) })
}

func run(t *testing.T, source string, wrt ...string) (*Report, error) {
	return Check(t.Context(), engine.Default(), 1, doctest.Parse(t, source).Check(model.Options{}), "loss", wrt...)
}

func TestAWrongRuleIsNamed(t *testing.T) {
	const x = "x = weight = [0.5, 1.25];"
	for name, c := range map[string]struct{ source, op, node string }{
		"top level": {x + "a = sin x; b = badSquare a; c = exp b; loss = sum c", "badSquare", "b"},
		"in a loop": {x + "l = while x;" + threePasses + "a = sin v; b = badSquare a; out b; end; loss = sum l", "badSquare",
			"l › b"},
		"in a branch": {x + "k = int = 1; c = case k; do; a = badRelu x; out a; end; do; b = badSquare x; out b; end; " +
			"loss = sum c", "badSquare", "c › b"},
		"in an early pass": {x + "l = while x;" + threePasses +
			"c = case i v; do; b = badSquare v; out b; end; out c; end; loss = sum l", "badSquare", "l › c › b"},
		"at a kink":        {"x = weight = [0, 0]; b = badRelu x; loss = sum b", "badRelu", "b"},
		"only at a kink":   {"x = weight = [0, 1]; b = badAtZero x; loss = sum b", "badAtZero", "b"},
		"beside a jump":    {"x = weight = [1, 2]; b = badSquare x; f = floor x; s = add b f; loss = sum s", "badSquare", "b"},
		"where it is flat": {"x = weight = [0, 0]; b = badSquare x; loss = sum b", "badSquare", "b"},
		"domain's edge": {"x = weight = [0, 0]; b = badRelu x; r = sqrt x; z = stopGradient r; s = add b z; loss = sum s",
			"badRelu", "b"},
		"huge objective": {x + "b = badSquare x; s = sum b; k = constant = 1e14; loss = add s k", "badSquare", "b"},
		"tiny objective": {x + "b = badSquare x; s = sum b; k = constant = 1e-12; loss = mul s k", "badSquare", "b"},
	} {
		t.Run(name, func(t *testing.T) {
			report, err := run(t, c.source)
			if err != nil {
				t.Fatal(err)
			}
			want := "the gradient rule of " + c.op + ` disagrees with finite differences, at node "` + c.node + `"`
			if report.Agrees() || report.Verdict() != want || !strings.HasPrefix(report.Results[0].Summary(), "disagrees") {
				t.Errorf("got %q from %+v", report.Verdict(), report.Results)
			}
		})
	}
}

func TestOnlyGradientsThroughTheWrongRuleFail(t *testing.T) {
	report, err := run(t, "x = weight = 1; y = weight = 0; a = badSquare x; b = relu y; loss = add a b")
	if err != nil || report.Results[0].Agrees || !report.Results[1].Agrees {
		t.Errorf("got %+v, %v", report, err)
	}
}

func TestRightGradientsRaiseNoAlarm(t *testing.T) {
	const x, zeros = "x = weight = [0.5, 1.25, -2];", `x = weight {"shape": [1, 1, 3, 3]} = 0;`
	for name, source := range map[string]string{
		"ties":                   "x = weight = [2, 2, 2]; k = constant = 2; m = max x k; loss = maxElement m",
		"overlapping windows":    zeros + `p = maxpool x {"dims": [2, 2], "stride": [1, 1]}; loss = sum p`,
		"relu and abs at 0":      zeros + "r = relu x; a = abs x; s = add r a; loss = sum s",
		"kinks that cancel":      zeros + "p = relu x; m = neg x; q = relu m; s = sub p q; loss = sum s",
		"jumps":                  zeros + "a = sgn x; b = floor x; c = add a b; s = add c x; loss = sum s",
		"edge of a domain":       zeros + "r = sqrt x; loss = sum r",
		"steep":                  "x = weight = [1e-7, 1e-5]; l = log x; loss = sum l",
		"large elements":         "x = weight = [1e6, 3e9]; s = sin x; loss = sum s",
		"large objective":        x + "k = constant = 1e12; a = exp x; b = add a k; loss = sum b",
		"cancellation":           x + "k = constant = 1e9; a = add x k; b = sub a k; loss = sum b",
		"constant objective":     x + "p = softmax x; loss = sum p",
		"mask":                   `x = weight = [1, "-Infinity", 2]; loss = logSumExp x`,
		"stopGradient":           x + "s = stopGradient x; y = mul s x; loss = sum y",
		"only a stopGradient":    x + "s = stopGradient x; loss = sum s",
		"stopGradient in a loop": x + "l = while x;" + threePasses + "s = stopGradient v; y = mul s v; out y; end; loss = sum l",
		"dropout in a loop": `x = weight {"shape": [100]} = 1; l = while x;` + threePasses +
			"d = dropout v; y = tanh d; out y; end; loss = sum l",
		"loop at its limit": "x = weight = 2; k = constant = 16; loss = while x; do; v = carry; go = lt v k; y = mul v v; if go; " +
			"out y; end",
		"variable in a body": "w = weight = 5; loss = while w;" + threePasses + "w = weight = 2; y = mul v w; out y; end",
		"empty":              `x = weight {"shape": [0]} = 0; loss = sum x`,
		"casts":              x + `a = cast x {"dtype": "float64"}; b = sin a; c = cast b; loss = sum c`,
	} {
		t.Run(name, func(t *testing.T) {
			if report, err := run(t, source); err != nil || !report.Agrees() || report.Culprit != nil || len(report.Results) == 0 {
				t.Errorf("got %+v, %v", report, err)
			}
		})
	}
}

// Where the whole graph leaves doubt each op is checked alone, so every one must pass that.
func TestNoBuiltInOpIsBlamed(t *testing.T) {
	for _, def := range ops.Defs() {
		if def.Example == nil {
			continue
		}
		out := def.Example(ops.NewGraph(), def.Name)
		if !ops.Floats.Has(out.Type()) {
			continue
		}
		doc, err := model.FromGraph(out.Sum().MulScalar(0).Named("loss"))
		if err != nil {
			t.Fatal(err)
		}
		report, err := Check(t.Context(), engine.Default(), 1, doc.Check(model.Options{}), "loss")
		if err != nil && !strings.Contains(err.Error(), "reaches no trainable variable") || err == nil && !report.Agrees() {
			t.Errorf("%s: got %+v, %v", def.Name, report, err)
		}
	}
}

func TestAResultHoldsTheSlopeOfAnyFloatNode(t *testing.T) {
	report, err := run(t, "x = constant = 1; y = add x x; c = constant = 3; loss = pow y c", "y")
	if err != nil {
		t.Fatal(err)
	}
	r := report.Results[0]
	doctest.Values{r.Wrt: {r.Derived, r.Numeric, float64(r.Checked), float64(r.Kinks)}}.Expect(t, doctest.Values{"y": {12, 12, 1, 0}})
}

func TestANaNFromASideThatIsNotChosenFailsWithNoCulprit(t *testing.T) {
	report, err := run(t, "x = weight = -1; zero = constant = 0; up = gt x zero; r = sqrt x; loss = where up r x")
	if err != nil || report.Agrees() || report.Culprit != nil || !strings.Contains(report.Verdict(), "not chosen") {
		t.Errorf("got %+v, %v", report, err)
	}
}

func TestErrors(t *testing.T) {
	_, err := run(t, "x = weight = -1; loss = log x")
	doctest.ExpectError(t, err, "is NaN")
	_, err = run(t, "x = weight; loss = log x")
	doctest.ExpectError(t, err, "was not fed")

	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	checked := doctest.Parse(t, "x = weight = 1; loss = log x").Check(model.Options{})
	if _, err = Check(ctx, engine.Default(), 0, checked, "loss"); !errors.Is(err, context.Canceled) {
		t.Errorf("cancelling gave %v", err)
	}
}

func TestAGraphInAHalfTypeIsCheckedInFloat64(t *testing.T) {
	for _, dtype := range []string{"float16", "bfloat16"} {
		x := `x = variable {"trainable": true, "dtype": "` + dtype + `"} = [0.3, 1.7]; w = cast x {"dtype": "float32"};
			q = cast w {"dtype": "float8e4m3fn"}; r = cast q {"dtype": "` + dtype + `"}; a = gelu x; b = mul a r;`
		report, err := run(t, x+"loss = mean b")
		if err != nil || !report.Agrees() || len(report.Notes) != 1 || !strings.HasSuffix(report.Notes[0], " in "+dtype) {
			t.Errorf("in %s, got %+v, %v", dtype, report, err)
		}
		if report, err = run(t, x+"c = badSquare b; loss = mean c"); err != nil || report.Culprit == nil || report.Culprit.Node.ID != "c" {
			t.Errorf("in %s with a wrong rule, got %+v, %v", dtype, report, err)
		}
	}
}

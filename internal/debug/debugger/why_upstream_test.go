package debugger

import (
	"errors"
	"strings"
	"testing"

	"github.com/gradwire/gradwire/internal/debug/api"
	"github.com/gradwire/gradwire/internal/test/doctest"
	"github.com/gradwire/gradwire/internal/test/testgraph"
	"github.com/gradwire/gradwire/model"
)

const absorbed = `x = constant:f16 = [2, 300]; s = mul x x; q = div x s; one = constant:f16 = 1; y = add q one`

func TestWhyNamesWhatFedAFiniteValue(t *testing.T) {
	for source, want := range map[string]string{
		absorbed: "s: mul of 300 and 300 at [1] gives 90,000, and float16 ends at 65,504; q: div of 300 and +Inf at [1] gives 0; s q y",
		`x = constant:f16 = 300; n = int = 1; l = while x
			do; v = carry; i = iteration; goOn = lt i n; if goOn; s = mul v v; h = tanh s; out h; end
			y = neg l`: "s, pass 0: mul of 300 and 300 gives 90,000, and float16 ends at 65,504; s h l y",
		`a = constant:u8 = [9, 3]; b = constant:u8 = 9; d = sub a b; y = div d b`: "d: sub of 3 and 9 at [1] gives -6, " +
			"which wraps to 250, since uint8 ends at 0; d y",
		`a = constant:u8 = 16; y = mul a a`: "y: mul of 16 and 16 gives 256, which wraps to 0, since uint8 ends at 255; y",
	} {
		for _, options := range []Options{{}, {Lean: true}, {Budget: 1}} {
			r := finished(t, doctest.Parse(t, typed(source)), options)
			if got := r.why("y"); got != want {
				t.Errorf("%s\n got %s\nwant %s", source, got, want)
			}
			r.play("stay end")
		}
	}
}

func TestWhatFedOtherElementsIsNotBlamed(t *testing.T) {
	for _, source := range []string{
		absorbed, `a = constant:u8 = [9, 3]; b = constant:u8 = 9; d = sub a b; y = div d b`,
		`x = constant = [0, 1]; mask = log x; y = tanh mask`,
	} {
		r := finished(t, doctest.Parse(t, typed(source)), Options{})
		if cause, err := r.Why(t.Context(), []api.ValueID{r.v("y")}, []int{0}); !errors.Is(err, api.ErrFinite) {
			t.Errorf("%s gave %+v, %v", source, cause, err)
		}
	}
}

// withOrigins makes each of some nodes, and those whose ids begin with its own and "/", an imported operator of the type given.
// With no type, the node is only a value of the model.
func withOrigins(t *testing.T, source string, operators map[string]string) *model.Document {
	doc := doctest.Parse(t, typed(source))
	doc.Walk(func(n *model.Node) {
		id, _, inner := strings.Cut(n.ID, "/")
		if operator, listed := operators[id]; listed {
			if n.Group, n.Origin = operator, (&model.Origin{Operator: operator}); !inner {
				n.Origin.Elements = []string{"float32"}
			}
		}
	})
	return doc
}

func TestWhyFindsWhatWasQuantisedAway(t *testing.T) {
	r := finished(t, withOrigins(t, `x = constant = [0.25, -0.125]; s = constant = 1; z = constant:u8 = 128
		q/div = div x s; q/round = round q/div; q/z = cast z to:f32; q/add = add q/round q/z; q = cast q/add to:u8;
		y/q = cast q to:f32; y/z = cast z to:f32; y/sub = sub y/q y/z; y = mul y/sub s; out1 = neg y`,
		map[string]string{"q": "QuantizeLinear", "y": "DequantizeLinear"}), Options{})
	const fault = "q: QuantizeLinear of 0.25 and 1 at [0] gives 0.25 of a step, which rounds to the zero point; "
	for id, path := range map[string]string{"q": "q", "y": "q y", "out1": "q y out1"} {
		if got := r.why(id); got != fault+path {
			t.Errorf("why %s gave %s", id, got)
		}
	}
}

func TestALoopIsNamedAsTheModelNamesIt(t *testing.T) {
	doc := withOrigins(t, `x = constant:f16 = 300; n = int = 1; last/while = while x x
		do; v = carry; total = carry {"index": 1}; i = iteration; goOn = lt i n; if goOn
		s/wide = cast v to:f32; s/mul = mul s/wide s/wide; s = cast s/mul to:f16; gather = add total s; out s gather; end
		last = identity last/while; all = identity last/while:1; y = neg all`,
		map[string]string{"last": "Loop", "all": "Loop", "s": "Pow", "v": ""})
	r := open(t, doc, Options{}, "nan")
	if got := r.move(api.Continue).Where(); got != "after last › s = Pow(v), pass 0" {
		t.Errorf("it stopped %s", got)
	}
	r.play("continue end")
	cause, err := r.cause(r.v("y"))
	testgraph.Must(t, err)
	if got := cause.Faults[0].Where() + "; " + cause.PathText(); got != "last › s, pass 0; last › s → all → y" {
		t.Error(got)
	}
}

func TestAStopInsideAnOperatorNamesIt(t *testing.T) {
	r := open(t, imported(t, "ReduceL2", `x = constant = [1, 2e19]; y/mul = mul x x; y/sum = sum y/mul; y = sqrt y/sum`), Options{}, "nan")
	if got := r.move(api.Continue).Where(); got != "inside y = ReduceL2(x)" {
		t.Errorf("it stopped %s", got)
	}
}

func TestBothEndsOfARangeCanBePassed(t *testing.T) {
	r := finished(t, doctest.Parse(t, typed(`x = constant = [-300, 0, 200]; y = cast x to:i8;`)), Options{})
	a, err := r.Inspect(t.Context(), r.v("y"), api.Query{Losses: true})
	if testgraph.Must(t, err); !a.Losses.Below || !a.Losses.Above {
		t.Errorf("it lost %+v", a.Losses)
	}
}

package debugger

import (
	"fmt"
	"math"
	"testing"

	"github.com/gradwire/gradwire/internal/debug/api"
	"github.com/gradwire/gradwire/internal/test/doctest"
	"github.com/gradwire/gradwire/internal/test/testgraph"
	"github.com/gradwire/gradwire/model"
	"github.com/gradwire/gradwire/ops"
	"github.com/gradwire/gradwire/tensor"
)

func compared(t *testing.T, source string, against api.Reference, earlier Subject) *api.Comparison {
	r := open(t, doctest.Parse(t, source), Options{Earlier: func(string) Subject { return earlier }}, "")
	report, err := r.Compare(t.Context(), against, api.DefaultTolerance)
	testgraph.Must(t, err)
	return report
}

func inPrecision(t *testing.T, name, source string) *api.Comparison {
	return compared(t, source, api.Reference{Kind: api.Precision, Name: name}, Subject{})
}

func whereIs(d *api.Difference) string {
	if d == nil {
		return "none"
	}
	return fmt.Sprint(d.Node.Name, d.Passes, d.Index)
}

func TestRoundingNamesTheFirstOverflow(t *testing.T) {
	const source = `x = constant = [1, 4]; n = int = 20; l = while x
		do; v = carry; i = iteration; goOn = lt i n; if goOn; next = add v v; out next; end`
	for want, name := range map[string]string{"next[13] [1]": "float16", "none": "bfloat16"} {
		report := inPrecision(t, name, source)
		if whereIs(report.Overflow) != want || whereIs(report.First) != want {
			t.Errorf("the overflow is %s and the first to differ %s, want %s", whereIs(report.Overflow), whereIs(report.First), want)
		}
	}
}

func TestRunsThatPartInALoopMeetAfterIt(t *testing.T) {
	report := inPrecision(t, "float64", `one = constant = 1; half = constant = 0.5; l = while one
		do; v = carry; sum = add one v; goOn = gt sum one; if goOn; next = mul v half; out next; end; y = log l`)
	last := report.Nodes[len(report.Nodes)-1]
	if whereIs(report.First) != "goOn[24] []" || report.Parted.Name != "l" ||
		last.Node.Name != "y" || math.Abs(last.Error-29*math.Ln2) > 1e-4 {
		t.Errorf("the first is %s, and the last %+v", whereIs(report.First), last)
	}
}

func TestRandomOpsAndNonFiniteValuesAgreeInFloat64(t *testing.T) {
	report := inPrecision(t, "float64", `a = normal {"shape": [99]}; b = uniform {"shape": [99]}; c = dropout a
		d = sqrt c; e = constant = "Infinity"`)
	if report.First != nil || len(report.Nodes) != 5 {
		t.Errorf("got %+v", report)
	}
}

func TestAnEarlierRunOfAnotherGraph(t *testing.T) {
	earlier := start(t, "x = constant = [1, 2]; a = neg x; b = abs a; y = exp b", "").subject
	for source, want := range map[string]string{
		"x = constant = [1, 2]; a = neg x; extra = neg a; b = relu extra; y = exp b": "none",
		"x = constant = [1, 2]; a = neg x; b = max a a; y = exp b":                   "b[] [1]",
		"x = constant = [1, 2, 3]; a = neg x":                                        "x[] []",
	} {
		report := compared(t, source, api.Reference{Kind: api.EarlierRun}, earlier)
		if whereIs(report.First) != want {
			t.Errorf("%s: the first is %s, want %s", source, whereIs(report.First), want)
		}
	}
}

func TestAnImportedOperatorIsRoundedOnce(t *testing.T) {
	// The squares are beyond float16, but 500 is exact in it. The norm of 1 and 1 is rounded, and the next node gets that.
	for x, want := range map[string]string{"[300, 400]": "[x 0 y 0 z 0]", "[1, 1]": "[x 0 y 0.000151 z 0.000151]"} {
		doc := imported(t, "ReduceL2", "x = constant = "+x+"; y/mul = mul x x; y/sum = sum y/mul; y = sqrt y/sum; z = neg y")
		report, err := open(t, doc, Options{}, "").Compare(t.Context(), api.Reference{Name: "float16"}, api.DefaultTolerance)
		testgraph.Must(t, err)
		var got []string
		for _, d := range report.Nodes {
			got = append(got, fmt.Sprintf("%s %.3g", d.Title(), d.Error))
		}
		if fmt.Sprint(got) != want || report.Overflow != nil {
			t.Errorf("for %s the errors are %v, and the overflow is %s", x, got, whereIs(report.Overflow))
		}
	}
}

func TestAHalfGraphIsHeldAgainstFloat32(t *testing.T) {
	const source = `x = constant:f16 = [1, 256]; y = mul x x; z = sub y y`
	for name, want := range map[string]string{"float16": "y[] [1]", "bfloat16": "none"} {
		if report := inPrecision(t, name, typed(source)); whereIs(report.Overflow) != want || whereIs(report.First) != want {
			t.Errorf("in %s the overflow is %s and the first to differ %s", name, whereIs(report.Overflow), whereIs(report.First))
		}
	}
}

func TestRandomGraphsCanBeRetyped(t *testing.T) {
	for seed := range *graphs {
		doc, err := model.FromGraph(testgraph.NewMixed(seed, tensor.Float32).Outputs...)
		testgraph.Must(t, err)
		r := open(t, doc, Options{}, "")
		narrow, err := r.subject.rewritten(narrowing(r.operators, tensor.Bfloat16).body)
		testgraph.Must(t, err)
		for _, e := range r.checked.Entries {
			got := narrow.Checked.Entry(e.ID()).Output(0).Type().DType
			if e.Output(0).Type().DType == tensor.Float32 && !e.Node.Is(ops.Source) && got != tensor.Bfloat16 {
				t.Errorf("seed %d: %v is in %v", seed, e.Op, got)
			}
		}
	}
}

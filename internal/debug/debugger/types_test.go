package debugger

import (
	"errors"
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/gradwire/gradwire/internal/debug/api"
	"github.com/gradwire/gradwire/internal/test/doctest"
	"github.com/gradwire/gradwire/internal/test/testgraph"
	"github.com/gradwire/gradwire/model"
	"github.com/gradwire/gradwire/tensor"
)

// typed spells out each "constant:TYPE" of a source.
func typed(source string) string {
	for _, dtype := range tensor.DTypes() {
		source = strings.ReplaceAll(source, "constant:"+dtype.Short()+" ", `constant {"dtype": "`+dtype.String()+`"} `)
		source = strings.ReplaceAll(source, " to:"+dtype.Short()+";", ` {"dtype": "`+dtype.String()+`"};`)
	}
	return source
}

func finished(t *testing.T, doc *model.Document, options Options) rig {
	r := open(t, doc, options, "")
	r.move(api.Continue)
	return r
}

func TestEveryTypeIsReadSetTestedTracedAndCompared(t *testing.T) {
	for _, dtype := range tensor.DTypes() {
		low, high := "0", "1"
		switch dtype {
		case tensor.Float8E8M0:
			low = "0.5"
		case tensor.Bool:
			low, high = "false", "true"
		case tensor.String:
			low, high = `"Ant"`, `"Bee and wasp"`
		}
		source := fmt.Sprintf(`x = constant {"dtype": %q} = [[%s, %[2]s], [%s, %[2]s]]; y = transpose x; z = identity y`, dtype, low, high)
		bound := strings.Replace(high, "true", "1", 1)
		r := start(t, source, "")
		testgraph.Must(t, r.SetBreakpoints(t.Context(), api.Breakpoints{List: []api.Breakpoint{
			{Node: r.id("y"), Condition: "value[0, 1] == " + bound}, {Node: r.id("x"), Condition: "value[0, 1] == " + bound},
		}}))
		r.play("continue y+")
		sources, err := r.Trace(t.Context(), r.v("y"), []int{0, 1})
		testgraph.Must(t, err)
		_, err = r.SetElement(t.Context(), r.v("y"), []int{1, 1}, sources[0].Elements)
		testgraph.Must(t, err)
		r.play("continue end")
		z := r.read("z")
		got := fmt.Sprint(z.DType(), api.ElementText(z, 0), " ", api.ElementText(z, 1), " ", api.ElementText(z, 2),
			" ", api.ElementText(z, 3))
		if want := fmt.Sprint(dtype, low, " ", high, " ", low, " ", high); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
		a, err := r.Inspect(t.Context(), r.v("z"), api.Query{StatisticsUpTo: 4, Losses: true})
		if testgraph.Must(t, err); dtype != tensor.String && (a.Statistics.MinText != low || a.Statistics.MaxText != high) {
			t.Errorf("%v: the statistics are %+v", dtype, a.Statistics)
		}
		sources[0].Elements.Shape = nil
		_, err = r.Set(t.Context(), r.v("z"), sources[0].Elements)
		if testgraph.Must(t, err); api.ElementText(r.read("z"), 2) != high {
			t.Errorf("%v: z was set to %v", dtype, r.read("z"))
		}
		for _, against := range []api.Reference{{Name: "float64"}, {Name: "bfloat16"}, {Kind: api.OptimizedPlan}} {
			if report, err := r.Compare(t.Context(), against, api.Tolerance{}); err != nil || report.First != nil ||
				len(report.Nodes) == 0 {
				t.Errorf("%v against %v: %+v, %v", dtype, against, report, err)
			}
		}
	}
}

func TestStringsCrossOnlyAsText(t *testing.T) {
	const source = `x = constant:str = ["cat", "dog", "cat"]; y = identity x`
	r := finished(t, doctest.Parse(t, typed(source)), Options{})
	a, err := r.Inspect(t.Context(), r.v("y"), api.Query{Summary: true, StatisticsUpTo: 3, Runs: []api.Run{{Start: 1, Count: 2}}})
	testgraph.Must(t, err)
	if fmt.Sprint(a.Elements.Texts, a.Summary) != "[dog cat] 2 different texts" || a.Elements.Bytes != nil ||
		!math.IsNaN(a.Summary.Max) || a.Statistics.Max != 0 || r.changes()[1].Preview != nil {
		t.Errorf("got %+v", a)
	}
	_, err = r.Inspect(t.Context(), r.v("y"), api.Query{Stretches: 1})
	testgraph.WantError(t, err, "cannot be drawn")
	err = r.SetBreakpoints(t.Context(), api.Breakpoints{List: []api.Breakpoint{{Node: r.id("y"), Condition: "max > 1"}}})
	testgraph.WantError(t, err, "holds strings")
	report := compared(t, typed(strings.Replace(source, "dog", "eel", 1)), api.Reference{Kind: api.EarlierRun}, r.subject)
	if got := report.First.String(); got != `has "eel" at [1], and the reference "dog"` {
		t.Error(got)
	}
}

func TestConditionsAreReadInTheValuesType(t *testing.T) {
	const source = `h = constant:f16 = [0.1]; n = constant:u64 = [18446744073709551614]`
	for breakpoints, script := range map[string]string{
		"h if value == 0.1": "continue h+", "h if max > 0.1": "continue end", "h if value < 1e9": "continue h+",
		"n if value == 18446744073709551615": "continue end", "n if value < 18446744073709551615": "continue n+",
	} {
		start(t, typed(source), breakpoints).play(script)
	}
}

func TestLimitsSayWhatATypeLost(t *testing.T) {
	for source, want := range map[string]string{
		`x = constant:f16 = [312.5, 2, 0.0001, "Infinity", 0]; y = mul x x`: "Needs 97,656, and float16 ends at 65,504: " +
			"20% overflowed, 20% underflowed to zero, 20% infinite, 20% zero",
		`x = constant:f16 = [-8, 0.002]; y = mul x x`: "Reaches 64, and float16 ends at 65,504: " +
			"nothing lost here, 50% subnormal",
		`x = constant:bf16 = [1, 1e30]; y = mul x x`:                 "Needs 1.001e60, and bfloat16 ends at 3.39e38: 50% overflowed",
		`a = constant:u8 = [3, 9]; b = constant:u8 = 9; y = sub a b`: "Needs -6, and uint8 ends at 0: 50% wrapped",
		`x = constant = [1, 300, 127, -2]; y = cast x to:i8;`:        "Needs 300, and int8 ends at 127: 25% saturated",
		`x = constant = [1, 500]; y = cast x to:f8e4m3;`:             "Needs 500, and float8e4m3fn ends at 448: 50% overflowed",
		`y = constant:f16 = [1, 1e-8]`:                               "Reaches 1, and float16 ends at 65,504: 50% underflowed to zero",
		`x = constant:i4 = [7, -1]; y = identity x`:                  "Reaches 7, and int4 ends at 7: 50% at the limit",
		`x = constant:f16 = 100; n = int = 1; l = while x
			do; v = carry; i = iteration; goOn = lte i n; if goOn; y = mul v v; out y; end`: "Needs 100,000,000, " +
			"and float16 ends at 65,504: 100% overflowed",
	} {
		for _, options := range []Options{{}, {Lean: true}} {
			r := finished(t, doctest.Parse(t, typed(source)), options)
			a, err := r.Inspect(t.Context(), r.v("y"), api.Query{StatisticsUpTo: 9, Losses: true})
			testgraph.Must(t, err)
			limits := api.Limits{DType: a.DType, Statistics: a.Statistics, Losses: a.Losses}
			if got := limits.Reach() + ": " + limits.Shares(); got != want {
				t.Errorf("%s\n got %s\nwant %s", source, got, want)
			}
		}
	}
}

// wholeCause adds the lost zeros to what why gives.
func (r rig) wholeCause(id string) string {
	text := r.why(id)
	cause, _ := r.cause(r.v(id))
	for _, f := range cause.Zeros {
		text += fmt.Sprintf(" | %s: %v", f.Node.Name, f)
	}
	return text
}

func TestWhySpeaksInTheTypesTerms(t *testing.T) {
	const least = "float16 has nothing between 0 and 5.96e-8"
	for source, want := range map[string]string{
		`x = constant:f16 = [1, 312.5]; y = mul x x`: "y: mul of 312.5 and 312.5 at [1] gives 97,656, and float16 ends at 65,504; y",
		`x = constant = 100; y = exp x`:              "y: exp of 100 gives 2.688e43, and float32 ends at 3.403e38; y",
		`x = constant = -500; y = cast x to:f8e4m3;`: "y: cast of -500 gives NaN, since float8e4m3fn ends at -448; y",
		`x = constant:f16 = 300; s = mul x x; q = div x s; y = neg q`: "s: mul of 300 and 300 gives 90,000, and float16 ends at 65,504; " +
			"q: div of 300 and +Inf gives 0; s q y",
		`x = constant:f16 = 0.0001; s = mul x x; y = neg s`: "s: mul of 0.0001 and 0.0001 gives 1e-8, and " + least + "; s y",
		`x = constant:f16 = [0, 1]; eps = constant:f16 = 1e-8; safe = add x eps; y = div x safe`: "y: div of 0 and 0 at [0] gives NaN; y" +
			" | eps: its 1e-8 became 0, since " + least,
		`x = constant:f16 = [0, 1]; eps = constant:f16 = 0; safe = add x eps; y = log safe`: "y: log of 0 at [0] gives -Inf; y" +
			" | eps: it is 0, as is any epsilon too small for its type: " + least,
		`x = constant:f16 = [0, 1]; wide = constant = 1e-12; eps = cast wide to:f16;
			safe = max x eps; y = log safe`: "y: log of 0 at [0] " +
			"gives -Inf; y | eps: cast of 1e-12 gives 0, since " + least,
		`x = constant:f16 = 20; n = int = 4; l = while x x
			do; v = carry; w = carry {"index": 1}; i = iteration; goOn = lt i n; if goOn; s = mul v v; q = div w s; out s q; end
			y = neg l:1`: "s, pass 1: mul of 400 and 400 gives 160,000, and float16 ends at 65,504; " +
			"q, pass 1: div of 0.04999 and +Inf gives 0; s q w l y",
	} {
		for _, options := range []Options{{}, {Lean: true}, {Budget: 1}} {
			r := finished(t, doctest.Parse(t, typed(source)), options)
			if got := r.wholeCause("y"); got != want {
				t.Errorf("%s\n got %s\nwant %s", source, got, want)
			}
			r.play("stay end")
		}
	}
}

func TestTheOptimizedPlanSaysThatItCannotFollowZeros(t *testing.T) {
	r := finished(t, doctest.Parse(t, typed(`x = variable {"dtype": "float16"} = 300; s = mul x x; y = div x s`)), Options{Optimized: true})
	_, err := r.cause(r.v("y"))
	testgraph.WantError(t, err, "step the plain plan")
}

func TestOrdinaryZerosHaveNoCause(t *testing.T) {
	for _, source := range []string{
		`x = constant:f16 = [-1, -2]; y = relu x`, `x = constant:f16 = [0, 0]; y = neg x`, `x = constant:f16 = [1, 0.0001]; y = mul x x`,
		`x = constant = "-Infinity"; y = exp x`, `x = constant:str = ""; y = identity x`,
	} {
		r := finished(t, doctest.Parse(t, typed(source)), Options{})
		if cause, err := r.cause(r.v("y")); !errors.Is(err, api.ErrFinite) {
			t.Errorf("%s gave %+v, %v", source, cause, err)
		}
	}
}

// imported gives y, and the nodes whose ids begin with "y/", the origin of one operator.
func imported(t *testing.T, operator, source string) *model.Document {
	doc := doctest.Parse(t, typed(source))
	for _, n := range doc.Nodes {
		if n.ID == "y" {
			n.Group, n.Origin = operator, &model.Origin{Operator: operator, Elements: []string{"float16"}}
		} else if strings.HasPrefix(n.ID, "y/") {
			n.Group, n.Origin = operator, &model.Origin{Operator: operator}
		}
	}
	return doc
}

func TestWhyReportsAtTheImportedOperator(t *testing.T) {
	const gemm = `x = constant:f16 = [[1, 2], [3, 300]]; w = constant:f16 = [[1], [250]]; b = constant:f16 = [7]
		y/x = cast x to:f32; y/w = cast w to:f32; y/b = cast b to:f32;
		y/p = matmul y/x y/w; y/add = add y/p y/b; y = cast y/add to:f16; z = neg y`
	const norm = `x = constant = [1, 2e19]; y/mul = mul x x; y/sum = sum y/mul; y = sqrt y/sum; z = neg y`
	for _, c := range []struct{ operator, source, want, inputs string }{
		{
			"Gemm", gemm, "y: Gemm of x (up to 300), w (up to 250) and b (7) at [1, 0] gives 75,010, and float16 ends at 65,504; y z",
			"x w b",
		},
		{"ReduceL2", norm, "y: ReduceL2 of 2e19 reaches 4e38 on the way, and float32 ends at 3.403e38; y z", "x"},
	} {
		for _, options := range []Options{{}, {Lean: true}} {
			r := finished(t, imported(t, c.operator, c.source), options)
			cause, err := r.cause(r.v("z"))
			testgraph.Must(t, err)
			var inputs []string
			for _, o := range cause.Faults[0].Operands {
				inputs = append(inputs, o.From.Name)
			}
			if got := r.why("z"); got != c.want || strings.Join(inputs, " ") != c.inputs {
				t.Errorf(" got %s from %v\nwant %s", got, inputs, c.want)
			}
			if stop, err := r.SeekFault(t.Context(), cause.Faults[0]); err != nil || where(stop) != "y+" {
				t.Errorf("the fault is at %s, %v", where(stop), err)
			}
		}
	}
	r := open(t, imported(t, "ReduceL2", norm), Options{}, "nan")
	r.play("continue y/mul+")
	if got := r.why("y/mul"); got != "y: ReduceL2 of 2e19 reaches 4e38 on the way, and float32 ends at 3.403e38; y" {
		t.Errorf("inside the operator, why gave %s", got)
	}
}

package debugger

import (
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/gradwire/gradwire/engine"
	"github.com/gradwire/gradwire/exec"
	"github.com/gradwire/gradwire/internal/debug/api"
	"github.com/gradwire/gradwire/internal/test/doctest"
	"github.com/gradwire/gradwire/internal/test/testgraph"
	"github.com/gradwire/gradwire/model"
	"github.com/gradwire/gradwire/tensor"
)

const masked = `mask = constant = [0, "-Infinity"]; x = constant = [1, 2]; scores = add x mask; twice = add scores scores
	p = softmax twice;`

func TestBreakingOnNaN(t *testing.T) {
	for source, script := range map[string]string{
		masked: "continue end",
		masked + "l = log p; y = mul l p": "continue l+, continue y+, continue end, " +
			"reverse y+, reverse l+",
		masked + "y = sub scores mask":                                              "continue y+",
		`x = constant = ["NaN"]; y = exp x`:                                         "continue x+, continue end",
		`x = constant = -1; y = log x; z = exp y`:                                   "continue y+, continue end",
		`mask = constant {"shape": [3]} = "-Infinity"; y = sum mask`:                "continue end",
		`x = constant = [3e38, "Infinity"]; y = add x x`:                            "continue y+",
		`x = constant = [[1, 1]]; p = constant = [[1, 3e38]]; y = squaredError x p`: "continue y+",
		strings.Replace(doubling, "= 6", "= 130", 1):                                "continue next127+, continue end",
	} {
		inEachWay(t, doctest.Parse(t, source), "nan", script)
	}
	open(t, doctest.Parse(t, masked+"y = log p"), Options{Optimized: true}, "nan").play("continue y+, continue end")
}

func TestTheOptimizedPlanCanBeSearchedAndARunRestartedOnAnotherBatch(t *testing.T) {
	doc := doctest.Parse(t, `x = variable {"shape": [2]}; l = log x; y = neg l`)
	checked := doc.Check(model.Options{Data: func(*model.Node) (*tensor.Tensor, error) { return tensor.Vector[float32](1, 2), nil }})
	s, err := Open(checked, Options{Device: engine.Default()})
	testgraph.Must(t, err)
	defer s.Close()
	testgraph.Must(t, s.SetBreakpoints(t.Context(), api.Breakpoints{NaN: true}))
	r := newRig(t, s)
	for first, want := range map[float32]string{3: "end", -3: "l+", 4: "end"} {
		s.subject.Run = exec.Run{Feeds: exec.Feeds{r.entry("x").Output(0): tensor.Vector(first, 1)}}
		testgraph.Must(t, s.start(s.subject.Run))
		r.play("continue " + want)
		if stop, err := r.FaultWhenOptimized(t.Context()); err != nil || (stop == nil) != (want == "end") {
			t.Errorf("for %v the optimised plan gave %+v, %v", first, stop, err)
		}
	}
}

func (r rig) why(id string) string {
	r.t.Helper()
	cause, err := r.cause(r.v(id))
	testgraph.Must(r.t, err)
	var text strings.Builder
	for _, f := range cause.Faults {
		fmt.Fprintf(&text, "%s%s: %v; ", f.Node.Name, api.PassText(f.Passes), f)
	}
	for _, e := range cause.Path {
		text.WriteString(e.Name + " ")
	}
	return strings.TrimSpace(text.String())
}

func TestWhy(t *testing.T) {
	for source, want := range map[string]string{
		`x = constant = [[1, 2], [3, -0.74]]; l = log x; e = exp l; y = sum e`: "l: log of -0.74 at [1, 1] gives NaN; l e y",
		masked + "l = log p; y = mul l p": "l: log of 0 at [1] gives -Inf; " +
			"y: mul of -Inf and 0 at [1] gives NaN; l y",
		masked + "y = sub scores mask": "mask: it was given -Inf at [1]; " +
			"y: sub of -Inf and -Inf at [1] gives NaN; mask scores y",
		`x = constant = 1.0000001; y = asin x`: "y: asin of 1.0000001 gives NaN; y",
		// The first NaN of the run is not the one that reaches y.
		`x = constant = [-1, 4]; a = sqrt x; c = constant = [0, 1]; safe = where c a x
			b = asin x; y = add safe b`: "b: asin of 4 at [1] gives NaN; b y",
		`x = constant = 2.5; n = int = 9; one = constant = 1; y = while x x
			do; v = carry; total = carry {"index": 1}; i = iteration; goOn = lt i n; if goOn
			less = sub v one; root = sqrt less; more = add total root; out less more; end
				z = neg y:1`: "root, pass 2: sqrt of -0.5 gives NaN; root more y z",
	} {
		for _, options := range []Options{{}, {Lean: true}} {
			r := open(t, doctest.Parse(t, source), options, "")
			r.move(api.Continue)
			if got := r.why(want[strings.LastIndexByte(want, ' ')+1:]); got != want {
				t.Errorf("got  %s\nwant %s", got, want)
			}
		}
	}
	r := start(t, masked, "")
	r.move(api.Continue)
	_, err := r.cause(r.v("p"))
	testgraph.WantError(t, err, `"p"`, "no NaN")
}

func TestWhyNamesTheForwardNodeOfAGradient(t *testing.T) {
	r := open(t, derived(t, `x = weight = [4, 0]; n = int = 2; l = while x
		do; v = carry; i = iteration; goOn = lt i n; if goOn; root = sqrt v; out root; end; loss = sum l`), Options{}, "")
	r.move(api.Continue)
	cause, err := r.cause(r.v("dloss/dx"))
	testgraph.Must(t, err)
	first := cause.Faults[0]
	if first.Forward.Name != "root" || api.IndexText(first.Index) != "[1]" {
		t.Fatalf("the cause is %+v", first)
	}
	// The gradient's first pass goes back through the loop's last.
	if !strings.HasSuffix(first.Where(), "pass 0, in the gradient of l › root, pass 1") {
		t.Errorf("it is at %s", first.Where())
	}
	if stop, err := r.Seek(t.Context(), first.Step); err != nil || stop.At != first.Node {
		t.Errorf("its step is at %s: %v", where(stop), err)
	}
}

func TestWhyFollowsTheElementThatWasAskedAbout(t *testing.T) {
	// Element 0 of both starts at a, and element 2 at b. late is NaN at 0 by a, and makes its own at 1.
	const twoFaults = `x = constant = [-1, 0, 4]; a = sqrt x; b = asin x; both = add a b; late = div a x; i = int = [2]; `
	const passedRound = `n = int = 5; l = while both
		do; v = carry; k = iteration; goOn = lt k n; if goOn; less = neg v; out less; end; y = gather l i`
	for source, want := range map[string]string{
		"y = gather both i":                "b: asin of 4 at [2] gives NaN; b both y",
		"j = int = [1]; y = gather late j": "late: div of 0 and 0 at [1] gives NaN; late y",
		passedRound:                        "b: asin of 4 at [2] gives NaN; b both v less l y",
	} {
		for _, options := range []Options{{}, {Lean: true}} {
			r := open(t, doctest.Parse(t, twoFaults+source), options, "")
			r.move(api.Continue)
			if got := r.why("y"); got != want {
				t.Errorf("got  %s\nwant %s", got, want)
			}
			r.play("stay end")
		}
	}
	r := start(t, twoFaults+"y = neg both", "")
	r.move(api.Continue)
	cause, err := r.cause(r.v("y"))
	testgraph.Must(t, err)
	if cause.Faults[0].Node != r.id("a") || len(cause.Others) != 1 || cause.Others[0].Node != r.id("b") {
		t.Errorf("the whole value gave %+v", cause)
	}
	cause, err = r.cause(r.v("y"), 2)
	testgraph.Must(t, err)
	if fault := cause.Faults[0]; fault.Node != r.id("b") || fault.Operands[0].From != r.id("x") {
		t.Errorf("element 2 gave %+v", cause)
	}
	_, err = r.cause(r.v("y"), 1)
	testgraph.WantError(t, err, "no NaN", "[1]")

	_, err = r.SeekFault(t.Context(), cause.Faults[0])
	testgraph.Must(t, err)
	r.play("stay b+, into both")
}

func TestWhyBlamesAValueThatWasSet(t *testing.T) {
	r := start(t, `x = constant = [-1, 4]; a = sqrt x; y = neg a`, "y")
	r.move(api.Continue)
	_, err := r.Set(t.Context(), r.v("a"), api.Pack(tensor.Vector(1, float32(math.NaN()))))
	testgraph.Must(t, err)
	if got, want := r.why("a"), "a: it was given NaN at [1]; a"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	r.move(api.Continue)
	if got, want := r.why("y"), "a: it was given NaN at [1]; a y"; got != want {
		t.Errorf("further on got %s, want %s", got, want)
	}
}

func TestALongPathIsWordedByItsEnds(t *testing.T) {
	source := "n0 = constant = -1; n1 = log n0"
	for i := 2; i <= 30; i++ {
		source += fmt.Sprintf("; n%d = neg n%d", i, i-1)
	}
	r := start(t, source, "")
	r.move(api.Continue)
	cause, err := r.cause(r.v("n30"))
	testgraph.Must(t, err)
	if got, want := cause.PathText(), "n1 → n2 → n3 → n4 → n5 → (20 nodes) → n26 → n27 → n28 → n29 → n30"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestWhyFindsTheFirstPassThatWentWrong(t *testing.T) {
	// The element that starts lowest is the first to go below 0, wherever it stands and however it is moved about.
	const falling = `x = constant = [[5.5, 4.5, 3.5], [6.5, 1.5, 7.5]]; n = int = 9; one = constant = 1; l = while x
		do; v = carry; i = iteration; goOn = lt i n; if goOn
		less = sub v one; root = sqrt less; back = mul root root; turned = transpose back; next = transpose turned; out next; end; `
	for _, last := range []string{"y = sum l", "y = neg l", "u = transpose l; y = matmul u l", `y = slice l {"step": [-1, -1]}`} {
		r := start(t, falling+last, "")
		r.move(api.Continue)
		if got, want := r.why("y"), "root, pass 1: sqrt of -0.5 at [1, 1] gives NaN"; !strings.HasPrefix(got, want) {
			t.Errorf("for %s got %s, want %s", last, got, want)
		}
	}
}

// blurred adds up whole numbers that cancel exactly. Winograd's transforms,
// which only the optimised plan uses, leave some sums a little below 0.
const blurred = `dot = uniform {"shape": [1, 64, 1, 1]}; many = constant = 999; large = mul dot many; whole = floor large
	x = broadcast whole {"shape": [1, 64, 28, 28]}; taps = weight = [3, -1, -2]; w = broadcast taps {"shape": [64, 64, 3, 3]}
	c = convolution x w; root = sqrt c; y = sum root; out y`

func TestAFaultThatOnlyTheOptimizedPlanHas(t *testing.T) {
	doc := doctest.Parse(t, blurred)
	r := open(t, doc, Options{}, "nan")
	r.play("continue end")
	fault, err := r.FaultWhenOptimized(t.Context())
	if err != nil || fault == nil || !strings.HasSuffix(fault.String(), `makes NaN at "root"`) {
		t.Fatalf("the optimised plan gave %v, %v", fault, err)
	}

	r = open(t, doc, Options{Optimized: true}, "nan")
	r.play("continue root+")
	if got := r.why("root"); !strings.HasPrefix(got, "root: sqrt of ") || strings.Contains(got, " at [") {
		t.Errorf("with nothing kept the cause is %s", got)
	}

	r = open(t, doc, Options{Optimized: true, Keep: fault.Keep}, "nan")
	r.play("continue root+")
	cause, err := r.cause(r.v("root"))
	testgraph.Must(t, err)
	first := cause.Faults[0]
	at, err := api.Offset(r.read("c").Shape(), first.Index)
	if err != nil || r.read("c").Float(at) >= 0 || r.read("c").Float(at) != first.Operands[0].Value {
		t.Errorf("the cause is %v: %v", first, err)
	}
}

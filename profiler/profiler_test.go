package profiler

import (
	"bytes"
	"encoding/csv"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/pprof/profile"

	"github.com/gradwire/gradwire/engine"
	"github.com/gradwire/gradwire/exec"
	"github.com/gradwire/gradwire/internal/test/doctest"
	"github.com/gradwire/gradwire/internal/test/testgraph"
	"github.com/gradwire/gradwire/model"
	"github.com/gradwire/gradwire/ops"
)

const nested = `x = weight {"shape": [4, 4]} = 0; n = int = 3; unused = neg x; first = neg x; out loop
	loop = while first; do; v = carry; i = iteration; goOn = lt i n; if goOn
		pick = case i v; do; square = matmul v v; out square; end; do; wave = sin v; out wave; end
		product = matmul pick x; out product
	end`

// profiled gives some nodes a group, and profiles the first output.
func profiled(t *testing.T, source string, plain bool, groups map[string]string) *Report {
	t.Helper()
	doc := doctest.Parse(t, source)
	doc.Walk(func(n *model.Node) { n.Group = groups[n.ID] })
	checked := doc.Check(model.Options{})
	v, err := checked.Outputs()[0].Value()
	testgraph.Must(t, err)
	report, err := Profile(t.Context(), engine.Default(), exec.Options{Keep: []ops.Value{v}, Plain: plain},
		Options{Runs: 3, Checked: checked})
	testgraph.Must(t, err)
	return report
}

func named(t *testing.T, rows []Row, name string) Row {
	t.Helper()
	i := slices.IndexFunc(rows, func(r Row) bool { return r.Name == name })
	if i < 0 {
		t.Fatalf("%q is not in %v", name, rows)
	}
	return rows[i]
}

func TestProfileCountsTheWorkOfOneRun(t *testing.T) {
	report := profiled(t, nested, true, map[string]string{"first": "net/in", "loop": "net", "product": "cell"})
	calls := map[string]int{}
	for _, row := range report.Nodes {
		calls[row.Nodes[0].Name()] = row.Calls
	}
	want := map[string]int{
		"x": 1, "n": 1, "first": 1, "loop": 1, "i": 4, "goOn": 4, "v": 3, "pick": 3, "square": 1, "wave": 1, "product": 3,
	}
	if !maps.Equal(calls, want) {
		t.Errorf("the calls are %v, want %v", calls, want)
	}
	product, square := named(t, report.Nodes, "loop › product"), named(t, report.Nodes, "loop › pick › square")
	if product.Operations != 3*2*4*4*4 || product.Bytes != 3*3*64 || product.Estimated {
		t.Errorf("the product is %+v", product)
	}
	if all := named(t, report.Ops, "matmul"); all.Calls != 4 || all.Median != product.Median+square.Median {
		t.Errorf("the products come to %+v", all)
	}
	var groups []string
	for _, g := range report.Groups {
		groups = append(groups, fmt.Sprint(g.Depth, " ", g.Name, " ", len(g.Nodes)))
	}
	if want := []string{
		"0 net 9", "1 net/in 1", "1 net/loop 8", "2 net/loop › pick 3", "2 net/loop › cell 1",
	}; !slices.Equal(groups, want) {
		t.Errorf("the groups are %q, want %q", groups, want)
	}
	for _, name := range []string{"compile the plan", "compile kernels", "copy weights to the device"} {
		if row := named(t, report.Overheads, name); row.Fate != Folded {
			t.Errorf("%+v is not marked as done once", row)
		}
	}
	if arithmetic, memory := report.Limits.Used(product); arithmetic <= 0 || memory <= 0 {
		t.Errorf("the limits are %+v", report.Limits)
	}
}

func TestThePeakCountsAKernelsInputsAndResults(t *testing.T) {
	report := profiled(t, `x = weight = [1, 2]; wide = repeat x {"repetitions": [500]}; y = neg wide; s = sum y`, true, nil)
	if report.Peak.Name != "y" || report.Peak.Live != 8+4000+4000 {
		t.Errorf("the peak is %+v", report.Peak)
	}
}

func TestTheOptimisedPlanTellsEachNodesFate(t *testing.T) {
	report := profiled(t, `x = weight = [1, 2, 3, 4]; two = constant = 2; four = mul two two; same = identity x
		a = softmax x; b = softmax same; c = add a b; d = mul c four; e = relu d`,
		false, map[string]string{"c": "all/some", "d": "all", "e": "all"})
	for name, want := range map[string]Fate{"a": Ran, "four": Folded, "same": Dropped, "b": Merged, "c": Fused, "d": Fused, "e": Fused} {
		if row := named(t, report.Nodes, name); row.Fate != want || row.Estimated != (want == Fused) || (row.Calls > 0) != (want <= Fused) {
			t.Errorf("%+v is %v, want %v", row, row.Fate, want)
		}
	}
	if into := named(t, report.Nodes, "b").Into; into != "a" {
		t.Errorf("b is merged with %q", into)
	}
	step, whole := named(t, report.Steps, "c"), named(t, report.Groups, "all")
	if whole.Estimated || !named(t, report.Groups, "all/some").Estimated || (whole.Median-step.Median).Abs() > 3 ||
		whole.Operations != 3*4 {
		t.Errorf("the step %+v is traced to %+v", step, whole)
	}
}

func TestALongLoopHasABoundedTimelineOfTheWholeRun(t *testing.T) {
	const spans = 5_000_000
	r := newRecorder(make([]exec.Step, 1), 1)
	r.begin(&r.warmUp)
	for i := range spans {
		r.add(exec.Span{Start: time.Duration(7 + i), Took: 1, Live: int64(min(i, spans-i))})
	}
	var reached time.Duration
	for _, e := range r.events {
		if e.Start != reached || int(e.Took) != e.spans {
			t.Fatalf("%+v follows %v", e, reached)
		}
		reached += e.Took
	}
	if reached != spans || len(r.events) > exactEvents+roughEvents || r.peak.Live != spans/2 {
		t.Errorf("%d events reach %d, and the peak is %+v", len(r.events), reached, r.peak)
	}
}

func TestExports(t *testing.T) {
	report := profiled(t, nested, true, map[string]string{"loop": "net", "product": "cell"})
	var text bytes.Buffer
	var trace struct {
		TraceEvents []struct {
			Name, Ph string
			Args     struct{ Bytes int64 }
		}
	}
	testgraph.Must(t, report.WriteTrace(&text))
	testgraph.Must(t, json.Unmarshal(text.Bytes(), &trace))
	products, most := 0, int64(0)
	for _, e := range trace.TraceEvents {
		if most = max(most, e.Args.Bytes); e.Name == "loop › product" && e.Ph == "X" {
			products++
		}
	}
	if products != 3 || most != report.Peak.Live {
		t.Errorf("the trace has %d products and a peak of %d", products, most)
	}

	text.Reset()
	slices.Reverse(report.Nodes) // the lists are the caller's to sort
	slices.Reverse(report.Groups)
	testgraph.Must(t, report.WritePprof(&text))
	parsed, err := profile.Parse(&text)
	testgraph.Must(t, err)
	stacks := map[string]int64{}
	for _, s := range parsed.Sample {
		var names []string
		for _, l := range s.Location {
			names = append(names, l.Line[0].Function.Name)
		}
		stacks[strings.Join(names, " < ")] = s.Value[1]
	}
	if stacks["loop › product [matmul] < net/loop › cell < net/loop < net"] != int64(named(t, report.Nodes, "loop › product").Median) {
		t.Errorf("the stacks are %v", stacks)
	}

	text.Reset()
	testgraph.Must(t, report.WriteCSV(&text, []Row{{Name: "=1+1", Into: " @x"}, {Name: "a,\"b\"\n-c", Median: 1500 * time.Microsecond}}))
	records, err := csv.NewReader(&text).ReadAll()
	if err != nil || records[1][0] != "'=1+1" || records[1][11] != "' @x" || records[2][0] != "a,\"b\"\n-c" || records[2][2] != "1.5" {
		t.Errorf("%v in %q", err, records)
	}
}

func TestABudgetEndsTheRunsEarly(t *testing.T) {
	keep := testgraph.Find(t, doctest.Parse(t, "x = weight = 1; y = neg x").Check(model.Options{}), "y")
	report, err := Profile(t.Context(), engine.Default(), exec.Options{Keep: keep}, Options{Runs: 1 << 40, Budget: time.Millisecond})
	if err != nil || report.Runs < 1 || named(t, report.Nodes, "y").Calls != 1 {
		t.Errorf("%v, %+v", err, report)
	}
}

func TestErrors(t *testing.T) {
	options := exec.Options{Keep: testgraph.Find(t, doctest.Parse(t, "x = int = 0; y = div x x").Check(model.Options{}), "y")}
	_, err := Profile(t.Context(), engine.Default(), options, Options{})
	doctest.ExpectError(t, err, `node "y"`)
	_, err = Profile(t.Context(), engine.Default(), options, Options{Runs: -1})
	doctest.ExpectError(t, err, "-1 runs")
}

func TestBytesAreCountedInANodesOwnType(t *testing.T) {
	for dtype, size := range map[string]int64{"float64": 8, "float32": 4, "float16": 2, "bfloat16": 2, "uint8": 1, "int16": 2} {
		report := profiled(t, `x = variable {"shape": [50], "dtype": "`+dtype+`"} = 3; y = mul x x; z = concat y x {"axis": 0}`, true, nil)
		if y, z := named(t, report.Nodes, "y"), named(t, report.Nodes, "z"); y.Bytes != 150*size || z.Bytes != 200*size {
			t.Errorf("in %s, mul moves %d bytes and concat %d", dtype, y.Bytes, z.Bytes)
		}
	}
}

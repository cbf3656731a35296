package debugger

import (
	"fmt"
	"strings"
	"testing"

	"github.com/gradwire/gradwire/internal/debug/api"
	"github.com/gradwire/gradwire/internal/test/doctest"
	"github.com/gradwire/gradwire/internal/test/testgraph"
	"github.com/gradwire/gradwire/tensor"
)

func TestTraceReadsTheInputsOfThePassThatMadeTheValue(t *testing.T) {
	for _, options := range []Options{{}, {Lean: true}} {
		r := open(t, doctest.Parse(t, doubling), options, "next skip 3")
		r.move(api.Continue)
		sources, err := r.Trace(t.Context(), r.v("next"), []int{1})
		testgraph.Must(t, err)
		if len(sources) != 2 || sources[1].From != r.v("v") || fmt.Sprint(sources[1].Offsets) != "[1]" {
			t.Fatalf("the sources are %+v", sources)
		}
		testgraph.Want(t, tensor.Must(sources[0].Elements.Unpack()), -4)
		testgraph.Want(t, r.wholeSource(r.v("next"), []int{1}), 4, -4)
		r.play("stay next3, print v 8")
	}
}

// wholeSource returns all of the value that is the first source of an element, of which a client gets only a part.
func (r rig) wholeSource(of api.ValueID, index []int) *tensor.Tensor {
	sources, err := r.trace(r.t.Context(), r.checked.Entry(of.Node).Output(of.Output), index)
	testgraph.Must(r.t, err)
	return sources[0].data
}

// traceBack follows the first source of each element until there is none. It goes to each, and looks at it there.
func (r rig) traceBack(from api.ValueID, index []int) string {
	r.t.Helper()
	var way []string
	for len(way) < 200 {
		sources, err := r.Trace(r.t.Context(), from, index)
		if testgraph.Must(r.t, err); len(sources) == 0 {
			break
		}
		source, data := sources[0], r.wholeSource(from, index)
		if source.Step > 0 {
			_, err = r.Seek(r.t.Context(), source.Step)
			testgraph.Must(r.t, err)
		}
		from, index = source.From, source.Shape.Index(source.Offsets[0])
		way = append(way, from.Node.Name+"="+tensor.Must(source.Elements.Unpack()).Text(0))
		if there, err := r.download(from); err != nil || !testgraph.Identical(there, data) {
			r.t.Fatalf("after %v the source is %v, and the node holds %v, %v", way, data, there, err)
		}
	}
	return strings.Join(way, " ")
}

func TestTraceGoesThroughLoopsBranchesAndStacks(t *testing.T) {
	const head = `x = constant = 1; z = constant = 5; none = int = 0; one = int = 1; two = int = 2; `
	for source, want := range map[string]string{
		`y = while x; do; v = carry; i = iteration; goOn = lt i two; if goOn
			next = add v v; out next; end`: "next=4 v=2 next=2 v=1 x=1",
		`y = while x; do; v = carry; i = iteration; goOn = lt i none; if goOn
			next = add v v; out next; end`: "x=1",
		// The test of the last pass computes next once more, and that goes nowhere.
		`y = while x; do; v = carry; next = add v v; goOn = lt next z; if goOn; out next; end`: "next=4 v=2 next=2 v=1 x=1",
		`y = while x z; do; a = carry; b = carry {"index": 1}; i = iteration; goOn = lt i two; if goOn
			out b a; end`: "b=1 a=1 x=1",
		`y = while x; do; i = iteration; goOn = lt i two; if goOn; out z; end`: "z=5",
		`y = while x; do; v = carry; i = iteration; goOn = lt i two; if goOn
			inner = while v; do; u = carry; j = iteration; more = lt j one; if more
			up = add u u; out up; end; out inner; end`: "inner=4 up=4 u=2 v=2 inner=2 up=2 u=1 v=1 x=1",
		`y = case one z; do; a = neg x; out a; end; do; b = add x x; out b; end`: "b=2 x=1",
		`y = case two z; do; a = neg x; out a; end`:                              "z=5",
		`e = emptyStack x; tape = while x e; do; v = carry; s = carry {"index": 1}; i = iteration; goOn = lt i two; if goOn
			next = add v v; pushed = push s next; out next pushed; end; top = pop tape:1; under = pop top
				y = neg under:1`: "under=2 next=2 v=1 x=1",
	} {
		for _, options := range []Options{{}, {Lean: true}} {
			r := open(t, doctest.Parse(t, head+source), options, "")
			r.move(api.Continue)
			if got := r.traceBack(r.v("y"), nil); got != want {
				t.Errorf("%s\ngot  %s\nwant %s", source, got, want)
			}
		}
	}
}

func TestAValueThatWasSetHasNoSources(t *testing.T) {
	r := start(t, `x = constant = 4; a = sqrt x; y = neg a`, "y")
	r.move(api.Continue)
	_, err := r.Set(t.Context(), r.v("a"), api.Pack(tensor.Scalar[float32](7)))
	testgraph.Must(t, err)
	r.move(api.Continue)
	if got := r.traceBack(r.v("y"), nil); got != "a=7" {
		t.Errorf("the way is %s", got)
	}
}

package debugger

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/gradwire/gradwire/internal/debug/api"
	"github.com/gradwire/gradwire/internal/test/doctest"
	"github.com/gradwire/gradwire/internal/test/testgraph"
	"github.com/gradwire/gradwire/model"
)

// state is where the run is, and the bits of every value that can be read.
func (r rig) state(stop api.Stop) string {
	var text strings.Builder
	text.WriteString(where(stop))
	for _, e := range r.checked.Entries {
		for _, v := range e.Op.Outputs() {
			if value, err := r.value(r.t.Context(), v); err == nil && v.Type().Stack == 0 {
				fmt.Fprintf(&text, " %s=%x", e.Node.ID, value.Bytes())
			}
		}
	}
	return text.String()
}

func TestAnyMixOfMovesGivesTheBitsOfAStraightRun(t *testing.T) {
	noisy := strings.NewReplacer("= 0.5;", `= [0.5, -1, 2]; `, "after = tanh inner",
		`z = normal {"shape": [3]}; noisy = add inner z; after = tanh noisy`,
		"loss = neg outer", "loss = sum outer").Replace(nested)
	doc := derived(t, noisy)
	for seed, options := range []Options{
		{}, {Budget: 1}, {Budget: 100 << 10}, {Optimized: true}, {Optimized: true, Budget: 100 << 10}, {Lean: true},
	} {
		straight := open(t, doc, options, "")
		straight.spacing = 0
		r, random := open(t, doc, options, "after, inner if iteration == 1"), rand.New(rand.NewPCG(uint64(seed), 1))
		r.spacing = 0
		want := map[int]string{}
		for stop := straight.move(api.Stay); want[stop.Steps] == ""; stop = straight.move(api.Into) {
			// Computing every value again at every step is slow.
			if want[stop.Steps] = "unread"; !options.Lean || stop.Steps%16 == 0 {
				want[stop.Steps] = straight.state(stop)
			}
		}
		shown := map[*model.Entry][]float64{}
		for range 100 {
			stop := r.move(api.Move(random.IntN(int(api.Stay))))
			if random.IntN(4) == 0 {
				var err error
				stop, err = r.Seek(t.Context(), random.IntN(len(want)))
				testgraph.Must(t, err)
			}
			for _, change := range r.changes() {
				shown[r.checked.Entry(change.Node)] = change.Preview
			}
			for e, preview := range shown {
				if now := r.machine.Sample(e.Output(0), previewLength); !slices.Equal(now, preview) {
					t.Fatalf("with %+v, Changes left %s as %v, and it is %v", options, e.Title(), preview, now)
				}
			}
			if stop.After || want[stop.Steps] == "unread" {
				continue
			}
			if got := r.state(stop); got != want[stop.Steps] {
				t.Fatalf("with %+v, step %d is\n%s\nwant\n%s", options, stop.Steps, got, want[stop.Steps])
			}
		}
	}
}

func TestALeanRunGivesTheValuesOfOneThatKeepsAll(t *testing.T) {
	doc := derived(t, nested)
	full, lean := open(t, doc, Options{}, ""), open(t, doc, Options{Lean: true}, "")
	if got, want := lean.state(lean.move(api.Continue)), full.state(full.move(api.Continue)); got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
}

func TestCheckpointsKeepToTheirBudget(t *testing.T) {
	const budget = 1 << 20
	source := `x = constant {"shape": [25000]} = 1; n = int = 100; loop = while x
		do; v = carry; i = iteration; goOn = lt i n; if goOn; next = add v x; out next; end`
	r := open(t, doctest.Parse(t, source), Options{Budget: budget}, "next")
	r.spacing = 0
	for _, move := range []api.Move{api.Continue, api.Reverse} {
		for range 90 {
			r.move(move)
			if count, bytes := r.checkpointsHeld(); bytes > budget || count < 2 {
				t.Fatalf("%d checkpoints hold %d bytes", count, bytes)
			}
		}
	}
}

func TestHistory(t *testing.T) {
	r := start(t, strings.Replace(doubling, "= 6", "= 200", 1), "next skip 150")
	before := r.state(r.move(api.Continue))
	samples, err := r.History(t.Context(), r.v("next"), 5)
	testgraph.Must(t, err)
	var got []string
	for _, s := range samples {
		got = append(got, fmt.Sprintf("%v %.2g", s.Passes, s.Max))
	}
	if want := "[0] 2, [32] 8.6e+09, [64] 3.7e+19, [96] 1.6e+29, [127] +Inf, [128] +Inf, [149] +Inf"; strings.Join(got, ", ") != want {
		t.Errorf("got %v, want %s", got, want)
	}
	if r.state(r.move(api.Stay)) != before {
		t.Error("the run has moved")
	}
}

// checkpointsHeld returns how many checkpoints there are, and the bytes that those after the first hold.
func (r rig) checkpointsHeld() (count int, bytes int64) {
	return len(r.checkpoints), r.overhead() + r.machine.Retained(0)
}

package debugger

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/gradwire/gradwire/engine"
	"github.com/gradwire/gradwire/exec"
	"github.com/gradwire/gradwire/internal/doctest"
	"github.com/gradwire/gradwire/model"
	"github.com/gradwire/gradwire/ops"
)

const nested = `
	x = weight = 0.5; two = int = 2
	outer = while x
	do; v = carry; i = iteration; goOn = lt i two; if goOn
		inner = while v
		do; u = carry; j = iteration; more = lt j two; if more
			pick = case j
			do; a = sin u; out a; end
			do; state = carry; b = dropout state {"rate": 0.1}; out b; end
			out pick
		end
		after = tanh inner; out after
	end
	loss = neg outer`

type rig struct {
	*Session
	checked *model.Checked
}

func start(t *testing.T, doc *model.Document, breakpoints ...string) rig {
	t.Helper()
	checked := doc.Check(model.Options{})
	var nodes []*ops.Node
	stops := map[*ops.Node]bool{}
	for _, e := range checked.Entries {
		nodes, stops[e.Op] = append(nodes, e.Op), slices.Contains(breakpoints, e.Node.ID)
	}
	s, err := Start(engine.Default(), nodes, exec.Run{Seed: 7})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(s.Close)
	s.SetBreakpoints(stops)
	return rig{s, checked}
}

func (r rig) move(t *testing.T, move Move) Stop {
	t.Helper()
	stop, err := r.Move(t.Context(), move)
	if err != nil {
		t.Fatal(err)
	}
	return stop
}

func (s Stop) where() string {
	if s.Next == nil {
		return "end"
	}
	return s.Next.Name() + strings.ReplaceAll(strings.Trim(fmt.Sprint(s.Passes), "[]"), " ", "")
}

func TestMoves(t *testing.T) {
	moves := map[string]Move{"continue": Continue, "over": Over, "into": Into, "out": Out, "back": Back, "stay": Stay}
	// A stop is a node's id and then the pass number of each loop around it.
	for _, c := range []struct{ breakpoints, script string }{
		{"", "stay x, over two, over outer, over loss, over end, over end, back loss"},
		{"", "back x, continue end, continue end"},
		{"", "out end"},
		{"outer", "continue outer, into i0, into goOn0, into v0, into inner0, over after0, over i1, out loss"},
		{"x", "continue x, continue end"},
		{"x", "stay x, continue end"},
		{"pick", "continue pick00, into a00, out j01, continue pick01, into state01, into b01, out j02, out after0, continue pick10"},
		{"pick", "continue pick00, over j01, back a00, back pick00, continue pick01"},
		{"b", "continue b01, continue b11, continue end"},
		{"outer a", "continue outer, over a00, out j01, out after0, out a10"},
		{"goOn", "continue goOn0, continue goOn1, continue goOn2, into loss"},
	} {
		r := start(t, doctest.Parse(t, nested), strings.Fields(c.breakpoints)...)
		for step := range strings.SplitSeq(c.script, ", ") {
			move, want, _ := strings.Cut(step, " ")
			if got := r.move(t, moves[move]).where(); got != want {
				t.Errorf("in %q, %q stopped at %s", c.script, step, got)
				break
			}
		}
	}
}

func derived(t *testing.T) *model.Document {
	doc, _, err := doctest.Parse(t, nested).Derive(model.Options{}, "loss")
	if err != nil {
		t.Fatal(err)
	}
	return doc
}

func TestBackRetracesEveryStepWithTheSameBits(t *testing.T) {
	r := start(t, derived(t))
	stops := []Stop{r.move(t, Stay)}
	for stop := stops[0]; stop.Next != nil; stops = append(stops, stop) {
		if r.checked.EntryOf(stop.Next) == nil {
			t.Fatalf("it stopped at %v, which is not in the document", stop.Next)
		}
		stop = r.move(t, Into)
	}
	for _, want := range slices.Backward(stops[:len(stops)-1]) {
		got := r.move(t, Back)
		if got.Next != want.Next || got.Steps != want.Steps || !slices.Equal(got.Passes, want.Passes) || !reflect.DeepEqual(got.Previews, want.Previews) {
			t.Fatalf("step %d at %s came back as step %d at %s, or with other values", want.Steps, want.where(), got.Steps, got.where())
		}
	}
}

func TestAGradientLoopGoesThroughThePassesInReverse(t *testing.T) {
	doc := derived(t)
	var slope string
	doc.Walk(func(n *model.Node) {
		if n.Op == "cos" {
			slope = n.ID
		}
	})
	r := start(t, doc, slope)
	for _, want := range []string{slope + "01", slope + "11", "end"} {
		if got := r.move(t, Continue).where(); got != want {
			t.Fatalf("stopped at %s, want %s", got, want)
		}
	}
}

func TestValuesAndTimesAppearAsNodesRun(t *testing.T) {
	r := start(t, doctest.Parse(t, "x = constant = [1, 2]; y = neg x"), "y")
	y := r.checked.Top.Resolve("y").Op
	before := r.move(t, Continue)
	if _, err := r.Value(y.Output(0)); !errors.Is(err, exec.ErrNotComputed) || len(before.Previews) != 1 || len(before.Times) != 1 {
		t.Errorf("before y ran: %v, %+v", err, before)
	}
	after := r.move(t, Continue)
	if value, err := r.Value(y.Output(0)); err != nil || value.Float(1) != -2 || !slices.Equal(after.Previews[y], []float64{-1, -2}) {
		t.Errorf("at the end: %v, %v, %+v", value, err, after)
	}
}

func TestAFailureStopsAtItsNodeAndCanBeLeftBackwards(t *testing.T) {
	r := start(t, doctest.Parse(t, `x = int = 6; l = while x
		do; v = carry; i = iteration; if x; one = int = 1; d = sub one i; q = div v d; out q; end`))
	for range 2 {
		stop, err := r.Move(t.Context(), Continue)
		if doctest.ExpectError(t, err, `"l › q"`); stop.where() != "q1" {
			t.Errorf("stopped at %s", stop.where())
		}
	}
	if got := r.move(t, Back).where(); got != "d1" {
		t.Errorf("back stopped at %s", got)
	}
}

func TestAnEndlessLoopCanBePausedOrCancelled(t *testing.T) {
	r := start(t, doctest.Parse(t, `x = constant = 1; l = while x {"maxIterations": 1e15}; do; v = carry; y = abs v; if x; out y; end`))
	go r.Pause()
	paused := r.move(t, Continue)
	if next := r.move(t, Into); paused.Next == nil || next.Steps != paused.Steps+1 {
		t.Errorf("paused at %+v, and then stepped to %+v", paused, next)
	}
	ctx, cancel := context.WithCancel(t.Context())
	go cancel()
	if stop, err := r.Move(ctx, Continue); !errors.Is(err, context.Canceled) || stop.Next == nil {
		t.Errorf("cancelling gave %+v, %v", stop, err)
	}
}

package debugger

import (
	"context"
	"errors"
	"fmt"
	"strconv"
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

const doubling = `x = constant = [1, -1]; n = int = 6; loop = while x
	do; v = carry; i = iteration; goOn = lt i n; if goOn; next = add v v; out next; end; y = neg loop; out y`

// rig drives a session through the wire, and can also look inside it.
type rig struct {
	api.Client
	inside
	t testing.TB
}

// inside puts the session's methods behind the client's.
type inside struct{ *Session }

func newRig(t testing.TB, s *Session) rig { return rig{wire{s, t}, inside{s}, t} }

func (r rig) download(id api.ValueID) (*tensor.Tensor, error) {
	return api.Download(r.t.Context(), api.RunValue{Client: r.Client, ID: id})
}

func (r rig) cause(id api.ValueID, index ...int) (*api.Cause, error) {
	return r.Why(r.t.Context(), []api.ValueID{id}, index)
}

func (r rig) changes() []api.Change {
	changes, err := r.Changes(r.t.Context())
	testgraph.Must(r.t, err)
	return changes.Nodes
}

func (r rig) id(id string) model.NodeID { return r.entry(id).ID() }

// open takes breakpoints as "ID", "ID if CONDITION", "ID skip N" and "nan", with commas between.
func open(t testing.TB, doc *model.Document, options Options, breakpoints string) rig {
	t.Helper()
	options.Device, options.Run.Seed = engine.Default(), 7
	s, err := Open(doc.Check(model.Options{}), options)
	testgraph.Must(t, err)
	t.Cleanup(s.Close)
	r, all := newRig(t, s), api.Breakpoints{}
	for text := range strings.FieldsFuncSeq(breakpoints, func(c rune) bool { return c == ',' }) {
		text, skip, _ := strings.Cut(strings.TrimSpace(text), " skip ")
		if id, condition, _ := strings.Cut(text, " if "); id == "nan" {
			all.NaN = true
		} else {
			count, _ := strconv.Atoi(skip) // left out, it is 0
			all.List = append(all.List, api.Breakpoint{Node: r.id(id), Condition: condition, Skip: count})
		}
	}
	testgraph.Must(t, r.SetBreakpoints(t.Context(), all))
	return r
}

func start(t testing.TB, source, breakpoints string) rig {
	t.Helper()
	return open(t, doctest.Parse(t, source), Options{}, breakpoints)
}

func (r rig) entry(id string) *model.Entry {
	r.t.Helper()
	target, err := r.checked.Find(id)
	testgraph.Must(r.t, err)
	return target.Entry
}

func (r rig) v(id string) api.ValueID { return api.ValueID{Node: r.id(id)} }

func (r rig) read(id string) *tensor.Tensor {
	r.t.Helper()
	value, err := r.download(r.v(id))
	testgraph.Must(r.t, err)
	return value
}

func (r rig) move(move api.Move) api.Stop {
	r.t.Helper()
	stop, err := r.Move(r.t.Context(), move)
	testgraph.Must(r.t, err)
	return stop
}

// where gives a node's id, the pass number of each loop around it, and + if it has just run.
func where(s api.Stop) string {
	if s.Ended() {
		return "end"
	}
	return s.At.Name + strings.ReplaceAll(strings.Trim(fmt.Sprint(s.Passes), "[]"), " ", "") + map[bool]string{true: "+"}[s.After]
}

// play does steps of the form "COMMAND [ARGUMENTS] EXPECTED", with commas between.
func (r rig) play(script string) {
	r.t.Helper()
	moves := map[string]api.Move{
		"continue": api.Continue, "over": api.Over, "into": api.Into, "out": api.Out,
		"back": api.Back, "reverse": api.Reverse, "stay": api.Stay,
	}
	for step := range strings.SplitSeq(script, ", ") {
		words, ctx := strings.Fields(step), r.t.Context()
		want := words[len(words)-1]
		number, _ := strconv.Atoi(words[max(len(words)-2, 0)]) // not every command has one
		var stop api.Stop
		var err error
		switch words[0] {
		case "set":
			var deferred bool
			deferred, err = r.Set(ctx, r.v(words[1]), api.Pack(tensor.Scalar(float64(number))))
			if err != nil || deferred != (want == "later") {
				r.t.Fatalf("in %q, %q gave %v, %v", script, step, deferred, err)
			}
			continue
		case "print":
			if got := r.read(words[1]).Text(0); got != want {
				r.t.Fatalf("in %q, %q gave %s", script, step, got)
			}
			continue
		case "seek":
			stop, err = r.Seek(ctx, number)
		case "pass":
			stop, err = r.SeekPass(ctx, r.id(words[1]), int64(number))
		case "restart":
			stop, err = r.Restart(ctx)
		default:
			stop, err = r.Move(ctx, moves[words[0]])
		}
		if err != nil || where(stop) != want {
			r.t.Fatalf("in %q, %q stopped at %s: %v", script, step, where(stop), err)
		}
	}
}

// inEachWay plays a script with every value kept and with few, and with many checkpoints and none.
func inEachWay(t *testing.T, doc *model.Document, breakpoints, script string) {
	t.Helper()
	for _, options := range []Options{{}, {Lean: true}, {Budget: 1}} {
		r := open(t, doc, options, breakpoints)
		r.spacing = 0
		r.play(script)
	}
}

func TestMoves(t *testing.T) {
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
		{"outer, a", "continue outer, over a00, out j01, out after0, out a10"},
		{"goOn", "continue goOn0, continue goOn1, continue goOn2, into loss"},
		{"pick if iteration == 1", "continue pick01+, into j02, back b01, continue pick01+, continue pick11+, reverse pick01+, reverse x"},
		{"pick if iteration[0] == 1 and iteration == 0", "continue pick10+, continue end, reverse pick10+, back a10"},
		{"inner if max < 1, after", "continue inner0+, continue after0, continue inner1+, reverse after0, reverse inner0+"},
		{"pick skip 2", "continue pick10, reverse x, continue pick10, continue pick11, reverse pick10, restart x, continue pick10"},
		{"b", "continue b01, continue b11, pass inner 0 j10, pass inner 2 j12, pass outer 0 i0, pass outer 9 loss, seek 2 outer"},
	} {
		inEachWay(t, doctest.Parse(t, nested), c.breakpoints, c.script)
	}
}

func TestSetting(t *testing.T) {
	for _, c := range []struct{ breakpoints, script string }{
		{"next if iteration == 3", "continue next3+, print next 16, set next 1 now, continue end, print y -4"},
		{"next if max > 10", "continue next3+, set next 1 now, continue end, reverse next3+, reverse x, continue next3+, " +
			"print next 1, restart x, continue next3+, print next 16"},
		{"next skip 5", "continue next5, set v 3 now, print v 3, continue end, print y -6, back y, back goOn6, continue end, print y -6"},
		{"i skip 6", "continue i6, set v 3 now, continue end, print y -3"},
		{"goOn if iteration == 2", "continue goOn2+, set goOn 0 now, into y, print loop 4"},
		{"next skip 5", "continue next5, set next 7 later, print next 7, continue end, print y -7, " +
			"seek 0 x, continue next5, continue end, print y -7"},
		{"y", "continue y, set loop 2 now, back goOn6, set v 5 now, continue y, print loop 5"},
	} {
		inEachWay(t, doctest.Parse(t, doubling), c.breakpoints, c.script)
	}
	start(t, doubling, "").play("print x 1, set x 2 later, print x 2, continue end, print y -128")
}

func TestSettingAnElementAndWhatCannotBeSet(t *testing.T) {
	r := start(t, `x = constant = [[1, 2], [3, 4]]; size = int = [4]; same = identity size; flat = reshape x same {"shape": [4]}
		y = neg flat`, "y")
	r.move(api.Continue)
	_, err := r.SetElement(t.Context(), r.v("flat"), []int{-1}, api.Pack(tensor.Scalar(9.0)))
	testgraph.Must(t, err)
	r.move(api.Continue)
	testgraph.Want(t, r.read("y"), -1, -2, -3, -9)
	testgraph.Want(t, r.read("x"), 1, 2, 3, 4)
	_, err = r.Set(t.Context(), r.v("size"), api.Pack(tensor.Vector[int64](2)))
	testgraph.WantError(t, err, `"size"`, "decides a shape")
	_, err = r.Set(t.Context(), r.v("y"), api.Pack(tensor.Vector(1.0, 2)))
	testgraph.WantError(t, err, `"y"`, "f32[4]")
	_, err = r.SetElement(t.Context(), r.v("y"), []int{4}, api.Pack(tensor.Scalar(1.0)))
	testgraph.WantError(t, err, "no element [4]")
}

func derived(t testing.TB, source string) *model.Document {
	doc, _, err := doctest.Parse(t, source).Derive(model.Options{}, "loss")
	testgraph.Must(t, err)
	return doc
}

func TestAGradientLoopGoesThroughThePassesInReverse(t *testing.T) {
	doc := derived(t, nested)
	var slope string
	doc.Walk(func(n *model.Node) {
		if n.Op == "cos" {
			slope = n.ID
		}
	})
	inEachWay(t, doc, slope, strings.ReplaceAll("continue @01, continue @11, continue end, reverse @11, reverse @01", "@", slope))
}

func TestGroupsAreSteppedOverAndTheStackNamesEachBody(t *testing.T) {
	doc := doctest.Parse(t, nested)
	doc.Nodes[0].Group, doc.Nodes[1].Group, doc.Nodes[2].Group = "a/b", "a/bc", "a"
	for group, want := range map[string]string{"a/b": "two", "a": "loss"} {
		r := open(t, doc, Options{}, "")
		if stop, err := r.RunUntil(t.Context(), api.Goal{Outside: group}); err != nil || where(stop) != want {
			t.Errorf("leaving %s stopped at %s: %v", group, where(stop), err)
		}
	}
	r := open(t, doc, Options{}, "b skip 1")
	want := []api.Frame{
		{Owner: r.id("outer"), Pass: 1, Branch: -1}, {Owner: r.id("inner"), Pass: 1, Branch: -1},
		{Owner: r.id("pick"), Pass: -1, Branch: 1},
	}
	if got := r.move(api.Continue).Stack; fmt.Sprint(got) != fmt.Sprint(want) {
		t.Errorf("the stack is %v, want %v", got, want)
	}
}

func TestResumingOnAnEditedGraph(t *testing.T) {
	from := start(t, doubling, "next skip 3").move(api.Continue)
	r := start(t, strings.Replace(doubling, "next = add v v", "twice = add v v; next = add twice v", 1), "v")
	if stop, err := r.SeekNode(t.Context(), from.At, from.Passes); err != nil || where(stop) != "next3" {
		t.Fatalf("it resumed at %s: %v", where(stop), err)
	}
	testgraph.Want(t, r.read("v"), 27, -27)
	_, err := start(t, strings.Replace(doubling, "= 6", "= 2", 1), "").SeekNode(t.Context(), from.At, from.Passes)
	testgraph.WantError(t, err, "no longer reaches", "pass 3")
}

func TestConditions(t *testing.T) {
	for condition, want := range map[string]string{
		"min <= -8": "next2+", "absmax>16": "next4+", "mean != 0": "end", "value == -4": "next1+", "value[0] < 0": "end",
		"value[-1] < -2": "next1+",
		"nan or inf":     "end", "max > 4 && iteration >= 4 || max == 1e9": "next4+",
	} {
		start(t, doubling, "next if "+condition).play("continue " + want)
	}
	r := start(t, doubling, "")
	for condition, want := range map[string]string{
		"maximum": "not a condition", "maxx > 1": `"max"`, "max > ten": "not a number", "iteration == 1": "in no loop",
		"nan and": "not a condition", "min[0] < 1": "no index",
	} {
		all := api.Breakpoints{List: []api.Breakpoint{{Node: r.id("y"), Condition: condition}}}
		testgraph.WantError(t, r.SetBreakpoints(t.Context(), all), `"y"`, want)
	}
}

func TestChangesAreWhatHasRunSinceTheyWereLastAskedFor(t *testing.T) {
	r := start(t, "x = constant = [1, 2]; y = neg x", "y")
	r.move(api.Continue)
	if _, err := r.download(r.v("y")); !errors.Is(err, exec.ErrNotComputed) || len(r.changes()) != 2 {
		t.Errorf("before y ran: %v", err)
	}
	r.move(api.Continue)
	if got := r.changes(); len(got) != 1 || fmt.Sprint(got[0].Preview, got[0].Calls) != "[-1 -2] 1" {
		t.Errorf("after y ran: %+v", got)
	}
	r.move(api.Back)
	if got := r.changes(); len(got) != 2 || got[1].Node != r.id("y") || got[1].Preview != nil {
		t.Errorf("after going back: %+v", got)
	}
}

func TestAFailureStopsAtItsNodeAndCanBeLeftBackwards(t *testing.T) {
	r := start(t, `x = int = 6; l = while x
		do; v = carry; i = iteration; if x; one = int = 1; d = sub one i; q = div v d; out q; end`, "")
	for range 2 {
		stop, err := r.Move(t.Context(), api.Continue)
		if doctest.ExpectError(t, err, `"l › q"`); where(stop) != "q1" {
			t.Errorf("stopped at %s", where(stop))
		}
	}
	r.play("back d1, into q1, set d 2 now, into v2, print q 3")
}

func TestAnEndlessLoopCanBePausedOrCancelled(t *testing.T) {
	r := start(t, `x = constant = 1; l = while x {"maxIterations": 1e15}; do; v = carry; y = abs v; if x; out y; end`, "")
	go r.Pause()
	paused := r.move(api.Continue)
	if next := r.move(api.Into); paused.Ended() || next.Steps != paused.Steps+1 {
		t.Errorf("paused at %+v, and then stepped to %+v", paused, next)
	}
	ctx, cancel := context.WithCancel(t.Context())
	go cancel()
	if stop, err := r.Move(ctx, api.Continue); !errors.Is(err, context.Canceled) || stop.Ended() {
		t.Errorf("cancelling gave %+v, %v", stop, err)
	}
	r.Close()
	if _, err := r.Move(t.Context(), api.Back); !errors.Is(err, api.ErrClosed) {
		t.Errorf("a closed session moved: %v", err)
	}
}

package model_test

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/gradwire/gradwire/internal/test/doctest"
	"github.com/gradwire/gradwire/model"
	"github.com/gradwire/gradwire/tensor"
)

// threePasses begins a loop's body, whose carry is v.
const threePasses = "do; v = carry; i = iteration; n = int = 3; go = lt i n; if go;"

func expectProblem(t *testing.T, checked *model.Checked, id, want string) {
	t.Helper()
	if len(checked.Problems) != 1 || checked.Problems[0].ID != id || len(checked.Warnings) > 0 {
		t.Fatalf("got the problems %v and warnings %v, want one problem at %q", checked.Problems, checked.Warnings, id)
	}
	doctest.ExpectError(t, checked.Problems[0], want)
}

func TestEachFaultIsOneProblemThatBlocksWhatIsBelow(t *testing.T) {
	for _, c := range []struct{ source, id, want string }{
		{"bad = add x b; b = neg a; a = neg bad", "bad", "cycle: bad → a → b → bad"},
		{"bad = neg bad", "bad", "cycle: bad → bad"},
		{"bad = rleu x", "bad", `unknown op "rleu"; did you mean "relu"?`},
		{`bad = sum x {"axis": 0}`, "bad", `no attribute "axis"; did you mean "axes"?`},
		{`bad = sum x {"axes": "all"}`, "bad", "attribute axes must be a list of whole numbers"},
		{"c = constant = [1, 2, 3]; bad = add x c", "bad", "[3]"},
		{"c = int = 1; bad = add x c", "bad", "cast"},
		{"bad = add x", "bad", "input b is not wired"},
		{"bad = add _ x", "bad", "input a is not wired"},
		{"bad = neg x x", "bad", "at most 1 input"},
		{"bad = neg fien", "bad", `no node "fien"; did you mean "fine"?`},
		{"bad = neg x:1", "bad", `"x" has no output 1`},
		{"bad = neg x; bad = abs x; bad = exp x", "bad", "same id"},
		{"bad = constant = [[1], [2, 3]]", "bad", "ragged"},
		{"bad = int = 1.5", "bad", "1.5 is not a value that int64 can hold"},
		{`bad = constant {"shape": [2, 2]} = [1, 2, 3]`, "bad", "3 elements"},
		{`bad = variable {"dtype": "float17"}`, "bad", "float16"},
		{`bad = variable {"shape": [-1]}`, "bad", "negative size"},
		{"bad = carry", "bad", "inside the body of a while loop"},
		{"bad = while x", "bad", "has no body"},
		{"bad = while x; do; v = carry; out v; end", "bad", "no condition"},
		{"bad = while _;" + threePasses + "w = neg v; out w; end", "bad", "input 0 is not wired"},
		{"bad = while x;" + threePasses + "s = sum v; out s; end", "bad", "carry 0 starts as f32[2], but a pass makes it f32[]"},
		{"bad = while x;" + threePasses + "out lost; end", "bad", `output 0 of its body: there is no node "lost"`},
		{"bad = while x;" + threePasses + "w = add v bad; out w; end", "bad", "cycle"},
		{
			"bad = while x;" + threePasses + "w = add v fien; u = neg w; out u; end",
			"w", `node "bad › w": add: there is no node "fien"; did you mean "fine"?`,
		},
		{`bad = while x;` + threePasses + `w = carry {"index": 1}; out w; end`, "w", "no carry 1"},
		{"u = nope; bad = while u;" + threePasses + "w = matmul v v; out w; end", "u", "unknown op"},
		{"u = nope; bad = while x;" + threePasses + "w = add v u; out w; end", "u", "unknown op"},
		{"k = int = 0; bad = case k; do; out x; end; do; out k; end", "bad", "branch 1"},
		{"k = int = 0; bad = case k; do; out x; end; do; y = neg; out y; end", "y", `node "bad › y"`},
	} {
		t.Run(c.source, func(t *testing.T) {
			checked := check(reopened(t,
				doctest.Parse(t, "x = constant = [1, 2]; fine = neg x; below = abs bad; further = add below x;"+c.source)))
			expectProblem(t, checked, c.id, c.want)
			for _, id := range []string{"below", "further"} {
				if e := checked.Top.Resolve(id); !e.Blocked() || e.Cause != checked.Problems[0] {
					t.Errorf("%s has the cause %v", id, e.Cause)
				}
			}
			doctest.Run(t, checked, "fine").Expect(t, doctest.Values{"fine": {-1, -2}})
		})
	}
}

func TestFaultsInTheOutputs(t *testing.T) {
	const nodes = "x = constant = 1; y = neg x; out "
	expectProblem(t, check(doctest.Parse(t, nodes+"y lost")), "lost", `output "lost": there is no node`)
	expectProblem(t, check(doctest.Parse(t, nodes+"y:1")), "y", "has no output 1")
	expectProblem(t, check(doctest.Parse(t, nodes+"a=x a=y")), "a", "same name")
	expectProblem(t, check(doctest.Parse(t, nodes+"y _")), "", "entry 1 of the outputs names no node")
}

func TestDataThatDoesNotFitIsTheVariablesProblem(t *testing.T) {
	doc := doctest.Parse(t, `x = variable {"dtype": "int32", "shape": [2]}; y = neg x`)
	expectProblem(t, doc.Check(feedingX(tensor.Vector[int32](1, 2, 3))), "x", "the data has shape [3]")
	expectProblem(t, doc.Check(feedingX(tensor.Vector(1, 2.5))), "x", "2.5 at [1] does not fit int32")
}

func TestAFaultThatABodyDoesNotNeedLeavesItRunning(t *testing.T) {
	checked := check(doctest.Parse(t, "x = constant = 2; loop = while x;"+threePasses+"spare = add v; w = add v v; out w; end"))
	expectProblem(t, checked, "spare", "not wired")
	doctest.Run(t, checked, "loop").Expect(t, doctest.Values{"loop": {16}})
}

// Each of 9 inner passes adds the top level's far (1), the outer body's k (10) and the branch's own x (100).
const nested = `
	x = constant = 0; k = constant = 5000; far = constant = 1
	outer = while x;` + threePasses + `
		k = constant = 10
		inner = while v;` + threePasses + `
			zero = int = 0
			pick = case zero
			do; x = constant = 100; a = add x k; b = add a far; c = add b v; out c; end
			do; c = neg v; out c; end
			out pick
		end
		out inner
	end
	out total=outer`

func TestNamesResolveInTheNearestBody(t *testing.T) {
	doc := doctest.Parse(t, nested)
	doc.Walk(func(n *model.Node) {
		for _, body := range n.Bodies {
			slices.Reverse(body.Nodes)
		}
	})
	slices.Reverse(doc.Nodes)
	doctest.Expect(t, doc, doctest.Values{"total": {999}})
}

func TestNoIDIsTakenByANodeThatCheckingAdds(t *testing.T) {
	// A branch that reads its loop's state gets it through nodes that are added to the loop's body.
	doc := doctest.Parse(t, `x = weight = 1; first = int = 0; loss = while x;`+threePasses+`
		chosen = case first; do; inner = carry; pass = iteration; passes = cast pass; y = add inner passes; out y; end
		carry_1 = neg chosen; carry_2 = neg carry_1; iteration_1 = add carry_2 v; out iteration_1; end; out loss`)
	doctest.Expect(t, derive(t, doc, "loss"), doctest.Values{"loss": {12}, "dloss/dx": {8}})

	// Each later output of an unknown op has a variable that stands in for it.
	const twoTypes = `{"id": "u", "op": "Wobble", "types": [{"dtype": "bool", "shape": []}, {"dtype": "bool", "shape": []}]}`
	const namesake = `{"id": "u:1", "op": "constant", "value": 1}`
	for _, nodes := range []string{twoTypes + ", " + namesake, namesake + ", " + twoTypes} {
		expectProblem(t, check(must(model.Decode([]byte(header+`"nodes": [`+nodes+"]}"), ""))), "u", "feed it data")
	}
}

func TestEarlierChecksOutlastManyEditsThatAddIDs(t *testing.T) {
	checks := []*model.Checked{check(doctest.Parse(t, "n0 = constant = 1"))}
	id := func(i int) string { return "n" + strconv.Itoa(i) }
	for i := range 150 {
		checks = append(checks, checks[i].After(checks[i].Document.Edit(nil, func(top *model.Body) {
			top.Nodes = append(top.Nodes, &model.Node{ID: id(i + 1), Op: "neg", Inputs: []model.Ref{{Node: id(i)}}})
		})))
	}
	for last, checked := range checks {
		// An undo and another edit must not see the ids of the edit that was undone.
		other := checked.After(checked.Document.Edit(nil,
			func(top *model.Body) { top.Nodes = append(top.Nodes, &model.Node{ID: "other"}) }))
		for i := range checks {
			for _, c := range []*model.Checked{checked, other} {
				if e := c.Top.Resolve(id(i)); (e != nil) != (i <= last) || e != nil && (e.Node.ID != id(i) || e.Op == nil) {
					t.Fatalf("after %d edits, %s resolves to %v", last, id(i), e)
				}
			}
		}
	}
}

func TestFind(t *testing.T) {
	doc := doctest.Parse(t, nested+"; pair = while x k; do; stop = int = 0; if stop; out x k; end")
	doc.Nodes[len(doc.Nodes)-1].OutputNames = []string{"first", "second"}
	checked := check(doc)
	for id, want := range map[string]string{
		"k":                              `["k"]:0`,
		"total":                          `["outer"]:0`,
		"b":                              `["outer","inner","pick","b"]:0`,
		`[ "outer", "k" ]`:               `["outer","k"]:0`,
		`["outer","inner","pick",1,"c"]`: `["outer","inner","pick",1,"c"]:0`,
		"second":                         `["pair"]:1`,
		"pair:1":                         `["pair"]:1`,
	} {
		target := must(checked.Find(id))
		if got := fmt.Sprintf("%s:%d", target.Entry.JSONPath(), target.Output); got != want {
			t.Errorf("%s is %s, want %s", id, got, want)
		}
	}
	for id, want := range map[string]string{
		"v":                            `any of ["outer","v"], ["outer","inner","v"]`,
		`["outer","inner","pick","c"]`: `["outer","inner","pick",0,"c"], ["outer","inner","pick",1,"c"]`,
		"totl":                         `did you mean "total"?`,
		`["outer","far"]`:              "there is no node",
		"[]":                           "there is no node",
	} {
		_, err := checked.Find(id)
		doctest.ExpectError(t, err, want)
	}
}

func TestOutputsHaveDistinctNames(t *testing.T) {
	const pair = "a = constant = 1; b = constant = 2; pair = while a b; do; stop = int = 0; if stop; out a b; end;"
	doctest.Expect(t, doctest.Parse(t, pair+"out pair pair:1 pair"), doctest.Values{"pair": {1}, "pair:1": {2}})
	doctest.Expect(t, doctest.Parse(t, pair+"c = neg a"), doctest.Values{"pair": {1}, "c": {-1}})
}

func TestALongCycleIsNamedInBrief(t *testing.T) {
	var source strings.Builder
	for i := range 1000 {
		fmt.Fprintf(&source, "n%d = neg n%d;", (i+1)%1000, i)
	}
	expectProblem(t, check(doctest.Parse(t, source.String())), "n1", "n7 → n8 → … → n1")
}

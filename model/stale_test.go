package model_test

import (
	"bytes"
	"slices"
	"strings"
	"testing"

	"github.com/gradwire/gradwire/grad"
	"github.com/gradwire/gradwire/internal/test/doctest"
	"github.com/gradwire/gradwire/model"
	"github.com/gradwire/gradwire/ops"
	"github.com/gradwire/gradwire/tensor"
)

const editable = `
	x = weight {"shape": ["n"]} = 1; k = constant = 2; scaled = mul x k
	loop = while scaled;` + threePasses + `half = constant = 0.5; next = mul v half; out next; end
	loss = sum loop; aside = neg x; out loss`

// rewritten edits the saved text, as someone would in another program.
func rewritten(t *testing.T, doc *model.Document, old, text string) *model.Document {
	t.Helper()
	if !bytes.Contains(doc.Encode(), []byte(old)) {
		t.Fatalf("there is no %s in\n%s", old, doc.Encode())
	}
	return must(model.Decode(bytes.ReplaceAll(doc.Encode(), []byte(old), []byte(text)), ""))
}

func isStale(e *model.Entry) bool { return e.Stale }

func TestAForwardEditMarksTheGradientStale(t *testing.T) {
	derived := derive(t, doctest.Parse(t, editable), "loss")
	for _, c := range []struct {
		old, text      string
		loss, gradient float64
	}{
		{`"scaled", "op": "mul"`, `"scaled", "op": "add"`, 0.375, 0.125},
		{`"inputs": ["x", "k"]`, `"inputs": ["k", "x"]`, 0.25, 0.25},
		{`"op": "sum", "inputs": ["loop"]`, `"op": "sum", "inputs": ["scaled"]`, 2, 2},
		{`"op": "sum", "inputs": ["loop"]`, `"op": "sum", "inputs": ["loop"], "attrs": {"keepDims": true}`, 0.25, 0.25},
		{`"half", "op": "constant", "value": 0.5`, `"half", "op": "constant", "value": 2`, 16, 16},
		{
			`"n", "op": "constant", "attrs": {"dtype": "int64"}, "value": 3`,
			`"n", "op": "constant", "attrs": {"dtype": "int64"}, "value": 1`, 1, 1,
		},
		{`"outputs": ["next"]`, `"outputs": ["v"]`, 2, 2},
		{`"shape": ["n"]`, `"shape": [1, 1]`, 0.25, 0.25},
	} {
		checked := check(rewritten(t, derived, c.old, c.text))
		notices := slices.Concat(checked.Problems, checked.Warnings)
		if len(notices) != 1 || !strings.Contains(notices[0].Message, `gradient of "loss" is stale`) {
			t.Errorf("%s gives %v", c.text, notices)
		}
		for _, e := range checked.Entries {
			if e.Stale != (e.Node.Origin != nil) {
				t.Errorf("after %s, %s has Stale = %v", c.text, e.Title(), e.Stale)
			}
		}
		again, _, err := checked.Document.DeriveAgain(model.Options{})
		succeed(t, err)
		doctest.Expect(t, again, doctest.Values{"loss": {c.loss}, "dloss/dx": {c.gradient}})
	}
}

func TestOtherEditsLeaveTheGradientCurrent(t *testing.T) {
	derived := derive(t, doctest.Parse(t, editable), "loss")
	for _, c := range []struct {
		old, text string
		loss      float64
		gradient  []float64
	}{
		{`"scaled"`, `"renamed"`, 0.25, []float64{0.25}},
		{`"half"`, `"renamed"`, 0.25, []float64{0.25}},
		{`"k", "op": "constant", "value": 2`, `"k", "op": "constant", "value": 8`, 1, []float64{1}},
		{`"shape": ["n"]`, `"shape": [2]`, 0.5, []float64{0.25, 0.25}},
		{`"aside", "op": "neg"`, `"aside", "op": "exp"`, 0.25, []float64{0.25}},
		{`"version": 1,`, `"version": 1, "view": {"positions": {"x": [5, 5]}, "breakpoints": ["k"]},`, 0.25, []float64{0.25}},
	} {
		doctest.Expect(t, reopened(t, rewritten(t, derived, c.old, c.text)), doctest.Values{"loss": {c.loss}, "dloss/dx": c.gradient})
	}
}

func TestRenamingARandomNodeChangesItsDrawsAndSoIsStale(t *testing.T) {
	doc := derive(t, doctest.Parse(t, "x = weight = 1; noisy = dropout x; loss = sum noisy"), "loss")
	if checked := check(rewritten(t, doc, `"id": "noisy"`, `"id": "noisy", "group": "g"`)); len(checked.Warnings) > 0 {
		t.Errorf("grouping gave %v", checked.Warnings)
	}
	if checked := check(rewritten(t, doc, `"noisy"`, `"other"`)); !slices.ContainsFunc(checked.Entries, isStale) {
		t.Error("the gradient is not stale")
	}
}

func TestAProblemInTheForwardGraphIsNotCalledStale(t *testing.T) {
	checked := derive(t, doctest.Parse(t, editable), "loss").Check(feedingX(tensor.Zeros(tensor.Float32, 2, 2)))
	expectProblem(t, checked, "x", "the data has shape")
	if slices.ContainsFunc(checked.Entries, isStale) {
		t.Error("wrong data marked the gradient stale")
	}
}

func TestDeriveAgainDropsAVariableThatIsNoLongerWired(t *testing.T) {
	doc := rewritten(t, derive(t, doctest.Parse(t, product), "loss"), `["wx", "b"]`, `["wx", "x"]`)
	again, warnings, err := doc.DeriveAgain(model.Options{})
	if err != nil || len(warnings) != 1 || !strings.Contains(warnings[0], `"b" is no longer wired`) {
		t.Fatalf("got %v and the warnings %v", err, warnings)
	}
	doctest.Expect(t, again, doctest.Values{"loss": {50}, "dloss/dw": {25}})
}

func again(t *testing.T, doc *model.Document) *model.Document {
	t.Helper()
	renewed, warnings, err := doc.DeriveAgain(model.Options{})
	if err != nil || len(warnings) > 0 {
		t.Fatalf("deriving again: %v, %v", err, warnings)
	}
	return renewed
}

func TestARenamedGradientKeepsItsIDAndItsWires(t *testing.T) {
	doc := derive(t, doctest.Parse(t, `a = weight = 1; b = weight = 2; s = add a b; loss = mul s s; out loss`), "loss", "a")
	doc = rewritten(t, doc, `"dloss/da"`, `"slope"`)
	doc.Nodes = append(doc.Nodes, &model.Node{ID: "step", Op: "sub", Inputs: []model.Ref{{Node: "a"}, {Node: "slope"}}})
	doc.Outputs = append(doc.Outputs, model.Ref{Node: "step"})
	// Until this edit the two have one gradient, so slope could be taken for either's.
	doc = derive(t, rewritten(t, doc, `"s", "op": "add"`, `"s", "op": "sub"`), "loss", "b")
	doctest.Expect(t, again(t, doc), doctest.Values{"loss": {1}, "slope": {-2}, "step": {3}, "dloss/da": {-2}, "dloss/db": {2}})
}

func TestGradientsFromGoAreMarkedStaleAndMadeAgain(t *testing.T) {
	g := ops.NewGraph()
	x, b := g.Variable("x", tensor.Scalar[float32](2)), g.Variable("b", tensor.Scalar[float32](1))
	shifted := x.Add(b).Named("shifted")
	cube := g.For(2, []ops.Value{shifted}, func(_ ops.Value, carries []ops.Value) []ops.Value {
		return []ops.Value{carries[0].Mul(shifted)}
	})[0]
	first := must(grad.Of(cube.Named("cube"), x, b))
	second := must(grad.Of(first[0].Named("slope"), b))
	doc := reopened(t, must(model.FromGraph(second[0].Named("bend"), b.Sub(first[1]).Named("step"))))
	doctest.Expect(t, doc, doctest.Values{"bend": {18}, "step": {-26}})

	edited := rewritten(t, doc, `"shifted", "op": "add"`, `"shifted", "op": "sub"`)
	if warnings := check(edited).Warnings; len(warnings) != 2 || !strings.Contains(warnings[0].Message, `"cube" is stale`) {
		t.Errorf("the edit gave the warnings %v", warnings)
	}
	doctest.Expect(t, again(t, edited), doctest.Values{"bend": {-6}, "step": {4}, "dcube/dx": {3}, "dcube/db": {-3}, "dslope/db": {-6}})
}

func TestAGradientIsMadeAgainAfterThoseThatItsObjectiveHasComeToUse(t *testing.T) {
	doc := doctest.Parse(t, `w = weight = 3; task = mul w w; penalty = identity w; loss = add task penalty; out loss`)
	doc = derive(t, derive(t, doc, "loss"), "task")
	doc = rewritten(t, doc, `"penalty", "op": "identity", "inputs": ["w"]`, `"penalty", "op": "identity", "inputs": ["dtask/dw"]`)
	doc = rewritten(t, doc, `"task", "op": "mul", "inputs": ["w", "w"]`, `"task", "op": "neg", "inputs": ["w"]`)
	renewed := again(t, doc)
	if warnings := check(renewed).Warnings; len(warnings) > 0 {
		t.Error(warnings)
	}
	doctest.Expect(t, renewed, doctest.Values{"loss": {-4}, "dloss/dw": {-1}, "dtask/dw": {-1}})
}

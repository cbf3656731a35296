package edit

import (
	"math"
	"strings"
	"testing"

	"github.com/gradwire/gradwire/internal/test/doctest"
	"github.com/gradwire/gradwire/model"
)

func wrap(doc *model.Document, place model.Place, ids string) (*model.Document, string, error) {
	return wrapAsProposed(doc.Check(model.Options{}).At(place), doc, strings.Fields(ids)...)
}

func wrapAsProposed(scope *model.Scope, doc *model.Document, ids ...string) (*model.Document, string, error) {
	w, err := NewWrapping(scope, doc, ids...)
	if err != nil {
		return nil, "", err
	}
	return w.Wrap(w.Proposal(), 1)
}

func wrapping(doc *model.Document, ids string) *Wrapping {
	return must(NewWrapping(doc.Check(model.Options{}).Top, doc, strings.Fields(ids)...))
}

const newton = "half = constant = 0.5; two = constant = 2; x = variable = 1; q = div two x; s = add x q; next = mul half s;"

func TestOnlyAVariableIsProposedAndConstantsGoInside(t *testing.T) {
	for ids, choices := range map[string]int{"q s next": 3, "half two x q s next": 1} {
		w := wrapping(doctest.Parse(t, newton), ids)
		if got := w.Proposal(); len(got) != 1 || got[w.Results[0]].Node != "x" || len(w.Choices(w.Results[0])) != choices {
			t.Errorf("for %s the proposal is %v, of %v", ids, got, w.Choices(w.Results[0]))
		}
		doc, _, err := w.Wrap(w.Proposal(), 6)
		if doctest.Expect(t, must(doc, err), doctest.Values{"next": {math.Sqrt2}}); len(doc.Nodes) != 2 {
			t.Errorf("more than x and the loop are outside: %s", doc.Encode())
		}
	}
}

func TestNoLiteralWeightOrBystanderIsProposed(t *testing.T) {
	for source, ids := range map[string]string{
		"k = constant = 3; x = variable = [1, 2]; y = mul k x; total = sum y":                      "y total",
		"x = variable = [1, 2]; h = neg x; w = weight = [3, 4]; y = mul w h":                       "y",
		"x = variable = [1, 2]; other = variable = 5; y = sum x; z = broadcastLike other x; out y": "y",
	} {
		if got := wrapping(doctest.Parse(t, source), ids).Proposal(); len(got) > 0 {
			t.Errorf("%s: the proposal is %v", source, got)
		}
	}
}

func TestTheUserChoosesWhatIsCarried(t *testing.T) {
	w := wrapping(doctest.Parse(t, "zero = constant = 0; k = constant = 3; a = add zero k; b = neg zero; c = neg k"), "k a b")
	a, b, zero := model.Ref{Node: "a"}, model.Ref{Node: "b"}, model.Ref{Node: "zero"}
	doc, _, err := w.Wrap(Carries{a: zero}, 4)
	doctest.Expect(t, must(doc, err), doctest.Values{"a": {12}, "b": {-9}, "c": {-3}})
	_, _, err = w.Wrap(Carries{a: zero, b: zero}, 4)
	doctest.ExpectError(t, err, `two results are carried into "zero"`)
	_, _, err = w.Wrap(nil, 0)
	doctest.ExpectError(t, err, "at least one pass")
}

const layer = "w = weight = [2, 3]; x = variable = [1, 1]; one = constant = 1; a = mul w x; b = add a one; loss = sum b;"

func TestWrappingKeepsResults(t *testing.T) {
	for _, c := range []struct {
		source string
		place  model.Place
		ids    string
	}{
		{layer + "out loss", nil, "a b"},
		{layer + "out loss first=a", nil, "w x a b loss"},
		{layer + "c = neg a", nil, "a b loss c"},
		{layer + "low = argmin b", nil, "low"},
		{shadowing, nil, "loop loss"},
		{shadowing, inLoop, "i go"},
		{shadowing, inLoop, "v pick"},
		{shadowing, inSecond, "k b"},
	} {
		doc := doctest.Parse(t, c.source)
		wrapped, _, err := wrap(doc, c.place, c.ids)
		doctest.Expect(t, must(wrapped, err), doctest.Run(t, doc.Check(model.Options{})))
	}
}

func TestMorePassesIterateAndTheGradientFollows(t *testing.T) {
	doc, loop, err := wrap(doctest.Parse(t, layer+"out loss"), nil, "a b")
	doc = Change(must(doc, err), model.Place{{ID: loop}}, func(n *model.Node) { n.Value = number(2) }, "passes")
	// Each element is w(wx + 1) + 1.
	want := doctest.Values{"loss": {20}, "dloss/dw": {5, 7}}
	doctest.Expect(t, derived(doc), want)

	doc, _, err = wrap(derived(doc), nil, "loss")
	doc, _, err = must(doc, err).DeriveAgain(model.Options{})
	doctest.Expect(t, must(doc, err), want)
}

func TestAWrappedLayerRunsAtAnotherBatch(t *testing.T) {
	doc := doctest.Parse(t, `x = variable {"shape": ["batch", 2]} = [[1, 2]]; w = weight = [[1], [10]]; y = matmul x w`)
	doc, _, err := wrap(doc, nil, "y")
	doctest.Expect(t, must(doc, err), doctest.Values{"y": {21}})
	doc = Change(doc, nil, func(n *model.Node) { n.Value = must(model.TextLiteral([]byte("[[1, 2], [3, 4], [5, 6]]"))) }, "x")
	doctest.Expect(t, doc, doctest.Values{"y": {21, 43, 65}})
}

func TestWrappingRefuses(t *testing.T) {
	for _, c := range []struct {
		doc       *model.Document
		place     model.Place
		ids, want string
	}{
		{doctest.Parse(t, layer), nil, "a loss", `"b" lies between`},
		{doctest.Parse(t, layer), nil, "w one", "select the operations"},
		{doctest.Parse(t, layer+"c = add a"), nil, "c", "mend this first"},
		{derived(doctest.Parse(t, layer)), nil, "dloss/dw", "part of a gradient"},
		{doctest.Parse(t, strings.Replace(shadowing, "out a", "spare = neg lost; out a", 1)), nil, "loop", "mend this first"},
		{doctest.Parse(t, strings.Replace(shadowing, "out a", "own = carry; out own", 1)), inLoop, "pick", "would read the new loop"},
	} {
		_, _, err := wrap(c.doc, c.place, c.ids)
		doctest.ExpectError(t, err, c.want)
	}
}

package edit

import (
	"strings"
	"testing"

	"github.com/gradwire/gradwire/internal/doctest"
	"github.com/gradwire/gradwire/model"
)

func wrap(doc *model.Document, place model.Place, ids string) (*model.Document, string, error) {
	return WrapInLoop(doc.Check(model.Options{}).At(place), doc, strings.Fields(ids)...)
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

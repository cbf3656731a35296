package edit

import (
	"bytes"
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"github.com/gradwire/gradwire/internal/test/doctest"
	"github.com/gradwire/gradwire/model"
)

// shadowing has a k at the top level that one branch captures and the other hides.
const shadowing = `x = weight = 2; k = constant = 3
	loop = while x; do; v = carry; i = iteration; n = int = 2; go = lt i n; if go
		pick = case i; do; a = mul v k; out a; end; do; k = constant = 5; b = mul v k; out b; end
		out pick
	end
	loss = add loop k; out loss;`

var (
	inLoop   = model.Place{{ID: "loop"}}
	inFirst  = model.Place{{ID: "loop"}, {ID: "pick"}}
	inSecond = model.Place{{ID: "loop"}, {ID: "pick", Body: 1}}
)

func ref(id string) model.Ref { return model.Ref{Node: id} }

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func derived(doc *model.Document) *model.Document {
	doc, _, err := doc.Derive(model.Options{}, "loss")
	return must(doc, err)
}

func TestEditsChangeExactlyWhatTheyShould(t *testing.T) {
	doc := doctest.Parse(t, shadowing)
	recapture := func(old, from string) *model.Document {
		edited, _ := Recapture(doc, nil, "loop", ref(old), ref(from))
		return edited
	}
	setIndex := func(n *model.Node) { SetAttr(n, "index", json.RawMessage("0")) }
	for name, c := range map[string]struct {
		got *model.Document
		// changes are pairs of old and new text in the source.
		changes []string
	}{
		"rename a captured node": {must(Rename(doc, nil, "k", "q")), []string{
			"k = constant = 3", "q = constant = 3", "a = mul v k", "a = mul v q", "loop k", "loop q",
		}},
		"rename a hiding node": {
			must(Rename(doc, inSecond, "k", "q")), []string{"k = constant = 5; b = mul v k", "q = constant = 5; b = mul v q"},
		},
		"rename a condition": {must(Rename(doc, inLoop, "go", "q")), []string{"go", "q"}},
		"rename to itself":   {must(Rename(doc, nil, "k", "k")), nil},
		"delete a captured node": {
			Delete(doc, nil, "k"), []string{"k = constant = 3", "", "a = mul v k", "a = mul v _", "loop k", "loop _"},
		},
		"delete a hiding node":   {Delete(doc, inSecond, "k"), []string{"k = constant = 5; b = mul v k", "b = mul v _"}},
		"delete a body's result": {Delete(doc, inFirst, "a"), []string{"a = mul v k; out a", "out _"}},
		"delete an output":       {Delete(doc, nil, "loss"), []string{"loss = add loop k; out loss", ""}},
		"connect":                {Connect(doc, inFirst, ref("x"), "a", 1), []string{"a = mul v k", "a = mul v x"}},
		"connect a fallback":     {Connect(doc, inLoop, ref("v"), "pick", 2), []string{"case i", "case i _ v"}},
		"disconnect":             {Disconnect(doc, nil, "loss", 0), []string{"add loop", "add _"}},
		"disconnect the last":    {Disconnect(doc, nil, "loss", 1), []string{"loop k", "loop"}},
		"disconnect a carry":     {Disconnect(doc, nil, "loop", 0), []string{"while x", "while _"}},
		"set a condition":        {SetResult(doc, inLoop, ref("n"), ConditionPort), []string{"if go", "if n"}},
		"add a result":           {SetResult(doc, inFirst, ref("v"), 1), []string{"out a", "out a v"}},
		"unwire a loop's result": {SetResult(doc, inLoop, model.Ref{}, 0), []string{"out pick", "out _"}},
		"recapture":              {recapture("k", "x"), []string{"a = mul v k", "a = mul v x"}},
		"recapture, but hidden":  {recapture("x", "k"), nil},
		"add an output":          {SetOutput(SetOutput(doc, "k", true), "loss", true), []string{"out loss", "out loss k"}},
		"remove an output":       {SetOutput(doc, "loss", false), []string{"out loss", ""}},
		"set an attribute":       {Change(doc, inLoop, setIndex, "v"), []string{"carry", `carry {"index": 0}`}},
		"reset an attribute": {
			Change(Change(doc, inLoop, setIndex, "v"), inLoop, func(n *model.Node) { SetAttr(n, "index", nil) }, "v"), nil,
		},
	} {
		if want := doctest.Parse(t, strings.NewReplacer(c.changes...).Replace(shadowing)); !bytes.Equal(c.got.Encode(), want.Encode()) {
			t.Errorf("%s gave\n%s", name, c.got.Encode())
		}
	}
}

func TestRenameRefusesANameThatWouldHideOrBeHidden(t *testing.T) {
	doc := doctest.Parse(t, shadowing)
	for _, c := range []struct {
		place         model.Place
		old, id, want string
	}{{nil, "k", "x", "another"}, {nil, "k", "v", "another"}, {inFirst, "a", "x", "another"}, {nil, "k", " ", "needs a name"}} {
		_, err := Rename(doc, c.place, c.old, c.id)
		doctest.ExpectError(t, err, c.want)
	}
}

func TestRenameKeepsFeedsAndGradients(t *testing.T) {
	doc := doctest.Parse(t, shadowing)
	doc.Nodes[0].Feed = &model.Feed{Path: "/data/arrays.npz"}
	doc = must(Rename(derived(doc), inFirst, "a", "product"))
	for _, id := range []string{"x", "loop", "loss"} {
		doc = must(Rename(doc, nil, id, id+"2"))
	}
	want := doctest.Values{"loss2": {33}, "dloss/dx": {15}}
	doctest.Expect(t, doc, want)
	checked := doc.Check(model.Options{})
	for _, e := range checked.Entries {
		if e.Node.Origin != nil && checked.Forward(e) == nil {
			t.Errorf("%s has lost its forward node %v", e.Title(), e.Node.Origin.Forward)
		}
	}
	again, _, err := doc.DeriveAgain(model.Options{})
	if doctest.Expect(t, must(again, err), want); doc.Nodes[0].Feed.Key != "x" {
		t.Errorf("the feed is %+v", doc.Nodes[0].Feed)
	}
}

func TestDeletingAllOfAGradientForgetsIt(t *testing.T) {
	plain := doctest.Parse(t, shadowing)
	doc := derived(plain)
	var ids []string
	for _, n := range doc.Nodes[len(plain.Nodes):] {
		ids = append(ids, n.ID)
	}
	if got := Delete(doc, nil, ids...).Encode(); !bytes.Equal(got, plain.Encode()) {
		t.Errorf("got\n%s", got)
	}
}

func TestTheInputsOfConcatCloseUp(t *testing.T) {
	doc := Disconnect(doctest.Parse(t, "a = constant = [1]; b = constant = [2]; c = concat a b a"), nil, "c", 0)
	if got := doc.Nodes[2].Inputs; !slices.Equal(got, []model.Ref{ref("b"), ref("a")}) {
		t.Errorf("the inputs are %v", got)
	}
}

func TestANewLoopRunsOnceWiredAndGainsAndLosesCarries(t *testing.T) {
	doc, loop := Add(doctest.Parse(t, "x = constant = 2"), nil, "while", model.Position{})
	doc, one := Add(doc, nil, "constant", model.Position{})
	doc = Connect(Connect(Connect(doc, nil, ref(one), loop, 2), nil, ref("x"), loop, 1), nil, ref("x"), loop, 0)
	doc = doc.Edit(nil, func(b *model.Body) { b.Outputs = []model.Ref{ref(loop), {Node: loop, Output: 2, Name: "last"}} })
	doctest.Expect(t, doc, doctest.Values{loop: {2}, "last": {1}})
	doctest.Expect(t, RemoveCarry(doc, nil, loop), doctest.Values{loop: {2}})
}

func TestANewCaseRunsOnceWired(t *testing.T) {
	doc, id := Add(doctest.Parse(t, "x = constant = 2; k = int = 1"), nil, "case", model.Position{})
	for branch := range 2 {
		doc = SetResult(doc, model.Place{{ID: id, Body: branch}}, ref("x"), 0)
	}
	doctest.Expect(t, Connect(doc, nil, ref("k"), id, 0), doctest.Values{id: {2}})
}

func TestCapturesLeaveOutWhatIsHidden(t *testing.T) {
	doc := doctest.Parse(t, shadowing)
	outer, hiding := Captures(doc.At(inLoop)), Captures(doc.At(inSecond))
	if !slices.Equal(outer, []model.Ref{ref("k")}) || !slices.Equal(hiding, []model.Ref{ref("v")}) {
		t.Errorf("got %v and %v", outer, hiding)
	}
}

func TestDistinguish(t *testing.T) {
	doc, ids := Distinguish(doctest.Parse(t, strings.Replace(shadowing, "out a", "a = neg v; out a", 1)+"k = constant = 9"))
	if doctest.Expect(t, doc, doctest.Values{"loss": {33}}); !slices.Equal(ids, []string{"a_2", "k_2"}) {
		t.Errorf("the new ids are %v", ids)
	}
}

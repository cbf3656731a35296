package diagram

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/gradwire/gradwire/internal/draw/layout"
	"github.com/gradwire/gradwire/internal/draw/render"
	"github.com/gradwire/gradwire/model"
)

var someGroups = []string{"", "a", "a/b", "a/b/c", "a/d", "e"}

func decode(t rapid.TB, members string) *model.Document {
	doc, err := model.Decode([]byte(`{"format": "gradwire", "version": 1, `+members+`}`), "")
	if err != nil {
		t.Fatal(err)
	}
	return doc
}

// anyEdit adds, removes or replaces a node, whose inputs may not exist, or folds something else.
func anyEdit(t *rapid.T, doc *model.Document) *model.Document {
	id := rapid.Map(rapid.IntRange(0, 11), func(i int) string { return fmt.Sprint("n", i) })
	n := &model.Node{ID: id.Draw(t, "id"), Op: "add", Inputs: []model.Ref{{Node: id.Draw(t, "a")}, {Node: id.Draw(t, "b")}}}
	if rapid.Bool().Draw(t, "weight") {
		n = decode(t, `"nodes": [{"id": "`+n.ID+`", "op": "variable", "value": 2}]`).Nodes[0]
	}
	n.Group = rapid.SampledFrom(someGroups).Draw(t, "group")
	return doc.Edit(nil, func(b *model.Body) {
		switch at, kind := b.Index(n.ID), rapid.IntRange(0, 3).Draw(t, "kind"); {
		case at < 0:
			b.Nodes = slices.Insert(b.Nodes, rapid.IntRange(0, len(b.Nodes)).Draw(t, "at"), n)
		case kind == 0:
			b.Nodes = slices.Delete(b.Nodes, at, at+1)
		case kind == 1:
			b.Folding = model.Folding{
				Groups: rapid.SliceOfN(rapid.SampledFrom(someGroups[1:]), 0, 2).Draw(t, "folded"), Weights: rapid.Bool().Draw(t, "weights"),
			}
		default:
			b.Nodes[at] = n
		}
	})
}

func TestAnUpdatedDiagramEqualsANewOne(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		doc := &model.Document{}
		var d *Diagram
		for range 30 {
			doc = anyEdit(t, doc)
			d = d.Update(&doc.Body)
			scope, fresh := doc.Check(model.Options{}).Top, New(&doc.Body)
			got, want := d.Scene(scope), fresh.Scene(scope)
			if !reflect.DeepEqual(d.Boxes, fresh.Boxes) || !slices.Equal(got.Links, want.Links) ||
				!reflect.DeepEqual(got.Nodes(), want.Nodes()) {
				t.Fatalf("got %+v, want %+v", got.Nodes(), want.Nodes())
			}
			for i, n := range got.Nodes() {
				if o := got.Outlines[i]; o.Box() != n.Box() || o.HasProblem != (n.State == render.Problem) {
					t.Fatalf("%+v outlines %+v", o, n)
				}
			}
		}
	})
}

func wantApart(t *testing.T, doc *model.Document) *render.Scene {
	t.Helper()
	scene := New(&doc.Body).Scene(doc.Check(model.Options{}).Top)
	for _, o := range scene.Outlines {
		if touching := scene.Touching(o.Box()); len(touching) > 1 {
			t.Errorf("%q lie on each other", touching)
		}
	}
	return scene
}

const nested = `"view": {"notes": [{"text": "a note", "position": [0, 0]}]}, "nodes": [
	{"id": "x", "op": "constant", "value": 0.5},
	{"id": "p", "op": "neg", "inputs": ["x"], "group": "net/only/block"},
	{"id": "q", "op": "neg", "inputs": ["p"], "group": "net/only/block"},
	{"id": "r", "op": "neg", "inputs": ["q"], "group": "net"},
	{"id": "y", "op": "neg", "inputs": ["r"]},
	{"id": "other", "op": "neg", "inputs": ["x"]}]`

func TestUnfoldedGroupsGetFrames(t *testing.T) {
	scene := wantApart(t, Placed(decode(t, nested)))
	want := []render.Group{
		{ID: GroupID("net"), Title: "net", Group: layout.Group{Parent: -1, Nodes: []int{3}}},
		{ID: GroupID("net/only/block"), Title: "only/block", Group: layout.Group{Parent: 0, Nodes: []int{1, 2}}},
	}
	if !reflect.DeepEqual(scene.Groups, want) {
		t.Errorf("got %+v", scene.Groups)
	}
	if number, in := scene.Node("x").Number, scene.Node("p").Inputs[0]; number == nil ||
		*number != (render.Number{Value: 0.5}) || in.Type != "f32[]" {
		t.Errorf("the number is %v, and the input %+v", number, in)
	}
}

func TestUnfoldingPushesOnlyWhatFollows(t *testing.T) {
	folded := Placed(Fold(decode(t, nested), nil, "net"))
	before, after := wantApart(t, folded), wantApart(t, Unfold(folded, nil, "net"))
	if after.Node("x").Pos != before.Node("x").Pos || after.Node("y").Pos.X <= after.Node("r").Pos.X ||
		after.Node("y").Pos.Y != before.Node("y").Pos.Y {
		t.Errorf("from %+v to %+v", before.Outlines, after.Outlines)
	}
}

func TestArrangingASelectionLeavesTheRest(t *testing.T) {
	doc := Placed(decode(t, nested))
	scattered := Settle(doc, nil, render.Point{X: 300, Y: 2000}, "q")
	d := New(&scattered.Body)
	positions, err := d.Arrange(t.Context(), layout.LayeredContext, "p", "q")
	if err != nil {
		t.Fatal(err)
	}
	before, after := wantApart(t, scattered), wantApart(t, scattered.Edit(nil, func(b *model.Body) { d.SetPositions(b, positions) }))
	if after.Node("q").Pos != after.Node("p").Pos.Add(render.Point{X: 224}) || after.Node("other").Pos != before.Node("other").Pos {
		t.Errorf("from %+v to %+v", before.Outlines, after.Outlines)
	}
}

func TestNewNodesSettleOffOldOnes(t *testing.T) {
	doc := Placed(decode(t, nested))
	onto := render.Point(*doc.Nodes[2].Position)
	more := doc.Edit(nil, func(b *model.Body) {
		b.Nodes = append(b.Nodes, &model.Node{ID: "u", Op: "neg", Inputs: []model.Ref{{Node: "p"}}},
			&model.Node{ID: "v", Op: "neg", Inputs: []model.Ref{{Node: "u"}}})
	})
	for _, placed := range []*model.Document{Placed(more), Settle(more, nil, onto, "u", "v")} {
		if u := wantApart(t, placed).Node("u"); u.Pos.Sub(onto).Len() > 300 || !slices.Equal(placed.Nodes[:6], doc.Nodes) {
			t.Errorf("u is at %v, far from %v, or an old node moved", u.Pos, onto)
		}
	}
}

func TestTrace(t *testing.T) {
	d := New(&Fold(decode(t, nested), nil, "net/only").Body)
	for downstream, want := range map[bool][]string{false: {"r", "x", GroupID("net/only")}, true: {"r", "y"}} {
		if got := slices.Sorted(maps.Keys(d.Trace(downstream, "r"))); !slices.Equal(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestFoldingClosesTheGapAndKeepsUnwiredInputs(t *testing.T) {
	doc := Placed(decode(t, `"nodes": [{"id": "a", "op": "neg", "group": "g"}, {"id": "b", "op": "neg", "inputs": ["a"], "group": "g"},
		{"id": "c", "op": "neg", "inputs": ["b"], "group": "g"}, {"id": "after", "op": "neg", "inputs": ["c"]}]`))
	second := doc.Nodes[1].Position.X
	doc = Collapse(doc, nil, "g")
	if after := wantApart(t, doc).Node("after").Pos.X; after != second {
		t.Errorf("the next node is at %v, and the next column at %v", after, second)
	}
	if inputs := New(&doc.Body).Box(GroupID("g")).Inputs; len(inputs) != 1 || inputs[0].To[0].Node != "a" {
		t.Errorf("the inputs are %v", inputs)
	}
	wantApart(t, Unfold(doc, nil, "g"))
}

package edit

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/gradwire/gradwire/internal/test/doctest"
	"github.com/gradwire/gradwire/internal/test/testgraph"
	"github.com/gradwire/gradwire/model"
	"github.com/gradwire/gradwire/tensor"
)

func check(doc *model.Document) *model.Checked { return doc.Check(model.Options{}) }

func nodes(ids ...string) Selection { return Selection{Nodes: ids} }

// In shadowing, loss is x·k·5 + k, or 33.
func TestInsertAndRejoinOnEveryKindOfWire(t *testing.T) {
	for _, c := range []struct {
		place model.Place
		on    Input
		want  float64
	}{
		{nil, Input{Node: "loss", Port: 1}, 27},
		{nil, Input{Node: "loop", Captured: ref("k")}, -27},
		{nil, Input{}, -33},
		{inSecond, Input{}, -27},
	} {
		doc, id := Add(doctest.Parse(t, shadowing), c.place, "neg", model.Position{})
		doc = must(Insert(doc, c.place, id, 0, 0, c.on))
		doctest.Expect(t, doc, doctest.Values{"loss": {c.want}})
		doctest.Expect(t, DeleteAndRejoin(check(doc).At(c.place), doc, id), doctest.Values{"loss": {33}})
	}
}

func TestRejoiningPassesDataAndIsNotHiddenInABody(t *testing.T) {
	doc := doctest.Parse(t, `k = variable; w = weight = 7; a = mul w k; b = neg a; i = int = 0
		pick = case i; do; k = constant = 5; c = add k b; out c; end; out pick`)
	doc = Change(DeleteAndRejoin(check(doc).Top, doc, "a", "b"), nil, func(n *model.Node) { n.Value = number(2) }, "k")
	doctest.Expect(t, doc, doctest.Values{"pick": {7}})
}

func TestACopyDrawsItsOwnNumbersAndOutlivesDerivingAgain(t *testing.T) {
	doc := derived(doctest.Parse(t,
		`w = weight {"shape": [64]} = 1; r = uniform {"shape": [64], "stream": "s"}; d = dropout w; loss = sum d`))
	doc, added := Duplicate(doc, nil, nodes("r", "d", "dloss/dw"), model.Position{})
	got := doctest.Run(t, check(doc), "r", "r_2", "d", "d_2")
	if slices.Equal(got["r"], got["r_2"]) || slices.Equal(got["d"], got["d_2"]) || len(added.Nodes) != 3 {
		t.Errorf("the copies %v draw %v", added, got)
	}
	if derived(doc).Index("dloss/dw_2") < 0 {
		t.Error("deriving again removed the copy")
	}
}

func TestPasteTakesEveryFormOfText(t *testing.T) {
	const lines = `{"id": "k", "op": "constant", "value": 10},` + "\n" + `{"id": "y", "op": "mul", "inputs": ["k", "x"]}`
	doc := doctest.Parse(t, shadowing)
	for _, text := range []string{
		lines + ",\n", "[" + lines + "]", `{"nodes": [` + lines + `]}`,
		"\ufeff" + `{"format": "gradwire", "version": 1, "nodes": [` + lines + `]}`,
	} {
		pasted, added, err := Paste(doc, nil, text, model.Position{})
		if err != nil || fmt.Sprint(added.Nodes) != "[k_2 y]" {
			t.Fatalf("%s gave %v, %v", text, added, err)
		}
		doctest.Run(t, check(pasted), "y", "loss").Expect(t, doctest.Values{"y": {20}, "loss": {33}})
	}
	for text, want := range map[string]string{
		" ": "no text", "hello": `no graph or nodes in JSON, but "hello"`,
		`{"a": 1}`: "no graph", "[1, 2]": "a node must be an object", "[]": "no nodes",
		"{\"nodes\": [\n{\"id\": }": "line 2", `{"format": "gradwire", "version": 9}`: "version 9",
	} {
		_, _, err := Paste(doc, nil, text, model.Position{})
		doctest.ExpectError(t, err, want)
	}
}

func TestLargeWeightsAreCopiedBesideTheText(t *testing.T) {
	t.Setenv("XDG_CACHE_HOME", t.TempDir())
	t.Setenv("HOME", t.TempDir())
	weights := tensor.Zeros(tensor.Float32, 1<<20)
	tensor.Data[float32](weights)[77] = 3
	doc := Change(doctest.Parse(t, "w = weight; s = sum w"), nil, func(n *model.Node) { n.Value = model.TensorLiteral(weights) }, "w")
	text := must(Copy(doc, nil, nodes("w", "s")))
	pasted, _, err := Paste(&model.Document{}, nil, text, model.Position{})
	if err != nil || len(text) > 1000 {
		t.Fatalf("%d bytes: %v", len(text), err)
	}
	doctest.Expect(t, testgraph.Reopen(t, pasted), doctest.Values{"s": {3}})
}

func TestExtractCutsEitherEndOff(t *testing.T) {
	checked := check(derived(doctest.Parse(t,
		`x = variable {"shape": ["batch", 2]} = 1; w = weight = [[1], [2]]; h = matmul x w; r = neg h; loss = sum r; out loss`)))
	doctest.Expect(t, must(Extract(checked, nil, "h")), doctest.Values{"h": {3}})
	head := must(Extract(checked, nil, "r", "loss"))
	fed := head.Check(model.Options{Data: func(*model.Node) (*tensor.Tensor, error) { return tensor.New([]float32{1, 2, 3}, 3, 1) }})
	doctest.Run(t, fed).Expect(t, doctest.Values{"loss": {-6}})

	inner := must(Extract(check(doctest.Parse(t, shadowing)), inFirst, "a"))
	doctest.Expect(t, Change(inner, nil, func(n *model.Node) { n.Value = number(4) }, "v"), doctest.Values{"a": {12}})
}

func TestGroupsNestAndStayFolded(t *testing.T) {
	doc := doctest.Parse(t, "a = neg; b = neg; c = neg")
	expect := func(want string) {
		t.Helper()
		var got []string
		for _, n := range doc.Nodes {
			got = append(got, n.Group)
		}
		if text := strings.Join(got, ",") + fmt.Sprint(doc.Folding.Groups); text != want {
			t.Fatalf("got %s, want %s", text, want)
		}
	}
	doc, _, _ = Group(doc, nil, "a", "b")
	doc, _, _ = RenameGroup(doc, nil, "group", "pair")
	doc.Folding = model.Folding{Groups: []string{"pair"}}
	doc, _, _ = Group(doc, nil, "a")
	expect("pair/group,pair,[pair]")
	doc, _, _ = Group(doc, nil, "a", "b", "c")
	expect("group/pair/group,group/pair,group[group/pair]")
	doc, _ = Duplicate(doc, nil, nodes("a", "b"), model.Position{})
	expect("group/pair/group,group/pair,group,group/pair_2/group,group/pair_2[group/pair group/pair_2]")
	_, _, err := RenameGroup(doc, nil, "group/pair", "pair_2")
	doctest.ExpectError(t, err, "another group")
	doc = Ungroup(Ungroup(Ungroup(doc, nil, "group"), nil, "pair"), nil, "pair_2")
	expect("group,,,group_2,[]")
}

func TestAlignLeavesNoBoxOnAnother(t *testing.T) {
	doc := doctest.Parse(t, "a = neg; b = neg; c = neg")
	boxes := []Box{{nodes("a"), model.Position{}, 100, 40}, {
		nodes("b"), model.Position{X: 110, Y: 10}, 50, 40,
	}, {nodes("c"), model.Position{X: 400, Y: 300}, 100, 40}}
	for i, box := range boxes {
		doc.Nodes[i].Position = &box.Corner
	}
	for want, moved := range map[string]*model.Document{
		"{400 0} {450 60} {400 300}": Align(doc, nil, AlignRight, boxes),
		"{0 0} {110 0} {400 0}":      Align(doc, nil, AlignTop, boxes),
		"{0 0} {225 10} {400 300}":   Align(doc, nil, DistributeAcross, boxes),
	} {
		if got := fmt.Sprint(*moved.Nodes[0].Position, *moved.Nodes[1].Position, *moved.Nodes[2].Position); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

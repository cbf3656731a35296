package edit_test

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/gradwire/gradwire/engine"
	"github.com/gradwire/gradwire/internal/edit"
	"github.com/gradwire/gradwire/internal/test/doctest"
	"github.com/gradwire/gradwire/internal/test/testgraph"
	"github.com/gradwire/gradwire/model"
	"github.com/gradwire/gradwire/ops"
	"github.com/gradwire/gradwire/tensor"
)

func checkedFrom(t *testing.T, source string) *model.Checked {
	t.Helper()
	return doctest.Parse(t, source).Check(model.Options{})
}

func targetsIn(t *testing.T, checked *model.Checked, ids string) (targets []model.Target) {
	t.Helper()
	for id := range strings.FieldsSeq(ids) {
		target, err := checked.Find(id)
		testgraph.Must(t, err)
		targets = append(targets, target)
	}
	return targets
}

func plainValues(t *testing.T, feeds engine.Feeds, targets []model.Target) []*tensor.Tensor {
	t.Helper()
	var values []ops.Value
	for _, target := range targets {
		v, err := target.Value()
		testgraph.Must(t, err)
		values = append(values, v)
	}
	results, err := testgraph.Try(t, engine.Options{Plain: true}, feeds, values...)
	testgraph.Must(t, err)
	return results
}

func TestAPartOfARandomGraphGivesWhatTheWholeDoes(t *testing.T) {
	for seed := range uint64(150) {
		sample := testgraph.Recipe{Seed: seed, Batch: 4, Nesting: 2, Draws: true}.Make()
		doc, err := model.FromGraph(sample.Objective)
		testgraph.Must(t, err)
		whole, random := doc.Check(model.Options{}), rand.New(rand.NewPCG(seed, 1))
		// A walk back from the objective gives an end, and then a start that it depends on.
		path := whole.Outputs()
		for reads := edit.Reads(path[0].Entry.Node); len(reads) > 0; reads = edit.Reads(path[len(path)-1].Entry.Node) {
			ref := reads[random.IntN(len(reads))]
			path = append(path, model.Target{Entry: whole.Top.Resolve(ref.Node), Output: ref.Output})
		}
		end := random.IntN(len(path) - 1)
		from, to := path[end+1+random.IntN(len(path)-end-1)], path[end]
		part, err := edit.Cut(whole, []model.Target{from}, []model.Target{to})
		testgraph.Must(t, err)
		want, input := plainValues(t, nil, []model.Target{from, to}), part.Document.Nodes[0].ID
		cut := testgraph.Reopen(t, part.Document).Check(model.Options{Data: func(n *model.Node) (*tensor.Tensor, error) {
			return map[string]*tensor.Tensor{input: want[0]}[n.ID], nil
		}})
		if err := testgraph.Exact(plainValues(t, cut.Feeds, cut.Outputs())[0], want[1]); err != nil || len(cut.Feeds) == 0 {
			t.Errorf("seed %d, from %s to %s: %v", seed, input, to.Entry.Title(), err)
		}
	}
}

const branching = `x = variable {"shape": ["batch", 2]}; w = weight = [1, 2]; unused = weight = 5; h = mul x w; k = int = 0
	c = case k; do; u = neg h; v = add u h; out v; end; do; q = abs h; out q; end; y = sum c; out y`

func TestCutKeepsOnlyWhatThePartNeeds(t *testing.T) {
	for _, c := range []struct{ source, from, to, nodes, others, shape, refusal string }{
		{source: branching, from: "h", to: "y", nodes: "h k c y", shape: "[batch,2]"},
		{source: branching, from: "u", to: "v", nodes: "u x w h v", others: "x", shape: "[batch,2]"},
		{source: branching, from: "u h", to: "v", nodes: "u h v", shape: "[batch,2]"},
		{source: branching, from: "w", to: "h", nodes: "w x h", others: "x", shape: "[2]"},
		{source: branching, from: "u", to: "y", refusal: `"c › u" is in a loop or branch that "y" is outside`},
		{source: branching, from: "q", to: "v", refusal: `"c › q" is in a loop or branch`},
		{source: branching, from: "y", to: "h", refusal: `would not use "y"`},
		{source: branching, from: "h:3", to: "y", refusal: "no output 3"},
		{source: `x = variable {"shape": ["a", "b", 3]}; h = reshape x {"shape": [-1, 3]}; y = neg h`, from: "h", to: "y",
			nodes: "h y", shape: "[h_0,3]"},
		{source: `x = weight = 2; l = while x; do; v = carry; i = iteration; n = int = 2; go = lt i n; if go; z = mul v x; out z; end`,
			to: "z", nodes: "v x z", others: "v", shape: "[]"},
	} {
		whole := checkedFrom(t, c.source)
		part, err := edit.Cut(whole, targetsIn(t, whole, c.from), targetsIn(t, whole, c.to))
		if c.refusal != "" {
			doctest.ExpectError(t, err, c.refusal)
			continue
		}
		testgraph.Must(t, err)
		var ids []string
		for _, n := range part.Document.Nodes {
			ids = append(ids, n.ID)
		}
		if _, dims := part.Document.Nodes[0].Declared(); strings.Join(ids, " ") != c.nodes || dims.String() != c.shape ||
			!slices.Equal(part.OtherInputs, strings.Fields(c.others)) {
			t.Errorf("from %s to %s: the nodes are %v, the first is %v, and it also needs %v", c.from, c.to, ids, dims, part.OtherInputs)
		}
	}
}

func TestCutTellsNamesakesApartAndKeepsABranchesDraws(t *testing.T) {
	whole := checkedFrom(t, `a = constant = 3; b = neg a; k = int = 0
		c = case k; do; a = uniform {"shape": [4]}; v = mul a b; out v; end; out c`)
	part, err := edit.Cut(whole, nil, targetsIn(t, whole, "v"))
	testgraph.Must(t, err)
	doctest.Expect(t, part.Document, doctest.Values{"v": doctest.Run(t, whole)["c"]})
}

func TestAnyValueBecomesAnInput(t *testing.T) {
	for id, want := range map[string]float64{"h": 0, "u": 33} {
		whole := checkedFrom(t, strings.Replace(branching, `2]};`, `2]} = [[1, 1]];`, 1))
		doc, input, err := edit.MakeInput(whole, targetsIn(t, whole, id)[0])
		testgraph.Must(t, err)
		fed := doc.Check(model.Options{Data: func(n *model.Node) (*tensor.Tensor, error) {
			return map[string]*tensor.Tensor{input: tensor.Must(tensor.New([]float32{10, 20}, 1, 2))}[n.ID], nil
		}})
		testgraph.Want(t, plainValues(t, fed.Feeds, fed.Outputs())[0], want)
	}
}

func TestAnyValueBecomesAnOutput(t *testing.T) {
	const nested = `x = weight = 2; k = int = 0; l = while x; do; v = carry; i = iteration; n = int = 3; go = lt i n; if go
		c = case k v; do; d = neg v; z = mul v x; out z; end; do; e = add v x; out e; end; out c; end`
	for id, want := range map[string]float64{"x": 2, "v": 8, "d": -8, "e": 0} {
		whole := checkedFrom(t, nested)
		doc, name, err := edit.MakeOutput(whole, targetsIn(t, whole, id)[0])
		testgraph.Must(t, err)
		doctest.Expect(t, doc, doctest.Values{"l": {16}, name: {want}})
	}
}

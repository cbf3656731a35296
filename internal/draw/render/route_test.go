package render

import (
	"fmt"
	"os"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/gradwire/gradwire/internal/draw/layout"
	"github.com/gradwire/gradwire/internal/draw/layout/graphviz"
)

// residual is a chain in which blocks are skipped, in groups.
func residual(t *rapid.T) (count int, edges []layout.Edge, groups []layout.Group) {
	count = 1
	for range rapid.IntRange(1, 12).Draw(t, "blocks") {
		start, group := count-1, layout.Group{Parent: -1}
		for range rapid.IntRange(2, 12).Draw(t, "depth") {
			edges, group.Nodes, count = append(edges, layout.Edge{From: count - 1, To: count}), append(group.Nodes, count), count+1
		}
		edges, groups = append(edges, layout.Edge{From: start, To: count - 1}), append(groups, group)
	}
	return count, edges, groups
}

// withGradient mirrors a graph, and feeds each mirrored node from its original too.
func withGradient(t *rapid.T) (count int, edges []layout.Edge, groups []layout.Group) {
	forward, edges, groups := residual(t)
	mirror := func(n int) int { return 2*forward - 1 - n }
	for _, e := range slices.Clone(edges) {
		edges = append(edges, layout.Edge{From: mirror(e.To), To: mirror(e.From)})
	}
	for n := range forward {
		edges = append(edges, layout.Edge{From: n, To: mirror(n)})
	}
	return 2 * forward, edges, groups
}

func tangle(t *rapid.T) (count int, edges []layout.Edge, groups []layout.Group) {
	count = rapid.IntRange(2, 150).Draw(t, "nodes")
	for range rapid.IntRange(0, 2*count).Draw(t, "wires") {
		to := rapid.IntRange(1, count-1).Draw(t, "to")
		edges = append(edges, layout.Edge{From: rapid.IntRange(0, to-1).Draw(t, "from"), To: to})
	}
	return count, edges, nil
}

func TestMain(m *testing.M) {
	graphviz.Serve()
	os.Exit(m.Run())
}

var graphKinds = map[string]func(*rapid.T) (int, []layout.Edge, []layout.Group){
	"skips": residual, "gradient": withGradient, "tangle": tangle,
}

func TestWiresAvoidNodesInAnArrangedGraph(t *testing.T) {
	for name, graph := range graphKinds {
		t.Run(name, rapid.MakeCheck(func(t *rapid.T) {
			count, edges, groups := graph(t)
			wantWiresClear(t, count, edges, groups, layout.Layered)
		}))
	}
}

// Each layout is a process of its own, so there are few.
func TestWiresAvoidNodesInGraphvizsLayouts(t *testing.T) {
	byGraphviz := func(g layout.Graph) []layout.Point {
		positions, err := graphviz.Arrange(t.Context(), g)
		if err != nil {
			t.Fatal(err)
		}
		return positions
	}
	for _, graph := range graphKinds {
		for seed := range 4 {
			g := rapid.Custom(func(t *rapid.T) layout.Graph {
				count, edges, groups := graph(t)
				return layout.Graph{Sizes: make([]layout.Point, count), Edges: edges, Groups: groups}
			}).Example(seed)
			wantWiresClear(t, len(g.Sizes), g.Edges, g.Groups, byGraphviz)
		}
	}
}

func wantWiresClear(t rapid.TB, count int, edges []layout.Edge, groups []layout.Group, arrange func(layout.Graph) []layout.Point) {
	nodes, g := make([]Node, count), layout.Graph{Edges: edges, Groups: groups}
	var wires []Wire
	for _, e := range edges {
		wires = append(wires, Wire{Port{fmt.Sprint(e.From), 0}, Port{fmt.Sprint(e.To), len(nodes[e.To].Inputs)}})
		nodes[e.To].Inputs = append(nodes[e.To].Inputs, Input{})
	}
	for i := range nodes {
		nodes[i].ID, nodes[i].Outputs = fmt.Sprint(i), []Output{{}}
		g.Sizes = append(g.Sizes, layout.Point(nodes[i].Box().size()))
	}
	for i, at := range arrange(g) {
		nodes[i].Pos = Point(at)
	}
	s := NewScene(nodes, wires)
	for k, wire := range wires {
		line := s.route(k).flatten(nil, 1)
		reach := s.route(k).bounds()
		for i, box := range s.boxes.rects {
			if box.overlaps(reach) && lengthWithin(line, box.grown(-0.01)) > 0 {
				t.Fatalf("%v passes through node %d at %v", wire, i, box)
			}
		}
	}
}

func TestADetourCanBePointedAt(t *testing.T) {
	in, out := []Input{{}}, []Output{{}}
	skip := Wire{Port{"a", 0}, Port{"c", 0}}
	s := NewScene([]Node{{ID: "a", Outputs: out}, {ID: "b", Pos: Point{224, 0}}, {ID: "c", Pos: Point{448, 0}, Inputs: in}}, []Wire{skip})
	r := s.route(0)
	if got, _ := s.WireAt(Point{300, r.lane}, 1); !r.detour || got != skip {
		t.Errorf("the lane of %+v holds %v", r, got)
	}
	if _, found := s.WireAt(Point{300, firstPort}, 1); found {
		t.Error("the wire is still behind the node")
	}
}

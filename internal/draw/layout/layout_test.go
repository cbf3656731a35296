package layout

import (
	"math"
	"slices"
	"testing"

	"pgregory.net/rapid"
)

var card = Point{160, 80}

func graphOf(nodes int, edges ...Edge) Graph {
	return Graph{Sizes: slices.Repeat([]Point{card}, nodes), Edges: edges}
}

func anyGraph(t *rapid.T) Graph {
	var g Graph
	for _, rows := range rapid.SliceOfN(rapid.IntRange(1, 6), 0, 40).Draw(t, "rows") {
		g.Sizes = append(g.Sizes, Point{100 + 15*float64(rows%3), 60 + 20*float64(rows)})
	}
	end := rapid.IntRange(-1, len(g.Sizes))
	for range rapid.IntRange(0, 80).Draw(t, "edges") {
		g.Edges = append(g.Edges, Edge{end.Draw(t, "from"), end.Draw(t, "to")})
	}
	return g
}

func overlap(a, b Box, gap float64) bool { return a.Near(b, gap) }

func checkApart(t *rapid.T, g Graph, at []Point) {
	for a := range at {
		for b := range a {
			if overlap(Box{at[a], g.Sizes[a]}, Box{at[b], g.Sizes[b]}, RowGap-1) {
				t.Fatalf("nodes %d and %d are at %v and %v", a, b, at[a], at[b])
			}
		}
	}
}

func TestLayeredIsApartAndRepeatable(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		g := anyGraph(t)
		at := Layered(g)
		checkApart(t, g, at)
		if !slices.Equal(at, Layered(g)) {
			t.Fatal("a second run differs")
		}
	})
}

func TestAcyclicEdgesRunRight(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		g := anyGraph(t)
		for i, e := range g.Edges {
			g.Edges[i] = Edge{max(e.From, e.To), min(e.From, e.To)}
		}
		at := Layered(g)
		for _, e := range g.Links() {
			if at[e.From].X+g.Sizes[e.From].X+ColumnGap > at[e.To].X {
				t.Fatalf("%v runs from %v to %v", e, at[e.From], at[e.To])
			}
		}
	})
}

// network is a chain of even nodes, each fed also by the odd node before it,
// or by node 1 if that is shared.
func network(layers int, shared bool) Graph {
	g := graphOf(2*layers + 1)
	for n := 2; n <= 2*layers; n += 2 {
		g.Edges = append(g.Edges, Edge{n - 2, n}, Edge{n - 1, n})
		if shared {
			g.Edges = append(g.Edges, Edge{1, n})
		}
	}
	return g
}

func TestDeepChainRunsStraightAboveItsSources(t *testing.T) {
	at := Layered(network(5000, false))
	for n := 4; n < len(at); n += 2 {
		if at[n-1].X != at[n-2].X || at[n-1].Y <= at[n-2].Y || math.Abs(at[n].Y-at[n-2].Y) > 1 {
			t.Fatalf("node %d at %v is fed from %v and %v", n, at[n], at[n-2], at[n-1])
		}
	}
}

func TestAvoidableCrossingIsRemoved(t *testing.T) {
	at := Layered(graphOf(5, Edge{0, 3}, Edge{1, 3}, Edge{0, 4}, Edge{2, 4}))
	if (at[1].Y < at[0].Y) != (at[3].Y < at[4].Y) || (at[0].Y < at[2].Y) != (at[3].Y < at[4].Y) {
		t.Errorf("edges cross in %v", at)
	}
}

func TestSkippedNodeStepsAside(t *testing.T) {
	at := Layered(graphOf(3, Edge{0, 2}, Edge{0, 1}, Edge{1, 2}))
	if wire := at[0].Y + card.Y/2; at[1].Y < wire+RowGap-1 {
		t.Errorf("the wire is hidden in %v", at)
	}
}

func TestIsolatedNodesArePacked(t *testing.T) {
	for _, p := range Layered(graphOf(100)) {
		if p.X > 2200 || p.Y > 1300 {
			t.Fatalf("a node is at %v", p)
		}
	}
}

func TestPlaceAddsABlockBelow(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		g := anyGraph(t)
		before := Layered(g)
		fresh := rapid.SliceOfN(rapid.Bool(), len(before), len(before)).Draw(t, "fresh")
		after := Place(g, before, fresh)
		checkApart(t, g, after)
		for old := range after {
			for n := range after {
				if !fresh[old] && (after[old] != before[old] || fresh[n] && after[n].Y < after[old].Y+g.Sizes[old].Y) {
					t.Fatalf("old node %d went from %v to %v, and node %d is at %v", old, before[old], after[old], n, after[n])
				}
			}
		}
	})
}

func TestNudgeFindsTheNearestFreeSpot(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var others []Box
		coordinate := rapid.IntRange(-300, 300)
		for range rapid.IntRange(0, 20).Draw(t, "boxes") {
			others = append(others, Box{Point{float64(coordinate.Draw(t, "x")), float64(coordinate.Draw(t, "y"))}, card})
		}
		free := func(p Point) bool {
			return !slices.ContainsFunc(others, func(o Box) bool { return overlap(Box{p, card}, o, clearance) })
		}
		got := Nudge(Box{Size: card}, others)
		if !free(got) {
			t.Fatalf("%v is taken", got)
		}
		for x := -500.0; x <= 500; x += 10 {
			for y := -500.0; y <= 500; y += 10 {
				if math.Hypot(x, y) < math.Hypot(got.X, got.Y)-1e-9 && free(Point{x, y}) {
					t.Fatalf("%v,%v is nearer than %v", x, y, got)
				}
			}
		}
	})
}

func BenchmarkLayered(b *testing.B) {
	tangle := graphOf(10_000)
	for n := range 30_000 {
		tangle.Edges = append(tangle.Edges, Edge{n / 3, n * 7919 % 10_000})
	}
	for name, g := range map[string]Graph{"chain": network(5000, false), "shared source": network(5000, true), "tangle": tangle} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				Layered(g)
			}
		})
	}
}

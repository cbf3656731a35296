package layout

import (
	"context"
	"errors"
	"slices"
	"testing"

	"pgregory.net/rapid"
)

func TestFramesHoldOnlyTheirOwnNodes(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		g := anyGraph(t)
		g.Sizes = slices.Repeat([]Point{card}, len(g.Sizes))
		inside := make([][]bool, rapid.IntRange(1, 6).Draw(t, "groups"))
		for i := range inside {
			g.Groups, inside[i] = append(g.Groups, Group{Parent: rapid.IntRange(-1, i-1).Draw(t, "parent")}), make([]bool, len(g.Sizes))
		}
		for n := range g.Sizes {
			group := rapid.IntRange(-1, len(inside)-1).Draw(t, "group")
			if group >= 0 {
				g.Groups[group].Nodes = append(g.Groups[group].Nodes, n)
			}
			for ; group >= 0; group = g.Groups[group].Parent {
				inside[group][n] = true
			}
		}
		d := Drawing{Graph: g, Positions: Layered(g)}
		checkApart(t, g, d.Positions)
		for _, members := range inside {
			frame := d.Bounds(members)
			frame.Pos.Y, frame.Size.Y = frame.Pos.Y-FrameTop, frame.Size.Y+FrameTop+FrameBottom
			for n, at := range d.Positions {
				if !members[n] && frame.Near(Box{at, card}, RowGap-1) {
					t.Fatalf("node %d at %v is in the frame %v", n, at, frame)
				}
			}
		}
	})
}

func TestNewNodesNeverLandOnOldOnes(t *testing.T) {
	for name, place := range map[string]func(Drawing, []bool){"add": Drawing.Add, "settle": Drawing.Settle, "make room": Drawing.MakeRoom} {
		t.Run(name, rapid.MakeCheck(func(t *rapid.T) {
			g := anyGraph(t)
			d := Drawing{Graph: g, Positions: Layered(g)}
			fresh := rapid.SliceOfN(rapid.Bool(), len(g.Sizes), len(g.Sizes)).Draw(t, "fresh")
			if !slices.Contains(fresh, true) {
				return
			}
			d.Rearrange(fresh, Point{float64(rapid.IntRange(-200, 900).Draw(t, "x")), float64(rapid.IntRange(-200, 900).Draw(t, "y"))})
			before := slices.Clone(d.Positions)
			place(d, fresh)
			for a, at := range d.Positions {
				if !fresh[a] && (at.Y != before[a].Y || at != before[a] && name != "make room") {
					t.Fatalf("old node %d went from %v to %v", a, before[a], at)
				}
				for b := range a {
					if overlap(Box{at, g.Sizes[a]}, Box{d.Positions[b], g.Sizes[b]}, clearance) {
						t.Fatalf("nodes %d and %d are at %v and %v", a, b, at, d.Positions[b])
					}
				}
			}
		}))
	}
}

func TestAddedNodesGoBesideWhatTheyAreWiredTo(t *testing.T) {
	for edge, want := range map[Edge]Point{{0, 1}: {1224, 500}, {1, 0}: {776, 500}} {
		d := Drawing{Graph: graphOf(2, edge), Positions: []Point{{1000, 500}, {}}}
		if d.Add([]bool{false, true}); d.Positions[1] != want {
			t.Errorf("with %v it is at %v, want %v", edge, d.Positions[1], want)
		}
	}
}

func TestAddedNodesLeaveRoomForWiresBesideAFullColumn(t *testing.T) {
	g := graphOf(12, Edge{0, 1})
	d := Drawing{Graph: g, Positions: make([]Point, len(g.Sizes))}
	pitch, fresh := card.X+ColumnGap, make([]bool, len(g.Sizes))
	for n := 2; n < len(g.Sizes); n++ {
		d.Positions[n] = Point{pitch, float64(n-6) * (card.Y + RowGap)}
	}
	fresh[1] = true
	if d.Add(fresh); d.Positions[1] != (Point{2 * pitch, 0}) {
		t.Errorf("it is at %v, want the next column", d.Positions[1])
	}
}

func TestLayeredCanBeCancelled(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := LayeredContext(ctx, network(10, false)); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

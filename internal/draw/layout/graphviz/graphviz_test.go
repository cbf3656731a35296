package graphviz

import (
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/gradwire/gradwire/internal/draw/layout"
)

// faultVariable makes a child misbehave.
const faultVariable = "GRADWIRE_TEST_FAULT"

func TestMain(m *testing.M) {
	switch os.Getenv(faultVariable) {
	case "hang":
		time.Sleep(time.Hour)
	case "crash":
		panic("out of order")
	case "say nothing":
		os.Exit(0)
	case "show the temporary directory":
		fmt.Print(os.TempDir())
		os.Exit(0)
	}
	patience = time.Hour
	Serve()
	os.Exit(m.Run())
}

// network is a chain of even nodes, each fed also by the odd node before it.
func network(nodes int) layout.Graph {
	g := layout.Graph{Sizes: slices.Repeat([]layout.Point{{X: 160, Y: 80}}, nodes)}
	for n := 2; n < nodes; n += 2 {
		g.Edges = append(g.Edges, layout.Edge{From: n - 2, To: n}, layout.Edge{From: n - 1, To: n})
	}
	return g
}

func TestDotArranges(t *testing.T) {
	for _, nodes := range []int{0, 1, 4, maxNodes} {
		g := network(nodes)
		at, err := byDot(t.Context(), g)
		if err != nil || len(at) != nodes {
			t.Fatalf("%d nodes: %v", nodes, err)
		}
		if arranged, err := Arrange(t.Context(), g); err != nil || !slices.Equal(arranged, at) {
			t.Fatalf("%d nodes were not arranged by dot: %v", nodes, err)
		}
		for _, e := range g.Edges {
			if gap := at[e.To].X - at[e.From].X - 160; math.Abs(gap-layout.ColumnGap) > 8 {
				t.Fatalf("%v runs from %v to %v", e, at[e.From], at[e.To])
			}
		}
		for a := range at {
			for b := range a {
				if math.Abs(at[a].X-at[b].X) < 160 && math.Abs(at[a].Y-at[b].Y) < 80 {
					t.Fatalf("nodes %d and %d overlap", a, b)
				}
			}
		}
		if nodes == 4 && at[0].Y > at[1].Y {
			t.Errorf("the first input is below the second in %v", at)
		}
	}
}

func TestDotTakesCycles(t *testing.T) {
	g := network(5)
	g.Edges = append(g.Edges, layout.Edge{From: 4, To: 0}, layout.Edge{From: 2, To: 2}, layout.Edge{From: 0, To: 2})
	if _, err := byDot(t.Context(), g); err != nil {
		t.Error(err)
	}
}

func wantFallback(t *testing.T, g layout.Graph, reason string) {
	t.Helper()
	_, why := byDot(t.Context(), g)
	at, err := Arrange(t.Context(), g)
	if err != nil || !strings.Contains(fmt.Sprint(why), reason) || !slices.Equal(at, layout.Layered(g)) {
		t.Errorf("want a fallback for %q, got %v, %v", reason, why, err)
	}
}

func TestFallback(t *testing.T) {
	for _, c := range []struct {
		fault, reason string
		nodes         int
	}{{"", "slow beyond", maxNodes + 1}, {"crash", "out of order", 3}, {"say nothing", "did not place", 3}} {
		t.Setenv(faultVariable, c.fault)
		wantFallback(t, network(c.nodes), c.reason)
	}
}

func TestASlowDotIsGivenUp(t *testing.T) {
	defer func(usual time.Duration) { patience = usual }(patience)
	patience = 50 * time.Millisecond
	t.Setenv(faultVariable, "hang")
	wantFallback(t, network(3), "took more than")
}

func TestCancellingKillsTheChild(t *testing.T) {
	t.Setenv(faultVariable, "hang")
	ctx, cancel := context.WithTimeout(t.Context(), 100*time.Millisecond)
	defer cancel()
	if _, err := Arrange(ctx, network(3)); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("got %v", err)
	}
}

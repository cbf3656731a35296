package graphviz

import (
	"bytes"
	"fmt"
	"math"

	"github.com/gradwire/gradwire/internal/draw/layout"
)

// Dot measures in inches, and works in whole points.
const inch = 72.0

// writeDot names each node by its index, so no user text reaches the library.
func writeDot(sizes []layout.Point, links []layout.Edge, skip []bool) []byte {
	source := fmt.Appendf(nil, "digraph {\nrankdir=LR; ordering=in; splines=none; ranksep=%f; nodesep=%f\n",
		layout.ColumnGap/inch, layout.RowGap/inch)
	source = append(source, "node [shape=box, fixedsize=true, label=\"\"]\n"...)
	for n, size := range sizes {
		if !skip[n] {
			source = fmt.Appendf(source, "%d [width=%f, height=%f]\n", n, size.X/inch, size.Y/inch)
		}
	}
	for _, e := range links {
		source = fmt.Appendf(source, "%d -> %d\n", e.From, e.To)
	}
	return append(source, "}\n"...)
}

// readPlain turns the centres in dot's "plain" output into corners that start
// at the origin. Dot's y points up.
func readPlain(plain []byte, sizes []layout.Point, skip []bool) ([]layout.Point, error) {
	positions, placed := make([]layout.Point, len(sizes)), make([]bool, len(sizes))
	least := layout.Point{X: math.Inf(1), Y: math.Inf(1)}
	for line := range bytes.Lines(plain) {
		if !bytes.HasPrefix(line, []byte("node ")) {
			continue
		}
		var n int
		var x, y float64
		if _, err := fmt.Sscanf(string(line), "node %d %g %g", &n, &x, &y); err != nil || n < 0 || n >= len(sizes) {
			return nil, fmt.Errorf("dot wrote %q", line)
		}
		at := layout.Point{X: math.Round(x*inch - sizes[n].X/2), Y: math.Round(-y*inch - sizes[n].Y/2)}
		positions[n], placed[n] = at, true
		least = layout.Point{X: min(least.X, at.X), Y: min(least.Y, at.Y)}
	}
	for n := range positions {
		if placed[n] {
			positions[n].X -= least.X
			positions[n].Y -= least.Y
		} else if !skip[n] {
			return nil, fmt.Errorf("dot did not place node %d", n)
		}
	}
	return positions, nil
}

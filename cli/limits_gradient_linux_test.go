//go:build !race

package cli

import (
	"fmt"
	"strings"
	"testing"
)

// writeNormChain writes a graph that fits under the cap, but each of whose nodes has many in its gradient and its plan.
func writeNormChain(t *testing.T, count int) {
	workIn(t)
	nodes := []string{`{"id": "n0", "op": "variable", "attrs": {"trainable": true}, "value": [1]}`}
	for i := range count {
		nodes = append(nodes, fmt.Sprintf(`{"id": "n%d", "op": "layerNorm", "inputs": ["n%d", "n0", "n0"]}`, i+1, i))
	}
	writeFile(t, "g.json", graphOf(strings.Join(nodes, ", "), ""))
}

func TestAGradientThatOutgrowsMemoryIsRefused(t *testing.T) {
	writeNormChain(t, 30_000)
	expectRefusal(t, "memory", "grad g.json --of n30000 -o d.json", "the gradient needs more memory than is available")
}

func TestAPlanThatOutgrowsMemoryIsRefused(t *testing.T) {
	writeNormChain(t, 60_000)
	expectRefusal(t, "memory", "run g.json", "the plan needs more memory than is available")
}

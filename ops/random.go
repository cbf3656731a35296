package ops

import (
	"strconv"

	"github.com/gradwire/gradwire/tensor"
)

// PassFactor folds the pass numbers of nested loops into the one int64 that
// keys a random draw: from the outermost loop in, key = key*PassFactor + pass.
const PassFactor = 1_000_000_007

var (
	randomAttrs = []AttrDef{
		{Name: "seed", Kind: IntKind, Default: Int(0), Help: "combined with the run's seed"},
		{Name: "stream", Kind: TextKind, Help: "nodes with the same stream draw the same numbers; the node's own by default"},
	}
	// randomPass replaces the pass numbers of the enclosing loops, so that a recomputed pass draws the same.
	randomPass = Port{Name: "pass", Accepts: Integers, Optional: true}
)

func (c *Call) verifyPass() error {
	last := len(c.Def.Inputs) - 1
	if pass := c.Inputs[last]; pass.Wired && (pass.DType != tensor.Int64 || pass.Rank() != 0) {
		return c.blamef(last, "pass must be i64[], not %v", pass.Type)
	}
	return nil
}

// giveStream names a random node's stream. A name is unique only within its
// body, so a document's node takes its whole path, which does not depend on the
// order of reading. One made in Go takes a name that no body has used.
func (g *Graph) giveStream(n *Node, fromDocument bool) {
	stream := n.name
	switch {
	case fromDocument && n.parent != nil:
		n.parent.drawing = append(n.parent.drawing, n)
	case !fromDocument && g.used(stream):
		stream = g.freshName(n.Op())
	}
	n.attrs = n.Attrs()
	n.attrs["stream"] = Text(stream)
}

// qualifyStreams puts a loop's or case's name before the paths of the random nodes in it.
func (n *Node) qualifyStreams() {
	for i, body := range n.bodies {
		for _, inner := range body.drawing {
			if inner.err != nil {
				continue
			}
			stream := Text(n.name + "/" + strconv.Itoa(i) + "/" + inner.call.Text("stream"))
			inner.attrs["stream"] = stream
			inner.call.set("stream", stream)
			if n.parent != nil {
				n.parent.drawing = append(n.parent.drawing, inner)
			}
		}
		body.drawing = nil
	}
}

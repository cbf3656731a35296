package export

import (
	"fmt"
	"hash/crc32"

	"github.com/gradwire/gradwire/ops"
)

func init() {
	registerMany(map[string]rule{"uniform": random("RandomUniformLike"), "normal": random("RandomNormalLike")})
}

// draw is the one place where a stream's numbers are drawn.
type draw struct {
	numbers *value
	graph   *graph
	checked ops.Type
}

// random draws each stream once. A gradient through dropout draws the forward node's stream
// again and must get the same numbers, which two ONNX nodes cannot be made to do.
func random(operator string) rule {
	return func(c *call) []*value {
		stream, t := fmt.Sprint(operator, c.Int("seed"), " ", c.Text("stream")), c.Outputs[0].Type
		earlier, drawn := c.draws[stream]
		atHand := drawn && c.graph.within(earlier.graph) && t.Fits(earlier.checked)
		if pass := c.in[len(c.in)-1]; pass != nil || drawn && !atHand {
			return c.refuse("ONNX cannot draw the same random numbers again, as the gradient of a loop or branch must")
		}
		if drawn {
			return []*value{c.identity(earlier.numbers)}
		}
		c.noteHere("another runtime draws other random numbers")
		const exactInFloat32 = 1 << 24
		seed := crc32.ChecksumIEEE([]byte(stream)) % exactInFloat32
		numbers := c.op(operator, c.fill(t.DType, 0, c.shapeAttr())).with(floatAttr("seed", float64(seed)))
		c.draws[stream] = draw{numbers, c.graph, t}
		return []*value{numbers}
	}
}

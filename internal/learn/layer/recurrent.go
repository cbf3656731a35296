package layer

import (
	"github.com/gradwire/gradwire/internal/rnn"
	"github.com/gradwire/gradwire/ops"
)

func recurrent(p *parts, x ops.Value) ops.Value {
	if p.input.Rank() != 3 {
		return p.needs("sequences [N,T,D]")
	}
	width, units, cell := p.input.Shape[2], p.Int("units"), p.Text("cell")
	all := rnn.Gates(cell) * units
	return rnn.Layer{
		Cell: cell, Units: units, Sequence: p.Bool("sequence"),
		InputWeights: p.weights("inputWeights", width, units, width, all),
		Bias:         p.filled("bias", 0, all),
		StateWeights: p.weights("stateWeights", units, units, units, all),
	}.Build(x, p.call)
}

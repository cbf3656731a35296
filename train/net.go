package train

import (
	"github.com/gradwire/gradwire/internal/learn/layer"
	"github.com/gradwire/gradwire/model"
	"github.com/gradwire/gradwire/ops"
	"github.com/gradwire/gradwire/tensor"
)

// Net adds layers to a graph. They are the editor's layers, node for node, and mix freely with other ops.
// As with those, a fault shows in the Err of the value returned and of all that is built from it.
type Net struct{ builder *layer.Builder }

// NewNet returns a Net that adds to g.
func NewNet(g *ops.Graph) *Net { return &Net{layer.NewBuilder(g)} }

// Layer adds a dense, conv2D, maxPool, batchNorm, dropout, embedding, attention or recurrent layer, and returns its result,
// which takes the name. The shapes of its parameters follow from x, and their draws from the name. settings may be nil.
func (n *Net) Layer(kind, name string, x ops.Value, settings ops.Attrs) ops.Value {
	return n.builder.Layer(kind, name, x, settings)
}

// Dense adds a dense layer. The activation is none, relu, tanh, sigmoid or gelu.
func (n *Net) Dense(name string, x ops.Value, units int, activation string) ops.Value {
	return n.Layer("dense", name, x, ops.Attrs{"units": ops.Int(units), "activation": ops.Text(activation)})
}

// Parameter adds a trainable variable outside any layer.
func (n *Net) Parameter(name string, init model.Init, dtype tensor.DType, shape ...int) ops.Value {
	return n.builder.Parameter(name, init, dtype, shape...)
}

// Mode returns the scalar bool that the layers share: true in training, and otherwise false unless it is fed.
func (n *Net) Mode() ops.Value { return n.builder.Mode() }

// Document is model.FromGraph for a graph with layers: it keeps their groups, settings, initialisers and state updates.
func (n *Net) Document(outputs ...ops.Value) (*model.Document, error) {
	return n.builder.Document(outputs...)
}

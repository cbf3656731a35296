package cli

import (
	"strings"
	"testing"

	"github.com/gradwire/gradwire/ops"
	"github.com/gradwire/gradwire/tensor"
	"github.com/gradwire/gradwire/train"
)

func TestComparingWithTheOptimisedPlanOfLayers(t *testing.T) {
	workIn(t)
	g := ops.NewGraph()
	net := train.NewNet(g)
	doc, err := net.Document(net.Layer("batchNorm", "norm",
		net.Layer("conv2D", "conv", g.Input("x", tensor.Float32, 2, 3, 8, 8), nil), nil))
	succeed(t, err)
	succeed(t, doc.Save("net.json"))
	if got := gradwire("compare net.json --fill random --against optimized --all"); got.status != 0 ||
		!strings.Contains(got.stdout, "norm") {
		t.Errorf("%+v", got)
	}
}

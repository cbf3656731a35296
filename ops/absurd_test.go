package ops_test

import (
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/gradwire/gradwire/engine"
	"github.com/gradwire/gradwire/exec"
	"github.com/gradwire/gradwire/grad"
	"github.com/gradwire/gradwire/internal/geom"
	"github.com/gradwire/gradwire/internal/test/testgraph"
	"github.com/gradwire/gradwire/ops"
)

// cramped keeps the merely large results from being computed.
type cramped struct{ exec.Device }

func (cramped) Available() int64 { return 1 << 20 }

func absurdValues(kind ops.Kind) (list []ops.Attr) {
	for _, n := range []int{
		math.MinInt, math.MinInt + 1, -1 << 56, -1 << 30, -2, -1, 0, 1, 33, 1 << 29, 1 << 30, 1 << 32, 1 << 56, math.MaxInt,
	} {
		list = append(list, ops.Int(n))
		if kind >= ops.IntsKind && kind <= ops.DimsKind {
			list = append(list, ops.Ints{n, n}, ops.Ints{0, n}, ops.Ints{n, 1, n}, ops.Ints{n, n, n, n})
		}
	}
	return append(list, nil, ops.Ints{}, ops.Ints(geom.Count(100_000)), ops.Dims{{Name: "nobody"}}, ops.Text(""), ops.Bool(true),
		ops.DType(200), ops.Float(math.NaN()), ops.Float(math.Inf(1)), ops.Float(math.Inf(-1)), ops.Float(-1e300))
}

func TestAbsurdAttributesGiveAnErrorOrTheJudgedType(t *testing.T) {
	for _, def := range ops.Defs() {
		example := def.Example(ops.NewGraph(), def.Name).Node()
		if example.Op() != def.Name || len(example.Bodies()) > 0 {
			continue // a body belongs to one node, so these cannot be made again
		}
		for _, attr := range def.Attrs {
			for _, value := range absurdValues(attr.Kind) {
				spec := example.Spec()
				spec.Attrs[attr.Name] = value
				checkSurvives(t, example.Graph().Add(spec))
			}
		}
	}
}

func checkSurvives(t *testing.T, n *ops.Node) {
	if n.Err() != nil {
		return
	}
	outputs := values{n.Output(0)}
	if x := slices.IndexFunc(n.Inputs(), func(v ops.Value) bool { return v.Wired() && v.Type().DType.IsFloat() }); x >= 0 &&
		outputs[0].Type().DType.IsFloat() {
		gradients, _ := grad.Of(outputs[0].Sum(), n.Inputs()[x])
		outputs = append(outputs, gradients...)
	}
	results, err := testgraph.Try(t, engine.Options{Device: cramped{engine.Default()}}, nil, outputs...)
	switch {
	case err != nil && strings.Contains(err.Error(), "panicked"):
		t.Errorf("with %v: %v", n.Attrs(), err)
	case err == nil && !outputs[0].Type().Fits(ops.OperandOf(results[0]).Type):
		t.Errorf("%v with %v is judged %v, but gives %v", n, n.Attrs(), outputs[0].Type(), results[0])
	}
}

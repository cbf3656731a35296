package engine_test

import (
	"encoding/json"
	"maps"
	"slices"
	"testing"

	"github.com/gradwire/gradwire/engine"
	"github.com/gradwire/gradwire/internal/test/testgraph"
	"github.com/gradwire/gradwire/model"
	"github.com/gradwire/gradwire/tensor"
)

// recorded is a line of a file in testdata/cases.
type recorded struct {
	Name, Of                           string
	Graph                              json.RawMessage
	Wrt                                []string
	Values, Gradients, SecondGradients map[string]struct {
		Shape []int
		Value json.RawMessage
	}
}

func TestCases(t *testing.T) {
	testgraph.EachCase(t, "../testdata/cases", func(file string, c recorded) { t.Run(file+"/"+c.Name, c.check) })
}

func (c recorded) derived(t *testing.T) *model.Document {
	doc, err := model.Decode(c.Graph, "")
	testgraph.Must(t, err)
	if len(c.Gradients) > 0 {
		doc, _, err = doc.Derive(model.Options{}, c.Of, c.Wrt...)
		testgraph.Must(t, err)
	}
	if len(c.SecondGradients) > 0 {
		doc, _, err = testgraph.Reopen(t, doc).Derive(model.Options{}, "d"+c.Of+"/d"+c.Wrt[0], c.Wrt...)
		testgraph.Must(t, err)
	}
	return testgraph.Reopen(t, doc)
}

func (c recorded) check(t *testing.T) {
	expected := maps.Clone(c.Values)
	maps.Copy(expected, c.Gradients)
	maps.Copy(expected, c.SecondGradients)
	names := slices.Sorted(maps.Keys(expected))
	values := testgraph.Find(t, c.derived(t).Check(model.Options{}), names...)
	for _, plain := range []bool{false, true} {
		results, err := testgraph.Try(t, engine.Options{Plain: plain}, nil, values...)
		testgraph.Must(t, err)
		for i, name := range names {
			dtype := tensor.Int64
			if results[i].DType().IsFloat() {
				dtype = tensor.Float64
			}
			literal, err := model.TextLiteral(expected[name].Value)
			testgraph.Must(t, err)
			flat, err := literal.Tensor(dtype)
			testgraph.Must(t, err)
			want, err := flat.Reshape(expected[name].Shape...)
			testgraph.Must(t, err)
			if err := testgraph.Near(results[i], want); err != nil {
				t.Errorf("%s, plain %v: %v", name, plain, err)
			}
		}
	}
}

package model_test

import (
	"testing"

	"github.com/gradwire/gradwire/engine"
	"github.com/gradwire/gradwire/internal/test/doctest"
	"github.com/gradwire/gradwire/model"
	"github.com/gradwire/gradwire/ops"
	"github.com/gradwire/gradwire/tensor"
)

func feeding(data map[string]*tensor.Tensor) model.Options {
	return model.Options{Data: func(n *model.Node) (*tensor.Tensor, error) { return data[n.ID], nil }}
}

func TestALazyCaseChecksTheBranchThatShapesChoose(t *testing.T) {
	doc := doctest.Parse(t, `x = weight {"shape": ["n"]} = 3; size = shapeOf x; count = prod size; one = int = 1
		single = eq count one {"dtype": "bool"}
		y = case single {"lazy": true}
			do; doubled = add x x; out doubled; end
			do; lone = reshape x {"shape": []}; squared = mul lone lone; out squared; end
		total = sum y; out y`)
	for n, want := range map[int]doctest.Values{1: {"y": {9}, "dtotal/dx": {6}}, 2: {"y": {6, 6}, "dtotal/dx": {2, 2}}} {
		options := model.Options{Dims: map[string]int{"n": n}}
		derived, _, err := doc.Derive(options, "total")
		succeed(t, err)
		doctest.Run(t, derived.Check(options)).Expect(t, want)
		if other := derived.Check(model.Options{Dims: map[string]int{"n": 3 - n}}); len(other.Problems) == 0 {
			t.Errorf("the gradient derived at %d passes for the other branch's", n)
		}
	}
}

func TestALazyCaseFollowsAFedValue(t *testing.T) {
	const source = `x = constant = [1, 2]; flag = variable {"dtype": "bool"}
		y = case flag {"lazy": true}; do; out x; end; do; total = sum x; out total; end; out y`
	doc := doctest.Parse(t, source)
	for flag, want := range map[bool][]float64{false: {1, 2}, true: {3}} {
		doctest.Run(t, doc.Check(feeding(map[string]*tensor.Tensor{"flag": tensor.Scalar(flag)}))).Expect(t, doctest.Values{"y": want})
	}

	// One program is planned again for each value.
	checked := doc.Check(model.Options{})
	program, err := engine.Compile(engine.Options{}, checked.Top.Resolve("y").Output(0))
	succeed(t, err)
	for _, flag := range []bool{true, false, true} {
		results, err := program.Run(t.Context(), map[ops.Value]*tensor.Tensor{checked.Top.Resolve("flag").Output(0): tensor.Scalar(flag)})
		if succeed(t, err); results[0].Len() == 1 != flag {
			t.Errorf("%v gives %v", flag, results[0])
		}
	}
}

func TestALazyCaseRefusesAMisfitThatOnlyTheRunChooses(t *testing.T) {
	checked := doctest.Parse(t, `x = constant = [1, 2]; zero = constant = 0; index = sin zero
		y = case index {"lazy": true}; do; out x; end; do; total = sum x; out total; end; out y`).Check(model.Options{})
	_, err := engine.Evaluate(t.Context(), nil, checked.Top.Resolve("y").Output(0))
	doctest.ExpectError(t, err, "branch 0 is chosen, but")
}

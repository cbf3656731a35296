package model_test

import (
	"encoding/json"
	"reflect"
	"testing"

	"github.com/gradwire/gradwire/model"
	"github.com/gradwire/gradwire/tensor"
)

func TestEachFieldOfANodeBelongsToAnAspect(t *testing.T) {
	changes := map[string]struct {
		to   model.Node
		want model.Aspect
	}{
		"ID":             {model.Node{ID: "x"}, model.AspectID},
		"Op":             {model.Node{Op: "neg"}, model.AspectOp},
		"Inputs":         {model.Node{Inputs: []model.Ref{{Node: "x"}}}, model.AspectWiring},
		"Bodies":         {model.Node{Bodies: []*model.Body{{}}}, model.AspectWiring},
		"Attrs":          {model.Node{Attrs: map[string]json.RawMessage{"axis": []byte("1")}}, model.AspectAttrs},
		"Value":          {model.Node{Value: model.TensorLiteral(tensor.Scalar(1.0))}, model.AspectValue | model.AspectLiteral},
		"Types":          {model.Node{Types: []model.Type{{}}}, model.AspectTypes},
		"OutputNames":    {model.Node{OutputNames: []string{"y"}}, model.AspectMetadata},
		"Origin":         {model.Node{Origin: &model.Origin{}}, model.AspectMetadata},
		"Init":           {model.Node{Init: &model.Init{}}, model.AspectTraining},
		"Frozen":         {model.Node{Frozen: true}, model.AspectTraining},
		"Mode":           {model.Node{Mode: true}, model.AspectTraining},
		"Updates":        {model.Node{Updates: []model.Update{{}}}, model.AspectTraining},
		"Feed":           {model.Node{Feed: &model.Feed{}}, model.AspectData},
		"TrainingData":   {model.Node{TrainingData: &model.Feed{}}, model.AspectData},
		"ValidationData": {model.Node{ValidationData: &model.Feed{}}, model.AspectData},
		"Group":          {model.Node{Group: "g"}, model.AspectView},
		"Position":       {model.Node{Position: &model.Position{}}, model.AspectView},
		"Breakpoint":     {model.Node{Breakpoint: &model.Breakpoint{}}, model.AspectView},
		"Watched":        {model.Node{Watched: true}, model.AspectView},
	}
	holding := func(n *model.Node) *model.Node { return &model.Node{Bodies: []*model.Body{{Nodes: []*model.Node{n}}}} }
	for field := range reflect.TypeFor[model.Node]().Fields() {
		change, listed := changes[field.Name]
		if !listed && field.IsExported() {
			t.Errorf("%s needs an aspect, and a case here", field.Name)
		}
		if got := model.Differences(holding(&model.Node{}), holding(&change.to), ^model.Aspect(0)); got != change.want {
			t.Errorf("a change to %s gives %b, not %b", field.Name, got, change.want)
		}
		if got := model.Differences(&model.Node{}, &change.to, ^change.want); got != 0 {
			t.Errorf("a change to %s gives %b, which was not asked for", field.Name, got)
		}
	}
}

func TestSpellingIsNoDifferenceOfValueOrAttributes(t *testing.T) {
	constant := func(shape, value string) *model.Node {
		literal, err := model.TextLiteral([]byte(value))
		if err != nil {
			t.Fatal(err)
		}
		return &model.Node{Op: "constant", Attrs: map[string]json.RawMessage{"shape": []byte(shape)}, Value: literal}
	}
	a := constant("[1,2]", "[[1, 2]]")
	for b, want := range map[*model.Node]model.Aspect{
		constant("[1, 2]", "[[1.0, 2e0]]"): model.AspectLiteral,
		constant("[1, 2]", "[[1, 3]]"):     model.AspectLiteral | model.AspectValue,
	} {
		if got := model.Differences(a, b, ^model.Aspect(0)); got != want {
			t.Errorf("%s gives %b, not %b", b.Value.JSON(100), got, want)
		}
	}
}

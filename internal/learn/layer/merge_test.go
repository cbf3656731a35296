package layer_test

import (
	"encoding/json"
	"errors"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/gradwire/gradwire/internal/edit"
	"github.com/gradwire/gradwire/internal/learn/layer"
	"github.com/gradwire/gradwire/internal/test/doctest"
	"github.com/gradwire/gradwire/model"
	"github.com/gradwire/gradwire/ops"
)

func set(t *testing.T, doc *model.Document, id, name string, value ops.Attr) *model.Document {
	t.Helper()
	return refit(t, must(layer.Set(check(doc), id, ops.Attrs{name: value}))).Document
}

func wire(doc *model.Document, from, to string, port int) *model.Document {
	return edit.Connect(doc, nil, model.Ref{Node: from}, to, port)
}

// twoDense has two layers of two units. The first has the weights [[1, 2], [3, 4]], and gives [1, 2].
func twoDense(t *testing.T) *model.Document {
	doc := refit(t, chain(t, doctest.Parse(t, `x = variable = [[1, 0]]; offset = constant = [-8, 1]`), "dense", "dense")).Document
	doc = set(t, set(t, doc, "dense", "units", ops.Int(2)), "dense_2", "units", ops.Int(2))
	return edit.Change(doc, nil, func(n *model.Node) { n.Value = must(model.TextLiteral([]byte("[[1, 2], [3, 4]]"))) }, "dense/weights")
}

func wantSecond(t *testing.T, doc *model.Document, want ...float64) {
	t.Helper()
	doctest.Run(t, check(doc), "dense_2").Expect(t, doctest.Values{"dense_2": want})
}

func TestWiresIntoALayerOutliveItsSettings(t *testing.T) {
	for name, prepare := range map[string]func(*model.Document) *model.Document{
		"as built": func(doc *model.Document) *model.Document { return doc },
		"reopened": func(doc *model.Document) *model.Document { return must(model.Decode(doc.Encode(), "")) },
		"ungrouped": func(doc *model.Document) *model.Document {
			return edit.Ungroup(edit.Ungroup(doc, nil, "dense"), nil, "dense_2")
		},
	} {
		t.Run(name, func(t *testing.T) {
			doc := prepare(wire(wire(twoDense(t), "dense/weights", "dense_2/matmul", 1), "offset", "dense_2", 1))
			count := len(doc.Nodes)
			wantSecond(t, doc, -1, 11)
			doc = set(t, doc, "dense_2", "activation", ops.Text("relu"))
			wantSecond(t, doc, 0, 11)
			doc = set(t, set(t, doc, "dense_2", "seed", ops.Int(5)), "dense_2", "activation", ops.Text("none"))
			wantSecond(t, set(t, doc, "dense", "bias", ops.Bool(false)), -1, 11)
			if len(doc.Nodes) != count {
				t.Errorf("%d nodes have become %d", count, len(doc.Nodes))
			}
		})
	}
}

func TestANodePutInsideALayerStaysThere(t *testing.T) {
	doc, id := edit.Add(wire(twoDense(t), "dense/weights", "dense_2/matmul", 1), nil, "neg", model.Position{})
	doc = wire(wire(doc, "dense_2/matmul", id, 0), id, "dense_2", 0)
	wantSecond(t, doc, -7, -10)
	wantSecond(t, set(t, doc, "dense_2", "activation", ops.Text("relu")), 0, 0)
}

func TestAWireFromAPartFollowsItsValue(t *testing.T) {
	doc, id := edit.Add(twoDense(t), nil, "neg", model.Position{})
	doc = set(t, wire(doc, "dense/matmul", id, 0), "dense", "bias", ops.Bool(false))
	doctest.Run(t, check(doc), id).Expect(t, doctest.Values{id: {-1, -2}})
}

func TestAttributesAndFreezingOfPartsStay(t *testing.T) {
	doc := refit(t, chain(t, doctest.Parse(t, `x = variable {"shape": [1, 2, 9, 9]} = 1`), "conv2D")).Document
	doc = edit.Change(doc, nil, func(n *model.Node) { n.Attrs["dilation"] = json.RawMessage("[2, 2]") }, "conv2D/convolution")
	doc = layer.Among([]*model.Node{node(doc, "conv2D/bias")}).Freeze(doc, true)
	doc = set(t, set(t, doc, "conv2D", "stride", ops.Int(2)), "conv2D", "filters", ops.Int(4))
	if got := check(doc).Top.Resolve("conv2D").Output(0).Type().String(); got != "f32[1,4,3,3]" {
		t.Errorf("the result is %s", got)
	}
	if !node(doc, "conv2D/bias").Frozen || !layer.Trainable(node(doc, "conv2D/weights")) {
		t.Error("the bias alone should be frozen")
	}
}

func TestEditsInsideBodiesStay(t *testing.T) {
	doc := refit(t, chain(t, doctest.Parse(t, `x = variable = [[1, 2]]; gain = constant = [10, 100]`), "batchNorm", "dropout")).Document
	doc, _ = edit.Recapture(doc, nil, "batchNorm", model.Ref{Node: "batchNorm/scale"}, model.Ref{Node: "gain"})
	doc = set(t, doc, "batchNorm", "epsilon", ops.Float(3))
	doctest.Run(t, check(doc), "dropout").Expect(t, doctest.Values{"dropout": {5, 100}})

	inference := model.Place{{ID: "dropout"}}
	doc, id := edit.Add(doc, inference, "neg", model.Position{})
	doc = edit.SetResult(edit.Connect(doc, inference, model.Ref{Node: "dropout/input"}, id, 0), inference, model.Ref{Node: id}, 0)
	doc = refit(t, must(edit.Rename(doc, nil, "dropout", "other"))).Document
	doctest.Run(t, check(doc), "other").Expect(t, doctest.Values{"other": {-5, -100}})
	_, err := layer.Set(check(doc), "other", ops.Attrs{"rate": ops.Float(0.1)})
	doctest.ExpectError(t, err, `your edits inside "other"`)
}

func TestWhatCannotBeKeptIsAConflict(t *testing.T) {
	tied := wire(twoDense(t), "dense/weights", "dense_2/matmul", 1)
	for _, c := range []struct {
		doc     *model.Document
		id      string
		changes ops.Attrs
		want    string
	}{
		{
			tied, "dense_2", ops.Attrs{"units": ops.Int(5)},
			`the wire from "dense/weights" to "dense_2/matmul", where the shape [2,5] is now needed`,
		},
		{wire(tied, "offset", "dense_2", 1), "dense_2", ops.Attrs{"bias": ops.Bool(false)}, `the wire from "offset" to "dense_2"`},
		{
			wire(tied, "dense/bias", "dense_2", 1), "dense", ops.Attrs{"bias": ops.Bool(false)},
			`"dense/bias", which is no longer needed, to "dense_2"`,
		},
		{edit.SetOutput(tied, "dense/bias", true), "dense", ops.Attrs{"bias": ops.Bool(false)}, `the output "dense/bias"`},
	} {
		_, err := layer.Set(check(c.doc), c.id, c.changes)
		doctest.ExpectError(t, err, c.want)
		if conflict, ok := errors.AsType[*layer.Conflict](err); !ok || len(conflict.Lost) != 1 || len(layer.All(conflict.Without)) != 2 {
			t.Errorf("the conflict is %+v", conflict)
		}
	}

	// The second's input grows to 3, and the shared weights to [2,3], which cannot take that.
	checked := layer.Refit(check(must(layer.Set(check(tied), "dense", ops.Attrs{"units": ops.Int(3)}))), model.Options{})
	second, _ := layer.Holding(checked.Document, "dense_2")
	if node(checked.Document, "dense_2/matmul").Inputs[1].Node != "dense/weights" || len(checked.Problems) == 0 ||
		second.Misfit(checked) == nil {
		t.Fatalf("the problems are %v", checked.Problems)
	}
	refit(t, second.Misfit(checked).Without)
}

// Whatever settings a layer has been through, it is the layer that those settings build, and none of it counts as the user's edit.
func TestAnyChangesOfSettingsGiveTheLayerThatIsBuiltAtOnce(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	shapes := map[string]string{"conv2D": "[2, 3, 9, 9]", "maxPool": "[2, 3, 9, 9]"}
	for _, def := range layer.Defs() {
		shape := "[2, 3, 4]"
		if shapes[def.Name] != "" {
			shape = shapes[def.Name]
		}
		start := doctest.Parse(t, `x = variable {"shape": `+shape+`} = 1`)
		doc, settings := refit(t, chain(t, start, def.Name)).Document, ops.Attrs{}
		for range 30 {
			s := def.Settings[random.IntN(len(def.Settings))]
			switch {
			case s.Name == "padding" || strings.HasPrefix(s.Name, "init") || s.Name == "tokens":
				continue
			case s.Choices != nil:
				settings[s.Name] = ops.Text(s.Choices[random.IntN(len(s.Choices))])
			case s.Kind == ops.BoolKind:
				settings[s.Name] = ops.Bool(random.IntN(2) == 0)
			case s.Kind == ops.IntKind:
				settings[s.Name] = ops.Int(1 + random.IntN(3))
			default:
				settings[s.Name] = ops.Float(random.Float64())
			}
			doc = must(model.Decode(set(t, doc, def.Name, s.Name, settings[s.Name]).Encode(), ""))
			built, _, err := layer.Add(start, def.Name, settings, model.Position{})
			built = refit(t, wire(must(built, err), "x", def.Name+"/input", 0)).Document
			results := func(doc *model.Document) []float64 {
				return doctest.Run(t, check(withEvenWeights(doc)).InMode(true), def.Name)[def.Name]
			}
			if len(doc.Nodes) != len(built.Nodes) || !slices.Equal(results(doc), results(built)) {
				t.Fatalf("%s with %v is\n%s\nand not\n%s", def.Name, settings, doc.Encode(), built.Encode())
			}
		}
	}
}

// withEvenWeights fills every parameter with 0.1, since one that keeps its shape also keeps the draws of earlier settings.
func withEvenWeights(doc *model.Document) *model.Document {
	return layer.ChangeVariables(doc, func(_ model.Place, n *model.Node) *model.Node {
		if layer.Trainable(n) {
			n = n.Clone()
			n.Value = must(model.TextLiteral([]byte("0.1")))
		}
		return n
	})
}

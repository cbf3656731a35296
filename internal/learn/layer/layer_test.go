package layer_test

import (
	"bytes"
	"math"
	"slices"
	"testing"

	"github.com/gradwire/gradwire/internal/edit"
	"github.com/gradwire/gradwire/internal/learn/layer"
	"github.com/gradwire/gradwire/internal/test/doctest"
	"github.com/gradwire/gradwire/model"
	"github.com/gradwire/gradwire/ops"
	"github.com/gradwire/gradwire/tensor"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func TestEachInitialiserHasItsMeanAndVariance(t *testing.T) {
	matrix, filters := tensor.Shape{300, 200}, tensor.Shape{40, 60, 5, 5}
	for _, c := range []struct {
		init           model.Init
		shape          tensor.Shape
		mean, variance float64
	}{
		{model.Init{Kind: "constant", Mean: 0.5}, matrix, 0.5, 0},
		{model.Init{Kind: "uniform", Mean: 1, Scale: 3}, matrix, 1, 3},
		{model.Init{Kind: "gaussian", Mean: -2, Scale: 0.5}, matrix, -2, 0.25},
		{model.Init{Kind: "glorot"}, matrix, 0, 2.0 / 500},
		{model.Init{Kind: "glorot", Scale: 2}, filters, 0, 8.0 / 2500},
		{model.Init{Kind: "he"}, matrix, 0, 2.0 / 300},
		{model.Init{Kind: "he"}, filters, 0, 2.0 / 1500},
		{model.Init{Kind: "he", FanIn: 8}, filters, 0, 0.25},
	} {
		drawn := must(layer.Draw(c.init, tensor.Float32, c.shape))
		var sum, squares float64
		for i := range drawn.Len() {
			sum, squares = sum+drawn.Float(i), squares+drawn.Float(i)*drawn.Float(i)
		}
		// Both within four standard errors.
		n := float64(drawn.Len())
		mean, variance := sum/n, squares/n-sum*sum/n/n
		if math.Abs(mean-c.mean) > 4*math.Sqrt(c.variance/n) || math.Abs(variance-c.variance) > 4*c.variance*math.Sqrt(2/n) {
			t.Errorf("%+v has mean %v and variance %v", c, mean, variance)
		}
		again := must(layer.Draw(c.init, tensor.Float32, c.shape))
		c.init.Seed++
		other := must(layer.Draw(c.init, tensor.Float32, c.shape))
		if !bytes.Equal(drawn.Bytes(), again.Bytes()) || c.variance > 0 && bytes.Equal(drawn.Bytes(), other.Bytes()) {
			t.Errorf("%+v does not follow its seed", c)
		}
	}
}

func check(doc *model.Document) *model.Checked { return doc.Check(model.Options{}) }

func refit(t *testing.T, doc *model.Document) *model.Checked {
	t.Helper()
	checked := layer.Refit(check(doc), model.Options{})
	if len(checked.Problems) > 0 {
		t.Fatal(checked.Problems)
	}
	if layer.Refit(checked, model.Options{}) != checked {
		t.Fatal("a second refit changes something")
	}
	return checked
}

// chain adds layers unwired, and then wires each to the one before, and the first to x.
func chain(t *testing.T, doc *model.Document, kinds ...string) *model.Document {
	from := "x"
	for _, kind := range kinds {
		added, id, err := layer.Add(doc, kind, nil, model.Position{})
		if err != nil {
			t.Fatal(err)
		}
		l, _ := layer.Holding(added, id)
		doc, from = edit.Connect(added, nil, model.Ref{Node: from}, l.Input.ID, 0), id
	}
	return doc
}

func node(doc *model.Document, id string) *model.Node { return doc.Nodes[doc.Index(id)] }

func TestLayersWiredInADocumentAreThoseOfAGoProgram(t *testing.T) {
	for _, c := range []struct {
		shape []int
		kinds []string
	}{{
		[]int{2, 3, 6, 6}, []string{"conv2D", "batchNorm", "maxPool", "dropout", "dense"},
	}, {[]int{2, 5}, []string{"embedding", "attention", "recurrent"}}} {
		g := ops.NewGraph()
		b, x := layer.NewBuilder(g), g.Constant(must(layer.Draw(model.Init{Kind: "uniform", Mean: 5, Scale: 4}, tensor.Float32, c.shape))).
			Named("x")
		y := x
		for _, kind := range c.kinds {
			y = b.Layer(kind, kind, y, nil)
		}
		built, wired := must(b.Document(y)), refit(t, chain(t, must(model.FromGraph(x)), c.kinds...)).Document
		wired = must(model.Decode(wired.Encode(), ""))
		if last := y.Node().Name(); len(built.Nodes) != len(wired.Nodes) || len(layer.All(wired)) != len(c.kinds) {
			t.Errorf("there are %d and %d nodes, in %d layers", len(built.Nodes), len(wired.Nodes), len(layer.All(wired)))
		} else {
			for _, training := range []bool{false, true} {
				doctest.Run(t, check(wired).InMode(training), last).Expect(t, doctest.Run(t, check(built).InMode(training), last))
			}
		}
	}
}

func TestEditsKeepEveryValueThatStillFits(t *testing.T) {
	doc := refit(t, chain(t, doctest.Parse(t, `x = variable {"shape": ["batch", 3]}`), "dense", "dense")).Document
	doc = must(edit.Rename(must(layer.Group("").Reinitialize(doc, 9)), nil, "dense_2", "logits"))
	first, second, bias := node(doc, "dense/weights").Value, node(doc, "dense_2/weights").Value, node(doc, "dense_2/bias").Value
	set := func(id string, changes ops.Attrs) { doc = refit(t, must(layer.Set(check(doc), id, changes))).Document }

	doc = must(layer.Set(check(edit.Disconnect(doc, nil, "dense/input", 0)), "dense", ops.Attrs{"activation": ops.Text("tanh")}))
	doc = layer.Group("dense_2").Freeze(edit.Connect(doc, nil, model.Ref{Node: "x"}, "dense/input", 0), true)
	set("dense/bias", ops.Attrs{"activation": ops.Text("relu")})
	if node(doc, "dense").Op != "relu" || node(doc, "dense/weights").Value != first || node(doc, "dense_2/weights").Value != second {
		t.Error("a new activation lost the weights")
	}
	set("dense", ops.Attrs{"units": ops.Int(5), "bias": ops.Bool(false)})
	weights := node(doc, "dense_2/weights")
	if _, dims := weights.Declared(); dims.String() != "[5,32]" || !weights.Frozen || layer.Trainable(weights) ||
		node(doc, "dense_2/bias").Value != bias || doc.Index("dense/bias") >= 0 {
		t.Errorf("the next layer's weights are %+v", weights)
	}
	if doc = layer.Group("dense_2").Freeze(doc, false); layer.Group("").Frozen(doc) || !layer.Trainable(node(doc, "dense_2/weights")) {
		t.Error("it did not thaw")
	}
	set("logits", ops.Attrs{"init": ops.Text("constant"), "initScale": ops.Float(2)})
	if got := doctest.Run(t, check(doc), "dense_2/weights")["dense_2/weights"]; slices.Min(got) != 2 || slices.Max(got) != 2 {
		t.Errorf("a new initialiser gives %v", got)
	}
	_, err := layer.Set(check(doc), "dense", ops.Attrs{"units": ops.Int(0)})
	doctest.ExpectError(t, err, "units must be at least 1")
}

func TestReinitialisingWithSeedZeroBringsBackTheFirstValues(t *testing.T) {
	doc := refit(t, chain(t, doctest.Parse(t, `x = variable {"shape": [2, 3]}`), "dense")).Document
	other := must(layer.Group("dense").Reinitialize(doc, 1))
	if bytes.Equal(other.Encode(), doc.Encode()) || !bytes.Equal(must(layer.Group("dense").Reinitialize(other, 0)).Encode(), doc.Encode()) {
		t.Error("the seed does not decide the values")
	}
}

func TestDropoutDrawsByItsLayersName(t *testing.T) {
	doc := refit(t, chain(t, doctest.Parse(t, `x = variable {"shape": [64]} = 1`), "dropout")).Document
	mask := func(doc *model.Document, id string) []float64 {
		return doctest.Run(t, refit(t, doc).InMode(true), id)[id]
	}
	if first := mask(doc, "dropout"); slices.Min(first) != 0 || slices.Max(first) != 2 ||
		slices.Equal(first, mask(must(edit.Rename(doc, nil, "dropout", "other")), "other")) {
		t.Errorf("under both names it gives %v", first)
	}
}

func TestALayerThatCannotTakeItsInputIsAProblemOfItsOwn(t *testing.T) {
	checked := check(chain(t, doctest.Parse(t, `x = variable {"shape": [2, 3]}`), "conv2D"))
	if layer.Refit(checked, model.Options{}) != checked || len(checked.Problems) != 1 || checked.Problems[0].Entry.Node.Group != "conv2D" {
		t.Errorf("the problems are %v", checked.Problems)
	}
	g := ops.NewGraph()
	doctest.ExpectError(t, layer.NewBuilder(g).Layer("conv2D", "c", g.Input("x", tensor.Float32, 2, 3), nil).Relu().Err(),
		`layer "c": it needs images`)
}

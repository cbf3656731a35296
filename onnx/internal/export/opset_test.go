package export_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/gradwire/gradwire/internal/test/testgraph"
	"github.com/gradwire/gradwire/model"
	"github.com/gradwire/gradwire/onnx"
	"github.com/gradwire/gradwire/onnx/internal/proto"
	"github.com/gradwire/gradwire/ops"
	"github.com/gradwire/gradwire/tensor"
)

// savedWith exports doc, and returns the model and the notes.
func savedWith(t *testing.T, doc *model.Document, options onnx.SaveOptions) (*proto.Model, []string, error) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "model.onnx")
	notes, err := onnx.Save(t.Context(), doc.Check(model.Options{}), path, &options)
	if err != nil {
		return nil, nil, err
	}
	encoded, err := os.ReadFile(path)
	testgraph.Must(t, err)
	m, err := proto.ReadModel(t.Context(), encoded)
	testgraph.Must(t, err)
	return m, notes, nil
}

func TestEveryOpset(t *testing.T) {
	for _, def := range builtIn {
		if def.Name == "predicate" {
			continue
		}
		doc, fed := freeSizes(document(t, def.Example(ops.NewGraph(), def.Name)))
		for opset := onnx.MinOpset; opset <= onnx.MaxOpset; opset++ {
			t.Run(fmt.Sprint(def.Name, " ", opset), func(t *testing.T) {
				if !roundTripIn(t, opset, doc, fed, run(t, doc.Check(fed.options()))) && opset >= 16 {
					t.Error("it is refused")
				}
			})
		}
	}
}

func TestAnOpsetThatLacksSomethingRefusesItsNode(t *testing.T) {
	g := ops.NewGraph()
	x, at := g.Input("x", tensor.Float32, 2), g.Input("at", tensor.Int64, 2)
	greatest := x.Op("scatterElements", ops.Attrs{"reduction": ops.Text("max")}, at, x).Named("greatest")
	doc := document(t, greatest, x.Cast(tensor.Int4).Named("packed"))
	_, _, err := savedWith(t, doc, onnx.SaveOptions{Opset: 17})
	testgraph.WantError(t, err, `"greatest": ScatterElements with max needs opset 18`, `"packed": int4 needs opset 21`)
	for _, outside := range []int{-1, 12, 26} {
		_, _, err = savedWith(t, doc, onnx.SaveOptions{Opset: outside})
		testgraph.WantError(t, err, "from 13 to 25")
	}
}

func TestAnUnknownOperatorKeepsItsMeaning(t *testing.T) {
	for _, c := range []struct {
		operator           string
		from, chosen, want int
		refusal            string
	}{
		{"RoiAlign", 11, 0, 20, ""},
		{"RoiAlign", 11, 15, 15, ""},
		{"RoiAlign", 16, 15, 0, "came from opset 16"},
		{"RoiAlign", 0, 0, 0, "import it again"},
		{"Det", 0, 22, 22, ""},
		{"DFT", 17, 0, 19, ""},
		{"DFT", 17, 20, 0, "came from opset 17"},
		{"TensorScatter", 24, 0, 24, ""},
		{"Upsample", 9, 0, 0, "came from opset 9"},
	} {
		doc := decode(t, fmt.Sprintf(`{"id": "x", "op": "variable", "attrs": {"shape": [2]}}, {"id": "y", "op": %[1]q, "inputs": ["x"],
			"types": [{"dtype": "float32", "shape": [2]}], "origin": {"operator": %[1]q, "version": %d}}`, c.operator, c.from), `"y"`)
		m, _, err := savedWith(t, doc, onnx.SaveOptions{Opset: c.chosen})
		if c.refusal != "" {
			testgraph.WantError(t, err, `node "y"`, c.refusal)
			continue
		}
		testgraph.Must(t, err)
		named := slices.ContainsFunc(m.Graph.Nodes[0].Attributes, func(a *proto.Attribute) bool {
			return slices.Contains(a.Texts, "output_half_pixel")
		})
		if m.Opset != c.want || named != (c.operator == "RoiAlign" && c.want >= 16) {
			t.Errorf("%+v gives opset %d, and naming the old coordinates is %v", c, m.Opset, named)
		}
	}
}

func TestARankThatFollowsTheData(t *testing.T) {
	const squeezed = `{"id": "x", "op": "variable", "attrs": {"shape": ["batch", 1, 3]}}, {"id": "s", "op": "squeezeAll", "inputs": ["x"]},`
	doc := decode(t, squeezed+`{"id": "e", "op": "exp", "inputs": ["s"]}, {"id": "y", "op": "softmax", "inputs": ["e"]}`, `"y"`)
	for _, checkedAt := range []int{1, 2} {
		for _, rows := range []int{1, 2} {
			doc.Dims = map[string]int{"batch": checkedAt}
			x := tensor.Must(tensor.New([]float32{0, 1, 2, 1, -1, 0}[:3*rows], rows, 1, 3))
			t.Run(fmt.Sprint(checkedAt, " ", rows), func(t *testing.T) { roundTrip(t, doc, data{"x": x}) })
		}
	}
	refused(t, decode(t, squeezed+`{"id": "y", "op": "sum", "inputs": ["s"]}`, `"y"`), `node "y"`, "one rank")

	doc = decode(t, squeezed+`{"id": "two", "op": "checkRank", "inputs": ["s"], "attrs": {"rank": 2}},
		{"id": "y", "op": "sum", "inputs": ["two"], "attrs": {"axes": [-1]}}`, `"y"`)
	doc.Dims = map[string]int{"batch": 2}
	t.Run("pinned", func(t *testing.T) { roundTrip(t, doc, data{"x": tensor.Zeros(tensor.Float32, 4, 1, 3)}) })
}

func TestAnOutputIsNotDeclaredByAGuess(t *testing.T) {
	const x = `{"id": "x", "op": "variable", "attrs": {"shape": [1, 2]}},`
	refused(t, decode(t, x+`{"id": "y", "op": "Optional", "inputs": ["x"], "origin": {"operator": "Optional", "version": 18}}`, `"y"`),
		`node "y"`, "may be no tensor")
	_, g := saved(t, decode(t, x+`{"id": "y", "op": "ZipMap", "inputs": ["x"], "attrs": {"classlabels_int64s": [4, 7]},
		"origin": {"operator": "ZipMap", "domain": "ai.onnx.ml"}}`, `"y"`))
	if g.Outputs[0].Element != proto.Undefined {
		t.Errorf("the maps are declared as a tensor of %v", g.Outputs[0].Element)
	}
}

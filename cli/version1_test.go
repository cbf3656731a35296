package cli

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"math"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/gradwire/gradwire/internal/format/notation"
	"github.com/gradwire/gradwire/model"
	"github.com/gradwire/gradwire/tensor"
)

func workInVersion1(t *testing.T) {
	fixtures := os.DirFS(repositoryFile(t, "testdata/v1"))
	workIn(t)
	succeed(t, os.CopyFS(".", fixtures))
}

func TestVersion1FilesNeverChange(t *testing.T) {
	workInVersion1(t)
	hash := sha256.New()
	const names = `checkpoint.safetensors data.npz gain.csv graph.json network.json
		picture.png problems.json results.json rows.npz weights-4be58db9f7ea073a.safetensors`
	for name := range strings.FieldsSeq(names) {
		hash.Write([]byte(readFile(t, name)))
	}
	if got := fmt.Sprintf("%x", hash.Sum(nil)[:8]); got != "da42a0a193f59024" {
		t.Errorf("their hash is %s: put the files back, and add new ones beside them", got)
	}
}

type recordedTensor struct {
	DType string
	Shape []int
	Value json.RawMessage
}

// matches holds floats to the tolerance of the other cases, and all else exactly.
func (want recordedTensor) matches(got recordedTensor) bool {
	if got.DType != want.DType || !slices.Equal(got.Shape, want.Shape) {
		return false
	}
	if want.DType != "float32" {
		return reflect.DeepEqual(exactly(string(got.Value)), exactly(string(want.Value)))
	}
	floats := func(r recordedTensor) []float64 {
		return tensor.Data[float64](tensor.Must(notation.ParseTensor(r.Value, tensor.Float64)))
	}
	return slices.EqualFunc(floats(got), floats(want), func(a, b float64) bool { return math.Abs(a-b) <= 1e-5+1e-4*math.Abs(b) })
}

// exactly decodes JSON with each number as it is written.
func exactly(text string) (value any) {
	decoder := json.NewDecoder(strings.NewReader(text))
	if decoder.UseNumber(); decoder.Decode(&value) != nil {
		return text
	}
	return value
}

func TestVersion1FilesGiveTheirResults(t *testing.T) {
	workInVersion1(t)
	var recorded map[string]map[string]recordedTensor
	succeed(t, json.Unmarshal([]byte(readFile(t, "results.json")), &recorded))
	decoded[struct{}](t, "train network.json -o trained.json", 0)
	// Its parameters are spoilt, so the results can come only from the checkpoint.
	writeFile(t, "spoilt.json", strings.Replace(readFile(t, "network.json"), "[0.25, 2.0]", "[9, 9]", 1))
	if readFile(t, "spoilt.json") == readFile(t, "network.json") {
		t.Fatal("nothing was spoilt")
	}
	decoded[struct{}](t, "train spoilt.json --checkpoint checkpoint.safetensors --resume -o resumed.json", 0)
	for path, source := range map[string]string{
		"graph.json": "graph.json", "problems.json": "problems.json", "trained.json": "network.json", "resumed.json": "network.json",
	} {
		got := decoded[struct{ Outputs map[string]recordedTensor }](t, "run "+path, 0).Outputs
		if len(got) != len(recorded[source]) {
			t.Errorf("%s has %d outputs, want %d", path, len(got), len(recorded[source]))
		}
		for name, want := range recorded[source] {
			if !want.matches(got[name]) {
				t.Errorf("%s: %s is %s, want %s", path, name, got[name].Value, want.Value)
			}
		}
	}
}

func TestVersion1FilesSaveWithNothingLost(t *testing.T) {
	workInVersion1(t)
	for path, problems := range map[string]int{"graph.json": 0, "network.json": 0, "problems.json": 2} {
		if found := decoded[checkReport](t, "check "+path, min(problems, 1)); len(found.Problems) != problems || len(found.Warnings) > 0 {
			t.Errorf("%s has %v and %v", path, found.Problems, found.Warnings)
		}
		gradwire("convert " + path + " copy.json")
		if !reflect.DeepEqual(exactly(readFile(t, "copy.json")), exactly(readFile(t, path))) {
			t.Errorf("%s is saved as\n%s", path, readFile(t, "copy.json"))
		}
	}
}

// What is no longer understood would still be saved, as an unknown field.
func TestVersion1FilesAreUnderstood(t *testing.T) {
	workInVersion1(t)
	nodes, docs := map[string]*model.Node{}, map[string]*model.Document{}
	for _, name := range []string{"graph", "network", "problems"} {
		doc, err := model.Open(name + ".json")
		succeed(t, err)
		docs[name] = doc
		doc.Walk(func(n *model.Node) { nodes[name+":"+n.ID] = n })
	}
	graph, h, weights := docs["graph"], nodes["graph:h"], nodes["network:dense/weights"]
	for what, understood := range map[string]bool{
		"position":     reflect.DeepEqual(h.Position, &model.Position{X: 224, Y: 0.5}),
		"breakpoints":  h.Breakpoint != nil && h.Breakpoint.Skip == 2 && nodes["graph:pick"].Breakpoint != nil && graph.BreakOnNaN,
		"watch":        h.Watched,
		"notes":        len(graph.Notes) == 2 && graph.Notes[0].Text == "Two\nlines",
		"folding":      !reflect.DeepEqual(graph.Folding, docs["network"].Folding),
		"gradient":     len(graph.Gradients) == 1 && nodes["graph:dloss/dw"].Origin.Gradient == "loss",
		"operator":     h.Origin.Operator == "MatMul" && nodes["problems:odd"].Origin.Version == 3,
		"types":        len(nodes["problems:odd"].Types) == 1,
		"output names": len(nodes["graph:loop"].OutputNames) == 2,
		"layer":        weights.Origin.Part == "weights" && nodes["network:dense"].Origin.Fitted == "f32[?,2]",
		"initialiser":  reflect.DeepEqual(weights.Init, &model.Init{Kind: "glorot", Mean: 0.5, Scale: 2, FanIn: 2, FanOut: 2, Seed: 7}),
		"frozen":       nodes["network:dense/bias"].Frozen,
		"validation":   nodes["network:x"].ValidationData != nil,
	} {
		if !understood {
			t.Errorf("%s: not read", what)
		}
	}
}

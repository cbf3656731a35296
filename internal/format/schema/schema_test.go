package schema

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/gradwire/gradwire/model"
)

func compiled(t *testing.T) func(text []byte) error {
	t.Helper()
	text, err := JSON()
	if err != nil {
		t.Fatal(err)
	}
	parsed, err := jsonschema.UnmarshalJSON(bytes.NewReader(text))
	if err != nil {
		t.Fatal(err)
	}
	compiler := jsonschema.NewCompiler()
	if err := compiler.AddResource("graph.json", parsed); err != nil {
		t.Fatal(err)
	}
	schema := compiler.MustCompile("graph.json")
	return func(text []byte) error {
		graph, err := jsonschema.UnmarshalJSON(bytes.NewReader(text))
		if err != nil {
			return err
		}
		return schema.Validate(graph)
	}
}

func TestTheCasesAndTheirGradientsAreValid(t *testing.T) {
	validate := compiled(t)
	for _, name := range []string{"core", "network", "control", "edges"} {
		lines, err := os.ReadFile(filepath.Join("..", "..", "..", "testdata", "cases", name+".jsonl"))
		if err != nil {
			t.Fatal(err)
		}
		for line := range bytes.Lines(lines) {
			var c struct {
				Name, Of string
				Wrt      []string
				Graph    json.RawMessage
			}
			if err := json.Unmarshal(line, &c); err != nil {
				t.Fatal(err)
			}
			doc, err := model.Decode(c.Graph, "")
			if err == nil && c.Of != "" {
				doc, _, err = doc.Derive(model.Options{}, c.Of, c.Wrt...)
			}
			if err != nil {
				t.Fatal(err)
			}
			for _, text := range [][]byte{c.Graph, doc.Check(model.Options{}).WithTypes().Encode()} {
				if err := validate(text); err != nil {
					t.Errorf("%s: %v", c.Name, err)
				}
			}
		}
	}
}

func TestWhatIsValid(t *testing.T) {
	validate := compiled(t)
	for node, valid := range map[string]bool{
		`{"id": "a", "op": "Wobble", "attrs": {"axes": "any"}, "more": 1}`:                true,
		`{"id": "a", "op": "sum", "inputs": [null], "attrs": {"axes": [0]}}`:              true,
		`{"id": "a", "op": "sum", "attrs": {"axes": "all"}}`:                              false,
		`{"id": "a", "op": "cast", "attrs": {"dtype": "float8"}}`:                         false,
		`{"id": "a", "op": "constant", "value": [1, {}]}`:                                 false,
		`{"id": "a", "op": "while", "body": {"nodes": [{"op": "carry"}], "outputs": []}}`: false,
		`{"id": "", "op": "neg"}`:                                                         false,
	} {
		graph := strings.Replace(`{"format": "gradwire", "version": 1, "nodes": [_]}`, "_", node, 1)
		if err := validate([]byte(graph)); (err == nil) != valid {
			t.Errorf("%s: got %v, want valid to be %v", node, err, valid)
		}
	}
}

func TestTheFilesOfEachVersionAreValid(t *testing.T) {
	validate := compiled(t)
	for _, name := range []string{"v1/graph.json", "v1/network.json", "v1/problems.json", "v2/graph.json"} {
		text, err := os.ReadFile(filepath.Join("..", "..", "..", "testdata", name))
		if err == nil {
			err = validate(text)
		}
		if err != nil {
			t.Errorf("%s: %v", name, err)
		}
	}
}

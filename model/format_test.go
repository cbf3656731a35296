package model_test

import (
	"bytes"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/gradwire/gradwire/internal/format/notation"
	"github.com/gradwire/gradwire/internal/test/doctest"
	"github.com/gradwire/gradwire/model"
	"github.com/gradwire/gradwire/tensor"
)

// everything is in the form that is written, with an unknown field at every level.
const everything = `{
  "format": "gradwire",
  "version": 1,
  "dims": {"a": 2, "batch": 4},
  "nodes": [
    {"id": "x <é>\n", "op": "variable", "attrs": {"mine": [1.10, {"k": null}], "shape": ["batch"]}, "value": [9007199254740993, ` +
	`-0.0, "NaN"], "group": "a/b", "note": 1e400},
    {"id": "odd", "op": "Wobble", "inputs": [null, {"node": "gone", "output": 2, "bend": true}], "outputNames": ["p", "q"], ` +
	`"types": [{"dtype": "int32", "shape": ["n", null, 2], "unit": "m"}], "body": "text", "branches": 3, "origin": "elsewhere"},
    {"id": "w", "op": "variable", "valueRef": {"file": "lost.safetensors", "key": "w", "sum": 1}, "origin": {"gradient": "odd", ` +
	`"forward": ["odd"], "layer": 3}, "types": [{"dtype": "int32", "shape": [], "unit": "m"}]},
    {"id": "loop", "op": "while", "inputs": ["loop"], "body": {
      "nodes": [
        {"id": "pick", "op": "case", "branches": [
          {
            "nodes": [],
            "outputs": [null],
            "title": "first"
          }
        ]}
      ],
      "condition": "pick",
      "outputs": [],
      "view": {
        "breakpoints": ["pick"]
      },
      "unroll": 2
    }}
  ],
  "outputs": ["odd", {"name": "y", "node": "loop", "output": 1, "unit": "m"}],
  "feeds": {
    "gone": 1,
    "w": {"path": "data/w.npz", "key": "k", "rows": "0:4", "reshape": [-1, 2], "scale": 0.5, "image": {"layout": "HW", ` +
	`"channels": 1, "height": 0, "width": 0, "scaling": "0..1", "gamma": 2}, "shuffle": true}
  },
  "view": {
    "positions": {
      "gone": [1, 2],
      "loop": [1.5, -20],
      "odd": {"x": 1}
    },
    "breakpoints": ["odd", "gone"],
    "notes": [{"text": "a, b: c"}]
  },
  "gradients": [
    {"of": "odd", "wrt": ["w"], "fingerprint": "00", "by": "me"}
  ],
  "author": {"name": "Zoë"}
}
`

func TestEverythingSurvivesInAnyEncodingAndLayout(t *testing.T) {
	wide := func(order func(unit uint16) []byte) (out []byte) {
		for _, unit := range utf16.Encode([]rune("\ufeff" + everything)) {
			out = append(out, order(unit)...)
		}
		return out
	}
	for name, text := range map[string][]byte{
		"as written":   []byte(everything),
		"one line":     notation.OneLine([]byte(everything)),
		"bare NaN":     []byte(strings.Replace(everything, `"NaN"`, "NaN", 1)),
		"BOM and CRLF": []byte("\ufeff" + strings.ReplaceAll(everything, "\n", "\r\n")),
		"CR":           []byte(strings.ReplaceAll(everything, "\n", "\r")),
		"UTF-16LE":     wide(func(u uint16) []byte { return []byte{byte(u), byte(u >> 8)} }),
		"UTF-16BE":     wide(func(u uint16) []byte { return []byte{byte(u >> 8), byte(u)} }),
	} {
		path := filepath.Join(t.TempDir(), "GRAPH.JSON")
		succeed(t, os.WriteFile(path, text, 0o600))
		succeed(t, must(model.Open(path)).Save(path))
		if got := readFile(path); got != everything {
			t.Errorf("%s was saved as\n%s", name, got)
		}
	}
}

func TestAGraphThatIsNotUnicodeIsRefused(t *testing.T) {
	path := filepath.Join(t.TempDir(), "legacy.json")
	succeed(t, os.WriteFile(path, []byte(header+"\n\"nodes\": [{\"id\": \"H\xf6he\", \"op\": \"variable\"}]}"), 0o600))
	_, err := model.Open(path)
	doctest.ExpectError(t, err, "legacy.json: line 2: the text is not Unicode")
}

func TestAFeedKeepsHowItsTableIsRead(t *testing.T) {
	doc := must(model.Decode([]byte(header+`"nodes": [{"id": "x", "op": "variable"}],
		"feeds": {"x": {"path": "x.csv", "header": true, "decimal": "comma", "delimiter": ";", "blank": "nan"}},
		"training": {"data": {"x": {"path": "x.csv", "header": "no", "decimal": {"mine": 1}}}}}`), t.TempDir()))
	doc = reopened(t, doc)
	if x := doc.Nodes[0]; x.Feed.Table != (model.TableFeed{Header: "yes", Decimal: "comma", Delimiter: ";", Blank: "nan"}) ||
		x.TrainingData.Table != (model.TableFeed{Header: "no"}) || !strings.Contains(string(doc.Encode()), `"decimal": {"mine": 1}`) {
		t.Errorf("it was saved as\n%s", doc.Encode())
	}
}

func TestDecodeKeepsNoHoldOnItsArgument(t *testing.T) {
	data := []byte(everything)
	doc := must(model.Decode(data, "/graphs"))
	if clear(data); string(doc.Encode()) != everything {
		t.Errorf("the document became\n%s", doc.Encode())
	}
}

func TestBrokenFilesNameTheLineAndCause(t *testing.T) {
	nested := strings.Repeat(`{"id": "l", "op": "while", "body": {"nodes": [`, 65) + strings.Repeat("]}}", 65)
	for text, want := range map[string]string{
		"":                                "the file is empty",
		"version https://git-lfs.github.": "Git LFS pointer",
		"\x08\x07\x12\x07pytorch":         "a binary file",
		"\x93NUMPY\x01\x00":               "binary file",
		"[1]":                             "not a Gradwire graph",
		`{"format": "gradwire", "version": 3, "nodes": 5}`:                        "version 3, and this Gradwire reads up to version 2",
		`{"format": "gradwire", "nodes": []}`:                                     `must have "version": 1`,
		header + `"outputs": []}`:                                                 `no "nodes"`,
		header + "\n\"nodes\": [\n{\"id\": \"a\"},\n]}":                           "line 4: not valid JSON",
		header + "\r\n\"nodes\": [\r\n{\"id\": \r\n":                              "line 3: the file ends too soon",
		header + "\"nodes\": [],\n\n\"outputs\": [1]}":                            "line 3: a reference must be",
		header + "\"nodes\": [{\"id\": \"1\",\n\"inputs\": 1}]}":                  `line 2: "inputs" must be a list, in node "1"`,
		header + "\"nodes\": [{\"id\": \"a\", \"x\": {}},\n{}]}":                  `line 2: a node has no "id"`,
		header + "\"nodes\": [\nnull]}":                                           "line 2: a node must be an object",
		header + "\"nodes\": [],\n\"dims\": {\"n\": null}}":                       `line 2: the size of the dimension "n"`,
		header + "\"nodes\": [{\"id\": \"a\", \"op\": \"while\",\n\"body\": 1}]}": "line 2: a body must be an object",
		header + `"nodes": [` + nested + "]}":                                     "nested more than 64 deep",
	} {
		path := filepath.Join(t.TempDir(), "graph.json")
		succeed(t, os.WriteFile(path, []byte(text), 0o600))
		_, err := model.Open(path)
		doctest.ExpectError(t, err, want)
		doctest.ExpectError(t, err, path)
	}
}

func TestJSONIsNotSavedUnderAModelsName(t *testing.T) {
	doctest.ExpectError(t, (&model.Document{}).Save(filepath.Join(t.TempDir(), "model.ONNX")), "saved as .json")
}

func TestEveryNumberSurvives(t *testing.T) {
	for _, want := range []*tensor.Tensor{
		tensor.Vector[int64](math.MaxInt64, math.MinInt64, 1<<53+1),
		tensor.Vector[int32](math.MaxInt32, math.MinInt32),
		tensor.Vector(0.1, math.Copysign(0, -1), 5e-324, math.MaxFloat64, 1e15+2, math.Pi, math.Inf(1), math.Inf(-1), math.NaN()),
		tensor.Vector[float32](0.1, 1e-45, math.MaxFloat32, 16777216, 1e14, 7.038531e-26),
		tensor.Vector(true, false),
	} {
		doc := doctest.Parse(t, `c = constant {"dtype": "`+want.DType().String()+`"}`)
		doc.Nodes[0].Value = model.TensorLiteral(want)
		got := check(reopened(t, reopened(t, doc))).Entries[0].Op.Stored()
		if !bytes.Equal(got.Bytes(), want.Bytes()) {
			t.Errorf("%v came back as %v", want, got)
		}
	}
}

func TestAWholeNumberMayHaveAPointOrAnExponent(t *testing.T) {
	const written = `"dims": {"n": N}, "nodes": [{"id": "u", "op": "Wobble", "types": [{"dtype": "bool", "shape": [N], ` +
		`"stack": N}], "origin": {"version": N}}],
		"outputs": [{"node": "u", "output": N}], "view": {"breakpoints": [{"node": "u", "skip": N}]}}`
	with := func(number string) []byte {
		return must(model.Decode([]byte(header+strings.ReplaceAll(written, "N", number)), "")).Encode()
	}
	for _, number := range []string{"20.0", "2e1"} {
		if got := with(number); !bytes.Equal(got, with("20")) {
			t.Errorf("with %s the file is saved as\n%s", number, got)
		}
	}
}

func TestAValueThatDoesNotFitSaysWhatTheNamedSizesAre(t *testing.T) {
	checked := doctest.Parse(t, `x = constant {"shape": ["n", 2]} = [1, 2, 3, 4]`).Check(model.Options{Dims: map[string]int{"n": 3}})
	expectProblem(t, checked, "x", "4 elements, which cannot have the shape [n,2], where n is 3")
}

func TestFormsOfValue(t *testing.T) {
	for _, c := range []struct {
		node, shape string
		want        []float64
	}{
		{`= [[1, 2], [3, 4]]`, "[2,2]", []float64{1, 2, 3, 4}},
		{`{"shape": [2, 1, 2]} = [1, 2, 3, 4]`, "[2,1,2]", []float64{1, 2, 3, 4}},
		{`{"shape": ["n", 2]} = [1, 2, 3, 4]`, "[2,2]", []float64{1, 2, 3, 4}},
		{`{"shape": [3]} = 7`, "[3]", []float64{7, 7, 7}},
		{`{"shape": ["n"]} = 7`, "[1]", []float64{7}},
		{`{"shape": []} = [7]`, "[]", []float64{7}},
		{`= []`, "[0]", nil},
		{`{"shape": [0, 3]} = []`, "[0,3]", nil},
		{`{"shape": [2, 0, 3]} = [[], []]`, "[2,0,3]", nil},
		{`{"shape": [3, 0]} = 1`, "[3,0]", nil},
		{`{"dtype": "bool"} = [true, 0]`, "[2]", []float64{1, 0}},
		{`{"dtype": "int32"} = [2.0, 1e3]`, "[2]", []float64{2, 1000}},
	} {
		checked := check(reopened(t, doctest.Parse(t, "x = variable "+c.node)))
		doctest.Run(t, checked).Expect(t, doctest.Values{"x": c.want})
		if got := checked.Entries[0].Op.Output(0).Type().Shape.String(); got != c.shape {
			t.Errorf("%s has shape %s, want %s", c.node, got, c.shape)
		}
	}
}

func TestNamedDimensionsInOrderOfPrecedence(t *testing.T) {
	doc := doctest.Parse(t, `x = variable {"shape": ["n", 2]}; other = constant {"shape": ["n"]} = 0`)
	var options model.Options
	for _, step := range []struct {
		add  func()
		want int
	}{
		{func() {}, 1},
		{func() { doc.Dims = map[string]int{"n": 4} }, 4},
		{func() { options.Dims = map[string]int{"n": 0} }, 0},
		{func() { options.Data = feedingX(tensor.Zeros(tensor.Int32, 6, 2)).Data }, 6},
	} {
		step.add()
		if got := doctest.Run(t, doc.Check(options), "other")["other"]; len(got) != step.want {
			t.Errorf("n is %d, want %d", len(got), step.want)
		}
	}
}

func TestDataOfAnotherBatchReplacesAStoredValue(t *testing.T) {
	for _, value := range []string{"[1, 2, 3, 4]", "[[1, 2], [3, 4]]", "0"} {
		doc := doctest.Parse(t, `x = variable {"shape": ["n", 2]} = `+value)
		checked := doc.Check(feedingX(tensor.Must(tensor.New([]float32{5, 6}, 1, 2))))
		doctest.Run(t, checked).Expect(t, doctest.Values{"x": {5, 6}})
	}
}

func FuzzDocument(f *testing.F) {
	f.Add([]byte(everything))
	for _, source := range []string{powerLoop, branching, shadowedWeights} {
		f.Add(doctest.Parse(f, source).Encode())
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		doc, err := model.Decode(data, "")
		if err != nil {
			return
		}
		checked := check(doc)
		documents := []*model.Document{doc}
		written := doc.Encode()
		for _, e := range checked.Entries {
			beyondStandIn := e.Cause != nil && len(e.Cause.Entry.Node.Types) > 0
			if (e.Op == nil) != (e.Cause != nil) && !beyondStandIn || e.Cause != nil && !slices.Contains(checked.Problems, e.Cause) {
				t.Fatalf("%s has the op %v and the cause %v, among %v", e.Title(), e.Op, e.Cause, checked.Problems)
			}
		}
		if derived, _, err := doc.Derive(model.Options{}, "loss"); err == nil {
			if after := check(derived).Problems; len(checked.Problems) == 0 && len(doc.Gradients) == 0 && len(after) > 0 {
				t.Fatalf("deriving made problems: %v", after)
			}
			documents = append(documents, derived)
		}
		if !bytes.Equal(doc.Encode(), written) {
			t.Fatal("deriving changed the document")
		}
		for _, doc := range documents {
			again, err := model.Decode(doc.Encode(), "")
			if err != nil || !bytes.Equal(again.Encode(), doc.Encode()) {
				t.Fatalf("%v, or other bytes, on reading back\n%s", err, doc.Encode())
			}
		}
	})
}

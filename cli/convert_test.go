package cli

import (
	"image"
	"image/color"
	"image/png"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

func repositoryFile(t *testing.T, path string) string {
	t.Helper()
	whole, err := filepath.Abs(filepath.Join("..", path))
	succeed(t, err)
	return whole
}

func TestConvertThroughONNXAndBack(t *testing.T) {
	workIn(t)
	for _, line := range []string{"grad linear.json --of loss -o model.ONNX", "convert model.ONNX again.json"} {
		if got := gradwire(line); got.status != 0 {
			t.Fatalf("%s: %+v", line, got)
		}
	}
	const want = `{"outputs":{"dloss/dw":{"dtype":"float32","shape":[2,1],"value":[4,6]},"loss":{"dtype":"float32",` +
		`"shape":[],"value":[-4]}}}`
	for _, file := range []string{"model.ONNX", "again.json"} {
		expect(t, "run "+file+" --input x=x.csv --json", outcome{0, want, ""})
	}
	expect(t, "convert linear.json out.pdf", outcome{2, "", "must end in one of"})
	expect(t, "convert linear.json", outcome{2, "", "IN and OUT"})
	for _, out := range []string{"f.json", "f.dot", "f.svg", "f.png"} {
		expect(t, "convert faulty.json "+out, outcome{0, "", `unknown op "rleu"`})
	}
}

func TestAnUnknownOperatorIsOneProblemAndCanBeFed(t *testing.T) {
	model := repositoryFile(t, "onnx/testdata/unknown-op.onnx")
	workIn(t)
	if got := gradwire("convert " + model + " saved.json"); got.status != 0 {
		t.Fatalf("%+v", got)
	}
	for _, file := range []string{model, "saved.json"} {
		found := decoded[checkReport](t, "check "+file, 1)
		if len(found.Problems) != 1 || !strings.Contains(found.Problems[0].Message, "Wobble") {
			t.Fatalf("%s has the problems %+v", file, found.Problems)
		}
		if got := gradwire("run " + file + " --fill zeros --output r"); got.status != 0 {
			t.Errorf("r does not run: %+v", got)
		}
	}

	writeFile(t, "typed.json", `{"format": "gradwire", "version": 1, "outputs": ["y"], "nodes": [
		{"id": "w", "op": "variable", "attrs": {"trainable": true}, "value": 3},
		{"id": "odd", "op": "Wobble", "inputs": ["w"], "types": [{"dtype": "float32", "shape": [null, 2]}, `+
		`{"dtype": "int64", "shape": []}]},
		{"id": "count", "op": "neg", "inputs": [{"node": "odd", "output": 1}]},
		{"id": "scaled", "op": "mul", "inputs": ["odd", "w"]},
		{"id": "y", "op": "sum", "inputs": ["scaled"]}]}`)
	expect(t, "check typed.json", outcome{1,
		"w       variable  f32[]\nodd     Wobble    f32[?,2]\ncount   neg       i64[]\nscaled  mul       f32[?,2]\ny       sum       f32[]",
		`unknown op "Wobble": feed it data`})
	expect(t, "run typed.json --fill zeros", outcome{1, "", `unknown op "Wobble"`})
	expect(t, "run typed.json --input odd=x.csv --json", outcome{0, scalar("y", "30"), "stands in for its result"})
	expect(t, "grad typed.json --input odd=x.csv --of y -o g.json", outcome{1, "", `"Wobble" has no gradient rule`})
}

func TestFeedingAPictureAndATensorProto(t *testing.T) {
	workIn(t)
	picture := image.NewGray(image.Rect(0, 0, 2, 1))
	picture.Set(0, 0, color.White)
	file, err := os.Create("dots.PNG")
	succeed(t, err)
	succeed(t, png.Encode(file, picture))
	succeed(t, file.Close())
	expect(t, "run linear.json --input x=dots.PNG --json", outcome{0, scalar("loss", "0.5"), "read as HW [1,2], with values 0..1"})

	// dims 1 and 2, type int64, and the packed elements 4 and 1.
	writeFile(t, "x.pb", "\x08\x01\x08\x02\x10\x07\x3a\x02\x04\x01")
	expect(t, "run linear.json --input x=x.pb --json", outcome{0, scalar("loss", "1"), ""})
	writeFile(t, "cut.pb", "\x08\x01\x08\x02\x10\x07\x3a\x02\x04")
	expect(t, "run linear.json --input x=cut.pb", outcome{1, "", "cut.pb: this is not a whole ONNX tensor"})
}

func TestThePythonReader(t *testing.T) {
	reader := repositoryFile(t, "docs/examples/read_graph.py")
	workIn(t)
	expect(t, "convert cubing.json typed.json --inline --types", outcome{})
	printed, err := exec.CommandContext(t.Context(), "python3", reader, "typed.json").CombinedOutput()
	const want = `x = variable(): float32[] [2.0]
loop = while(x): float32[]
loop/v = carry(): float32[]
loop/i = iteration(): int64[]
loop/n = constant(): int64[] [2.0]
loop/go = lt(i, n): int64[]
loop/next = mul(v, x): float32[]
`
	if err != nil || string(printed) != want {
		t.Errorf("the reader printed %v\n%s", err, printed)
	}
	// The types are for other tools: they do not linger to go out of date.
	expect(t, "convert typed.json plain.json", outcome{})
	plain, _ := os.ReadFile("plain.json")
	if original, _ := os.ReadFile("cubing.json"); string(plain) != string(original) {
		t.Errorf("saving again gave\n%s", plain)
	}
}

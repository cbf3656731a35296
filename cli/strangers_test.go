package cli

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"google.golang.org/protobuf/encoding/protowire"

	"github.com/gradwire/gradwire/internal/files/tensorfile"
	"github.com/gradwire/gradwire/tensor"
)

func graphOf(nodes, more string) string {
	return `{"format": "gradwire", "version": 1, "nodes": [` + nodes + "]" + more + "}"
}

// field encodes a protocol buffer's field of bytes.
func field(number protowire.Number, contents string) string {
	return string(protowire.AppendString(protowire.AppendTag(nil, number, protowire.BytesType), contents))
}

func modelOf(graph string) string { return "\x08\x08" + field(7, graph) + field(8, "\x10\x11") }

// floatElements makes a TensorProto one of float32, named w.
var floatElements = "\x10\x01" + field(8, "w")

func TestAGraphReadsNothingOutsideItsFolder(t *testing.T) {
	workIn(t)
	secret := tensorfile.Named{Name: "x", Tensor: tensor.Must(tensor.New([]float32{7}, 1))}
	succeed(t, os.Mkdir("graphs", 0o700))
	for _, path := range []string{"secret.safetensors", "graphs/own.safetensors"} {
		succeed(t, tensorfile.Write(path, secret))
	}
	succeed(t, os.Symlink("../secret.safetensors", "graphs/link.safetensors"))
	succeed(t, os.Symlink("..", "graphs/up"))
	absolute, err := filepath.Abs("secret.safetensors")
	succeed(t, err)
	const nodes = `{"id": "x", "op": "variable", "attrs": {"shape": ["n"]}%s}, {"id": "w", "op": "variable", ` +
		`"attrs": {"trainable": true}, "value": 1},
		{"id": "y", "op": "mul", "inputs": ["x", "w"]}, {"id": "loss", "op": "sum", "inputs": ["y"]}`
	const training = "train graphs/g --loss loss -o out.json"
	for _, path := range []string{
		"own.safetensors", "../secret.safetensors", absolute, "link.safetensors", "up/secret.safetensors", "sub/../../secret.safetensors",
	} {
		plain, feed := fmt.Sprintf(nodes, ""), fmt.Sprintf(`{"x": {"path": %q}}`, path)
		for text, line := range map[string]string{
			graphOf(fmt.Sprintf(nodes, fmt.Sprintf(`, "valueRef": {"file": %q, "key": "x"}`, path)), ""): "run graphs/g",
			graphOf(plain, `, "feeds": `+feed):                                                                         "run graphs/g",
			graphOf(plain, `, "training": {"data": `+feed+"}"):                                                         training,
			graphOf(plain, `, "training": {"data": {"x": {"path": "own.safetensors"}}, "validation": `+feed+"}"):       training,
			modelOf(field(5, floatElements+field(13, field(1, "location")+field(2, path))) + field(12, field(1, "w"))): "run graphs/g",
		} {
			writeFile(t, "graphs/g", text)
			got, own := gradwire(line), path == "own.safetensors"
			if own && got.status != 0 || !own && (got.status != 1 || got.stdout != "" || !strings.Contains(got.stderr, "outside the")) {
				t.Errorf("%q gives %+v", text, got)
			}
		}
	}
}

func TestALinkNamedAsTheWeightsFileIsNotWrittenThrough(t *testing.T) {
	workIn(t)
	writeFile(t, "graphs/g.json", graphOf(`{"id": "w", "op": "constant", "value": [`+strings.Repeat("1,", 70_000)+"1]}", ""))
	expect(t, "convert graphs/g.json graphs/copy.json", outcome{})
	weights, err := filepath.Glob("graphs/weights-*")
	if err != nil || len(weights) != 1 {
		t.Fatal(weights, err)
	}
	writeFile(t, "victim", "mine")
	succeed(t, os.Remove(weights[0]))
	succeed(t, os.Symlink("../victim", weights[0]))
	expect(t, "convert graphs/g.json graphs/copy.json", outcome{})
	expect(t, "check graphs/copy.json", outcome{0, "w  constant  f32[70001]", ""})
	if readFile(t, "victim") != "mine" {
		t.Error("the link's target was overwritten")
	}
}

func TestAVastShapeWithNoElementsIsWrittenBriefly(t *testing.T) {
	workIn(t)
	writeFile(t, "m.onnx", modelOf(field(5, field(1, "\xc0\x84\x3d\xc0\x84\x3d\x00")+floatElements)+field(12, field(1, "w"))))
	for out, flag := range map[string]string{"g.json": "", "inline.json": " --inline"} {
		expect(t, "convert m.onnx "+out+flag, outcome{})
		expect(t, "run "+out, outcome{0, "w  f32[1000000,1000000,0]\n[]", ""})
	}
}

func TestNoCommandLetsANameActOnTheTerminal(t *testing.T) {
	workIn(t)
	const odd = `\u001b]0;a\u0007\u009b\u202e`
	writeFile(t, "g.json", strings.ReplaceAll(graphOf(`
		{"id": "x@", "op": "variable", "attrs": {"shape": ["n@"]}, "value": [0.1, 0]},
		{"id": "w@", "op": "variable", "attrs": {"trainable": true}, "value": 70000, "group": "g@"},
		{"id": "y@", "op": "mul", "inputs": ["x@", "w@"], "group": "g@/h@"}, {"id": "log@", "op": "log", "inputs": ["y@"]},
		{"id": "sum@", "op": "sum", "inputs": ["y@"]}, {"id": "odd@", "op": "op@"}`,
		`, "outputs": ["log@", {"name": "loss", "node": "sum@"}], "view": {"breakpoints": ["y@", {"node": "log@", "if": "@"}]}`), "@", odd))
	outcomes := []outcome{
		debugging(t, "g.json", "break\nbreak nan\nstep\ncontinue\nwhere\ncontinue\nwhy\ncontinue\ntrace loss\nhistory loss\nprint los\n"),
	}
	for _, line := range []string{
		"check g.json", "run g.json", "grad g.json --of loss -o d.json", "gradcheck g.json --of loss", "profile g.json", "bench g.json",
		"compare g.json --against float16 --all", "train g.json --loss loss -o t.json", "convert g.json g.onnx",
		"__complete run g.json --output=",
	} {
		outcomes = append(outcomes, gradwire(line))
	}
	for _, got := range outcomes {
		if text := got.stdout + got.stderr; got.status == 2 || text == "" || strings.ContainsAny(text, "\x1b\x07\u009b\u202e") {
			t.Errorf("got %#v", got)
		}
	}
}

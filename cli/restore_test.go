package cli

import "testing"

func TestConvertRestoresTheWeightsThatAGraphLacks(t *testing.T) {
	workIn(t)
	writeFile(t, "lacking.json", `{"format": "gradwire", "version": 1, "nodes": [
		{"id": "renamed", "op": "variable", "valueRef": {"file": "m.onnx", "key": "w", "lost": true, "dtype": "float32", "shape": [2]}},
		{"id": "y", "op": "sum", "inputs": ["renamed"]}]}`)
	writeGraph(t, "whole.json", "w = variable = [3,4]")
	writeGraph(t, "other.json", "w = variable = [3,4,5]")
	expect(t, "convert lacking.json out.json --restore-weights other.json",
		outcome{1, "", "it is float32 [2], but the file has float32 [3]"})
	expect(t, "convert lacking.json out.json --restore-weights whole.json", outcome{})
	expect(t, "run out.json --json", outcome{0, scalar("y", "7"), ""})
}

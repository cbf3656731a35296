package cli

import "testing"

func TestExtract(t *testing.T) {
	workIn(t)
	writeFile(t, "y.csv", "1.0\n2.0\n4.0\n")
	for _, out := range []string{"part.json", "part.onnx"} {
		expect(t, "extract linear.json --from y --to loss -o "+out, outcome{})
		expect(t, "run "+out+" --input y=y.csv --json", outcome{stdout: scalar("loss", "7")})
	}
	expect(t, "extract linear.json --from x w --to y loss -o part.json", outcome{})
	expect(t, "extract --from x --from w linear.json -o part.json", outcome{})
	expect(t, "extract linear.json --from w -o part.json", outcome{stderr: "also needs these inputs: x"})
	expect(t, "extract linear.json --from loss --to y -o part.json", outcome{status: 1, stderr: `would not use "loss"`})
	expect(t, "extract linear.json --to los -o part.json", outcome{status: 1, stderr: `no node or output "los"`})
	expect(t, "extract linear.json cubing.json --to y -o part.json", outcome{status: 2, stderr: "one graph"})
	expect(t, "extract linear.json --to y -o part.svg", outcome{status: 2, stderr: "must end in"})
	expect(t, "extract linear.json --to y", outcome{status: 2, stderr: "needs -o"})
}

func TestConvertSimplifiesWhenAsked(t *testing.T) {
	workIn(t)
	writeGraph(t, "g.json", "c = constant = 2; a = neg c; w = weight = 3; y = mul a w; spare = abs y; out y")
	expect(t, "convert g.json s.json --fold-constants --remove-unused",
		outcome{stderr: "removed 1 unused node\ngradwire: folded 1 operation"})
	expect(t, "run s.json --json", outcome{stdout: scalar("y", "-6")})
}

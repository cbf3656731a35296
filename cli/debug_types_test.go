package cli

import (
	"os"
	"strings"
	"testing"
)

// onModel works beside a copy of the imported models, and returns the arguments that feed one.
func onModel(t *testing.T, name string) string {
	models := os.DirFS(repositoryFile(t, "onnx/testdata"))
	workIn(t)
	succeed(t, os.CopyFS("models", models))
	return "models/" + name + ".onnx --inputs models/" + name + ".in.npz"
}

func wantParts(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is missing from\n%s", part, text)
		}
	}
}

// The numbers in these tests are those of ONNX's reference evaluator, and NumPy's on its values.
func TestZerosFromAFloat16OverflowLeadToIt(t *testing.T) {
	model := onModel(t, "norms-float16")
	const overflow = "block1.square: Pow of -564 and 2 at [0, 2] gives 318,096, and float16 ends at 65,504"
	wantParts(t, debugging(t, model, "break nan\ncontinue\nwhy\nprint block1.square").stdout,
		"Inf: after block1.square", overflow, "Needs 561,750, and float16 ends at 65,504: 38% overflowed")
	wantParts(t, debugging(t, model, "continue\nwhy").stdout, overflow,
		"block1.out: Div of -174.1 and +Inf at [0, 0] gives 0", "→ block2.out")
	got := gradwire("compare " + model + " --against float64")
	wantParts(t, got.stdout, "First: block1.square has +Inf", "which float16 cannot hold")
}

func TestAQuantisedValueIsReadBothWays(t *testing.T) {
	model := onModel(t, "channels-int8")
	const x = "x_QuantizeLinear_Output[0, 0, 0, 0]"
	got := debugging(t, model, "continue\nprint "+x+"\nnumbers "+x+"\nstats layer2.out_QuantizeLinear_Output\nnumbers x")
	wantParts(t, got.stdout, "i8[]\n-20\n", "f64[]\n-0.469335", "9.7% saturated, 54% underflowed to zero", "scale 2.479, zero point -128")
	wantParts(t, got.stderr, `"x" (variable): is not quantised`)
}

func TestStatsAndStringsAtTheTerminal(t *testing.T) {
	workIn(t)
	writeGraph(t, "typed.json", `a = constant {"dtype": "uint8"} = [3, 255]; b = add a a; s = constant {"dtype": "string"} = ["cat", "dog"]
		y = identity s; out b y`)
	debug(t, "typed.json", `
		break y if value == "dog" => {}
		continue => {"stopped":"y","iterations":[]}
		set y[0] "an eel" => {}
		print y => {"dtype":"string","shape":[2],"value":["an eel","dog"]}
		stats y => {"dtype":"string","elements":2}
		stats b => {"dtype":"uint8","elements":2,"min":6,"max":254,"mean":130,"nan":0,"inf":0,"zeros":0,"subnormal":0,"atLowest":0,...`)
	wantParts(t, debugging(t, "typed.json", "continue\nprint y\nprint b").stdout, "2 different texts", `["cat", "dog"]`, "50% wrapped")
}

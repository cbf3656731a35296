package cli

import (
	"errors"
	"io"
	"slices"
	"strings"
	"testing"

	"github.com/gradwire/gradwire/assets"
	"github.com/gradwire/gradwire/ops"
)

func TestWrongUsageIsStatus2(t *testing.T) {
	workIn(t)
	for line, message := range map[string]string{
		"":                                            "no window",
		"chekc linear.json":                           `did you mean "check"?`,
		"run":                                         "takes one graph FILE",
		"run linear.json cubing.json":                 "takes one graph FILE",
		"run linear.json --bogus":                     "unknown flag",
		"run linear.json --input x":                   `inputs: "x"`,
		"run linear.json --input x=":                  "NAME=PATH",
		"run linear.json --dim batch":                 "NAME=N",
		"run linear.json --dim batch=-1":              "NAME=N",
		"run linear.json --fill ones":                 "random or zeros",
		"run linear.json --device tpu":                "cpu, cuda or cuda:N",
		"run linear.json --threads -1":                "negative",
		"run linear.json --seed many":                 `--seed takes a whole number, not "many"`,
		"bench cubing.json --runs 0":                  "--runs",
		"grad linear.json -o out.json":                "needs --of ID",
		"grad linear.json --of loss":                  "needs --out OUT",
		"gradcheck linear.json --wrt loss":            "needs --of ID",
		"run linear.json --fil zeros":                 `did you mean "--fill"?`,
		"run linear.json --seed 99999999999999999999": "too large for --seed",
		"run linear.json --save out.txt":              ".npz",
		"linear.json run":                             "a command comes first",
		"linear.json --fill zeros":                    "a command comes first",
		"grad linear.json --of loss -o out.npz":       "grad writes a graph",
		"convert linear.json out.onnx --inline":       "ends in .json",
		"convert linear.json out.pdf":                 ".safetensors",
		"help trian":                                  `did you mean "train"?`,
		"completion":                                  "needs a shell",
		"completion tcsh":                             "unknown shell",
		"version now":                                 "now",
	} {
		expect(t, line, outcome{2, "", message})
	}
}

func TestAProblemIsStatus1WithNothingOnStandardOutput(t *testing.T) {
	workIn(t)
	writeFile(t, "model.onnx", "\x08\x08\x12\x01x")
	writeFile(t, "wide.csv", "1,2,3\n")
	writeGraph(t, "empty.json", "")
	writeGraph(t, "twice.json", "x = constant = 1; x = constant = 2; y = neg x; out y")
	writeGraph(t, "dividing.json", "x = int = 0; y = div x x")
	writeGraph(t, "huge.json", `x = variable {"shape": [1000000, 1000000, 1000]}`)
	for line, message := range map[string]string{
		"check lost.json":                                "lost.json: no such file",
		"check broken.json":                              "broken.json: line 3",
		"run model.onnx":                                 "model.onnx: the file is cut off",
		"run empty.json":                                 "no nodes",
		"run twice.json":                                 "same id",
		"run faulty.json":                                `node "odd": unknown op "rleu"; did you mean "relu"?`,
		"bench faulty.json":                              `node "odd"`,
		"profile dividing.json":                          `node "y"`,
		"run huge.json --fill zeros":                     `node "x"`,
		"run linear.json":                                "use --input NAME=PATH, or --fill",
		"run linear.json --input x=lost.npy":             "lost.npy: no such file",
		"run linear.json --inputs lost.npz":              "lost.npz: no such file",
		"run linear.json --input x=wide.csv":             "the data has shape [1,3], but the variable's shape is [batch,2]",
		"run linear.json --input y=x.csv":                "only a variable can be fed",
		"run linear.json --input xx=x.csv":               `did you mean "x"?`,
		"run cubing.json --output lop":                   `did you mean "loop"?`,
		"run cubing.json --output loop:1":                "no output 1",
		"run cubing.json --device cuda:1":                "CUDA cannot be used",
		"run cubing.json --save lost/out.npz":            "lost/out.npz",
		"grad linear.json --of w -o out.json":            "one float",
		"grad linear.json --of y --wrt loss -o out.json": "not wired",
		"gradcheck linear.json --of loss":                "--fill",
		"ops rleu":                                       `did you mean "relu"?`,
	} {
		expect(t, line, outcome{1, "", message})
		expect(t, line+" --json", outcome{1, "", message})
	}
}

func TestAFileOrNothingOpensTheWindow(t *testing.T) {
	var opened []string
	window := func(path string) error {
		if opened = append(opened, path); path == "bad.json" {
			return errors.New("no display")
		}
		return nil
	}
	var statuses []int
	for _, line := range []string{"", "new.json", "bad.json", "rnu"} {
		statuses = append(statuses, run(strings.Fields(line), io.Discard, io.Discard, window))
	}
	if !slices.Equal(opened, []string{"", "new.json", "bad.json"}) || !slices.Equal(statuses, []int{0, 0, 1, 2}) {
		t.Errorf("opened %q with the statuses %v", opened, statuses)
	}
}

func TestCheck(t *testing.T) {
	workIn(t)
	expect(t, "check linear.json --dim batch=3",
		outcome{0, "x     variable  f32[3,2]\nw     variable  f32[2,1]\ny     matmul    f32[3,1]\nloss  sum       f32[]", ""})

	writeGraph(t, "g.json", `x = variable {"shape": ["n"]}`)
	expect(t, "check g.json --json", outcome{
		0, `{"nodes":[{"id":"x","op":"variable","types":[{"dtype":"float32","shape":[1]}]}],"problems":[],"warnings":[]}`, "",
	})
	writeGraph(t, "g.json", "")
	expect(t, "--json check g.json --dim m=1", outcome{0, `{"nodes":[],"problems":[],"warnings":[]}`, "--dim m has no effect"})
	writeGraph(t, "g.json", "k = int = 0; c = case k; do; y = neg; out y; end")
	expect(t, "check --json g.json", outcome{1, `{"nodes":[{"id":"k","op":"constant","types":[{"dtype":"int64","shape":[]}]},` +
		`{"id":"c","op":"case","types":[],"blocked":true},{"id":"y","path":["c","y"],"op":"neg","types":[]}],` +
		`"problems":[{"node":"y","path":["c","y"],"message":"neg: input x is not wired"}],"warnings":[]}`, `g.json: node "c › y"`})
}

func TestIDsCannotActOnTheTerminal(t *testing.T) {
	workIn(t)
	writeGraph(t, "g.json", "\x1b[2J = constant = 1")
	expect(t, "check g.json", outcome{0, `\x1b[2J  constant  f32[]`, ""})
}

func TestOpsAndVersion(t *testing.T) {
	if listed := decoded[struct{ Ops []opReport }](t, "ops", 0).Ops; len(listed) != len(ops.Defs()) {
		t.Errorf("%d ops are listed", len(listed))
	}
	if got := gradwire("ops softmax"); !strings.Contains(got.stdout, "axis (-1)") {
		t.Errorf("got %+v", got)
	}
	for _, line := range []string{"version", "--version", "version --json"} {
		if got := gradwire(line); got.status != 0 || !strings.Contains(got.stdout, assets.Version) {
			t.Errorf("%s: %+v", line, got)
		}
	}
}

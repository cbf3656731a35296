package cli

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// debug types a script of "COMMAND => ANSWER" lines, in which the answer may be the start of one, ended by "...".
func debug(t *testing.T, line, script string) {
	t.Helper()
	var typed, want []string
	for step := range strings.SplitSeq(strings.TrimSpace(script), "\n") {
		command, answer, _ := strings.Cut(strings.TrimSpace(step), " => ")
		typed, want = append(typed, command), append(want, answer)
	}
	got := debugging(t, line+" --json", strings.Join(typed, "\r\n\n"))
	answers := strings.Split(strings.TrimSuffix(got.stdout, "\n"), "\n")
	if got.status != 0 || got.stderr != "" || len(answers) != len(want) {
		t.Fatalf("%d commands gave %+v", len(typed), got)
	}
	for i, answer := range answers {
		if start, partial := strings.CutSuffix(want[i], "..."); answer != start && (!partial || !strings.HasPrefix(answer, start)) {
			t.Errorf("%s\n got %s\nwant %s", typed[i], answer, want[i])
		}
	}
}

func debugging(t *testing.T, line, typed string) outcome {
	t.Helper()
	path := filepath.Join(t.TempDir(), "typed")
	writeFile(t, path, typed)
	file, err := os.Open(path)
	succeed(t, err)
	before := os.Stdin
	os.Stdin = file
	defer func() {
		os.Stdin = before
		succeed(t, file.Close())
	}()
	return gradwire("debug " + line)
}

func TestDebugCommands(t *testing.T) {
	workIn(t)
	debug(t, "cubing.json", `
		where => {"stopped":"x","iterations":[],"after":false,"step":0,"stack":[]}
		print loop => {"error":"node \"loop\" (while): has not run"}
		step => {"stopped":"loop","iterations":[]}
		next => {"stopped":null,"iterations":[]}
		print loop => {"dtype":"float32","shape":[],"value":[8]}
		break ["loop", "next"] => {}
		reverse => {"stopped":"next","iterations":[1],"path":["loop","next"]}
		set v 10 => {}
		out => {"stopped":null,"iterations":[]}
		print loop => {"dtype":"float32","shape":[],"value":[20]}
		delete next => {}
		break next if iteration == 0 => {}
		break => {"breakpoints":[{"id":"next","path":["loop","next"],"if":"iteration == 0"}],"nan":false}
		restart => {"stopped":"x","iterations":[]}
		continue => {"stopped":"next","iterations":[0],...
		print next => {"dtype":"float32","shape":[],"value":[4]}
		back => {"stopped":"next","iterations":[0],...
		goto pass 2 => {"stopped":"i","iterations":[2],...
		history next => {"history":[{"iterations":[0],"step":7,"min":4,"max":4,"mean":4,"nan":0,"inf":0},{"iterations":[1],...
		trace next => {"inputs":[{"id":"v","path":["loop","v"],"port":0,"indices":[[]]},{"id":"x","port":1,"indices":[[]]}]}
		trace v => {"inputs":[{"id":"next","path":["loop","next"],"port":-1,"step":...
		goto step 1 => {"stopped":"loop","iterations":[]}
		until go => {"stopped":"go","iterations":[0],...
		plan optimized => {"stopped":"x","iterations":[]}
		break nowhere => {"error":"there is no node or output \"nowhere\"...
		break next if => {"error":"a condition must follow...
		break next if max > => {"error":...
		break x if iteration == 1 => {"error":"the node is in no loop...
		proceed => {"error":"there is no command \"proceed\"...
		step 3 => {"error":"step takes nothing after it"}
		set x => {"error":"set takes an ID and a value...
		set x [1, 2] => {"error":...
		set x oops => {"error":...
		quit => {}`)
	debug(t, "linear.json --input x=x.csv", `
		set w [[1], [NaN]] => {}
		set x[0, 1] 5 => {}
		until loss => {"stopped":"loss","iterations":[]}
		print x => {"dtype":"float32","shape":[2,2],"value":[1,5,3,4]}
		print y[-1, 0] => {"dtype":"float32","shape":[],"value":["NaN"]}
		why y => {"faults":[{"id":"w","iterations":[],"step":1,"index":[1,0],"message":"it was given NaN at [1, 0]"}],"through":["w","y"]}
		trace y[1, 0] => {"inputs":[{"id":"x","port":0,"indices":[[1,0],[1,1]]},{"id":"w","port":1,"indices":[[0,0],[1,0]]}]}
		set y 1 2 => {}
		continue => {"stopped":null,"iterations":[]}
		print loss => {"dtype":"float32","shape":[],"value":[3]}`)
}

func TestDebugEndsAtQuitAndRefusesWhatCannotRun(t *testing.T) {
	workIn(t)
	if got := debugging(t, "cubing.json", "odd\nstep\nquit\nstep\n"); got.status != 0 ||
		got.stdout != "Step 1: before loop = while(x)\n" || !strings.Contains(got.stderr, `"odd"`) {
		t.Errorf("got %+v", got)
	}
	expect(t, "debug linear.json", outcome{1, "", "--input"})
	expect(t, "debug faulty.json", outcome{1, "", "rleu"})
	expect(t, "debug cubing.json --budget 0", outcome{2, "", "--budget"})
}

func TestTheExamplesFaultsAreFound(t *testing.T) {
	for name, want := range map[string]string{
		"softmax":   "logs: log of 0 at [2, 0] gives -Inf",
		"where":     "in the gradient of root",
		"recurrent": "unroll › mixed, pass ",
	} {
		if got := debugging(t, "../assets/examples/fault-"+name+".json", "continue\nwhy"); !strings.Contains(got.stdout, want) {
			t.Errorf("%s: got %+v, want %q", name, got, want)
		}
	}
}

func TestAFaultOfTheOptimisedPlanAloneIsToldAndExplained(t *testing.T) {
	workIn(t)
	// These whole numbers cancel exactly, and Winograd's transforms leave some sums a little below 0.
	writeGraph(t, "blurred.json", `dot = uniform {"shape": [1, 64, 1, 1]}; many = constant = 999; large = mul dot many; whole = floor large
		x = broadcast whole {"shape": [1, 64, 28, 28]}; taps = weight = [3, -1, -2]; w = broadcast taps {"shape": [64, 64, 3, 3]}
		c = convolution x w; root = sqrt c; y = sum root`)
	got := debugging(t, "blurred.json", "break nan\ncontinue\nplan optimized\ncontinue\nwhy")
	if !strings.Contains(got.stderr, `makes NaN at "root"`) || !strings.Contains(got.stdout, "root: sqrt of -") {
		t.Errorf("got %+v", got)
	}
}

func TestCompare(t *testing.T) {
	workIn(t)
	writeGraph(t, "cancels.json", "big = constant = 1e8; one = constant = 1; more = add big one; gap = sub more big; y = neg gap")
	decoded[struct{}](t, "run cubing.json --output x --output loop --save values.npz", 0)
	writeGraph(t, "edited.json", strings.Replace(cubing, "mul v x", "add v x", 1))
	for line, want := range map[string]string{
		"cancels.json --against float64": "gap", "cancels.json --against float64 --atol 2": "", "cancels.json --against float16": "big",
		"cancels.json --against bfloat16": "", "cubing.json --against float64": "", "cubing.json --against cpu": "",
		"cubing.json --against optimized":             "",
		"linear.json --fill random --against float64": "", "cubing.json --against values.npz": "",
		"edited.json --against values.npz": "loop",
	} {
		got := decoded[struct{ First *string }](t, "compare "+line, min(len(want), 1))
		if (got.First == nil) != (want == "") || got.First != nil && *got.First != want {
			t.Errorf("compare %s gave %s", line, gradwire("compare "+line).stdout)
		}
	}
	expect(t, "compare cubing.json", outcome{2, "", "against"})
	expect(t, "compare cubing.json --against float46", outcome{2, "", "float64"})
	expect(t, "compare cubing.json --against float64 --rtol -1", outcome{2, "", "--rtol"})
	expect(t, "compare cubing.json --against missing.npz", outcome{1, "", "missing.npz"})
	expect(t, "compare cancels.json --against values.npz", outcome{1, "", "none of its 2 arrays"})
}

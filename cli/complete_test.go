package cli

import (
	"fmt"
	"strings"
	"testing"

	"github.com/spf13/cobra"
)

func TestCompletion(t *testing.T) {
	workIn(t)
	writeFile(t, "odd.json", graphOf(`{"id": "$(date)", "op": "neg"}, {"id": "fine", "op": "neg", "group": "a/b"}`, ""))
	const words, noSpace, extensions = " :4", " :6", " :8"
	for line, want := range map[string]string{
		"li":                              "linear.json" + words,
		"run ":                            "json onnx" + extensions,
		"run linear.json ":                words[1:],
		"convert linear.json ":            "json onnx dot svg png npz safetensors" + extensions,
		"run linear.json --fill ":         "random zeros" + words,
		"run linear.json --device cp":     "cpu" + words,
		"run linear.json --inputs ":       "npz safetensors" + extensions,
		"run linear.json --input ":        "x=" + noSpace,
		"run linear.json --input x=":      "x=both.npz x=x.csv" + words,
		"run linear.json --dim ":          "batch=" + noSpace,
		"run cubing.json --output n":      "n next" + words,
		"run lost.json --output ":         words[1:],
		"run odd.json --output ":          "fine" + words,
		"grad linear.json --of l":         "loss" + words,
		"train linear.json --loss l":      "loss" + words,
		"train linear.json --optimizer ":  "sgd adam amsgrad" + words,
		"train odd.json --freeze ":        "a a/b" + words,
		"compare linear.json --against b": "bfloat16 both.npz" + words,
		"profile linear.json --trace ":    "json" + extensions,
	} {
		var stdout, stderr strings.Builder
		run(strings.Split("__complete "+line, " "), &stdout, &stderr, nil)
		if got := strings.Join(strings.Fields(stdout.String()), " "); got != want {
			t.Errorf("%q completes to %q, want %q", line, got, want)
		}
	}
	for line, want := range map[string]string{
		"__complete ops mat": "\nmatmul\t", "__complete che": "check\t", "completion bash": "__complete",
	} {
		if got := gradwire(line); !strings.Contains(got.stdout, want) {
			t.Errorf("%s lacks %q", line, want)
		}
	}
}

func TestTheStatusLineGivesWayAndLeavesNothing(t *testing.T) {
	var screen strings.Builder
	command := &cobra.Command{}
	command.SetOut(&screen)
	command.SetErr(&screen)
	if line := showStatus(command, "opening"); line.draw() {
		t.Error("it is drawn where there is no terminal")
	}
	line := newStatusLine(command, "opening \x1b", 40)
	line.advance(0.25)
	line.draw()
	say(command, "a note")
	line.begin(strings.Repeat("long ", 20))
	line.draw()
	line.close()
	erased := func(text string) string { return fmt.Sprintf("%s\r%*s\r", text, len(text), "") }
	_, got, _ := strings.Cut(screen.String(), " s  ")
	if !strings.HasPrefix(got, erased(`  0 s  opening \x1b  25%`)[7:]+"gradwire: a note\n") ||
		!strings.HasSuffix(got, erased("  0 s  long long long long long long lo")[7:]) || line.draw() {
		t.Errorf("the terminal got %q", screen.String())
	}
}

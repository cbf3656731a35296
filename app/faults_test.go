package app

import (
	"io/fs"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/gradwire/gradwire/app/internal/document"
	"github.com/gradwire/gradwire/app/internal/ui"
	"github.com/gradwire/gradwire/assets"
	"github.com/gradwire/gradwire/internal/draw/theme"
	"github.com/gradwire/gradwire/internal/test/testgraph"
	"github.com/gradwire/gradwire/model"
)

// startOnFault opens an example that has a planted fault, and runs it.
func startOnFault(t *testing.T, name string) *user {
	t.Helper()
	text, err := fs.ReadFile(assets.Examples(), name+document.Extension)
	if err != nil {
		t.Fatal(err)
	}
	u := startUser(t, 1280, 720, writeFile(t, name+document.Extension, string(text)))
	u.press(runText)
	u.text(findNaNText)
	return u
}

func (u *user) untilCallout(id, part string) {
	u.t.Helper()
	u.until("the callout of "+id, func(s screen) bool {
		return strings.Contains(s.Nodes[id].Message, part) && slices.Equal(s.Selected, []string{id})
	})
}

// TestCureFromANaNLoss goes from the symptom to the node with one click, and mends the graph.
func TestCureFromANaNLoss(t *testing.T) {
	u := startOnFault(t, "fault-softmax")
	u.shoot("fault-softmax-1-symptom")
	u.press(findNaNText)
	u.untilCallout("logs", "log of 0 at [2, 0] gives -Inf")
	u.untilShown("mul of 0 and -Inf at [2, 0] gives NaN")
	u.untilShown("NaN/Inf")
	u.shoot("docs-fault-softmax")

	u.Key("shift+F5", "Home")
	u.until("the run to end", func(s screen) bool { return !strings.Contains(s.Status, "Paused") })
	u.add("logSoftmax", "steady", 260, 230)
	u.wire("logits", "steady", 0)
	u.wire("steady", "picked", 1)
	u.Key("F5")
	u.untilStatus("Ran ")
	u.open("loss")
	// The mean of -log softmax(logits) at the labels, from PyTorch.
	u.untilShown("0.53")
	u.shoot("fault-softmax-3-cured")
}

func onlyForPictures(t *testing.T) {
	t.Helper()
	if os.Getenv(screenshotsTo) == "" {
		t.Skip("it only takes pictures for the docs: set " + screenshotsTo)
	}
}

// rootOfNoise takes the root of a few negative numbers among many.
const rootOfNoise = `"nodes": [
	{"id": "noise", "op": "normal", "attrs": {"shape": [24, 16]}},
	{"id": "shift", "op": "constant", "value": 1.8},
	{"id": "variance", "op": "add", "inputs": ["noise", "shift"]},
	{"id": "deviation", "op": "sqrt", "inputs": ["variance"]},
	{"id": "loss", "op": "mean", "inputs": ["deviation"]}], "outputs": ["loss"]`

func TestPictureFromAnElement(t *testing.T) {
	onlyForPictures(t)
	u := startUser(t, 1280, 800, writeFile(t, "deviation.json", graphText(rootOfNoise)))
	u.press(runText)
	u.press(findNaNText)
	u.untilShown("sqrt of 1 element")
	u.shoot("docs-inspector")
}

// The other two walk-throughs take a window only for the sake of their pictures: see TestEachPlantedFaultIsFound.
func TestPicturesFromAGradientAndALoop(t *testing.T) {
	onlyForPictures(t)
	t.Run("where", func(t *testing.T) {
		u := startOnFault(t, "fault-where")
		u.command("theme: light")
		u.untilTheme(theme.Light)
		u.press(findNaNText)
		u.untilCallout("dloss/dx", "in the gradient of root")
		u.untilShown("NaN/Inf")
		u.shoot("docs-fault-where")
	})
	t.Run("recurrent", func(t *testing.T) {
		u := startOnFault(t, "fault-recurrent")
		u.press(findNaNText)
		u.untilCallout("mixed", "pass 107")
		u.shoot("docs-fault-recurrent")
		u.pick("state")
		u.Key("shift+F9")
		u.pick("shifted")
		u.Key("shift+F9", "ctrl+F9")
		u.untilShown("break if")
		u.submit("absmax > 1000")
		u.Key("shift+F5", "F5")
		u.untilCallout("shifted", "Breakpoint if absmax > 1000")
		u.shoot("fault-recurrent-2-condition")
		u.Key("shift+F12")
		u.press("float64")
		u.press("float16")
		u.shoot("compare-1-dialog")
		u.press("Compare")
		u.untilCallout("mixed", "which float16 cannot hold")
		u.shoot("docs-compare")
	})
}

func TestEachPlantedFaultIsFound(t *testing.T) {
	for name, want := range map[string]struct{ id, callout string }{
		"fault-softmax":   {"logs", "log of 0 at [2, 0] gives -Inf"},
		"fault-where":     {"dloss/dx", "in the gradient of root: div of 0 and 0"},
		"fault-recurrent": {"mixed", "unroll › mixed, pass 107: matmul of"},
	} {
		r := newWideRig(t, rootOfSum)
		r.openExample(name)
		r.settle()
		r.press(findNaNText)
		r.wantCallout(want.id, want.callout)
	}
}

// rootsOfZero takes roots again and again. One is of 0, where the slope is infinite.
const rootsOfZero = `"nodes": [
	{"id": "points", "op": "variable", "attrs": {"trainable": true}, "value": [16, 0]},
	{"id": "n", "op": "constant", "attrs": {"dtype": "int64"}, "value": 3},
	{"id": "walk", "op": "while", "inputs": ["points"], "body": {"condition": "go", "outputs": ["root"], "nodes": [
		{"id": "p", "op": "carry"}, {"id": "i", "op": "iteration"}, {"id": "go", "op": "lt", "inputs": ["i", "n"]},
		{"id": "root", "op": "sqrt", "inputs": ["p"]}]}},
	{"id": "loss", "op": "sum", "inputs": ["walk"]}], "outputs": ["loss"]`

func TestTheCausePageShowsAllOfAShortCause(t *testing.T) {
	r := newExampleRig(t, "fault-softmax")
	r.pickFromMenu("Find where a NaN or Inf started")
	rows := r.frontRows()
	if list := r.frontPage().Content; len(rows) < 5 || list.Size().Height < ui.RowListHeight(len(rows)) {
		t.Errorf("%d rows have a height of %v", len(rows), list.Size().Height)
	}
}

func TestAFaultInALoopsGradientLeadsToItsForwardPass(t *testing.T) {
	r := newWideRig(t, rootsOfZero)
	derived, _, err := r.doc.Current().Derive(model.Options{}, "loss")
	testgraph.Must(t, err)
	r.doc.Apply("derive", derived)
	r.settle()
	r.press(runText)
	r.press(findInfText)
	r.wantCallout("dloss/root.div", "in the gradient of walk › root, pass 2: div of 1 and 0 at [1] gives +Inf")
	r.wantShown("div of 1 + 1 elements")
	r.press("root, pass 2")
	if r.view.Selected().Node.ID != "root" || r.valueOf("root") != "f32[2] [1.4142135 0]" {
		t.Errorf("the forward node is %s, with %s", r.view.Selected().Title(), r.valueOf("root"))
	}
}

// blurred adds up whole numbers that cancel exactly. Winograd's transforms, which only the optimised plan uses,
// leave some sums a little below 0.
const blurred = `"nodes": [
	{"id": "dot", "op": "uniform", "attrs": {"shape": [1, 64, 1, 1]}},
	{"id": "many", "op": "constant", "value": 999},
	{"id": "large", "op": "mul", "inputs": ["dot", "many"]},
	{"id": "whole", "op": "floor", "inputs": ["large"]},
	{"id": "x", "op": "broadcast", "inputs": ["whole"], "attrs": {"shape": [1, 64, 28, 28]}},
	{"id": "taps", "op": "variable", "value": [3, -1, -2]},
	{"id": "w", "op": "broadcast", "inputs": ["taps"], "attrs": {"shape": [64, 64, 3, 3]}},
	{"id": "c", "op": "convolution", "inputs": ["x", "w"]},
	{"id": "root", "op": "sqrt", "inputs": ["c"]},
	{"id": "total", "op": "sum", "inputs": ["root"]}], "outputs": ["total"]`

func TestAFaultThatOnlyTheOptimisedPlanHasIsOfferedAndExplained(t *testing.T) {
	r := newWideRig(t, blurred)
	r.press(onNaNText)
	r.press(runText)
	r.press(optimizedText)
	r.wantStatus("Paused after root")
	r.press(findNaNText)
	r.wantCallout("root", "sqrt of -")
	r.pickFromMenu("Toggle watch")
	if !r.run.Paused() || !r.run.Info().Optimized {
		t.Errorf("after a watch was added: %s", r.run.Summary())
	}
	r.press("■ Stop")
	if r.press(runText); len(r.flaws()) > 0 || r.run.Info().Optimized {
		t.Errorf("the plain plan has the flaws %v", r.flaws())
	}
}

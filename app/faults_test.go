package app

import (
	"io/fs"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/gradwire/gradwire/assets"
	"github.com/gradwire/gradwire/internal/look"
)

// startOnFault opens an example that has a planted fault, and runs it.
func startOnFault(t *testing.T, name string) *user {
	t.Helper()
	text, err := fs.ReadFile(assets.Examples(), name+graphExtension)
	if err != nil {
		t.Fatal(err)
	}
	u := startUser(t, 1280, 720, writeFile(t, name+graphExtension, string(text)))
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
	u.add("logSoftmax", "steady", 260, 290)
	u.wire("logits", "steady", 0)
	u.wire("steady", "picked", 1)
	u.Key("F5")
	u.untilStatus("Ran ")
	u.open("loss")
	// The mean of -log softmax(logits) at the labels, from PyTorch.
	u.untilShown("0.53")
	u.shoot("fault-softmax-3-cured")
}

// The other two walk-throughs take a window only for the sake of their pictures: see TestEachPlantedFaultIsFound.
func TestPicturesFromAGradientAndALoop(t *testing.T) {
	if os.Getenv(screenshotsTo) == "" {
		t.Skip("it only takes the pictures for the docs: set " + screenshotsTo)
	}
	t.Run("where", func(t *testing.T) {
		u := startOnFault(t, "fault-where")
		u.command("theme: light")
		u.untilTheme(look.Light)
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
		r.shell.openExample(name)
		r.settle()
		r.press(findNaNText)
		r.wantCallout(want.id, want.callout)
	}
}

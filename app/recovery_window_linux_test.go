package app

import (
	"fmt"
	"os"
	"os/signal"
	"strings"
	"syscall"
	"testing"

	"github.com/gradwire/gradwire/internal/test/testgraph"
	"github.com/gradwire/gradwire/internal/test/xtest"
	"github.com/gradwire/gradwire/model"
)

// counting raises w by 1 at each step, and all but never ends.
const counting = `"nodes": [
	{"id": "w", "op": "variable", "attrs": {"trainable": true, "dtype": "float64"}, "value": 0},
	{"id": "loss", "op": "neg", "inputs": ["w"]}],
	"training": {"lr": 1, "steps": 1000000000000}`

// untilStep waits for a text in which a number above least follows before.
func (u *user) untilStep(before string, least int) (step int) {
	u.t.Helper()
	u.until(before+"a later one", func(s screen) bool {
		for _, shown := range s.Texts {
			if _, rest, found := strings.Cut(shown.Text, before); found {
				if _, err := fmt.Sscan(rest, &step); err == nil && step > least {
					return true
				}
			}
		}
		return false
	})
	return step
}

func TestWeightsFromAWindowThatIsEndedInTrainingComeBack(t *testing.T) {
	// Under nohup the program would inherit that SIGHUP is ignored, unless it is caught here.
	caught := make(chan os.Signal, 1)
	signal.Notify(caught, syscall.SIGHUP)
	defer signal.Stop(caught)
	for _, ending := range []syscall.Signal{syscall.SIGKILL, syscall.SIGTERM, syscall.SIGHUP} {
		t.Run(ending.String(), func(t *testing.T) {
			path := writeFile(t, "counting.json", graphText(counting))
			u := startUser(t, 1280, 720, path)
			u.node("w")
			u.Key("F8")
			least := u.untilStep("autosaved at step ", 0)
			u.shoot("autosaved-in-training")
			if ending != syscall.SIGKILL {
				least = u.untilStep("step ", least)
			}
			testgraph.Must(t, u.Signal(ending))
			if waitForExit(t, u); u.Output() != "" {
				t.Errorf("the program wrote %q", u.Output())
			}

			u = startUserWith(t, xtest.Options{Width: 1280, Height: 720, Home: u.Home})
			u.untilStatus("Restored 1 tab")
			u.shoot("restored-from-training")
			u.Key("ctrl+s")
			u.untilStatus("Saved")
			doc, err := model.Open(path)
			testgraph.Must(t, err)
			if w := storedIn(t, doc, "w")[0]; w < float64(least) {
				t.Errorf("it came back after %v steps, but had shown %d", w, least)
			}
		})
	}
}

func TestTensorsFromAModelAreShownBeforeTraining(t *testing.T) {
	u := startUser(t, 1280, 720, writeFile(t, "model.json", exportedWithInputs(t)))
	u.untilStatus("nodes")
	u.Key("F8")
	u.press("mean")
	u.untilShown("13 of 14 tensors trained")
	u.shoot("trained-tensors")
	u.Type("MatMul")
	u.press("Freeze these")
	u.untilShown("12 of 14 tensors trained")
	u.Key("Return")
	u.untilStatus("Trained to step 100")
}

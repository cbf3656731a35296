package app

import (
	"strings"
	"testing"
)

func TestAMissingDisplayIsAMessage(t *testing.T) {
	// The second is not a display's name at all, so nothing is contacted.
	for display, want := range map[string]string{"": "there is no display", "nonsense": "the display cannot be opened"} {
		command, home := program(t), t.TempDir()
		command.Env = append(command.Env, "DISPLAY="+display, "WAYLAND_DISPLAY=",
			"HOME="+home, "XDG_CONFIG_HOME="+home, "XDG_STATE_HOME="+home)
		output, _ := command.CombinedOutput() // the status is checked
		if text := string(output); command.ProcessState.ExitCode() != 1 || !strings.Contains(text, want) ||
			strings.Contains(text, "goroutine ") {
			t.Errorf("DISPLAY=%s: %v with %s", display, command.ProcessState, text)
		}
	}
}

package cli

import (
	"io"
	"strings"
	"testing"

	"golang.org/x/term"
)

func TestCtrlCAtThePromptClearsTheLine(t *testing.T) {
	editor := term.NewTerminal(struct {
		io.Reader
		io.Writer
	}{clearingOnInterrupt{strings.NewReader("quit\x03step\r")}, io.Discard}, "")
	if line, err := editor.ReadLine(); line != "step" || err != nil {
		t.Errorf("it read %q, %v", line, err)
	}
}

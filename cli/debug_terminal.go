package cli

import (
	"bufio"
	"errors"
	"io"
	"os"

	"golang.org/x/term"
)

// lineReader gives a terminal a prompt, line editing and history.
func (c *console) lineReader() (read func() (string, error), interactive bool) {
	in, _ := c.command.InOrStdin().(*os.File)
	out, _ := c.command.OutOrStdout().(*os.File)
	if asJSON, _ := c.command.Flags().GetBool("json"); asJSON || in == nil || out == nil || !term.IsTerminal(int(in.Fd())) ||
		!term.IsTerminal(int(out.Fd())) {
		lines := bufio.NewReader(c.command.InOrStdin())
		return func() (string, error) { return lines.ReadString('\n') }, false
	}
	editor := term.NewTerminal(struct {
		io.Reader
		io.Writer
	}{clearingOnInterrupt{in}, out}, "(gradwire) ")
	return func() (string, error) {
		state, err := term.MakeRaw(int(in.Fd()))
		if err != nil {
			return "", err
		}
		if width, height, err := term.GetSize(int(out.Fd())); err == nil && width > 0 {
			_ = editor.SetSize(width, height) // it only redraws
		}
		line, err := editor.ReadLine()
		return line, errors.Join(term.Restore(int(in.Fd()), state), err)
	}, true
}

// clearingOnInterrupt makes Ctrl+C clear the line, as in a shell. Package term would take it for the end of input.
type clearingOnInterrupt struct{ keys io.Reader }

func (r clearingOnInterrupt) Read(into []byte) (int, error) {
	const ctrlC, ctrlU = 3, 21
	n, err := r.keys.Read(into)
	for i, key := range into[:n] {
		if key == ctrlC {
			into[i] = ctrlU
		}
	}
	return n, err
}

package cli

import (
	"fmt"
	"io"
	"os"
	"strings"
	"sync"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/term"
)

// activities says what each command is doing once its graph is open. The others talk to the terminal themselves.
var activities = map[string]string{
	"run": "running", "grad": "deriving", "gradcheck": "checking gradients", "convert": "writing",
	"bench": "timing", "profile": "profiling", "compare": "comparing", "extract": "extracting",
}

// statusLine is one line of a terminal that says what is taking so long. It has no
// colour or escape codes, and gives way to whatever else the command writes.
type statusLine struct {
	command        *cobra.Command
	stdout, stderr io.Writer
	// width is the terminal's, and 0 once the line is closed or if there is no terminal.
	width int

	mutex    sync.Mutex
	activity string
	fraction float64
	began    time.Time
	drawn    int
}

// terminalWidth returns 0 unless w is a terminal that can redraw a line.
func terminalWidth(w io.Writer) int {
	const usual = 80
	file, isFile := w.(*os.File)
	if !isFile || !term.IsTerminal(int(file.Fd())) || os.Getenv("TERM") == "dumb" {
		return 0
	}
	if width, _, err := term.GetSize(int(file.Fd())); err == nil && width > 0 {
		return width
	}
	return usual
}

// showStatus draws nothing for work that ends soon, or unless standard error is a terminal.
func showStatus(command *cobra.Command, activity string) *statusLine {
	const quietFor, redrawEvery = 500 * time.Millisecond, 200 * time.Millisecond
	l := newStatusLine(command, activity, terminalWidth(command.ErrOrStderr()))
	if l.width > 0 {
		go func() {
			for time.Sleep(quietFor); l.draw(); {
				time.Sleep(redrawEvery)
			}
		}()
	}
	return l
}

func newStatusLine(command *cobra.Command, activity string, width int) *statusLine {
	l := &statusLine{
		command: command, stdout: command.OutOrStdout(), stderr: command.ErrOrStderr(), width: width, activity: activity, began: time.Now(),
	}
	if width > 0 {
		command.SetOut(erasingWriter{l, l.stdout})
		command.SetErr(erasingWriter{l, l.stderr})
	}
	return l
}

// draw reports whether the line is still open.
func (l *statusLine) draw() bool {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	if l.width == 0 {
		return false
	}
	text := fmt.Sprintf("%3.0f s  %s", time.Since(l.began).Seconds(), printable(l.activity))
	if l.fraction > 0 && l.fraction < 1 {
		text += fmt.Sprintf("  %.0f%%", 100*l.fraction)
	}
	// A line that wraps cannot be erased. No character is wider than its bytes are many.
	text = strings.ToValidUTF8(text[:min(len(text), l.width-1)], "")
	l.erase()
	l.drawn, _ = io.WriteString(l.stderr, text) // the work goes on without the line
	return true
}

func (l *statusLine) erase() {
	if l.drawn > 0 {
		_, _ = io.WriteString(l.stderr, "\r"+strings.Repeat(" ", l.drawn)+"\r")
		l.drawn = 0
	}
}

func (l *statusLine) advance(fraction float64) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	l.fraction = fraction
}

// begin names the next activity, or closes the line if there is none.
func (l *statusLine) begin(activity string) {
	if activity == "" {
		l.close()
	}
	l.mutex.Lock()
	defer l.mutex.Unlock()
	l.activity, l.fraction = activity, 0
}

// close erases the line, and gives the command its own streams back.
func (l *statusLine) close() {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	l.erase()
	l.width = 0
	l.command.SetOut(l.stdout)
	l.command.SetErr(l.stderr)
}

// sayLast puts a message in the line's place, for a program that is about to exit. Any goroutine may call it.
func (l *statusLine) sayLast(message string) {
	// A write to a stalled pipe may hold the lock for ever.
	if l.mutex.TryLock() {
		l.erase()
	}
	_, _ = fmt.Fprintln(l.stderr, message)
}

type erasingWriter struct {
	line *statusLine
	to   io.Writer
}

func (w erasingWriter) Write(data []byte) (int, error) {
	w.line.mutex.Lock()
	defer w.line.mutex.Unlock()
	w.line.erase()
	return w.to.Write(data)
}

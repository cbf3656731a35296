// Package xtest drives a real program under Xvfb with real mouse and key events.
//
// Each Program has its own X server and home folder, and no window manager.
// Its window lies at the screen's origin, and the pointer is aimed in the window's
// coordinates, which at a scale of one are the screen's pixels. Every process ends with the test. A missing tool
// fails the test and never skips it.
package xtest

import (
	"bufio"
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"
)

const pollInterval = 50 * time.Millisecond

// patience only ends a test that would otherwise hang. It allows for software OpenGL under the race detector on a busy machine.
const patience = 4 * time.Minute

// Program is a running command and its window.
type Program struct {
	// Home is the program's private home folder.
	Home string
	// CatchUp, if set, returns once the program has handled all the input that was sent to it.
	// It is called after each event, so that a test never runs ahead of a slow program.
	CatchUp func()

	t           testing.TB
	scale       int
	display     string
	framebuffer string
	window      string
	process     *process
}

// Options describe the screen and the user that a program gets.
type Options struct {
	// Width and Height are the window's. The screen has Scale times as many pixels each way, 1 by default.
	Width, Height, Scale int
	// Home is that of an earlier Program, to start where it left off. By default it is a new folder.
	Home string
}

// StartWith runs command on a new screen, waits for its window,
// makes that fill the screen and gives it the keyboard. The command's Dir and
// Env are respected. What it writes is logged if the test fails.
//
// The display is the first free one, or the one that XTEST_DISPLAY names, such as ":5".
func StartWith(t testing.TB, options Options, command *exec.Cmd) *Program {
	t.Helper()
	if err := findTools("Xvfb", "xdotool"); err != nil {
		t.Fatal(err)
	}
	p := &Program{t: t, Home: cmp.Or(options.Home, t.TempDir()), scale: max(options.Scale, 1)}
	width, height := options.Width*p.scale, options.Height*p.scale
	p.startServer(width, height)
	command.Env = append(command.Environ(),
		"DISPLAY="+p.display, "WAYLAND_DISPLAY=", "HOME="+p.Home,
		"XDG_CONFIG_HOME="+filepath.Join(p.Home, ".config"), "XDG_CACHE_HOME="+filepath.Join(p.Home, ".cache"),
		"XDG_DATA_HOME="+filepath.Join(p.Home, ".local", "share"), "XDG_STATE_HOME="+filepath.Join(p.Home, ".local", "state"),
		"LIBGL_ALWAYS_SOFTWARE=1", "FYNE_SCALE="+strconv.Itoa(p.scale), "FYNE_DISABLE_DPI_DETECTION=1")
	p.process = startProcess(t, command)

	p.WaitFor("the program's window", func() bool {
		found, _ := p.tryXdotool("search", "--onlyvisible", "--maxdepth", "1", "--name", ".")
		p.window, _, _ = strings.Cut(found, "\n")
		return p.window != ""
	})
	p.WaitFor("the window to fill the screen and be painted", func() bool {
		p.xdotool("windowmove", p.window, "0", "0", "windowsize", p.window, strconv.Itoa(width), strconv.Itoa(height))
		screen := p.Screen()
		return screen.RGBAAt(0, 0) != unpainted && screen.RGBAAt(width-1, height-1) != unpainted
	})
	p.xdotool("windowfocus", "--sync", p.window)
	p.Settle()
	return p
}

func findTools(names ...string) error {
	for _, name := range names {
		if _, err := exec.LookPath(name); err != nil {
			return fmt.Errorf("this test needs %s; run `make test`, which installs it: %w", name, err)
		}
	}
	return nil
}

func (p *Program) startServer(width, height int) {
	p.t.Helper()
	reader, writer, err := os.Pipe()
	if err != nil {
		p.t.Fatal(err)
	}
	defer func() { _ = reader.Close() }()
	folder := p.t.TempDir()
	p.framebuffer = filepath.Join(folder, "Xvfb_screen0")
	// Without -noreset the server restarts whenever its last client leaves, as each xdotool does.
	server := exec.Command("Xvfb", append(strings.Fields(os.Getenv("XTEST_DISPLAY")),
		"-displayfd", "3", "-screen", "0", fmt.Sprintf("%dx%dx24", width, height),
		"-fbdir", folder, "-nolisten", "tcp", "-nocursor", "-noreset", "-br")...)
	server.ExtraFiles = []*os.File{writer}
	startProcess(p.t, server)
	_ = writer.Close()

	_ = reader.SetReadDeadline(time.Now().Add(patience))
	number, err := bufio.NewReader(reader).ReadString('\n')
	if err != nil {
		p.t.Fatalf("Xvfb did not start: %v", err)
	}
	p.display = ":" + strings.TrimSpace(number)
}

// Title returns the window's title.
func (p *Program) Title() string {
	p.t.Helper()
	return p.xdotool("getwindowname", p.window)
}

// Output returns what the program has written to its standard output and error.
func (p *Program) Output() string { return p.process.output() }

// Kill ends the program at once, with no chance to tidy up, and waits until it has gone.
func (p *Program) Kill() {
	kill(p.process.command.Process)
	<-p.process.done
}

// Exited reports whether the program has ended.
func (p *Program) Exited() bool { return p.process.exited() }

// WaitFor polls until condition holds. It fails the test, naming what was
// awaited, if the program ends or four minutes pass first.
func (p *Program) WaitFor(description string, condition func() bool) {
	p.t.Helper()
	for deadline := time.Now().Add(patience); ; time.Sleep(pollInterval) {
		exited := p.Exited()
		switch {
		case condition():
			return
		case exited:
			p.t.Fatalf("the program ended (%v) while waiting for %s", p.process.command.ProcessState, description)
		case time.Now().After(deadline):
			p.t.Fatalf("gave up after %v waiting for %s", patience, description)
		}
	}
}

// Signal sends the program a signal, and does not wait for its answer.
func (p *Program) Signal(signal os.Signal) error { return p.process.command.Process.Signal(signal) }

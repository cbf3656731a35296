package xtest

import (
	"os/exec"
	"strings"
	"testing"
	"time"
)

func TestMissingToolSaysHowToGetIt(t *testing.T) {
	t.Setenv("PATH", t.TempDir())
	if err := findTools("Xvfb"); err == nil || !strings.Contains(err.Error(), "make test") {
		t.Errorf("got %v", err)
	}
}

func TestServerGivesABlankScreenAndTakesEvents(t *testing.T) {
	if err := findTools("Xvfb", "xdotool"); err != nil {
		t.Fatal(err)
	}
	p := &Program{t: t, scale: 1}
	p.startServer(320, 200)
	screen := p.Screen()
	if size := screen.Bounds().Size(); size.X != 320 || size.Y != 200 || screen.RGBAAt(319, 199) != unpainted {
		t.Errorf("the screen is %v and ends in %v", size, screen.RGBAAt(319, 199))
	}
	p.Drag(10, 10, 70, 45)
	if at := p.xdotool("getmouselocation"); !strings.HasPrefix(at, "x:70 y:45 ") {
		t.Errorf("the pointer is at %s", at)
	}
}

func TestProcessIsHeardAndEndsWithItsTest(t *testing.T) {
	var p *process
	t.Run("owner", func(t *testing.T) {
		p = startProcess(t, exec.Command("sh", "-c", "echo ready >&2; exec sleep 600"))
		for deadline := time.Now().Add(patience); p.output() != "ready\n"; time.Sleep(pollInterval) {
			if time.Now().After(deadline) {
				t.Fatalf("the output is %q", p.output())
			}
		}
	})
	if !p.exited() {
		t.Error("the process outlived its test")
	}
}

func TestDecodeRejectsAShortDump(t *testing.T) {
	if _, err := decodeXWD(make([]byte, 10)); err == nil {
		t.Error("no error")
	}
}

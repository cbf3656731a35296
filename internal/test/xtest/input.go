package xtest

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"strconv"
	"strings"
)

// Button is a mouse button, numbered as X does.
type Button int

// The mouse buttons.
const (
	Left Button = iota + 1
	Middle
	Right
	wheelUp
	wheelDown
)

// Move puts the pointer at x, y.
func (p *Program) Move(x, y int) {
	p.t.Helper()
	p.send("mousemove", strconv.Itoa(x*p.scale), strconv.Itoa(y*p.scale))
}

// Press presses a button where the pointer is, and holds it.
func (p *Program) Press(button Button) {
	p.t.Helper()
	p.send("mousedown", strconv.Itoa(int(button)))
}

// Release lets go of a button.
func (p *Program) Release(button Button) {
	p.t.Helper()
	p.send("mouseup", strconv.Itoa(int(button)))
}

// Click clicks the left button at x, y.
func (p *Program) Click(x, y int) {
	p.t.Helper()
	p.clickAt(x, y, Left, 1)
}

// RightClick clicks the right button at x, y.
func (p *Program) RightClick(x, y int) {
	p.t.Helper()
	p.clickAt(x, y, Right, 1)
}

// DoubleClick clicks the left button twice at x, y.
func (p *Program) DoubleClick(x, y int) {
	p.t.Helper()
	p.clickAt(x, y, Left, 2)
}

// Scroll turns the wheel at x, y by some notches: down if positive, up if negative.
func (p *Program) Scroll(x, y, notches int) {
	p.t.Helper()
	if notches > 0 {
		p.clickAt(x, y, wheelDown, notches)
	} else if notches < 0 {
		p.clickAt(x, y, wheelUp, -notches)
	}
}

// Drag drags with the left button, through points along the way.
func (p *Program) Drag(fromX, fromY, toX, toY int) {
	p.t.Helper()
	const steps = 6
	p.Move(fromX, fromY)
	p.Settle()
	p.Press(Left)
	for step := 1; step <= steps; step++ {
		p.Move(fromX+(toX-fromX)*step/steps, fromY+(toY-fromY)*step/steps)
	}
	p.Settle()
	p.Release(Left)
	p.Settle()
}

// Key presses keys in turn, named as xdotool does: "Return", "F5", "ctrl+shift+z".
func (p *Program) Key(keys ...string) {
	p.t.Helper()
	for _, key := range keys {
		p.send("key", key)
	}
	p.Settle()
}

// Holding runs act while a key, such as "shift", is down.
func (p *Program) Holding(key string, act func()) {
	p.t.Helper()
	p.send("keydown", key)
	act()
	p.send("keyup", key)
}

// Type types text.
func (p *Program) Type(text string) {
	p.t.Helper()
	p.send("type", "--delay", "15", "--", text)
	p.Settle()
}

func (p *Program) clickAt(x, y int, button Button, times int) {
	p.t.Helper()
	p.Move(x, y)
	p.send("click", "--repeat", strconv.Itoa(times), "--delay", "40", strconv.Itoa(int(button)))
	p.Settle()
}

// send lets the program catch up, so that it meets events in separate frames as it would a person's.
func (p *Program) send(arguments ...string) {
	p.t.Helper()
	p.xdotool(arguments...)
	if p.CatchUp != nil {
		p.CatchUp()
	}
}

func (p *Program) xdotool(arguments ...string) string {
	p.t.Helper()
	output, err := p.tryXdotool(arguments...)
	if err != nil {
		p.t.Fatal(err)
	}
	return output
}

func (p *Program) tryXdotool(arguments ...string) (string, error) {
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	command := exec.CommandContext(ctx, "xdotool", arguments...)
	command.Env = append(os.Environ(), "DISPLAY="+p.display, "LC_ALL=C.UTF-8")
	output, err := command.CombinedOutput()
	if err != nil {
		return "", fmt.Errorf("xdotool %s: %w\n%s", strings.Join(arguments, " "), err, output)
	}
	return strings.TrimSpace(string(output)), nil
}

package xtest

import "strconv"

// Burst gathers events to send back to back, with none of the pauses that Click and Key make.
type Burst struct {
	program *Program
	words   []string
}

// Burst begins an empty one. Nothing reaches the program before Type or Send.
func (p *Program) Burst() *Burst { return &Burst{program: p} }

// Move puts the pointer at x, y.
func (b *Burst) Move(x, y int) {
	b.words = append(b.words, "mousemove", strconv.Itoa(max(x, 0)*b.program.scale), strconv.Itoa(max(y, 0)*b.program.scale))
}

// Button presses a button or lets go of it.
func (b *Burst) Button(button Button, down bool) {
	b.words = append(b.words, "mouse"+direction(down), strconv.Itoa(int(button)))
}

// Key presses a key, named as xdotool does, or lets go of it.
func (b *Burst) Key(name string, down bool) {
	b.words = append(b.words, "key"+direction(down), "--delay", "0", name)
}

// Scroll turns the wheel by some notches: down if positive, up if negative.
func (b *Burst) Scroll(notches int) {
	wheel := wheelDown
	if notches < 0 {
		wheel, notches = wheelUp, -notches
	}
	for range notches {
		b.Button(wheel, true)
		b.Button(wheel, false)
	}
}

// Type sends what has been gathered, and then text.
func (b *Burst) Type(text string) {
	b.program.t.Helper()
	b.words = append(b.words, "type", "--delay", "2", "--", text)
	b.Send()
}

// Send returns once the X server has the events, which may be before the program has read them.
func (b *Burst) Send() {
	b.program.t.Helper()
	if words := b.words; len(words) > 0 {
		b.words = nil
		b.program.xdotool(words...)
	}
}

func direction(down bool) string {
	if down {
		return "down"
	}
	return "up"
}

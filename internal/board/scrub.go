package board

import (
	"math"
	"strconv"

	"fyne.io/fyne/v2"

	"github.com/gradwire/gradwire/internal/draw/render"
)

// scrub changes a node's number as the pointer moves sideways. Shift makes it ten times finer.
type scrub struct {
	*Board
	render.Scrub
	first render.Number
	lastX float64
	steps float64
}

func (c *Board) beginScrub(id string) gesture {
	first := *c.scene.Node(id).Number
	return &scrub{Board: c, Scrub: render.Scrub{Node: id, Value: first.Value}, first: first, lastX: c.pointer.X}
}

func (s *scrub) drag() {
	moved := s.pointer.X - s.lastX
	if s.keys.modifiers()&fyne.KeyModifierShift != 0 {
		moved /= 10
	}
	s.steps, s.lastX = s.steps+moved, s.pointer.X
	if value := scrubbed(s.first, s.steps); value != s.Value {
		s.Value = value
		s.OnScrub(s.Node, value, false)
	}
}

// scrubbed returns a number after so many screen units of dragging. A hundred
// units add its leading power of ten, so a learning rate is as easy to set as a size.
func scrubbed(first render.Number, units float64) float64 {
	const unitsToWhole = 8
	start, step := first.Value, 0.01
	switch {
	case math.IsNaN(start) || math.IsInf(start, 0):
		start = 0
	case start != 0:
		// The nudge keeps a float32 such as 0.01, which is a little less, in its own decade.
		step *= math.Pow10(int(math.Floor(math.Log10(math.Abs(start)) + 1e-6)))
	}
	if first.Whole {
		return start + math.Round(units*max(step, 1.0/unitsToWhole))
	}
	if math.Round(units*10) == 0 {
		return first.Value
	}
	// Going through text leaves a short decimal, which is what the file should get.
	tenths := math.Round(start/step*10 + units*10)
	value, _ := strconv.ParseFloat(strconv.FormatFloat(tenths*step/10, 'g', 10, 64), 64)
	return value
}

func (s *scrub) show(o *render.Overlay) { o.Scrub = &s.Scrub }

func (s *scrub) drop() { s.OnScrub(s.Node, s.Value, true) }

func (s *scrub) click() {
	(&nodeDrag{Board: s.Board, held: render.Hit{Part: render.Body, Port: render.Port{Node: s.Node}}, ids: []string{s.Node}}).click()
}

func (s *scrub) fits(scene *render.Scene) bool { return scene.Node(s.Node) != nil }

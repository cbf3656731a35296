package board

import (
	"time"

	"fyne.io/fyne/v2"

	"github.com/gradwire/gradwire/internal/draw/render"
)

// A drag that comes within edgeWidth of a side pans the view: faster the further it goes, up to edgeReach.
const (
	edgeWidth = 20
	edgeReach = 70
	edgeRate  = 14 // screen units a second, for each unit past the start of the edge
)

// edgeSpeed returns how fast a press should pan the view, in screen units a second.
func (c *Board) edgeSpeed(p *press) render.Point {
	switch p.gesture.(type) {
	case *pull, *box, *stretch:
	case *nodeDrag:
		if c.OnMove == nil {
			return render.Point{}
		}
	default:
		return render.Point{}
	}
	past := func(at, size float64) float64 {
		return max(min(at-edgeWidth, 0), -edgeReach) + min(max(at-size+edgeWidth, 0), edgeReach)
	}
	return render.Point{X: past(c.pointer.X, c.screen().X), Y: past(c.pointer.Y, c.screen().Y)}.Mul(edgeRate)
}

// watchEdge keeps panning for as long as the pointer stays at the edge, though it may not move.
func (c *Board) watchEdge(p *press) {
	if p.edge != nil || c.edgeSpeed(p) == (render.Point{}) {
		return
	}
	var last time.Time
	watch := &fyne.Animation{Duration: time.Second, RepeatCount: fyne.AnimationRepeatForever}
	watch.Tick = func(float32) {
		speed := c.edgeSpeed(p)
		if c.press != p || speed == (render.Point{}) {
			watch.Stop()
			p.edge = nil
			return
		}
		if !last.IsZero() {
			// A stalled frame must not throw the view far.
			seconds := min(time.Since(last), 100*time.Millisecond).Seconds()
			c.SetViewport(render.Viewport{Origin: c.view.Origin.Add(speed.Mul(seconds / c.view.Zoom)), Zoom: c.view.Zoom})
			p.gesture.drag()
		}
		last = time.Now()
	}
	p.edge = watch
	watch.Start()
}

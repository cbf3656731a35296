package app

import (
	"github.com/gradwire/gradwire/internal/diagram"
	"github.com/gradwire/gradwire/internal/live"
	"github.com/gradwire/gradwire/internal/render"
	"github.com/gradwire/gradwire/model"
	"github.com/gradwire/gradwire/tensor"
)

// liveValues keeps every node's value up to date in the background, while no run is on show.
type liveValues struct {
	*editor
	values *live.Values
	// following is the check that values was last given.
	following *model.Checked
}

func liveFeature(e *editor) feature {
	l := &liveValues{editor: e, values: live.New(live.Options{})}
	e.live = l
	return feature{refresh: l.follow, decorate: l.decorate, closing: func() { go l.values.Close() }}
}

// liveValue returns a result of a node of e.checked as computed since the last edit, or nil.
// The caller must not change it. The side panel is refreshed when more values come.
func (e *editor) liveValue(entry *model.Entry, output int) *tensor.Tensor {
	value, _ := e.live.values.Value(entry, output)
	return value
}

func (l *liveValues) follow() {
	if l.following == l.checked {
		return
	}
	l.following = l.checked
	l.values.Update(l.checked)
	l.await()
}

// await shows the values once the latest update has ended.
func (l *liveValues) await() {
	awaited := l.following
	l.background(func() func() {
		l.values.Wait()
		return func() {
			if awaited == l.following && !l.closed {
				l.redraw()
			}
		}
	})
}

func (l *liveValues) decorate(b *sceneBuilder) {
	if l.run.session != nil {
		return
	}
	b.eachBox(func(n *render.Node, box *diagram.Box) {
		if n.Preview == nil {
			n.Preview = l.values.Preview(b.scope.Resolve(box.Result().Node))
		}
	})
}

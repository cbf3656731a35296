package app

import (
	"cmp"
	"math"
	"strconv"

	"github.com/gradwire/gradwire/internal/draw/diagram"
	"github.com/gradwire/gradwire/internal/draw/render"
	"github.com/gradwire/gradwire/internal/edit"
	"github.com/gradwire/gradwire/internal/edit/live"
	"github.com/gradwire/gradwire/internal/format/notation"
	"github.com/gradwire/gradwire/model"
	"github.com/gradwire/gradwire/ops"
	"github.com/gradwire/gradwire/tensor"
)

// liveValues keeps every node's value up to date in the background, while no run is on show.
type liveValues struct {
	*editor
	values *live.Values
	// following is the check that values was last given.
	following *model.Checked
	// off is why they are off, as the user was last told.
	off   string
	scrub *scrubbing
}

// liveOptions is a variable so that tests can allow an update any time that it takes.
var liveOptions live.Options

func liveFeature(e *editor) feature {
	l := &liveValues{editor: e, values: live.New(liveOptions)}
	e.live = l
	return feature{
		menus:   []menu{{title: "View", actions: []action{{label: "Turn live values on or off", do: l.toggle}}}},
		refresh: l.follow, decorate: l.decorate, closing: func() { l.values.TurnOff("the tab is closed") },
	}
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
	if l.values.Update(l.checked); l.off == "" {
		l.await()
	}
}

// await shows the values once the latest update has ended.
func (l *liveValues) await() {
	awaited := l.following
	l.background(func() func() {
		l.values.Wait()
		return func() {
			if awaited == l.following && !l.closed {
				l.show()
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

func (l *liveValues) show() {
	if off := l.values.Status().Off; off != l.off {
		if l.off = off; off != "" && l.note == "" {
			l.tell("Live values are off: %s", off)
		}
		l.refreshCorner()
	}
	if l.run.session == nil {
		l.redraw()
	}
}

func (l *liveValues) toggle() {
	if l.tell(""); l.off == "" {
		l.values.TurnOff("View turns them on again")
	} else {
		l.values.TurnOn()
		l.await()
	}
	l.show()
}

// scrubbing is the drag of a node's number. Its steps pass the history by, so that the whole is one step to undo.
type scrubbing struct {
	before, latest *model.Document
	first          float64
}

func (l *liveValues) scrubTo(id string, value float64, final bool) {
	node := l.scene().Node(id)
	if l.scrub == nil || l.scrub.latest != l.doc {
		if l.scrub = nil; node == nil || node.Number == nil {
			return
		}
		l.scrub = &scrubbing{before: l.doc, first: node.Number.Value}
	}
	scrub, doc := l.scrub, l.scrub.before
	if cmp.Compare(value, scrub.first) != 0 {
		literal, err := model.TextLiteral(notation.FormatAttr(ops.Float(value)))
		if value == math.Trunc(value) && math.Abs(value) < 1<<62 {
			literal, err = model.TextLiteral(strconv.AppendInt(nil, int64(value), 10))
		}
		if !l.report(err) {
			doc = edit.Change(doc, l.place, func(n *model.Node) { n.Value = literal }, id)
		}
	}
	if final {
		l.scrub = nil
	}
	if final && doc != scrub.before {
		l.doc = scrub.before
		l.apply("set the value of "+id, doc)
	} else if scrub.latest = doc; doc != l.doc {
		l.forgetRun()
		l.doc = doc
		l.recheck()
	}
}

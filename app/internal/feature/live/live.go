// Package live keeps every node's value up to date in the background while no run is on show, and lets a number be dragged.
package live

import (
	"cmp"
	"math"
	"strconv"

	"github.com/gradwire/gradwire/app/internal/document"
	"github.com/gradwire/gradwire/app/internal/host"
	"github.com/gradwire/gradwire/app/internal/view"
	"github.com/gradwire/gradwire/internal/debug/api"
	"github.com/gradwire/gradwire/internal/draw/diagram"
	"github.com/gradwire/gradwire/internal/draw/render"
	"github.com/gradwire/gradwire/internal/edit"
	"github.com/gradwire/gradwire/internal/format/notation"
	"github.com/gradwire/gradwire/model"
	"github.com/gradwire/gradwire/ops"
	"github.com/gradwire/gradwire/tensor"
)

type liveValues struct {
	host.Host
	doc  *document.Controller
	view *view.View
	// following is the check that they were last given.
	following *model.Checked
	// off is why they are off, as the user was last told.
	off   string
	scrub *scrubbing
}

// New draws the live values on the canvas.
func New(h host.Host) host.Feature {
	l := &liveValues{Host: h, doc: h.Document(), view: h.View()}
	l.view.Canvas.OnScrub = l.scrubTo
	return host.Feature{
		Menus:   []host.Menu{{Title: "View", Actions: []host.Action{{Label: "Turn live values on or off", Do: l.toggle}}}},
		Refresh: l.follow, Decorate: l.decorate, Indicator: l.indicator,
	}
}

func (l *liveValues) indicator() string {
	if l.off != "" {
		return "live values off"
	}
	return ""
}

func (l *liveValues) follow() {
	if l.following == l.doc.Checked() {
		return
	}
	l.following = l.doc.Checked()
	if l.doc.Live.Update(l.doc.Checked()); l.off == "" {
		l.await()
	}
}

// await shows the values once the latest update has ended.
func (l *liveValues) await() {
	awaited := l.following
	l.Background(func() func() {
		l.doc.Live.Wait()
		return func() {
			if awaited == l.following && !l.doc.Closed() {
				l.show()
			}
		}
	})
}

func (l *liveValues) decorate(b *view.Marks) {
	if l.Run().Active() {
		return
	}
	b.EachBox(func(n *render.Node, box *diagram.Box) {
		result := b.Scope.Resolve(box.Result().Node)
		if n.Preview == nil {
			n.Preview = l.doc.Live.Preview(result)
		}
		if result.Op != nil && result.Output(0).Type().DType == tensor.String {
			if texts, _ := l.doc.Live.Value(result, 0); texts != nil && texts.Len() == 1 {
				n.Preview, n.Text = nil, api.ElementText(texts, 0)
			}
		}
	})
}

func (l *liveValues) show() {
	if off := l.doc.Live.Status().Off; off != l.off {
		if l.off = off; off != "" && l.doc.Status.Text == "" {
			l.Tell("Live values are off: %s", off)
		}
		l.RefreshIndicators()
	}
	if !l.Run().Active() {
		l.view.Redraw()
	}
}

func (l *liveValues) toggle() {
	if l.Tell(""); l.off == "" {
		l.doc.Live.TurnOff("View turns them on again")
	} else {
		l.doc.Live.TurnOn()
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
	node := l.view.Scene().Node(id)
	if l.scrub == nil || l.scrub.latest != l.doc.Current() {
		if l.scrub = nil; node == nil || node.Number == nil {
			return
		}
		l.scrub = &scrubbing{before: l.doc.Current(), first: node.Number.Value}
	}
	scrub, doc := l.scrub, l.scrub.before
	if entry := l.doc.Scope().Resolve(id); entry != nil && entry.Op != nil {
		lowest, highest := entry.Output(0).Type().DType.Range()
		if !math.IsInf(value, 0) {
			value = min(max(value, lowest), highest)
		}
	}
	if cmp.Compare(value, scrub.first) != 0 {
		literal, err := model.TextLiteral(notation.FormatAttr(ops.Float(value)))
		if value == math.Trunc(value) && math.Abs(value) < 1<<62 {
			literal, err = model.TextLiteral(strconv.AppendInt(nil, int64(value), 10))
		}
		if !l.Report(err) {
			doc = edit.Change(doc, l.doc.Place(), func(n *model.Node) { n.Value = literal }, id)
		}
	}
	if final {
		l.scrub = nil
	}
	if final && doc != scrub.before {
		l.doc.Commit("set the value of "+id, scrub.before, doc)
	} else if scrub.latest = doc; doc != l.doc.Current() {
		l.doc.Preview(doc)
	}
}

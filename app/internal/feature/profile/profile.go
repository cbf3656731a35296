// Package profile times each node, and shows the times as a table and on the canvas.
package profile

import (
	"cmp"
	"context"
	"io"
	"slices"
	"strings"
	"time"

	"fyne.io/fyne/v2"

	"github.com/gradwire/gradwire/app/internal/dialogs"
	"github.com/gradwire/gradwire/app/internal/document"
	"github.com/gradwire/gradwire/app/internal/host"
	"github.com/gradwire/gradwire/app/internal/profileview"
	"github.com/gradwire/gradwire/app/internal/run"
	"github.com/gradwire/gradwire/app/internal/view"
	"github.com/gradwire/gradwire/exec"
	"github.com/gradwire/gradwire/internal/base/humanize"
	"github.com/gradwire/gradwire/internal/debug/api"
	"github.com/gradwire/gradwire/internal/debug/debugger"
	"github.com/gradwire/gradwire/internal/files/atomicfile"
	"github.com/gradwire/gradwire/model"
	"github.com/gradwire/gradwire/ops"
	"github.com/gradwire/gradwire/profiler"
)

const profileTab, profiling = "Profile", "Profiling…"

// profilePage ties the last profile to the canvas.
type profilePage struct {
	host.Host
	doc  *document.Controller
	view *view.View
	run  *run.Controller
	page *profileview.Page
	last *profile
}

// profile is a report, and what it was made from.
type profile struct {
	*profiler.Report
	// of is the document's graph at the time, and settled the one that ran.
	of, settled *model.Checked
	optimized   bool
	// stale says that an edit has changed what the graph computes.
	stale bool
	// client is the debugger's run that the page last saw.
	client api.Client
	heat   heatScale
}

// New gives the Profile button and page.
func New(h host.Host) host.Feature {
	p := &profilePage{Host: h, doc: h.Document(), view: h.View(), run: h.Run()}
	p.page = profileview.NewPage(profileview.Actions{Profile: p.measure, Pick: p.pick, Heat: p.view.Redraw, Export: p.export})
	measure := host.Action{Label: "Profile", Key: host.Plain(fyne.KeyF7), Do: p.measure}
	button := host.Button(h, "◷ Profile", measure)
	return host.Feature{
		Menus:   []host.Menu{{Title: "Run", Actions: []host.Action{measure}}},
		Buttons: []fyne.CanvasObject{button},
		RefreshButtons: func() {
			button.SetEnabled(!p.run.Busy())
			p.showState()
		},
		Pages:    []host.Page{{Title: profileTab, Content: p.page}},
		Observer: document.Observer{Changed: p.checkStale},
		Selected: p.highlight,
		Decorate: p.decorate,
	}
}

// measure times each node over as many runs as fit in about two seconds.
func (p *profilePage) measure() {
	const budget, mostRuns = 2 * time.Second, 100
	if p.run.Busy() {
		p.showState()
		return
	}
	optimized := p.page.Optimized()
	if len(p.doc.Unfed()) > 0 {
		p.doc.FillInputs()
	}
	p.ShowPage(profileTab)
	p.run.WhenRunnable(func(checked *model.Checked, run exec.Run) {
		device := p.run.Device()
		p.run.Occupy(profiling, func(ctx context.Context) func() {
			made := &profile{of: checked, settled: checked.Prepare(), optimized: optimized}
			nodes, err := debugger.Runnable(made.settled)
			if err == nil {
				plan := exec.Options{Keep: results(made.settled, nodes), Feeds: made.settled.Feeds, Plain: !optimized}
				made.Report, err = profiler.Profile(ctx, device, plan,
					profiler.Options{Runs: mostRuns, Budget: budget, Seed: run.Seed, Checked: made.settled})
			}
			return func() {
				if err != nil {
					p.run.Fail(made.settled, err)
					return
				}
				p.last, made.client = made, p.run.Client()
				p.page.SetReport(made.Report)
				p.page.Heat().SetOn(true)
				inputs := ""
				if p.doc.Feeds.Filled() {
					inputs = " on random inputs"
				}
				p.Tell("A run takes %s%s, the median of %d", humanize.Duration(made.Total), inputs, made.Runs)
			}
		})
	})
}

// results returns the graph's outputs or, unless all of those can run, the results of the runnable
// nodes that no other uses. Keeping only those lets steps fuse and buffers be reused, as in a real run.
func results(checked *model.Checked, runnable []*ops.Node) (values []ops.Value) {
	unused := map[*ops.Node]bool{}
	for _, n := range runnable {
		unused[n] = n.Parent() == nil
	}
	outputs := checked.Outputs()
	for _, out := range outputs {
		if v, err := out.Value(); err == nil && unused[v.Node()] {
			values = append(values, v)
		}
	}
	if len(values) == len(outputs) && len(values) > 0 {
		return values
	}
	for _, n := range runnable {
		for _, v := range n.Operands() {
			unused[v.Node()] = false
		}
	}
	for _, n := range runnable {
		if unused[n] {
			values = append(values, n.Output(0))
		}
	}
	return values
}

func (p *profilePage) showState() {
	last := p.last
	switch {
	case p.run.Activity() == profiling:
		p.page.SetNotice(profiling)
		return
	case last != nil && last.stale:
		p.page.SetNotice("Edited since: F7")
	default:
		p.page.SetNotice("")
	}
	if last == nil || p.run.Waiting() {
		return
	}
	// The overlay gives way to a new run, whose own marks it would drown.
	if p.page.SetOptimized(last.optimized); p.run.Active() && p.run.Client() != last.client {
		last.client = p.run.Client()
		p.page.Heat().SetOn(false)
	}
}

func (p *profilePage) checkStale() {
	if p.last != nil {
		p.last.stale = !slices.EqualFunc(p.last.of.Entries, p.doc.Checked().Entries, sameWork)
	}
}

// sameWork reports whether two entries ask for the same computation, wherever they stand on the canvas.
func sameWork(a, b *model.Entry) bool {
	if a.Op == nil || b.Op == nil {
		return a.Op == b.Op
	}
	sameType := func(v, w ops.Value) bool { return v.Type().String() == w.Type().String() }
	return a.Op == b.Op ||
		model.Differences(a.Node, b.Node, model.AspectsOfChecking) == 0 && slices.EqualFunc(a.Op.Outputs(), b.Op.Outputs(), sameType)
}

// pick selects those of the nodes that lie in the same body as the first, and brings them into view.
func (p *profilePage) pick(nodes []*ops.Node) {
	// A weight may be shared with nodes far away, and shows on each of them.
	if working := slices.DeleteFunc(slices.Clone(nodes), func(n *ops.Node) bool { return len(n.Operands()) == 0 }); len(working) > 0 {
		nodes = working
	}
	var first *model.Entry
	var ids []string
	for _, n := range nodes {
		entry := p.doc.Checked().Entry(p.last.settled.EntryOf(n).ID())
		if first = cmp.Or(first, entry); entry != nil && entry.Scope == first.Scope {
			ids = append(ids, entry.Node.ID)
		}
	}
	if len(ids) == 1 {
		p.view.GoTo(first)
	} else if first != nil {
		p.view.Enter(first.Scope.Place)
		p.view.Choose(ids...)
		p.view.Canvas.Frame(p.view.Canvas.Selection()...)
	}
}

func (p *profilePage) highlight() {
	if p.last == nil {
		return
	}
	ids, nodes := p.view.Selection(), map[*ops.Node]bool{}
	if p.view.Peek() != "" && p.view.SelectedBox() != nil && p.doc.Diagram().Showing(p.view.Peek()) == p.view.SelectedBox() {
		ids = []string{p.view.Peek()}
	}
	if scope := p.last.settled.At(p.doc.Place()); scope != nil {
		for _, id := range ids {
			if entry := scope.Resolve(id); entry != nil {
				nodes[entry.Op] = true
			}
		}
	}
	p.page.Highlight(nodes)
}

func (p *profilePage) export(what, suffix string, write func(io.Writer) error) {
	name := p.doc.Stem() + suffix
	dialogs.AskExport(p, "Save the "+what, name, []string{suffix[strings.IndexByte(suffix, '.'):]}, "The "+what+" was not saved",
		func(path string) ([]string, error) { return nil, atomicfile.Write(path, write) })
}

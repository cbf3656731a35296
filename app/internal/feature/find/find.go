// Package find finds nodes by a query, and lights what some nodes depend on or feed.
package find

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"fyne.io/fyne/v2"

	"github.com/gradwire/gradwire/app/internal/document"
	"github.com/gradwire/gradwire/app/internal/host"
	"github.com/gradwire/gradwire/app/internal/ui"
	"github.com/gradwire/gradwire/app/internal/view"
	"github.com/gradwire/gradwire/internal/base/humanize"
	"github.com/gradwire/gradwire/internal/draw/diagram"
	"github.com/gradwire/gradwire/internal/edit/find"
	"github.com/gradwire/gradwire/model"
)

type finder struct {
	host.Host
	doc   *document.Controller
	view  *view.View
	query string
	// traced is nil while nothing is lit.
	traced *trace
}

type trace struct {
	place      model.Place
	from       []string
	downstream bool
	// path holds for diagram.
	diagram *diagram.Diagram
	path    map[string]bool
}

// New adds finding and tracing to the View menu.
func New(h host.Host) host.Feature {
	f := &finder{Host: h, doc: h.Document(), view: h.View()}
	tracing := func(*diagram.Box, *model.Entry) []host.Action {
		return host.Tracing.Holds(host.Action{},
			host.Action{Label: "Trace upstream", Do: func() { f.trace(false) }},
			host.Action{Label: "Trace downstream", Do: func() { f.trace(true) }})
	}
	return host.Feature{Decorate: f.decorate, NodeMenu: tracing, Menus: []host.Menu{{Title: "View", Actions: []host.Action{
		{Label: "Find a node…", Key: host.Ctrl(fyne.KeyF), Do: f.ask},
		{Label: "Find the next", Key: host.Plain(fyne.KeyF3), Do: f.next},
		{Label: "Select all that were found", Do: f.selectFound},
		{Label: "Trace upstream", Key: host.Ctrl(fyne.KeyLeftBracket), Do: func() { f.trace(false) }},
		{Label: "Trace downstream", Key: host.Ctrl(fyne.KeyRightBracket), Do: func() { f.trace(true) }},
		{Label: "Select what is traced", Do: f.selectTraced},
		{Label: "Cancel, or end the trace", Key: host.Plain(fyne.KeyEscape), Do: f.escape},
	}}}}
}

func (f *finder) ask() {
	const mostListed = 200
	var found []*model.Entry
	ui.Query{
		Placeholder: "Find " + find.Hint, Columns: true,
		Find: func(query string) (items []ui.Item) {
			if found = f.doc.Checked().Entries; strings.TrimSpace(query) != "" {
				f.query, found = query, find.Nodes(f.doc.Checked(), query)
			}
			help := humanize.Count(len(found), "node") + ". Enter goes to this one, and F3 then to the next."
			for _, entry := range found[:min(len(found), mostListed)] {
				items = append(items, ui.Item{Name: entry.Title(), Family: entry.Node.Op, Key: diagram.Outputs(entry)[0].Type, Help: help})
			}
			return items
		},
		Picked: func(row int, _ ui.Item) { f.goToFound(found, row) },
	}.Show(f.Window())
}

func (f *finder) goToFound(found []*model.Entry, index int) {
	// The document may have been checked again, or read again, since the search.
	if scope := f.doc.Checked().At(found[index].Scope.Place); scope != nil {
		if entry := scope.Resolve(found[index].Node.ID); entry != nil {
			f.view.GoTo(entry)
			f.Tell("Found %d of %d: %s", index+1, len(found), entry.Title())
		}
	}
}

// found returns the answers to the last query, and complains if there are none.
func (f *finder) found() []*model.Entry {
	if f.query == "" {
		f.ask()
		return nil
	}
	found := find.Nodes(f.doc.Checked(), f.query)
	if len(found) == 0 {
		f.Complain(fmt.Errorf("no node matches %q", f.query))
	}
	return found
}

func (f *finder) next() {
	if found := f.found(); len(found) > 0 {
		f.goToFound(found, (slices.Index(found, f.view.Selected())+1)%len(found))
	}
}

func (f *finder) selectFound() {
	var ids []string
	for _, entry := range f.found() {
		if entry.Scope == f.doc.Scope() {
			ids = append(ids, entry.Node.ID)
		}
	}
	if len(ids) > 0 {
		f.view.Choose(ids...)
		f.view.RevealSelection()
	}
}

func (f *finder) trace(downstream bool) {
	ids := f.view.InFocus()
	if len(ids) == 0 {
		f.Complain(errors.New("select the nodes to trace from"))
		return
	}
	f.traced = &trace{place: f.doc.Place(), from: ids, downstream: downstream}
	f.view.Redraw()
}

// path returns the boxes that are lit, or nil. The trace follows edits, and waits in its own body.
func (f *finder) path() map[string]bool {
	t := f.traced
	if t == nil || !slices.Equal(t.place, f.doc.Place()) {
		return nil
	}
	if t.diagram != f.doc.Diagram() {
		t.diagram, t.path = f.doc.Diagram(), f.doc.Diagram().Trace(t.downstream, t.from...)
	}
	if len(t.path) == 0 {
		return nil
	}
	return t.path
}

func (f *finder) decorate(b *view.Marks) {
	if path := f.path(); path != nil {
		direction := "Upstream"
		if f.traced.downstream {
			direction = "Downstream"
		}
		b.Decor.Path, b.Decor.Banner = path, fmt.Sprintf("%s of %s: %d lit. Esc ends the trace",
			direction, view.Subject(f.traced.from), len(path))
	}
}

func (f *finder) selectTraced() {
	if path := f.path(); path != nil {
		f.view.Choose(slices.Collect(maps.Keys(path))...)
	} else {
		f.Complain(errors.New("trace upstream or downstream first"))
	}
}

func (f *finder) escape() {
	if f.doc.TaskSummary() != "" {
		f.doc.CancelTask()
	} else if f.traced != nil {
		f.traced = nil
		f.view.Redraw()
	}
}

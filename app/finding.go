package app

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"fyne.io/fyne/v2"

	"github.com/gradwire/gradwire/app/internal/ui"
	"github.com/gradwire/gradwire/internal/base/humanize"
	"github.com/gradwire/gradwire/internal/draw/diagram"
	"github.com/gradwire/gradwire/internal/edit/find"
	"github.com/gradwire/gradwire/model"
)

// finder finds nodes by a query, and lights what some nodes depend on or feed.
type finder struct {
	*editor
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

func findFeature(e *editor) feature {
	f := &finder{editor: e}
	e.finder = f
	return feature{decorate: f.decorate, menus: []menu{{title: "View", actions: []action{
		{"Find a node…", key{ctrl, fyne.KeyF}, f.ask},
		{"Find the next", key{0, fyne.KeyF3}, f.next},
		{label: "Select all that were found", do: f.selectFound},
		{"Trace upstream", key{ctrl, fyne.KeyLeftBracket}, func() { f.trace(false) }},
		{"Trace downstream", key{ctrl, fyne.KeyRightBracket}, func() { f.trace(true) }},
		{label: "Select what is traced", do: f.selectTraced},
		{"Cancel, or end the trace", key{0, fyne.KeyEscape}, f.escape},
	}}}}
}

func (f *finder) ask() {
	const mostListed = 200
	var found []*model.Entry
	ui.Query{
		Placeholder: "Find " + find.Hint, Columns: true,
		Find: func(query string) (items []ui.Item) {
			if found = f.checked.Entries; strings.TrimSpace(query) != "" {
				f.query, found = query, find.Nodes(f.checked, query)
			}
			help := humanize.Count(len(found), "node") + ". Enter goes to this one, and F3 then to the next."
			for _, entry := range found[:min(len(found), mostListed)] {
				items = append(items, ui.Item{Name: entry.Title(), Family: entry.Node.Op, Key: diagram.Outputs(entry)[0].Type, Help: help})
			}
			return items
		},
		Picked: func(row int, _ ui.Item) { f.goToFound(found, row) },
	}.Show(f.window.Canvas())
}

func (f *finder) goToFound(found []*model.Entry, index int) {
	// The document may have been checked again, or read again, since the search.
	if scope := f.checked.At(found[index].Scope.Place); scope != nil {
		if entry := scope.Resolve(found[index].Node.ID); entry != nil {
			f.goTo(entry)
			f.tell("Found %d of %d: %s", index+1, len(found), entry.Title())
		}
	}
}

// found returns the answers to the last query, and complains if there are none.
func (f *finder) found() []*model.Entry {
	if f.query == "" {
		f.ask()
		return nil
	}
	found := find.Nodes(f.checked, f.query)
	if len(found) == 0 {
		f.complain(fmt.Errorf("no node matches %q", f.query))
	}
	return found
}

func (f *finder) next() {
	if found := f.found(); len(found) > 0 {
		f.goToFound(found, (slices.Index(found, f.selected())+1)%len(found))
	}
}

func (f *finder) selectFound() {
	var ids []string
	for _, entry := range f.found() {
		if entry.Scope == f.scope() {
			ids = append(ids, entry.Node.ID)
		}
	}
	if len(ids) > 0 {
		f.choose(ids...)
		f.revealSelection()
	}
}

func (f *finder) trace(downstream bool) {
	ids := f.inFocus()
	if len(ids) == 0 {
		f.complain(errors.New("select the nodes to trace from"))
		return
	}
	f.traced = &trace{place: f.place, from: ids, downstream: downstream}
	f.redraw()
}

// path returns the boxes that are lit, or nil. The trace follows edits, and waits in its own body.
func (f *finder) path() map[string]bool {
	t := f.traced
	if t == nil || !slices.Equal(t.place, f.place) {
		return nil
	}
	if t.diagram != f.diagram {
		t.diagram, t.path = f.diagram, f.diagram.Trace(t.downstream, t.from...)
	}
	if len(t.path) == 0 {
		return nil
	}
	return t.path
}

func (f *finder) decorate(b *sceneBuilder) {
	if path := f.path(); path != nil {
		direction := "Upstream"
		if f.traced.downstream {
			direction = "Downstream"
		}
		b.decor.Path, b.decor.Banner = path, fmt.Sprintf("%s of %s: %d lit. Esc ends the trace", direction, subject(f.traced.from), len(path))
	}
}

func (f *finder) selectTraced() {
	if path := f.path(); path != nil {
		f.choose(slices.Collect(maps.Keys(path))...)
	} else {
		f.complain(errors.New("trace upstream or downstream first"))
	}
}

func (f *finder) escape() {
	if f.task.activity != "" {
		f.cancelTask()
	} else if f.traced != nil {
		f.traced = nil
		f.redraw()
	}
}

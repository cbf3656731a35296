// Package feeds gives variables their data: from a file, a picture or a table, or at random.
package feeds

import (
	"errors"
	"fmt"
	"strings"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/container"

	"github.com/gradwire/gradwire/app/internal/dialogs"
	"github.com/gradwire/gradwire/app/internal/document"
	"github.com/gradwire/gradwire/app/internal/edits"
	"github.com/gradwire/gradwire/app/internal/host"
	"github.com/gradwire/gradwire/app/internal/ui"
	"github.com/gradwire/gradwire/app/internal/view"
	"github.com/gradwire/gradwire/internal/draw/diagram"
	"github.com/gradwire/gradwire/internal/feed"
	"github.com/gradwire/gradwire/model"
)

const settleText = "Say how to read a table…"

type feeds struct {
	host.Host
	doc  *document.Controller
	view *view.View
}

// New adds the choosing of a variable's file, and random data for inputs.
func New(h host.Host) host.Feature {
	s := &feeds{Host: h, doc: h.Document(), view: h.View()}
	return host.Feature{
		Menus:  []host.Menu{{Title: "Graph", Actions: []host.Action{{Label: fillText, Do: s.doc.FillInputs}}}},
		Offers: []host.Offer{{Text: fillText, Applies: func() bool { return len(s.doc.Unfed()) > 0 }, Do: s.doc.FillInputs}},
		NodeMenu: func(_ *diagram.Box, entry *model.Entry) []host.Action {
			if !entry.Node.Feedable() {
				return nil
			}
			return host.Feeding.Holds(host.Action{Label: feedText, Do: func() { s.askFeedFile(entry) }})
		},
		FormSection: func(entry *model.Entry, _ string) host.FormSection {
			if entry == nil || !entry.Node.Feedable() {
				return host.FormSection{}
			}
			return host.FormSection{Slot: host.WithAttributes, Build: s.feedSection}
		},
		Dropped: s.dropData,
	}
}

// NewTables asks about the saved feeds that are ambiguous tables, and shows the notes on each feed.
func NewTables(h host.Host) host.Feature {
	s := &feeds{Host: h, doc: h.Document(), view: h.View()}
	settle := func() {
		if entry := s.firstAmbiguous(); entry != nil {
			dialogs.AskAboutSaved(h, entry.Scope.Place, s.ambiguityOf(entry), nil)
		}
	}
	return host.Feature{
		Offers:      []host.Offer{{Text: settleText, Applies: func() bool { return s.firstAmbiguous() != nil }, Do: settle}},
		FormSection: s.feedNotesSection,
	}
}

func (s *feeds) ambiguityOf(entry *model.Entry) *feed.Ambiguity {
	a, _ := errors.AsType[*feed.Ambiguity](s.doc.Feeds.ReadingOf(entry.Node).Err)
	return a
}

func (s *feeds) firstAmbiguous() *model.Entry {
	for _, problem := range s.doc.Checked().Problems {
		if problem.Entry != nil && s.ambiguityOf(problem.Entry) != nil {
			return problem.Entry
		}
	}
	return nil
}

func (s *feeds) feedNotesSection(entry *model.Entry, _ string) host.FormSection {
	if entry == nil || entry.Node.Feed == nil {
		return host.FormSection{}
	}
	notes, ambiguity := s.doc.Feeds.ReadingOf(entry.Node).Notes, s.ambiguityOf(entry)
	if len(notes) == 0 && ambiguity == nil {
		return host.FormSection{}
	}
	return host.FormSection{Key: fmt.Sprint(notes, ambiguity), Build: func(f *host.Form) []fyne.CanvasObject {
		if ambiguity == nil {
			return noteLabels(notes, entry.Node.Feed.Path)
		}
		return []fyne.CanvasObject{
			container.NewHBox(f.Button(settleText, func() { dialogs.AskAboutSaved(s, f.Entry.Scope.Place, ambiguity, nil) })),
		}
	}}
}

// noteLabels shows the notes on the file at path, where that has been named already.
func noteLabels(notes []string, path string) (labels []fyne.CanvasObject) {
	for _, note := range notes {
		labels = append(labels, ui.NewMuted(strings.TrimPrefix(note, path+": ")).Wrapped())
	}
	return labels
}

const fillText = "Fill inputs at random"

func (s *feeds) feedSection(f *host.Form) []fyne.CanvasObject {
	if f.Entry.Node.Feed == nil {
		return []fyne.CanvasObject{container.NewHBox(f.Button(feedText, func() { s.askFeedFile(f.Entry) }))}
	}
	about := ui.NewLabel("").Wrapped()
	allow := f.Button("Allow", func() {
		s.doc.Feeds.Allow(f.Entry.Node.Feed.Path)
		s.doc.Recheck()
	})
	rows := f.Button("Change…", func() { s.askFeed(f.Entry, *f.Entry.Node.Feed) })
	buttons := container.NewHBox(allow, rows,
		f.Button("Other file…", func() { s.askFeedFile(f.Entry) }),
		f.Button("Remove", func() { f.Edit("remove the feed", func(n *model.Node) { n.Feed = nil }) }),
	)
	f.OnUpdate(func(entry *model.Entry) {
		about.SetText(dialogs.DescribeFeed(entry.Node.Feed))
		allowed := s.doc.Feeds.Permit(s.doc.Current().Dir, entry.Node.Feed.Path) == nil
		allow.Hidden, rows.Hidden = allowed, !allowed
		buttons.Refresh()
	})
	return []fyne.CanvasObject{ui.Inset(0, 4, container.NewVBox(ui.NewMuted("fed from"), about)), buttons}
}

// dropData feeds the variable under the pointer, or else a new one there.
func (s *feeds) dropData(at fyne.Position, path string) {
	world, inside := s.view.Canvas.WorldAt(at)
	if !inside {
		world = s.view.Canvas.Centre()
	}
	entry := s.doc.Scope().Resolve(s.view.Scene().Hit(world, s.view.Canvas.Viewport().Zoom).Node)
	if entry == nil || !entry.Node.Feedable() {
		edits.AddNode(s, "variable", world, model.Ref{}, 0)
		entry = s.view.Selected()
	}
	s.askFeed(entry, model.Feed{Path: path})
}

// Package host is all that a feature sees of the window, and the Feature in which it says what it adds.
//
// A feature is a package under app/internal/feature with a function of the type NewFeature, which package app lists.
// Features do not import one another. What two of them need lies in a controller or a shared package, or is a hook of Feature.
package host

import (
	"fyne.io/fyne/v2"

	"github.com/gradwire/gradwire/app/internal/document"
	"github.com/gradwire/gradwire/app/internal/prefs"
	"github.com/gradwire/gradwire/app/internal/run"
	"github.com/gradwire/gradwire/app/internal/view"
	"github.com/gradwire/gradwire/model"
)

// Host is one tab, as its features see it. It belongs to the UI thread.
type Host interface {
	Document() *document.Controller
	Run() *run.Controller
	View() *view.View
	Shell() Shell
	// Window is where dialogs show, and what gives a widget the keyboard.
	Window() fyne.Canvas

	// Tell and Complain write in the status bar. Report complains if there is an error, and returns whether there is.
	Tell(format string, args ...any)
	Complain(error)
	Report(error) bool
	// Alert shows what the user must not miss.
	Alert(title, message string)
	// Guarded returns do for a button, as ui.Guarded says.
	Guarded(do func()) func()
	// Background runs work off the UI thread, and then what it returns back on it.
	Background(work func() (done func()))

	// Refresh brings everything on screen up to date. RefreshIndicators does so for the tab's title and the corner of the status bar.
	Refresh()
	RefreshControls()
	RefreshIndicators()

	// SelectPage brings the page with that title to the front of its panel. ShowPage also shows
	// the panel if it was hidden, and FocusPage then gives the page's first field the keyboard.
	SelectPage(title string)
	ShowPage(title string)
	FocusPage(title string)

	// PaletteSources and Problems gather what all the features give by the fields of those names.
	PaletteSources() []PaletteSource
	Problems() []Problem
}

// The titles of the pages that several features lead to.
const (
	PalettePage = "Palette"
	NodePage    = "Node"
	ValuePage   = "Value"
)

// Shell is what the tabs share.
type Shell interface {
	Prefs() prefs.Prefs
	// ChangePrefs changes the preferences. They hold for this run even if they cannot be written.
	ChangePrefs(change func(*prefs.Prefs))
	Tabs() []Host
	// Front returns the tab in front, and Activate brings one there. Nil stands for the start page.
	Front() Host
	Activate(Host)
	// OpenTab opens a document that has no file, under a name that begins with stem.
	OpenTab(doc *model.Document, stem string) Host
}

package host

import (
	"slices"

	"fyne.io/fyne/v2"

	"github.com/gradwire/gradwire/app/internal/document"
	"github.com/gradwire/gradwire/app/internal/ui"
	"github.com/gradwire/gradwire/app/internal/view"
	"github.com/gradwire/gradwire/internal/draw/diagram"
	"github.com/gradwire/gradwire/internal/draw/render"
	"github.com/gradwire/gradwire/model"
	"github.com/gradwire/gradwire/ops"
)

// NewFeature makes a feature for one tab. That has no document yet, so only the functions in the result may look at one.
type NewFeature func(Host) Feature

// Feature is what one part of the product adds to a tab. Any field may be left out. A feature keeps
// its state in what its functions close over, and sets the callbacks of the canvas that it answers.
type Feature struct {
	// Menus with the same title are joined, with a line between them.
	Menus []Menu
	// Buttons stand together in the toolbar, and Trailing at its right end.
	Buttons  []fyne.CanvasObject
	Trailing fyne.CanvasObject
	Offers   []Offer
	// Pages are for the bottom panel, and Footer lies under them whichever is in front. SidePages follow the Node page.
	Pages, SidePages []Page
	Footer           fyne.CanvasObject
	PaletteSources   []PaletteSource

	// Observer has the hooks for what happens to the document.
	document.Observer
	// Refresh is called whenever the screen is brought up to date. RefreshButtons is also called when only the run's state has changed.
	Refresh, RefreshButtons func()
	// Selected is called when the selection has changed, before the canvas and the panels show it.
	Selected func()
	// Tick is called every second.
	Tick func()
	// AskToClose calls then once the feature has nothing to lose by the closing of the tab.
	AskToClose func(then func())
	// Dropped gets a file, other than a graph, that was dropped on the window.
	Dropped func(at fyne.Position, path string)

	// Decorate is called for each new scene, so it must be quick. After a change to what it shows, call the view's Redraw.
	Decorate func(*view.Marks)
	// Tip gives the tooltip for something on the canvas, or nothing.
	Tip func(over render.Hit) string
	// NodeMenu gives entries for the context menu of a box. entry is its node, or a folded group's result.
	NodeMenu func(box *diagram.Box, entry *model.Entry) []Action
	// CanvasMenu gives entries for the context menu of a frame or a note, or with an empty id of the canvas.
	CanvasMenu func(id string, world render.Point, window fyne.Position) []Action
	// FormSection gives a part of the Node page, or the zero section. entry is the selected node, if there is one,
	// and group is the path of the selected group, folded or not, or empty. It is called at each refresh.
	FormSection func(entry *model.Entry, group string) FormSection
	// Status gives a part of the status bar, and Indicator a part of its right end. Either may be empty.
	Status    func() (text string, failed bool)
	Indicator func() string
	// Problems gives those that the document's check does not know of.
	Problems func() []Problem
}

// Offer is a button over the canvas that shows only while it applies. There is room for the first that does.
type Offer struct {
	Text    string
	Applies func() bool
	Do      func()
	// Minor puts it after the offers that are not, whatever the order of the features.
	Minor bool
}

// Page is one tab of the bottom or the side panel.
type Page struct {
	Title string
	// Content may serve several pages.
	Content fyne.CanvasObject
	// Refresh is called only while the page is in front.
	Refresh func()
	// Count, if set, gives a number to follow the title. It is called for hidden pages too, so it must be quick.
	Count func() int
	// Until the user has chosen a height for the bottom panel, it has Height, or room for a table of so many Rows, or else the usual.
	// AboveFooters adds the height of the footers to that of the rows.
	Height       float32
	Rows         func() int
	AboveFooters bool
}

// PaletteSource is some of the palette's entries.
type PaletteSource struct {
	Items []ui.Item
	// Collapsed lists the families that start closed.
	Collapsed []string
	// Outline, if set, gives the box that is dragged for an item.
	Outline func(item ui.Item) render.Node
	// Add puts an item on the canvas, wired to from unless that is zero. Takes and AddOnWire are for items that take a value.
	Add       func(item ui.Item, at render.Point, from model.Ref)
	Takes     func(item ui.Item, value ops.Type) bool
	AddOnWire func(item ui.Item, at render.Point, wire render.Wire)
	// Ops marks the source of the ops, which alone may be added inside a body.
	Ops bool
}

// Owns reports whether an item is one of the source's.
func (s PaletteSource) Owns(item ui.Item) bool {
	return slices.ContainsFunc(s.Items, func(own ui.Item) bool { return own.Name == item.Name && own.Family == item.Family })
}

// Problem is a row of the Problems page. One that has no Entry has a Title, and Open to answer a click on it.
type Problem struct {
	Entry          *model.Entry
	Title, Message string
	Open           func()
}

// NodeColumn is the usual first column of a NodeList.
var NodeColumn = ui.Column{Title: "node", Width: 170}

// NodeList is a table for a page, in which a click on a row leads to its node.
type NodeList struct {
	*ui.RowList
	rows []NodeRow
	// OnNode answers a click on a row, and onNoNode one on a row that has no node.
	OnNode   func(*model.Entry)
	OnNoNode func(NodeRow)
}

// NodeRow is a row and its node, which may be nil.
type NodeRow struct {
	Entry *model.Entry
	ui.Row
}

// NewNodeList returns a list that shows the text empty while it has no rows.
func NewNodeList(h Host, empty string, columns ...ui.Column) *NodeList {
	l := &NodeList{RowList: ui.NewRowList(empty, columns...), OnNode: h.View().GoTo}
	l.OnTapped = func(row int) {
		if entry := l.rows[row].Entry; entry != nil {
			l.OnNode(entry)
		} else if l.OnNoNode != nil {
			l.OnNoNode(l.rows[row])
		}
	}
	return l
}

// SetNodes replaces the rows.
func (l *NodeList) SetNodes(rows []NodeRow) {
	plain := make([]ui.Row, len(rows))
	for i, row := range rows {
		plain[i] = row.Row
	}
	l.rows = rows
	l.SetRows(plain)
}

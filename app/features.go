package app

import (
	"fyne.io/fyne/v2"

	"github.com/gradwire/gradwire/app/internal/panics"
	"github.com/gradwire/gradwire/app/internal/ui"
	"github.com/gradwire/gradwire/internal/draw/diagram"
	"github.com/gradwire/gradwire/internal/draw/render"
	"github.com/gradwire/gradwire/model"
	"github.com/gradwire/gradwire/ops"
)

// newFeatures makes the features of one document, each from a file of its own. Their
// order here is that of the toolbar's buttons, the bottom panel's pages, the palette's
// families, and the parts of a menu.
func newFeatures(e *editor) []feature {
	return []feature{
		fileFeature(e),
		editFeature(e),
		liveFeature(e),
		problemsFeature(e),
		runFeature(e),
		graphFeature(e),
		tablesFeature(e),
		fixFeature(e),
		profileFeature(e),
		breakpointsFeature(e),
		watchesFeature(e),
		causeFeature(e),
		compareFeature(e),
		trainingFeature(e),
		layersFeature(e),
		opsFeature(e),
		viewFeature(e),
		findFeature(e),
		sideFeature(e),
		cleanFeature(e),
		helpFeature(e),
	}
}

// featureState is part of editor. A feature keeps its state for one document in what
// its functions close over, and puts a pointer here only if other files need it.
type featureState struct {
	live *liveValues
	side *sidePanel

	debug    debugState
	training *training
	finder   *finder
	fixes    *fixer
}

// feature is what one part of the product adds to a document's editor. Any field may be left out.
// It is made before the editor has a document, so only its functions may look at one.
type feature struct {
	// menus with the same title are joined, with a line between them.
	menus []menu
	// buttons stand together in the toolbar. refreshButtons is also called when only the run's state has changed.
	buttons        []fyne.CanvasObject
	refreshButtons func()
	offers         []offer
	pages          []page
	palette        []paletteSource
	// footer lies under the bottom panel's pages, whichever is in front.
	footer fyne.CanvasObject

	// changed is called once the editor has checked another document: the first, or after an edit, undo or reload.
	changed func()
	// refresh is called whenever the editor brings the screen up to date, after any changed.
	refresh func()
	// closing is called once, when the tab or the window closes.
	closing func()
	// selected is called when the selection has changed, before the canvas and the panels show it.
	selected func()

	// decorate is called for each new scene, so it must be quick. After a change to what it shows, call redraw.
	decorate func(b *sceneBuilder)
	// nodeMenu gives entries for the context menu of a box. entry is its node, or a folded group's result.
	nodeMenu func(box *diagram.Box, entry *model.Entry) []action
	// formSection gives a part of the Node panel, or the zero section. entry is the selected node, if there is one,
	// and group is the path of the selected group, folded or not, or empty. It is called at each refresh.
	formSection func(entry *model.Entry, group string) formSection
	// amend returns doc, or doc with more changes that belong to the same undo step. It is called
	// for each edit that may change results, while e.doc and e.checked are still those from before.
	amend func(doc *model.Document) *model.Document
}

// formSection is a feature's part of the Node panel.
type formSection struct {
	// key differs whenever other widgets are needed. build is called only then, and when the selection changes.
	key string
	// build may use f.field and f.button, and append to f.updates what must follow later edits.
	build func(f *nodeForm) []fyne.CanvasObject
	// whole says that the section describes the selected box, and stands in place of its result's op and attributes.
	whole bool
}

// offer is a button over the canvas that shows only while it applies. There is room for the first that does.
type offer struct {
	text    string
	applies func() bool
	do      func()
}

// page is one tab of the bottom panel.
type page struct {
	title   string
	content fyne.CanvasObject
	// height is what the panel is given for this page, until the user has chosen one. Nil means the usual.
	height func() float32
	// refresh is called only while the page can be seen.
	refresh func()
	// count, if set, gives a number to follow the title. It is called for hidden pages too, so it must be quick.
	count func() int
}

// paletteSource is some of the palette's entries.
type paletteSource struct {
	items []ui.Item
	// collapsed lists the families that start closed.
	collapsed []string
	// add puts an item on the canvas. With none, the items are ops.
	add func(item ui.Item, at render.Point)
	// takes, addAfter and addOnWire are for items that take a value.
	takes     func(item ui.Item, value ops.Type) bool
	addAfter  func(item ui.Item, at render.Point, from model.Ref)
	addOnWire func(item ui.Item, at render.Point, wire render.Wire)
}

// notify calls one hook of every feature that has it. A panic in one does not keep it from the others.
func (e *editor) notify(hook func(feature) func()) {
	for _, f := range e.features {
		if do := hook(f); do != nil {
			panics.Guard(do)
		}
	}
}

func (e *editor) amended(doc *model.Document) *model.Document {
	for _, f := range e.features {
		if f.amend != nil {
			panics.Guard(func() { doc = f.amend(doc) })
		}
	}
	return doc
}

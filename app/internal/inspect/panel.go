// Package inspect shows a tensor: its statistics and histogram, and any slice
// of it as a table, a heat map, a grid of images or a plot.
//
// It reads the tensor through an api.Inspector, and asks only for what it draws.
// A run's values, and large scans of any, are read off the UI thread; results that
// arrive for a tensor no longer shown are dropped. The statistics cover the
// finite elements of the whole tensor, and indices are always those of the whole tensor.
package inspect

import (
	"math"
	"slices"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/widget"

	"github.com/gradwire/gradwire/app/internal/ui"
	"github.com/gradwire/gradwire/app/internal/ui/paint"
	"github.com/gradwire/gradwire/internal/debug/api"
)

var colors = paint.Colors

const (
	tableTab   = "Table"
	heatMapTab = "Heat map"
	imagesTab  = "Images"
	plotTab    = "Plot"
	passesTab  = "Passes"
	// loneTab stands for the first four when there is one element.
	loneTab = "Number"
)

// Actions is what the panel asks of its owner, about the value shown. An index is an element's, in the whole tensor.
type Actions struct {
	Save func(title string, value *Value)
	// Copy receives the slice as text, or why it is not copied.
	Copy      func(text string, elements int, err error)
	Pin       func(pinned bool)
	FindCause func(index []int)
	// Trace is answered by ShowTrace, and History by ShowPasses.
	Trace   func(index []int)
	History func()
	// Seek receives the Step of a pass that was clicked.
	Seek       func(step int)
	SetElement func(index []int, text string)
	Replace    func()
	// Dequantize asks for a quantised value as the numbers that it stands for, or as it is stored.
	Dequantize func(numbers bool)
}

// Facts is what the panel needs to know besides the tensor.
type Facts struct {
	Pinned, Editable, InLoop, HasInputs bool
	// Partner is the value's gradient or, if IsGradient, the value that this is the gradient of. It may be nil.
	Partner    *Value
	IsGradient bool
	// Scale words how the value is quantised, or is empty. Dequantized says that it is given as the numbers that it stands for.
	Scale       string
	Dequantized bool
}

// Panel is the Value panel. It has its own margins, and belongs to the UI thread.
type Panel struct {
	widget.BaseWidget
	actions                    Actions
	title, device, placeholder string
	value                      *Value
	facts                      Facts
	view                       *view
	summary                    job[api.Statistics]
	losses                     job[api.Answer]
	search                     job[api.Element]
	sliceProblem               string

	slice *ui.Entry
	// tabs has the titles. wanted is the one last chosen, which comes back when a value has it again.
	tabs    *ui.Tabs
	titles  []string
	wanted  string
	table   *table
	heatMap *heatMap
	images  *images
	plot    *plot
	passes  *passes
	inputs  *traceList

	// chosen is the position of the element selected, or -1. cell edits the one at editing.
	chosen  int
	cell    *ui.Entry
	editing []int

	pin, reading                           *ui.Segments
	save, copy, replace, next, cause, from *ui.Button
}

// NewPanel returns a panel that shows placeholder.
func NewPanel(placeholder string, actions Actions) *Panel {
	p := &Panel{placeholder: placeholder, actions: actions, chosen: -1}
	p.ExtendBaseWidget(p)
	p.table = newTable(p.pointed, p.elementsRead)
	p.heatMap, p.images, p.plot = newHeatMap(p.pointed), newImages(p.pointed), newPlot(p.pointed)
	p.passes, p.inputs = newPasses(p.Refresh, actions.Seek), newTraceList(p.Refresh)
	p.slice = ui.NewEntry("", func(string) { p.applySlice() })
	p.cell = ui.NewEntry("", func(text string) { actions.SetElement(p.editing, text) })
	p.slice.TextStyle.Monospace, p.cell.TextStyle.Monospace = true, true
	p.pin = ui.NewSwitch("Watch", actions.Pin)
	p.reading = ui.NewSegments(func(index int) { actions.Dequantize(index == 1) }, readings...)
	p.save = ui.NewLink("Save as…", func() { actions.Save(p.title, p.value) })
	p.copy = ui.NewLink("Copy", p.copySlice).WithTip("Copy the slice, with tabs between its columns")
	p.replace = ui.NewLink("Replace…", actions.Replace).WithTip("Give the run another value here, from text or a file")
	p.next = ui.NewLink("Next", p.nextFault).WithTip("Go to the next NaN or infinity")
	p.cause = ui.NewLink("", func() { actions.FindCause(p.chosenFault()) })
	p.from = ui.NewLink("Where does this element come from?", p.trace)
	return p
}

// Value returns the tensor shown, or nil.
func (p *Panel) Value() *Value { return p.value }

// SetValue shows value, which is not nil, and the name of the device that holds
// it. While the title stays the same, so do the slice, the scroll position and the element selected.
func (p *Panel) SetValue(title string, value *Value, device string, facts Facts) {
	value, facts.Partner = value.or(p.value), facts.Partner.or(p.facts.Partner)
	if facts.Partner != nil && !facts.Partner.Shape().Equal(value.Shape()) {
		facts.Partner = nil
	}
	same, known := title == p.title && value == p.value, p.facts
	p.facts, p.device, p.table.partner, p.table.isGradient = facts, device, facts.Partner, facts.IsGradient
	p.pin.SetOn(facts.Pinned)
	p.reading.Select(map[bool]int{true: 1}[facts.Dequantized])
	if same {
		if facts != known {
			p.table.show(p.table.view, p.summary.result)
			p.offerTabs()
			p.refreshDisplay()
		}
		return
	}
	if title != p.title {
		p.slice.SetText("")
		p.showView(nil)
	}
	p.title, p.value = title, value
	p.slice.SetPlaceHolder(wholeSliceText(len(value.Shape())))
	p.passes.forget()
	p.summary.clear()
	p.losses.clear()
	if p.summary.result = value.statistics; value.statistics == nil {
		take := func(answer api.Answer) *api.Statistics { return answer.Statistics }
		p.summary.ask(value, value.Len(), api.Query{StatisticsUpTo: math.MaxInt}, take, func() {
			p.table.show(p.table.view, p.summary.result)
			p.askLosses()
			p.Refresh()
		})
	}
	p.askLosses()
	p.applySlice()
}

// Clear lets go of the tensor and shows placeholder in its place.
func (p *Panel) Clear(placeholder string) {
	p.placeholder, p.value, p.view, p.facts, p.table.partner = placeholder, nil, nil, Facts{}, nil
	p.summary.clear()
	p.losses.clear()
	p.showView(nil)
	p.refreshDisplay()
}

// CreateRenderer implements fyne.Widget.
func (p *Panel) CreateRenderer() fyne.WidgetRenderer {
	return paint.NewRenderer(p, p.draw, func() fyne.Size { return fyne.NewSize(280, 300) })
}

// applySlice shows the whole tensor if the slice is wrong for it.
func (p *Panel) applySlice() {
	if p.value == nil {
		return
	}
	var err error
	p.sliceProblem = ""
	if p.view, err = parseSlice(p.value, p.slice.Text()); err != nil {
		p.view, p.sliceProblem = wholeView(p.value), err.Error()
	}
	p.offerTabs()
	if p.view.Len() == 0 {
		p.showView(nil)
	} else {
		p.showView(p.view)
	}
	p.refreshDisplay()
}

func (p *Panel) showView(v *view) {
	p.search.clear()
	p.table.show(v, p.summary.result)
	p.heatMap.show(v)
	p.images.show(v)
	p.plot.show(v)
	if v != nil && v.value.Len() == 1 {
		p.choose(0)
	} else {
		p.choose(p.table.pinned)
	}
}

func (p *Panel) offerTabs() {
	titles := []string{tableTab, heatMapTab, plotTab}
	if p.value.Len() <= 1 {
		titles = []string{loneTab}
	} else if p.value.isText() {
		titles = []string{tableTab}
	} else if hasImages(p.view) {
		titles = slices.Insert(titles, 2, imagesTab)
	}
	if p.facts.InLoop && p.value.Len() > 0 && !p.value.isText() {
		titles = append(titles, passesTab)
	}
	if slices.Equal(titles, p.titles) {
		return
	}
	p.titles, p.tabs = titles, ui.NewTabs(titles...)
	p.tabs.Gap = 14
	p.tabs.Select(slices.Index(titles, p.wanted))
	p.tabs.OnSelected = func(index int) {
		p.wanted = titles[index]
		p.refreshDisplay()
	}
}

func (p *Panel) tab() string {
	if p.tabs == nil {
		return tableTab
	}
	return p.titles[p.tabs.Selected()]
}

// refreshDisplay redraws only the display on screen, since drawing one starts its scan.
func (p *Panel) refreshDisplay() {
	if p.value != nil && p.tab() == passesTab && !p.passes.asked {
		p.passes.asked = true
		p.actions.History()
	}
	p.Refresh()
	shown, _ := p.shown()
	shown.Refresh()
}

func (p *Panel) shown() (fyne.CanvasObject, *display) {
	switch p.tab() {
	case heatMapTab:
		return p.heatMap, &p.heatMap.display
	case imagesTab:
		return p.images, &p.images.display
	case plotTab:
		return p.plot, &p.plot.display
	case passesTab:
		return p.passes, &p.table.display
	}
	return p.table, &p.table.display
}

package app

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/test"

	"github.com/gradwire/gradwire/app/internal/document"
	"github.com/gradwire/gradwire/app/internal/help"
	"github.com/gradwire/gradwire/app/internal/host"
	"github.com/gradwire/gradwire/app/internal/shell"
	"github.com/gradwire/gradwire/app/internal/ui"
	"github.com/gradwire/gradwire/assets"
	"github.com/gradwire/gradwire/internal/draw/render"
	"github.com/gradwire/gradwire/internal/draw/theme"
	"github.com/gradwire/gradwire/model"
	"github.com/gradwire/gradwire/ops"
)

const twoNodes = `"nodes": [{"id": "x", "op": "constant", "value": [1, 2]}, {"id": "y", "op": "neg", "inputs": ["x"]}]`

func (r *rig) wantTabs(want ...string) {
	r.t.Helper()
	var titles []string
	for _, e := range r.shell.Tabs() {
		titles = append(titles, e.Document().Title())
	}
	if !slices.Equal(titles, want) {
		r.t.Fatalf("the tabs are %q, want %q", titles, want)
	}
}

func (r *rig) addConstant() { r.addNode("constant", render.Point{}, model.Ref{}) }

func TestEachTabHasItsOwnHistoryViewSelectionAndRun(t *testing.T) {
	r := newRig(t, twoNodes)
	first := r.tab
	r.view.Canvas.OnBreakpoint("y")
	r.runToEnd()
	r.view.Choose("x")
	view := r.view.Canvas.Viewport()

	r.press("+")
	r.addConstant()
	r.wantTabs("graph.json •", "graph-2.json •")
	r.pickFromMenu("Undo")
	r.pickFromMenu("Undo")
	r.wantShown("Nothing to undo")

	r.press("graph.json")
	if r.tab != first || !r.run.Paused() || r.view.Canvas.Viewport() != view || !slices.Equal(r.view.Selection(), []string{"x"}) {
		t.Fatalf("the first tab came back as %s with %v selected", r.run.Summary(), r.view.Selection())
	}
	r.window.Canvas().Focused().TypedKey(&fyne.KeyEvent{Name: fyne.KeyDelete})
	if len(first.Document().Current().Nodes) != 1 {
		t.Error("a key did not go to the tab in front")
	}
	r.pickFromMenu("Next tab")
	if r.window.Title() != "graph-2.json — Gradwire" {
		t.Errorf("the title is %q", r.window.Title())
	}
	r.open(first.Document().Path())
	r.settle()
	if r.wantTabs("graph.json •", "graph-2.json"); r.tab != first {
		t.Error("opening a file again did not go to its tab")
	}
}

func TestClosingAsksAboutUnsavedChanges(t *testing.T) {
	r := newRig(t, twoNodes)
	path, closed := r.doc.Path(), false
	r.window.SetOnClosed(func() { closed = true })
	r.addConstant()
	r.press("×")
	r.press("Cancel")
	r.press("+")
	r.addConstant()

	r.pickFromMenu("Quit")
	r.wantShown("graph.json has changes")
	r.press("Save")
	r.wantShown("graph-2.json has changes")
	r.press("Cancel")
	r.wantTabs("graph.json", "graph-2.json •")
	if doc, err := model.Open(path); closed || err != nil || len(doc.Nodes) != 3 {
		t.Fatalf("closed: %v, saved: %v", closed, err)
	}

	r.pickFromMenu("Close tab")
	r.press("Discard")
	r.wantTabs("graph.json")
	r.pickFromMenu("Close tab")
	r.wantShown("Recent files")
}

func TestTheStartPageOpensExamplesAndRecentFiles(t *testing.T) {
	r := newRig(t, twoNodes)
	path := r.doc.Path()
	r.pickFromMenu("Close tab")
	for _, example := range assets.ListExamples() {
		r.find(example.Title)
	}
	r.press("Linear classifier")
	r.wantShown("Ran 8 steps")

	r = newEmptyRig(t, r.folders)
	r.shell.Activate(nil)
	r.press("graph.json")
	r.wantTabs("graph.json")
	r.pickFromMenu("Close tab")
	if err := os.Remove(path); err != nil {
		t.Fatal(err)
	}
	r.press("graph.json")
	r.wantShown("The file cannot be opened")
	r.pressEnter()
	r.wantShown("None yet.")
}

func TestTheCommandPaletteListsEveryActionWithItsKey(t *testing.T) {
	r := newRig(t, twoNodes)
	keys := map[host.Key]string{}
	for _, a := range r.keyedActions() {
		if other, taken := keys[a.Key]; taken {
			t.Errorf("%s is the key of %q and of %q", a.Key, other, a.Label)
		}
		keys[a.Key] = a.Label
	}
	for query, want := range map[string]string{"step out": "Shift+F11", "save as": "Ctrl+Shift+S", "newton": "Examples: Newton's method"} {
		r.pickFromMenu(commandsText)
		test.Type(r.window.Canvas().Focused(), query)
		r.find(want)
		r.closeDialogs()
	}
	r.pickFromMenu(commandsText)
	test.Type(r.window.Canvas().Focused(), "run or")
	r.pressEnter()
	r.wantShown("Ran 2 steps")
}

func TestTooltips(t *testing.T) {
	r := newRig(t, twoNodes)
	def, _ := ops.Lookup("variable")
	for text, tip := range map[string]string{
		"↓ Into": "Step into  (F11)", "constant": "A fixed value.", "variable": "Also known as " + def.Aliases[0],
	} {
		test.MoveMouse(r.window.Canvas(), r.find(text))
		r.settle()
		if shown := textsIn(test.WidgetRenderer(tipsOf(r.shell)).Objects()[2], fyne.Position{}); !(screen{Texts: shown}).shows(tip) {
			t.Errorf("over %q the tip is %v", text, shown)
		}
	}
	r.showTip(fyne.NewPos(400, 300), "from the canvas")
	r.settle()
	r.find("from the canvas")
	r.showTip(fyne.NewPos(400, 300), "too late")
	r.showTip(fyne.Position{}, "")
	if r.settle(); observe(r.tab).shows("too late") || observe(r.tab).shows("from the canvas") {
		t.Error("a tip outlived the pointer's leaving")
	}
}

func TestEveryOpHasHelp(t *testing.T) {
	r := newRig(t, twoNodes)
	r.view.Choose("y")
	r.pickFromMenu("Help for the selected node's op")
	r.wantShown("neg  ·  Maths")
	for _, def := range ops.Defs() {
		r.closeDialogs()
		help.ShowOp(r.window.Canvas(), def.Name)
		seen, names := observe(r.tab), slices.Clone(def.Aliases)
		for _, port := range def.Inputs {
			names = append(names, port.Name)
		}
		for _, attr := range def.Attrs {
			names = append(names, attr.Name)
		}
		for _, name := range names {
			if !seen.shows(name) {
				t.Errorf("the help for %s lacks %q", def.Name, name)
			}
		}
	}
}

func TestThemeAndPanelsAreRemembered(t *testing.T) {
	r := newRig(t, twoNodes)
	path := r.doc.Path()
	r.press("+")
	r.pickFromMenu("Light")
	edge := r.view.Canvas.WindowAt(r.view.Canvas.Viewport().Origin)
	test.Drag(r.window.Canvas(), edge.AddXY(1, 50), 60, 0)
	r.pickFromMenu("Show or hide the side panel")
	r.window.Resize(fyne.NewSize(1400, 800))
	r.tick()

	check := func() {
		t.Helper()
		shot := r.window.Canvas().Capture()
		for name, want := range map[[2]int]any{{1390, 130}: theme.Light.Canvas, {4, 400}: theme.Light.Panel} {
			if got := shot.At(name[0], name[1]); got != want && got != theme.Light.Grid {
				t.Errorf("the pixel at %v is %v, want %v", name, got, want)
			}
		}
		if width := r.palette().Size().Width; width != 260 || r.panel("side").Visible() {
			t.Errorf("the palette is %v wide, and the side panel shows: %v", width, r.panel("side").Visible())
		}
	}
	r.press("graph.json")
	check()
	r = newEmptyRig(t, r.folders)
	r.open(path)
	r.settle()
	check()

	r.view.Choose("x")
	r.pickFromMenu("Rename")
	r.pickFromMenu("As the system")
	if !r.panel("side").Visible() || !ui.Colors.IsDark() {
		t.Error("renaming did not bring back its panel, or the theme stayed light")
	}
}

func TestPreferencesThatCannotBeWrittenHoldForTheRun(t *testing.T) {
	r := newEmptyRig(t, shell.Folders{Settings: filepath.Join(writeFile(t, "file", ""), "settings"), State: t.TempDir()})
	r.do("New")
	r.pickFromMenu("Light")
	if r.wantShown("the preferences were not saved"); ui.Colors.IsDark() {
		t.Error("the theme did not change")
	}
}

func newRigWith(t *testing.T, feature host.Feature) *rig {
	t.Helper()
	r := newEmptyRig(t, tempFolders(t), func(host.Host) host.Feature { return feature })
	r.open(writeFile(t, "graph.json", graphText(twoNodes)))
	r.settle()
	return r
}

func TestFeaturesHearOfChangesAndOnlyTheVisiblePageWorks(t *testing.T) {
	var heard []string
	hear := func(what string) func() { return func() { heard = append(heard, what) } }
	want := func(events ...string) {
		t.Helper()
		if !slices.Equal(heard, events) {
			t.Errorf("heard %q, want %q", heard, events)
		}
		heard = nil
	}
	r := newRigWith(t, host.Feature{
		Observer: document.Observer{Changed: hear("changed"), Closing: hear("closing")}, Refresh: hear("refresh"),
	})
	heard = nil
	r.pages()[1].Refresh = hear("page")
	r.doc.Recheck()
	want("refresh")
	r.moveNodes([]string{"x"}, render.Point{X: 1})
	want("changed", "refresh")
	r.press(r.pages()[1].Title)
	want("page")
	r.pickFromMenu("Show or hide the bottom panel")
	r.doc.Undo()
	want("changed", "refresh")
	r.pickFromMenu("Close tab")
	want("closing")
}

func TestThePaletteTakesEntriesThatAreNotOps(t *testing.T) {
	item, added := ui.Item{Name: "dense", Family: "Plugins"}, 0
	source := host.PaletteSource{Items: []ui.Item{item}, Add: func(ui.Item, render.Point, model.Ref) { added++ }}
	r := newRigWith(t, host.Feature{PaletteSources: []host.PaletteSource{source}})
	r.palette().OnPicked(item)
	r.palette().OnDrop(item, r.view.Canvas.WindowAt(r.view.Canvas.Centre()))
	r.palette().OnDrop(item, fyne.Position{})
	r.palette().OnPicked(ui.Item{Name: "exp", Family: "Maths"})
	if added != 2 || len(r.doc.Current().Nodes) != 3 {
		t.Errorf("the source added %d, and there are %d nodes", added, len(r.doc.Current().Nodes))
	}
}

func TestTheWindowFitsASmallScreen(t *testing.T) {
	r := newRig(t, `"nodes": [{"id": "x", "op": "variable", "attrs": {"shape": [2, 3]}}]`)
	r.addLayerAfter("x", "dropout")
	r.find(fillText)
	r.find(inferenceText)
	r.window.Resize(fyne.NewSize(1024, 640))
	for _, p := range r.pages() {
		r.ShowPage(p.Title)
		if least := r.window.Content().MinSize(); least.Width > 1024 || least.Height > 600 {
			t.Errorf("with the %s page the window needs %v", p.Title, least)
		}
	}
	r.find("←")
	r.window.Resize(fyne.NewSize(1600, 900))
	r.find("← Back")
}

func TestTheExamplesFillTheStartPagesWidth(t *testing.T) {
	r := newEmptyRig(t, tempFolders(t))
	r.shell.Activate(nil)
	for _, width := range []float32{1024, 1440, 1600} {
		r.window.Resize(fyne.NewSize(width, 900))
		var right float32
		for _, card := range widgetsIn[*ui.Card](r.window.Content()) {
			right = max(right, fyne.CurrentApp().Driver().AbsolutePositionForObject(card).X+card.Size().Width)
		}
		if right > width || right < width-32 {
			t.Errorf("in a window %v wide the cards end at %v", width, right)
		}
	}
}

func TestGoingToAProblemComesNearEnoughToReadIt(t *testing.T) {
	r := newRig(t, `"nodes": [{"id": "x", "op": "neg"}]`).sized()
	for _, goThere := range []func(){func() { r.pickFromMenu("Go to the next problem") }, func() { r.press("x") }} {
		r.view.Choose()
		r.view.Canvas.SetViewport(render.Viewport{Zoom: 0.3})
		if goThere(); r.view.Canvas.Viewport().Zoom < 0.5 {
			t.Errorf("the view is %v, in which no message shows", r.view.Canvas.Viewport())
		}
	}
}

func TestARowThatIsCutShortHasATooltip(t *testing.T) {
	id := strings.Repeat("long", 10) + "End"
	r := newRig(t, `"nodes": [{"id": "`+id+`", "op": "variable"}]`)
	test.MoveMouse(r.window.Canvas(), r.find("message").AddXY(0, 26))
	r.settle()
	if shown := textsIn(test.WidgetRenderer(tipsOf(r.shell)).Objects()[2], fyne.Position{}); !(screen{Texts: shown}).shows(id) {
		t.Errorf("the tip is %v", shown)
	}
}

func TestTabsAreReordered(t *testing.T) {
	r := newRig(t, twoNodes).sized()
	r.pickFromMenu("New")
	r.pickFromMenu("New")
	r.pickFromMenu("Move the tab right")
	r.pickFromMenu("Move the tab left")
	r.wantTabs("graph.json", "graph-3.json", "graph-2.json")

	corner := fyne.CurrentApp().Driver().AbsolutePositionForObject(only[*ui.Strip](r.window.Content()))
	from := r.find("graph.json").Subtract(corner)
	for _, x := range []float32{5, 900} {
		only[*ui.Strip](r.window.Content()).Dragged(&fyne.DragEvent{
			PointEvent: fyne.PointEvent{Position: from.AddXY(x, 0)}, Dragged: fyne.NewDelta(5, 0),
		})
	}
	only[*ui.Strip](r.window.Content()).DragEnd()
	if r.wantTabs("graph-3.json", "graph-2.json", "graph.json"); r.shell.Front().Document().FileName() != "graph.json" {
		t.Errorf("%s is in front", r.shell.Front().Document().FileName())
	}
}

func TestTheBottomPanelFitsItsPageUntilTheUserSizesIt(t *testing.T) {
	r := newRig(t, twoNodes)
	heights := func() (problems, training float32) {
		r.press(trainingTab)
		training = r.panel("bottom").Size().Height
		r.press("Problems")
		return r.panel("bottom").Size().Height, training
	}
	if problems, training := heights(); problems >= 150 || training != trainingHeight {
		t.Errorf("it is %v high for problems, and %v for training", problems, training)
	}
	r.bottomSplit().OnResized(240)
	if problems, training := heights(); problems != 240 || training != 240 {
		t.Errorf("after a drag to 240 it is %v and %v high", problems, training)
	}
}

package app

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"fyne.io/fyne/v2"

	"github.com/gradwire/gradwire/app/internal/prefs"
	"github.com/gradwire/gradwire/internal/draw/render"
	"github.com/gradwire/gradwire/internal/graphfile"
	"github.com/gradwire/gradwire/internal/test/testgraph"
	"github.com/gradwire/gradwire/internal/test/xtest"
	"github.com/gradwire/gradwire/model"
)

const grouped = `"nodes": [
	{"id": "x", "op": "variable", "value": [[1, 2], [3, 4]]},
	{"id": "wide", "op": "repeat", "inputs": ["x"], "attrs": {"repetitions": [8, 8]}},
	{"id": "product", "op": "matmul", "inputs": ["wide", "wide"], "group": "net/dense"},
	{"id": "rise", "op": "exp", "inputs": ["product"], "group": "net"},
	{"id": "fall", "op": "neg", "inputs": ["rise"], "group": "net"},
	{"id": "total", "op": "sum", "inputs": ["fall"]}], "outputs": ["total"]`

// profileRig has profiled the grouped graph, in a panel with room for every row.
func profileRig(t *testing.T) *rig {
	r := newRig(t, grouped)
	r.window.Resize(fyne.NewSize(1600, 900))
	r.bottomSplit().SetPanel(480, false)
	r.press("◷ Profile")
	r.wantShown("A run takes")
	return r
}

func TestTheProfileLeadsToNodesOpsAndGroups(t *testing.T) {
	r := profileRig(t)
	r.press("calls")
	r.wantShown("calls▾")
	r.press("calls▾")
	r.wantShown("calls▴")
	r.press("fall")
	if got := r.view.Selected(); got == nil || got.Node.ID != "fall" {
		t.Errorf("a click on a row selected %v", got)
	}
	r.press("Groups")
	r.find("dense") // the only group starts open, and a click shuts it
	if r.press("net"); slices.ContainsFunc(observeWindow(r.shell).Texts, func(t shownText) bool { return t.Text == "dense" }) {
		t.Error("the group is still open")
	}
	if got := slices.Sorted(slices.Values(r.view.Selection())); !slices.Equal(got, []string{"fall", "product", "rise"}) {
		t.Errorf("a click on a group selected %v", got)
	}
	r.press("Timeline")
	r.wantShown("live memory, from ")
	r.press("Nodes")
	r.press("Optimised")
	r.wantShown("fused: ")
}

func TestHeatLastsUntilAnEditChangesTheWork(t *testing.T) {
	r := profileRig(t)
	hot := func() bool {
		return slices.ContainsFunc(r.view.Scene().Nodes(), func(n render.Node) bool { return n.Heat == 1 && n.Time != "" })
	}
	if r.moveNodes([]string{"wide"}, render.Point{X: 30}); !hot() {
		t.Error("no node is hot after a move")
	}
	if r.press("Heat"); hot() {
		t.Error("the overlay stays on")
	}
	r.press("Heat")
	r.view.Choose("x")
	r.typeInto(0, "input")
	if r.wantShown("Edited since"); hot() {
		t.Error("the overlay outlives an edit")
	}
	if r.doc.Undo(); !hot() {
		t.Error("the overlay does not come back with undo")
	}
}

func TestProfilingFillsInputsThatHaveNoData(t *testing.T) {
	r := newRig(t, `"nodes": [{"id": "x", "op": "variable", "attrs": {"shape": [3]}}, {"id": "wave", "op": "sin", "inputs": ["x"]}]`)
	r.press("◷ Profile")
	r.wantShown("on random inputs")
	r.wantShown("wave")
}

func TestTheProfileIsSaved(t *testing.T) {
	r := profileRig(t)
	for link, want := range map[string][2]string{
		"Trace": {"graph-trace.json", `"live memory"`}, "CSV": {"graph-profile.csv", "\nproduct,matmul,"},
		"pprof": {"graph.pb.gz", "\x1f\x8b"},
	} {
		r.press(link)
		r.pressEnter()
		if text, err := os.ReadFile(filepath.Join(filepath.Dir(r.doc.Path()), want[0])); !strings.Contains(string(text), want[1]) {
			t.Errorf("%s wrote %q, %v", link, text, err)
		}
	}
}

func TestPictureFromAProfile(t *testing.T) {
	onlyForPictures(t)
	_, scores := testgraph.ResNet50()
	doc, err := model.FromGraph(scores)
	testgraph.Must(t, err)
	path := filepath.Join(t.TempDir(), "resnet50.onnx")
	_, err = graphfile.Write(doc.Check(model.Options{}), path, graphfile.Options{})
	testgraph.Must(t, err)

	// A higher panel has the timeline too.
	home := t.TempDir()
	testgraph.Must(t, prefs.Open(filepath.Join(home, ".config", "gradwire")).Change(func(p *prefs.Prefs) { p.Bottom.Size = 390 }))
	u := startUserWith(t, xtest.Options{Width: 1600, Height: 900, Home: home}, path)
	u.node("image")
	u.Key("F7")
	u.untilStatus("A run takes")
	u.untilShown("live memory, from ")
	u.clickAt(u.text("median▾").AddXY(-300, 19))
	u.until("the slowest node to be selected", func(s screen) bool { return len(s.Selected) > 0 })
	u.shoot("docs-profile")
}

package app

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/gradwire/gradwire/app/internal/host"
	"github.com/gradwire/gradwire/internal/test/testgraph"
	"github.com/gradwire/gradwire/model"
)

const (
	yearsTable = "2020,2021,2022\n1.5,2.5,3.5\n4.5,5.5,6.5\n"
	tableNodes = `"nodes": [
		{"id": "x", "op": "variable", "attrs": {"shape": ["batch", 3]}}, {"id": "y", "op": "variable", "attrs": {"shape": ["batch", 1]}},
		{"id": "w", "op": "variable", "attrs": {"trainable": true}, "value": [[0], [0], [0]]},
		{"id": "guess", "op": "matmul", "inputs": ["x", "w"]}, {"id": "loss", "op": "squaredError", "inputs": ["guess", "y"]}]`
)

// graphWithTables returns the path of a graph that has more members, and tables beside it.
func graphWithTables(t *testing.T, members string) string {
	path := writeFile(t, "graph.json", graphText(tableNodes+members))
	for name, text := range map[string]string{"years.csv": yearsTable, "two.csv": "y\n1\n2\n", "numbered.csv": "0\n1\n2\n"} {
		testgraph.Must(t, os.WriteFile(filepath.Join(filepath.Dir(path), name), []byte(text), 0o600))
	}
	return path
}

func rigWithTables(t *testing.T, members string) *rig {
	r := newEmptyRig(t, tempFolders(t))
	r.open(graphWithTables(t, members))
	r.settle()
	return r.sized()
}

func (r *rig) wantNote(part string) {
	r.t.Helper()
	for _, row := range r.noteRows() {
		if strings.Contains(row.Cells[1], part) {
			return
		}
	}
	r.t.Errorf("%q is not among the notes %v", part, r.noteRows())
}

func (r *rig) wantYearsSkipped() {
	r.t.Helper()
	r.runToEnd()
	if got := r.valueOf("x"); got != "f32[2,3] [1.5 2.5 3.5 4.5 5.5 6.5]" {
		r.t.Errorf("x is %s", got)
	}
	r.wantNote("years.csv: skipped the header")
}

func TestAnAmbiguousSavedFeedIsAskedAbout(t *testing.T) {
	r := rigWithTables(t, `, "feeds": {"x": {"path": "years.csv"}}`)
	if len(r.doc.Checked().Problems) != 1 || len(r.doc.Checked().Feeds) > 0 {
		t.Fatalf("the problems are %v", r.doc.Checked().Problems)
	}
	r.view.Choose("x")
	r.SelectPage(host.NodePage)
	r.press(settleText)
	r.press("Read it as a header")
	r.askFeed(r.doc.Scope().Resolve("y"), model.Feed{Path: filepath.Join(r.doc.Current().Dir, "numbered.csv")})
	r.settle()
	r.press("Feed") // x's length has settled it
	r.wantYearsSkipped()
	if text := string(r.doc.Current().Encode()); strings.Count(text, `"header": "yes"`) != 2 {
		t.Errorf("the graph is\n%s", text)
	}
}

func TestOtherDataSettlesASavedFeed(t *testing.T) {
	rigWithTables(t, `, "feeds": {"x": {"path": "years.csv"}, "y": {"path": "two.csv"}}`).wantYearsSkipped()
}

func TestFeedingAnAmbiguousTableAsksFirst(t *testing.T) {
	r := rigWithTables(t, "")
	r.askFeed(r.doc.Scope().Resolve("x"), model.Feed{Path: filepath.Join(r.doc.Current().Dir, "years.csv")})
	r.settle()
	r.press("Read it as a row of data")
	r.wantShown("f64[3,3]")
	r.press("no")
	r.press("yes")
	r.wantShown("f64[2,3]")
	r.press("Feed")
	if got := r.doc.Scope().Resolve("x").Node.Feed.Table; got != (model.TableFeed{Header: "yes"}) {
		t.Errorf("the feed holds %+v", got)
	}
}

func TestTrainingAsksAboutAnAmbiguousTable(t *testing.T) {
	r := rigWithTables(t, `, "training": {"steps": 2, "data": {"x": {"path": "years.csv"}, "y": {"path": "numbered.csv"}}}`)
	r.pickFromMenu("Choose the training data…")
	r.press(trainText)
	r.press("Read it as a header")
	if r.training().trouble != nil || r.training().report.Step != 2 {
		t.Fatalf("after step %d: %v", r.training().report.Step, r.training().trouble)
	}
	r.wantNote("numbered.csv: skipped the header")
}

func TestBindingAnAmbiguousTableAsksOnce(t *testing.T) {
	r := rigWithTables(t, "")
	for _, name := range []string{"years.csv", "numbered.csv"} {
		r.pickFromMenu("Choose the training data…")
		r.press("Choose a training file…")
		r.answerChooser(filepath.Join(r.doc.Current().Dir, name))
		if r.press("Bind"); name == "years.csv" {
			r.press("Read it as a header")
		}
	}
	r.wantYearsSkipped()
}

func TestTableFromAQuestion(t *testing.T) {
	u := startUser(t, 1280, 800, graphWithTables(t, `, "feeds": {"x": {"path": "years.csv"}, "y": {"path": "numbered.csv"}}`))
	u.text(settleText)
	u.shoot("table-problem")
	u.press(settleText)
	u.text("Read it as a header")
	u.shoot("table-question")
	u.press("Read it as a header")
	u.untilType("y", "f32[2,1]")
	u.pick("x")
	u.shoot("table-notes")
	u.press("Change…")
	u.untilShown("f64[2,3]")
	u.shoot("table-dialog")
}

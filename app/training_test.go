package app

import (
	"bytes"
	"image/png"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/driver/desktop"
	"fyne.io/fyne/v2/test"

	"github.com/gradwire/gradwire/app/internal/chart"
	"github.com/gradwire/gradwire/app/internal/host"
	"github.com/gradwire/gradwire/app/internal/ondisk"
	"github.com/gradwire/gradwire/app/internal/ui"
	"github.com/gradwire/gradwire/internal/draw/render"
	"github.com/gradwire/gradwire/internal/edit"
	"github.com/gradwire/gradwire/model"
	"github.com/gradwire/gradwire/tensor"
)

// slope has the loss (w - 3)², so that plain descent at a rate of 0.25 halves what is left of the way at each step.
const slope = `"nodes": [
	{"id": "w", "op": "variable", "attrs": {"trainable": true}, "value": 1},
	{"id": "three", "op": "constant", "value": 3},
	{"id": "miss", "op": "sub", "inputs": ["w", "three"]},
	{"id": "loss", "op": "mul", "inputs": ["miss", "miss"]}],
	"training": {"lr": 0.25, "steps": 6}`

// newTrainingRig makes each interval one step, so that a test can come between any two.
func newTrainingRig(t *testing.T, nodes string) *rig {
	t.Helper()
	r := newRig(t, nodes)
	*private[time.Duration](r.doc.Training, "interval") = 0
	return r
}

func newExampleRig(t *testing.T, name string) *rig {
	t.Helper()
	r := newEmptyRig(t, tempFolders(t))
	r.openExample(name)
	r.settle()
	return r
}

// trainTo presses Train, and leaves training under way after that step.
func (r *rig) trainTo(step int) {
	r.t.Helper()
	test.TapCanvas(r.window.Canvas(), r.find(trainText))
	r.letTrainTo(step)
}

func (r *rig) letTrainTo(step int) {
	for r.training().report.Step < step {
		work := r.pending[0]
		r.pending = r.pending[1:]
		work()()
	}
}

func storedIn(t *testing.T, doc *model.Document, id string) []float64 {
	t.Helper()
	n := doc.Nodes[doc.Index(id)]
	dtype, _ := n.Declared()
	value, err := n.Value.Tensor(dtype)
	if err != nil {
		t.Fatal(err)
	}
	numbers := make([]float64, value.Len())
	for i := range numbers {
		numbers[i] = value.Float(i)
	}
	return numbers
}

func (r *rig) wantStored(id string, want float64) {
	r.t.Helper()
	if got := storedIn(r.t, r.doc.Current(), id)[0]; got != want {
		r.t.Fatalf("%s = %v, want %v", id, got, want)
	}
}

// typeBeside commits text in the field to the right of a caption.
func (r *rig) typeBeside(caption, text string) {
	r.t.Helper()
	at, driver := r.find(caption), fyne.CurrentApp().Driver()
	for _, object := range test.LaidOutObjects(r.window.Content()) {
		field, ok := object.(*ui.Entry)
		if !ok {
			continue
		}
		if corner := driver.AbsolutePositionForObject(field); corner.X > at.X && corner.X < at.X+150 && corner.Y < at.Y &&
			at.Y < corner.Y+field.Size().Height {
			field.Entry.Text = text
			field.Commit()
			return
		}
	}
	r.t.Fatalf("no field is beside %q", caption)
}

func (r *rig) capture(name string) {
	if dir := os.Getenv(screenshotsTo); dir != "" {
		var picture bytes.Buffer
		if err := png.Encode(&picture, r.window.Canvas().Capture()); err != nil {
			r.t.Fatal(err)
		}
		if err := os.WriteFile(filepath.Join(dir, name+".png"), picture.Bytes(), 0o600); err != nil {
			r.t.Fatal(err)
		}
	}
}

func TestTrainingIsOneUndoStepAndResets(t *testing.T) {
	r := newTrainingRig(t, slope)
	r.press(trainText)
	r.wantStored("w", 3-2.0/64)
	r.wantShown("step 6 of 6")
	r.doc.Undo()
	if r.wantStored("w", 1); r.doc.Unsaved() {
		t.Error("one undo should lead back to the saved graph")
	}
	r.doc.Redo()
	r.press("One step")
	r.wantStored("w", 3-2.0/128)
	r.wantShown("step 7 of 12")
	r.press(parametersView)
	r.wantShown("0.0625") // the gradient's norm, 2 × 2/64
	r.press("↺ Reset")
	r.wantStored("w", 1)
	r.press("One step")
	r.wantStored("w", 2)
	r.wantShown("step 1 of 6")
}

func TestTrainingKeepsItsOptimiserThroughAPauseAndASetting(t *testing.T) {
	adam := strings.Replace(slope, `"lr"`, `"optimizer": "adam", "lr"`, 1)
	whole := newTrainingRig(t, adam)
	whole.press(trainText)
	want := storedIn(t, whole.doc.Current(), "w")[0]

	r := newTrainingRig(t, adam)
	r.trainTo(2)
	r.press(pauseTrainText)
	r.wantShown("Training paused after step 2")
	r.trainTo(4)
	r.typeBeside("epochs", "50") // the steps end first, but the update is built again
	r.settle()
	r.wantStored("w", want)
	if points := r.training().report.Measures[0].Training.Points; len(points) != 6 || points[0].Mean != 4 {
		t.Errorf("the curve is %v, want six points from 4", points)
	}
	r.typeBeside("lr", "-1")
	r.wantShown("lr must be at least 0")
}

func TestTrainedWeightsOutliveWhatInterruptsThem(t *testing.T) {
	t.Run("a move", func(t *testing.T) {
		r := newTrainingRig(t, slope)
		r.trainTo(2)
		r.view.Canvas.OnBreakpoint("w")
		r.view.Canvas.OnBreakpoint("w")
		r.settle()
		r.wantStored("w", 3-2.0/64)
	})
	t.Run("a rename", func(t *testing.T) {
		r := newTrainingRig(t, slope)
		r.trainTo(2)
		doc, _ := edit.Rename(r.doc.Current(), nil, "w", "v")
		r.doc.Apply("rename", doc)
		r.settle()
		r.wantStored("v", 2.5)
		r.doc.Undo()
		r.wantStored("w", 2.5)
		r.doc.Undo()
		r.wantStored("w", 1)
	})
	t.Run("an undo", func(t *testing.T) {
		r := newTrainingRig(t, slope)
		r.pickFromMenu("Train one step")
		r.trainTo(3)
		r.doc.Undo()
		r.settle()
		r.wantStored("w", 1)
		r.doc.Redo()
		r.wantStored("w", 2.75)
	})
	t.Run("closing", func(t *testing.T) {
		r := newTrainingRig(t, slope)
		r.typeSteps("1000")
		r.trainTo(2)
		r.do("Close tab")
		r.wantShown("Save your changes?")
		r.letTrainTo(5)
		r.press("Save")
		saved, err := model.Open(r.doc.Path())
		if err != nil {
			t.Fatal(err)
		}
		if got := storedIn(t, saved, "w")[0]; len(r.shell.Tabs()) != 0 || got < 3-2.0/32 {
			t.Errorf("%d tabs are open, and the file has w = %v", len(r.shell.Tabs()), got)
		}
	})
}

// typeSteps also saves, so that only training can leave the document unsaved.
func (r *rig) typeSteps(steps string) {
	field := r.setting("steps").(*ui.Entry)
	field.Entry.Text = steps
	field.Commit()
	r.pickFromMenu("Save")
}

func TestTrainingStopsInTheDebuggerAtABreakpoint(t *testing.T) {
	r := newTrainingRig(t, slope)
	r.doc.ApplyToView("breakpoint",
		edit.Change(r.doc.Current(), nil, func(n *model.Node) { n.Breakpoint = &model.Breakpoint{Condition: "max > -0.3"} }, "miss"))
	r.press(trainText)
	r.wantShown("Step 4 has reached a breakpoint")
	r.wantStored("w", 2.75)
	if got := r.valueOf("miss"); !r.run.Paused() || !strings.Contains(got, "-0.25") {
		t.Fatalf("the debugger has miss = %s, and says %q", got, r.run.Summary())
	}
	r.press(trainText)
	r.wantShown("Step 5 has reached a breakpoint")
}

func TestTrainingStopsInTheDebuggerAtANaN(t *testing.T) {
	const root = `"nodes": [{"id": "w", "op": "variable", "attrs": {"trainable": true}, "value": 1},
		{"id": "loss", "op": "sqrt", "inputs": ["w"]}],`
	r := newTrainingRig(t, root+`"training": {"lr": 4, "steps": 6}`)
	r.press(trainText)
	r.wantShown(`at step 2 the loss "loss" is not`)
	r.wantStored("w", -1)
	if at := r.run.Stop(); at.Hit == nil || at.At.Name != "loss" {
		t.Errorf("the debugger says %q", r.run.Summary())
	}
	r.capture("training-nan")

	// At 0 the root is finite and its gradient is not, which only the whole update shows.
	r = newTrainingRig(t, root+`"training": {"lr": 2, "steps": 6}`)
	r.press(trainText)
	if at := r.run.Stop(); r.doc.FileName() != "graph-update.json" || at.Hit == nil || r.run.Entry(at.At).Node.Group != "gradient" {
		t.Errorf("%s is in front, and says %q", r.doc.FileName(), r.run.Summary())
	}
}

func TestARefusalLeadsToItsNode(t *testing.T) {
	r := newTrainingRig(t, strings.Replace(slope, `"value": 3`, `"value": [3, 4]`, 1))
	r.press(trainText)
	r.wantShown(`the loss "loss" must be a scalar`)
	if r.press("Go to the node"); !slices.Equal(r.view.Selection(), []string{"loss"}) {
		t.Errorf("%v is selected", r.view.Selection())
	}
}

func TestARefusalIsAProblemUntilTheGraphChanges(t *testing.T) {
	r := newTrainingRig(t, strings.Replace(slope, `"value": 3`, `"value": [3, 4]`, 1))
	r.press(trainText)
	r.moveNodes([]string{"w"}, render.Point{X: 1})
	r.press("Problems (1)")
	r.wantShown("cannot train: ")
	r.doc.Apply("mend", edit.Change(r.doc.Current(), nil,
		func(n *model.Node) { n.Value = model.TensorLiteral(tensor.Zeros(tensor.Float32)) }, "three"))
	if r.wantShown("No problems."); r.training().trouble != nil {
		t.Errorf("it still says %v", r.training().trouble)
	}
}

func TestARefusalIsAProblemBeforeTrainIsPressed(t *testing.T) {
	r := newTrainingRig(t, slope)
	r.wantShown("No problems.")
	r.doc.Apply("spoil",
		edit.Change(r.doc.Current(), nil, func(n *model.Node) { n.Value = model.TensorLiteral(parseVector("[3, 4]")) }, "three"))
	for _, step := range []func(){func() {}, func() { r.doc.Undo(); r.settle(); r.wantShown("No problems."); r.doc.Redo() }} {
		step()
		r.settle()
		r.wantShown(`cannot train: the loss "loss" must be a scalar`)
	}
	r.doc.Apply("delete the loss", edit.Delete(r.doc.Current(), nil, "loss"))
	r.settle()
	r.wantShown("No problems.")
}

func TestSavingDuringTrainingWritesTheLatestWeightsOnce(t *testing.T) {
	r := newTrainingRig(t, slope)
	r.trainTo(3)
	r.do("Save")
	versions := map[ondisk.Stamp]bool{ondisk.Stat(r.doc.Path()): true}
	for ; len(r.pending) > 0; versions[ondisk.Stat(r.doc.Path())] = true {
		work := r.pending[0]
		r.pending = r.pending[1:]
		work()()
	}
	saved, err := model.Open(r.doc.Path())
	if err != nil {
		t.Fatal(err)
	}
	if got := storedIn(t, saved, "w")[0]; got != 2.75 || len(versions) != 2 || r.doc.Unsaved() {
		t.Errorf("the file has w = %v after %d writes", got, len(versions)-1)
	}
}

func TestTheUpdateOpensAsAGraph(t *testing.T) {
	r := newTrainingRig(t, slope)
	r.pickFromMenu("Train one step")
	r.pickFromMenu(openUpdateText)
	r.runToEnd()
	if got := r.valueOf("w.next"); !strings.Contains(got, "2.5") {
		t.Errorf("w.next = %s, want 2.5", got)
	}
	r.pickFromMenu("Profile")
	r.wantShown("A run takes")
}

func TestAnyScalarIsPlottedAndReadOut(t *testing.T) {
	r := newTrainingRig(t, slope)
	r.trainTo(1)
	r.setting("plot").(*ui.Select).OnChanged("miss")
	r.settle()
	r.wantShown("-0.0625")
	curves := only[*chart.Curves](r.tab.Content)
	size := curves.Size()
	curves.MouseMoved(&desktop.MouseEvent{PointEvent: fyne.PointEvent{Position: fyne.NewPos(size.Width*0.22, size.Height/2)}})
	r.wantShown("step 3")
	r.wantShown("0.25")
	r.press("log")
	r.wantShown("0.01")
}

func TestAnExampleTrainsAndExports(t *testing.T) {
	r := newExampleRig(t, "spirals")
	before := storedIn(t, r.doc.Current(), "logits/weights")
	r.press(trainText)
	r.wantLossToFall(0.2)
	r.view.Choose("logits")
	r.SelectPage(host.NodePage)
	r.capture("training-curves")
	r.do("Light")
	r.capture("training-light")
	r.press(parametersView)
	r.capture("training-parameters")

	trained, dir := storedIn(t, r.doc.Current(), "logits/weights"), t.TempDir()
	r.pickFromMenu("Export the weights…")
	r.answerChooser(filepath.Join(dir, "w.safetensors"))
	r.wantShown("Saved w.safetensors")
	r.export(filepath.Join(dir, "m.onnx"))
	r.settle()
	r.closeDialogs()
	r.open(filepath.Join(dir, "m.onnx"))
	r.settle()
	if got := storedIn(t, r.doc.Current(), "logits/weights"); !slices.Equal(got, trained) || slices.Equal(got, before) {
		t.Errorf("the model has %v, want %v", got, trained)
	}
}

func (r *rig) answerChooser(path string) {
	ui.FocusedEntry(r.window.Canvas()).SetText(path)
	r.pressEnter()
}

func TestTrainingThatIsPausedBeforeItsTurnReadsNoData(t *testing.T) {
	breakBrittle(t, "")
	r := newRig(t, brittleGraph)
	r.do("Turn live values on or off") // off, since live values would judge it too
	before := brittleJudged.Load()
	for range 3 {
		r.do("Train or pause")
		r.do("Train or pause")
	}
	onUIThread := brittleJudged.Load()
	if r.settle(); brittleJudged.Load() != onUIThread {
		t.Errorf("abandoned runs were opened: the op was judged %d times, and then %d more", onUIThread-before,
			brittleJudged.Load()-onUIThread)
	}
}

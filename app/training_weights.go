package app

import (
	"github.com/gradwire/gradwire/app/internal/course"
	"github.com/gradwire/gradwire/app/internal/ui"
	"github.com/gradwire/gradwire/internal/draw/diagram"
	"github.com/gradwire/gradwire/internal/learn/layer"
	"github.com/gradwire/gradwire/internal/learn/setting"
	"github.com/gradwire/gradwire/model"
)

const trainLabel = "train"

// weightsState says how the document stands to the weights of a course. Those lie on the device while training goes on,
// and enter the document as one undo step when it stops. Meanwhile the document counts as unsaved.
type weightsState struct {
	// first has the weights from before the course's first step.
	first *model.Document
	// base is the editor's document as training last saw it. It has the weights of that step.
	base *model.Document
	step int
	// ahead says that the course has later weights. The editor's saved is then nil, and kept here.
	ahead bool
	saved *model.Document
	// shared is the document that got the weights for a dialog. Later ones join its undo step.
	shared *model.Document
	// dialog says that the dialog now open has had them.
	dialog bool
}

func (t *training) takeReport() {
	t.report = t.course.Report()
	if w := &t.weights; !w.ahead && t.report.Step > w.step {
		w.ahead, w.saved, t.saved = true, t.saved, nil
	}
}

// aheadOfDocument returns the course if it has weights that the document lacks, and else nil.
func (t *training) aheadOfDocument() *course.Run {
	if t.weights.ahead {
		return t.course
	}
	return nil
}

// trained returns the base with the course's weights, or nil if it has them already. No stint may be under way.
func (t *training) trained() *model.Document {
	w := &t.weights
	if !w.ahead {
		return nil
	}
	if w.ahead = false; t.saved == nil {
		t.saved = w.saved
	}
	doc, err := t.course.Apply(setting.Started(w.base))
	if err != nil {
		t.trouble = err
		return nil
	}
	t.compiled, w.step = doc, t.report.Step
	return doc
}

func (t *training) keepWeights() {
	w := &t.weights
	if doc := t.trained(); doc != nil {
		if t.doc != w.shared {
			t.history.Record(trainLabel, t.state())
		}
		t.dropRun()
		t.doc = doc
		t.check()
	}
	w.base, w.shared = t.doc, nil
}

// shareWeights brings the document up to date when a dialog has opened, which may be about to export it.
func (t *training) shareWeights() {
	open := t.editor == t.shell.active && ui.ModalOpen(t.window.Canvas())
	if open && !t.weights.dialog {
		t.keepWeights()
		t.weights.shared = t.doc
	}
	t.weights.dialog = open
}

// follow answers what has happened to the editor while training goes on.
func (t *training) follow() {
	w := &t.weights
	switch {
	case !t.running():
	case !course.Same(w.base, t.doc):
		t.halt()
		t.keepWeightsThroughEdit()
		t.recheck()
		t.tell("Training paused after step %d, since the graph has changed", t.report.Step)
	case w.ahead && t.saved != nil:
		// Training began during a save, which lacks the latest weights.
		w.base, w.saved, t.saved = t.doc, t.saved, nil
		t.shell.refreshTabs()
	case t.until > 0 && !t.upToDate():
		w.base = t.doc
		t.between(func() {})
	default:
		w.base = t.doc
	}
}

// keepWeightsThroughEdit writes history as if training had been paused just before the change.
func (t *training) keepWeightsThroughEdit() {
	base, trained, now := t.weights.base, t.trained(), t.state()
	if t.weights.shared = nil; trained == nil {
		return
	}
	before, label := t.history.Undo(now)
	if label != "" && before.Document == base {
		t.history.Record(trainLabel, before)
		before.Document = trained
		t.history.Record(label, before)
		t.doc = diagram.Placed(layer.Carry(setting.Started(t.doc), base, trained))
		return
	}
	// The change was an undo. Redo leads to the trained graph.
	if label != "" {
		t.history.Redo(before)
	}
	t.history.Record(trainLabel, now)
	now.Document = trained
	t.history.Undo(now)
}

// between makes a change after which training, if it is under way, goes on with its optimiser's state.
func (t *training) between(change func()) {
	running := t.running()
	t.hold()
	if change(); running {
		t.toggle()
	}
}

// reset brings back the weights from before the first step. Other edits since then stay.
func (t *training) reset() {
	if t.hold(); t.course == nil {
		t.tell("There is no training to reset")
		return
	}
	first, moved := t.weights.first, t.report.Step > 0
	// Of the variables, Apply gives new values to just those that training changes.
	learnt, err := t.course.Apply(first)
	if t.drop(); err != nil {
		t.complain(err)
	} else if moved {
		t.apply("reset training", layer.Revert(t.doc, first, learnt))
	}
	t.refresh()
}

func (t *training) askExportWeights() {
	t.hold()
	checked := t.checked
	t.askExport("Export the weights", t.stem()+"-weights.safetensors", []string{".safetensors", ".npz"}, "The weights were not exported",
		func(path string) error { return layer.ExportWeights(checked, path) })
}

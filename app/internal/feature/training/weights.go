package training

import (
	"github.com/gradwire/gradwire/app/internal/dialogs"
	"github.com/gradwire/gradwire/app/internal/trainrun"
	"github.com/gradwire/gradwire/app/internal/ui"
	"github.com/gradwire/gradwire/internal/learn/layer"
	"github.com/gradwire/gradwire/internal/learn/setting"
	"github.com/gradwire/gradwire/model"
)

const trainLabel = "train"

// weightsState says how the document stands to the weights of a job. Those lie on the device while training goes on,
// and enter the document as one undo step when it stops. Meanwhile the document counts as unsaved.
type weightsState struct {
	// first has the weights from before the job's first step.
	first *model.Document
	// base is the document as training last saw it. It has the weights of that step.
	base *model.Document
	step int
	// ahead says that the job has later weights.
	ahead bool
	// shared is the document that got the weights for a dialog. Later ones join its undo step.
	shared *model.Document
	// dialog says that the dialog now open has had them.
	dialog bool
}

func (t *training) takeReport() {
	t.report = t.job.Report()
	t.weights.ahead = t.weights.ahead || t.report.Step > t.weights.step
}

// Ahead returns the job if it has weights that the document lacks, and else nil.
func (t *training) Ahead() *trainrun.Run {
	if t.weights.ahead {
		return t.job
	}
	return nil
}

// trained returns the base with the job's weights, or nil if it has them already. No interval may be under way.
func (t *training) trained() *model.Document {
	w := &t.weights
	if !w.ahead {
		return nil
	}
	w.ahead = false
	doc, err := t.job.Apply(setting.Started(w.base))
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
		label := trainLabel
		if t.doc.Current() == w.shared {
			label = ""
		}
		t.Run().Drop()
		t.doc.SetWeights(label, doc)
	}
	w.base, w.shared = t.doc.Current(), nil
}

// shareWeights brings the document up to date when a dialog has opened, which may be about to export it.
func (t *training) shareWeights() {
	open := t.Shell().Front() == t.Host && ui.ModalOpen(t.Window())
	if open && !t.weights.dialog {
		t.keepWeights()
		t.weights.shared = t.doc.Current()
	}
	t.weights.dialog = open
}

// follow answers what has happened to the document while training goes on.
func (t *training) follow() {
	w := &t.weights
	switch {
	case !t.running():
	case !trainrun.Same(w.base, t.doc.Current()):
		t.Halt()
		t.keepWeightsThroughEdit()
		t.doc.Recheck()
		t.Tell("Training paused after step %d, since the graph has changed", t.report.Step)
	case t.until > 0 && !t.upToDate():
		w.base = t.doc.Current()
		t.between(func() {})
	default:
		w.base = t.doc.Current()
	}
}

// keepWeightsThroughEdit writes history as if training had been paused just before the change.
func (t *training) keepWeightsThroughEdit() {
	base, trained := t.weights.base, t.trained()
	if t.weights.shared = nil; trained != nil {
		t.doc.Interpose(trainLabel, base, trained, func() *model.Document {
			return layer.Carry(setting.Started(t.doc.Current()), base, trained)
		})
	}
}

// between makes a change after which training, if it is under way, goes on with its optimiser's state.
func (t *training) between(change func()) {
	running := t.running()
	t.Pause()
	if change(); running {
		t.toggle()
	}
}

// reset brings back the weights from before the first step. Other edits since then stay.
func (t *training) reset() {
	if t.Pause(); t.job == nil {
		t.Tell("There is no training to reset")
		return
	}
	first, moved := t.weights.first, t.report.Step > 0
	// Of the variables, Apply gives new values to just those that training changes.
	learnt, err := t.job.Apply(first)
	if t.drop(); err != nil {
		t.Complain(err)
	} else if moved {
		t.doc.Apply("reset training", layer.Revert(t.doc.Current(), first, learnt))
	}
	t.Refresh()
}

func (t *training) askExportWeights() {
	t.Pause()
	checked := t.doc.Checked()
	dialogs.AskExport(t, "Export the weights", t.doc.Stem()+"-weights.safetensors", []string{".safetensors", ".npz"},
		"The weights were not exported",
		func(path string) ([]string, error) { return layer.ExportWeights(checked, path) })
}

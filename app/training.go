package app

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"fyne.io/fyne/v2"

	"github.com/gradwire/gradwire/app/internal/course"
	"github.com/gradwire/gradwire/app/internal/panics"
	"github.com/gradwire/gradwire/app/internal/ui"
	"github.com/gradwire/gradwire/exec"
	"github.com/gradwire/gradwire/internal/debug/debugger"
	"github.com/gradwire/gradwire/internal/draw/diagram"
	"github.com/gradwire/gradwire/internal/learn/dataset"
	"github.com/gradwire/gradwire/internal/learn/setting"
	"github.com/gradwire/gradwire/model"
	"github.com/gradwire/gradwire/tensor"
	"github.com/gradwire/gradwire/train"
)

const (
	trainingTab    = "Training"
	trainText      = "↘ Train"
	pauseTrainText = "❙❙ Pause"
	openUpdateText = "Open the update as a graph"
	// stintTime is how long training goes on between two repaints.
	stintTime = 300 * time.Millisecond
)

// training is a document's run of training. Its weights reach the document as training_weights.go says.
type training struct {
	*editor
	page *trainingPage

	course *course.Run
	report course.Report
	// compiled is the document that the course stands for, on that device and with those scalars plotted.
	compiled   *model.Document
	compiledOn exec.Device
	plotted    []string
	// interrupt ends the work in the background, and is nil when there is none. until is the step at which it ends by itself.
	interrupt context.CancelFunc
	until     int
	stint     time.Duration
	weights   weightsState
	// opening is held while a course reads its data. That cannot be interrupted, so each
	// press of Train and Pause would otherwise leave one more copy of the data being read.
	opening sync.Mutex
	// reviewed has the keys of the parameters that askTrained has shown.
	reviewed map[model.NodeID]bool

	// trouble is why training was refused or has stopped.
	trouble error
	// refused is the document that could not be trained, if that is the trouble.
	refused *model.Document
	// tried is the document that foresee is looking at, while trying, or else the last in which it found nothing.
	tried  *model.Document
	trying bool
}

func trainingFeature(e *editor) feature {
	t := &training{editor: e, stint: stintTime}
	e.training = t
	var (
		toggle = action{"Train or pause", key{0, fyne.KeyF8}, t.toggle}
		step   = action{"Train one step", key{shift, fyne.KeyF8}, t.stepOnce}
		reset  = action{label: "Reset training", do: t.reset}
	)
	t.page = newTrainingPage(t, toggle, step, reset)
	button := e.button(trainText, toggle).Reserve(pauseTrainText)
	mode := newModeSwitch(e)
	return feature{
		menus: []menu{{title: "Train", actions: []action{
			toggle, step, reset, {},
			{label: "Choose the training data…", do: func() { t.page.open(dataView) }},
			{label: folderText, do: func() { t.askFolder(nil) }},
			{label: chooseTrainedText, do: func() { t.askTrained(nil) }},
			{label: "Re-initialise all parameters", do: func() { e.reinitialize(allParameters) }},
			mode.action, {},
			{label: openUpdateText, do: t.openUpdate},
			{label: "Export the weights…", do: t.askExportWeights},
		}}},
		buttons: []fyne.CanvasObject{button, mode.button},
		refreshButtons: func() {
			button.SetText(t.toggleText())
			mode.refresh()
		},
		pages:    []page{{title: trainingTab, content: t.page.content, height: func() float32 { return trainingHeight }, refresh: t.page.refresh}},
		changed:  t.reviewRefusal,
		refresh:  t.follow,
		nodeMenu: t.nodeActions,
		amend:    t.renamedLoss,
		closing:  t.drop,
	}
}

func (t *training) running() bool { return t.interrupt != nil }

func (t *training) toggleText() string {
	if t.running() {
		return pauseTrainText
	}
	return trainText
}

func (t *training) toggle() {
	if t.running() {
		t.hold()
	} else {
		t.withCourse(func() { t.goUntil(t.course.End()) })
	}
}

func (t *training) stepOnce() {
	t.hold()
	t.withCourse(func() { t.goUntil(t.report.Step + 1) })
}

// hold pauses training at once, and puts its weights into the document.
func (t *training) hold() {
	if t.running() {
		t.halt()
		t.keepWeights()
		t.refresh()
		t.tell("Training paused after step %d", t.report.Step)
	}
}

// halt ends the work in the background, and takes in the steps that it had made.
func (t *training) halt() {
	if !t.running() {
		return
	}
	t.interrupt()
	if t.interrupt = nil; t.until > 0 {
		t.until = 0
		t.takeReport()
	}
}

// drop forgets the course and its curves. Keep its weights first.
func (t *training) drop() {
	if t.running() {
		t.interrupt()
	}
	if t.course != nil {
		go panics.GuardAside(t.course.Close) // it waits for the stint that was cancelled
	}
	t.course, t.compiled, t.report, t.trouble, t.interrupt, t.until = nil, nil, course.Report{}, nil, nil, 0
	t.weights = weightsState{}
}

// work is the editor's occupy for training, which goes on beside a run in the debugger.
func (t *training) work(do func(ctx context.Context) error, done func(error)) {
	ctx, cancel := context.WithCancel(context.Background())
	t.interrupt = cancel
	t.background(func() func() {
		err := attempt(func() error { return do(ctx) })
		return func() {
			defer cancel()
			if ctx.Err() == nil {
				t.interrupt = nil
				done(err)
			}
		}
	})
}

func (t *training) upToDate() bool {
	return t.course != nil && t.compiledOn == t.device && course.Same(t.compiled, setting.Started(t.doc)) && slices.Equal(t.plotted, t.watchedScalars())
}

// withCourse calls then once there is a course for the document as it is, or says why there can be none.
func (t *training) withCourse(then func()) {
	if t.page.open(""); t.page.data.content.Visible() {
		t.page.open(curvesView)
	}
	if dataset.WantsFolder(t.doc) {
		t.askFolder(func() { t.withCourse(then) })
		return
	}
	if t.needsReview() {
		t.askTrained(func() { t.withCourse(then) })
		return
	}
	t.dropRun()
	t.whenFed(func() {
		if t.trouble, t.refused = nil, nil; t.upToDate() {
			then()
		} else {
			t.compile(then)
		}
		t.refresh()
	})
}

func (t *training) compile(then func()) {
	doc, earlier, opened := setting.Started(t.doc), t.course, (*course.Run)(nil)
	options := train.Options{Inputs: t.fedNow(), AllowFiles: len(t.forbiddenFiles()) == 0, Watch: t.watchedScalars(), Device: t.device}
	var notes []string
	options.Notify = func(note string) { notes = append(notes, note) }
	t.weights.base = t.doc
	t.work(func(ctx context.Context) (err error) {
		t.opening.Lock()
		defer t.opening.Unlock()
		if ctx.Err() != nil {
			return ctx.Err()
		}
		// A course takes the device's memory only at its first step, so one that is abandoned needs no closing.
		opened, err = course.Open(doc, options, earlier)
		return err
	}, func(err error) {
		t.dataWasRead(notes, err, func() { t.withCourse(then) })
		if t.trouble = err; err != nil {
			t.refused = doc
		} else {
			if earlier != nil {
				go panics.GuardAside(earlier.Close)
			}
			if !opened.Continues {
				t.weights.first = doc
			}
			t.course, t.compiled, t.compiledOn, t.plotted, t.report = opened, doc, options.Device, options.Watch, opened.Report()
			t.weights.step = t.report.Step
			then()
		}
		t.refresh()
	})
}

// fedNow returns what the variables are fed, in a form that another goroutine may read.
func (t *training) fedNow() model.Options {
	fed, faults := map[*model.Node]*tensor.Tensor{}, map[*model.Node]error{}
	for _, entry := range t.checked.Entries {
		if n := entry.Node; entry.Op != nil && n.Feedable() {
			fed[n] = t.checked.Feeds[entry.Output(0)]
		} else if n.Feed != nil && n.TrainingData == nil && entry.Cause != nil {
			faults[n] = errors.New(entry.Cause.Message)
		}
	}
	return model.Options{Data: func(n *model.Node) (*tensor.Tensor, error) { return fed[n], faults[n] }}
}

// goUntil trains in stints until that many steps have been made.
func (t *training) goUntil(until int) {
	run, stint := t.course, course.Stint{Until: until, Time: t.stint, Breakpoints: debugger.Saved(t.checked)}
	t.until, t.weights.base = until, t.doc
	t.work(func(ctx context.Context) error { return run.Advance(ctx, stint) }, func(err error) {
		if t.takeReport(); err != nil || t.report.Step >= until {
			t.ended(err)
			return
		}
		t.shareWeights()
		t.goUntil(until)
		t.refreshCorner()
		if t.editor == t.shell.active && t.page.content.Visible() {
			t.page.showReport()
		}
		if t.shell.refreshTabs(); !t.noteIsError && !t.page.content.Visible() {
			t.tell("Training: %s", t.progressText())
		}
	})
}

func (t *training) ended(err error) {
	t.until, t.trouble = 0, err
	t.keepWeights()
	t.refresh()
	halt, halted := errors.AsType[*course.Halt](err)
	switch {
	case err == nil:
		t.tell("Trained to step %d", t.report.Step)
	case !halted:
		t.complain(err)
	case halt.InGradient:
		debugReplay(t.openReplay(halt.Replay), halt)
	default:
		debugReplay(t.editor, halt)
	}
}

func debugReplay(e *editor, halt *course.Halt) {
	e.debugWith(halt.Replay.Document.Check(model.Options{}), exec.Run{Seed: halt.Replay.Seed}, halt.Cause != nil)
}

func (t *training) openUpdate() {
	t.hold()
	t.withCourse(func() {
		run, replay := t.course, train.Replay{}
		t.work(func(context.Context) (err error) {
			if replay, err = run.NextUpdate(); err == nil {
				replay.Document = diagram.Placed(replay.Document)
			}
			return err
		}, func(err error) {
			t.trouble = err
			if t.refresh(); err == nil {
				t.openReplay(replay).tell("Step %d of training, with its gradient and its optimiser", t.report.Step+1)
			}
		})
	})
}

func (t *training) openReplay(replay train.Replay) *editor {
	if ui.ModalOpen(t.window.Canvas()) {
		defer t.shell.activate(t.shell.active) // the dialog is about that tab
	}
	return t.shell.add(replay.Document, "", t.shell.freeName(t.stem()+"-update"))
}

// Package training trains a graph in the background, with a page for its settings, its data and its curves.
package training

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"sync"
	"time"

	"fyne.io/fyne/v2"

	"github.com/gradwire/gradwire/app/internal/document"
	"github.com/gradwire/gradwire/app/internal/edits"
	"github.com/gradwire/gradwire/app/internal/host"
	"github.com/gradwire/gradwire/app/internal/panics"
	"github.com/gradwire/gradwire/app/internal/trainrun"
	"github.com/gradwire/gradwire/app/internal/ui"
	"github.com/gradwire/gradwire/app/internal/view"
	"github.com/gradwire/gradwire/exec"
	"github.com/gradwire/gradwire/internal/debug/api"
	"github.com/gradwire/gradwire/internal/draw/diagram"
	"github.com/gradwire/gradwire/internal/learn/dataset"
	"github.com/gradwire/gradwire/internal/learn/layer"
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
	// repaintInterval is how long training goes on between two repaints.
	repaintInterval = 300 * time.Millisecond
)

// training is a document's run of training. Its weights reach the document as weights.go says.
type training struct {
	host.Host
	doc  *document.Controller
	view *view.View
	page *trainingPage

	job    *trainrun.Run
	report trainrun.Report
	// compiled is the document that the job stands for, on that device and with those scalars plotted.
	compiled   *model.Document
	compiledOn exec.Device
	plotted    []string
	// interrupt ends the work in the background, and is nil when there is none. until is the step at which it ends by itself.
	interrupt context.CancelFunc
	until     int
	interval  time.Duration
	weights   weightsState
	// opening is held while a job reads its data. That cannot be interrupted, so each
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

// New adds the Train menu and the Training page.
func New(h host.Host) host.Feature {
	t := &training{Host: h, doc: h.Document(), view: h.View(), interval: repaintInterval}
	t.doc.Training = t
	var (
		toggle = host.Action{Label: "Train or pause", Key: host.Plain(fyne.KeyF8), Do: t.toggle}
		step   = host.Action{Label: "Train one step", Key: host.Shift(fyne.KeyF8), Do: t.stepOnce}
		reset  = host.Action{Label: "Reset training", Do: t.reset}
	)
	t.page = newTrainingPage(t, toggle, step, reset)
	button := host.Button(h, trainText, toggle).Reserve(pauseTrainText)
	mode := newModeSwitch(h)
	return host.Feature{
		Menus: []host.Menu{{Title: "Train", Actions: []host.Action{
			toggle, step, reset, {},
			{Label: "Choose the training data…", Do: func() { t.page.open(dataView) }},
			{Label: folderText, Do: func() { t.askFolder(nil) }},
			{Label: chooseTrainedText, Do: func() { t.askTrained(nil) }},
			{Label: "Re-initialise all parameters", Do: func() { edits.Reinitialize(h, allParameters) }},
			mode.action, {},
			{Label: openUpdateText, Do: t.openUpdate},
			{Label: "Export the weights…", Do: t.askExportWeights},
		}}},
		Buttons: []fyne.CanvasObject{button, mode.button},
		RefreshButtons: func() {
			button.SetText(t.toggleText())
			mode.refresh()
		},
		Pages:    []host.Page{{Title: trainingTab, Content: t.page.content, Height: trainingHeight, Refresh: t.page.refresh}},
		Observer: document.Observer{Changed: t.reviewRefusal, Amend: t.renamedLoss, Closing: t.drop},
		Problems: t.problems,
		Refresh:  t.follow,
		NodeMenu: t.nodeActions,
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
		t.Pause()
	} else {
		t.withJob(func() { t.goUntil(t.job.End()) })
	}
}

func (t *training) stepOnce() {
	t.Pause()
	t.withJob(func() { t.goUntil(t.report.Step + 1) })
}

// Pause pauses training at once, and puts its weights into the document.
func (t *training) Pause() {
	if t.running() {
		t.Halt()
		t.keepWeights()
		t.Refresh()
		t.Tell("Training paused after step %d", t.report.Step)
	}
}

// Halt ends the work in the background, and takes in the steps that it had made.
func (t *training) Halt() {
	if !t.running() {
		return
	}
	t.interrupt()
	if t.interrupt = nil; t.until > 0 {
		t.until = 0
		t.takeReport()
	}
}

// drop forgets the job and its curves. Keep its weights first.
func (t *training) drop() {
	if t.running() {
		t.interrupt()
	}
	if t.job != nil {
		go panics.GuardAside(t.job.Close) // it waits for the interval that was cancelled
	}
	t.job, t.compiled, t.report, t.trouble, t.interrupt, t.until = nil, nil, trainrun.Report{}, nil, nil, 0
	t.weights = weightsState{}
}

// work is the run's Occupy for training, which goes on beside a run in the debugger.
func (t *training) work(do func(ctx context.Context) error, done func(error)) {
	ctx, cancel := context.WithCancel(context.Background())
	t.interrupt = cancel
	t.Background(func() func() {
		err := panics.Attempt(func() error { return do(ctx) })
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
	return t.job != nil && t.compiledOn == t.Run().Device() && trainrun.Same(t.compiled, setting.Started(t.doc.Current())) &&
		slices.Equal(t.plotted, t.watchedScalars())
}

// withJob calls then once there is a job for the document as it is, or says why there can be none.
func (t *training) withJob(then func()) {
	if t.page.open(""); t.page.data.content.Visible() {
		t.page.open(curvesView)
	}
	if dataset.WantsFolder(t.doc.Current()) {
		t.askFolder(func() { t.withJob(then) })
		return
	}
	if t.needsReview() {
		t.askTrained(func() { t.withJob(then) })
		return
	}
	t.Run().Drop()
	t.Run().WhenFed(func() {
		if t.trouble, t.refused = nil, nil; t.upToDate() {
			then()
		} else {
			t.compile(then)
		}
		t.Refresh()
	})
}

func (t *training) compile(then func()) {
	doc, earlier, opened := setting.Started(t.doc.Current()), t.job, (*trainrun.Run)(nil)
	options := train.Options{
		Inputs: t.fedNow(), AllowFiles: len(t.forbiddenFiles()) == 0, Watch: t.watchedScalars(), Device: t.Run().Device(),
	}
	var notes []string
	options.Notify = func(note string) { notes = append(notes, note) }
	t.weights.base = t.doc.Current()
	t.work(func(ctx context.Context) (err error) {
		t.opening.Lock()
		defer t.opening.Unlock()
		if ctx.Err() != nil {
			return ctx.Err()
		}
		// A job takes the device's memory only at its first step, so one that is abandoned needs no closing.
		opened, err = trainrun.Open(doc, options, earlier)
		return err
	}, func(err error) {
		t.dataWasRead(notes, err, func() { t.withJob(then) })
		if t.trouble = err; err != nil {
			t.refused = doc
		} else {
			if earlier != nil {
				go panics.GuardAside(earlier.Close)
			}
			if !opened.Continues {
				t.weights.first = doc
			}
			t.job, t.compiled, t.compiledOn, t.plotted, t.report = opened, doc, options.Device, options.Watch, opened.Report()
			t.weights.step = t.report.Step
			then()
		}
		t.Refresh()
	})
}

// fedNow returns what the variables are fed, in a form that another goroutine may read.
func (t *training) fedNow() model.Options {
	fed, faults := map[*model.Node]*tensor.Tensor{}, map[*model.Node]error{}
	for _, entry := range t.doc.Checked().Entries {
		if n := entry.Node; entry.Op != nil && n.Feedable() {
			fed[n] = t.doc.Checked().Feeds[entry.Output(0)]
		} else if n.Feed != nil && n.TrainingData == nil && entry.Cause != nil {
			faults[n] = errors.New(entry.Cause.Message)
		}
	}
	return model.Options{Data: func(n *model.Node) (*tensor.Tensor, error) { return fed[n], faults[n] }}
}

// goUntil trains in intervals until that many steps have been made.
func (t *training) goUntil(until int) {
	run, interval := t.job, trainrun.Interval{Until: until, Time: t.interval, Breakpoints: api.Saved(t.doc.Checked())}
	t.until, t.weights.base = until, t.doc.Current()
	t.work(func(ctx context.Context) error { return run.Advance(ctx, interval) }, func(err error) {
		if t.takeReport(); err != nil || t.report.Step >= until {
			t.ended(err)
			return
		}
		t.shareWeights()
		t.goUntil(until)
		t.RefreshIndicators()
		if t.Shell().Front() == t.Host && t.page.content.Visible() {
			t.page.showReport()
		}
		if !t.doc.Status.IsError && !t.page.content.Visible() {
			t.Tell("Training: %s", t.progressText())
		}
	})
}

func (t *training) ended(err error) {
	t.until, t.trouble = 0, err
	t.keepWeights()
	t.Refresh()
	halt, halted := errors.AsType[*trainrun.Halt](err)
	switch {
	case err == nil:
		t.Tell("Trained to step %d", t.report.Step)
	case !halted:
		t.Complain(err)
	case halt.InGradient:
		debugReplay(t.openReplay(halt.Replay), halt)
	default:
		debugReplay(t.Host, halt)
	}
}

func debugReplay(h host.Host, halt *trainrun.Halt) {
	h.Run().DebugWith(halt.Replay.Document.Check(model.Options{}), exec.Run{Seed: halt.Replay.Seed}, halt.Cause != nil)
}

func (t *training) openUpdate() {
	t.Pause()
	t.withJob(func() {
		run, replay := t.job, train.Replay{}
		t.work(func(context.Context) (err error) {
			if replay, err = run.NextUpdate(); err == nil {
				replay.Document = diagram.Placed(replay.Document)
			}
			return err
		}, func(err error) {
			t.trouble = err
			if t.Refresh(); err == nil {
				t.openReplay(replay).Tell("Step %d of training, with its gradient and its optimiser", t.report.Step+1)
			}
		})
	})
}

func (t *training) openReplay(replay train.Replay) host.Host {
	if ui.ModalOpen(t.Window()) {
		defer t.Shell().Activate(t.Shell().Front()) // the dialog is about that tab
	}
	return t.Shell().OpenTab(replay.Document, t.doc.Stem()+"-update")
}

var allParameters = edits.ParameterOwner{Name: "the graph", Choice: func() layer.Choice { return layer.Group("") }}

// problems says why the graph as it is could not be trained, if it could not.
func (t *training) problems() []host.Problem {
	if t.refused == nil || t.trouble == nil {
		return nil
	}
	return []host.Problem{
		{Entry: t.culprit(), Title: trainingTab, Message: fmt.Sprint("cannot train: ", t.trouble), Open: func() { t.page.open("") }},
	}
}

// reviewRefusal follows an edit, which may have met it or made another.
func (t *training) reviewRefusal() {
	if t.refused != nil && !trainrun.Same(t.refused, setting.Started(t.doc.Current())) {
		t.trouble, t.refused = nil, nil
	}
	t.foresee()
}

// foresee finds out in the background whether Train would refuse a graph that is set up for training and
// shows no other problem. It leaves alone one that is large or has data files, which would slow every edit.
func (t *training) foresee() {
	const mostNumbers = 1 << 20
	doc := t.doc.Current()
	if len(doc.Training) == 0 || t.trying || t.doc.Closed() || t.running() || t.trouble != nil ||
		len(t.doc.Checked().Problems)+len(t.doc.Unfed()) > 0 {
		return
	}
	readsFiles := slices.ContainsFunc(doc.Nodes, func(n *model.Node) bool {
		return n.TrainingData != nil || n.ValidationData != nil || n.Feed != nil
	})
	if readsFiles || dataset.WantsFolder(doc) || document.Bulk(t.doc.Checked().Top.Entries) > mostNumbers || t.upToDate() ||
		t.tried != nil && trainrun.Same(t.tried, doc) {
		return
	}
	t.tried, t.trying = doc, true
	options := train.Options{Inputs: t.fedNow()}
	t.Background(func() func() {
		// A trainer holds no device's memory before its first step, so it needs no closing.
		err := panics.Attempt(func() error {
			_, err := train.New(doc, options)
			return err
		})
		return func() {
			// A graph with no loss yet is still being built.
			if t.trying = false; err != nil && !errors.Is(err, setting.ErrNoLoss) {
				if t.tried = nil; !t.running() && t.trouble == nil && trainrun.Same(doc, t.doc.Current()) {
					t.trouble, t.refused = err, doc
					t.Refresh()
				}
			}
			t.foresee()
		}
	})
}

var quoted = regexp.MustCompile(`"(\\.|[^"\\])*"`)

// culprit returns the first node that the trouble names, or nil.
func (t *training) culprit() *model.Entry {
	if t.trouble == nil {
		return nil
	}
	if problem, ok := errors.AsType[*model.Problem](t.trouble); ok && problem.Entry != nil {
		return t.entryTitled(problem.Entry.Title())
	}
	var found *model.Entry
	for _, name := range quoted.FindAllString(t.trouble.Error(), -1) {
		name, _ = strconv.Unquote(name)
		found = cmp.Or(found, t.entryTitled(name))
	}
	return found
}

func (t *training) entryTitled(title string) *model.Entry {
	if at := slices.IndexFunc(t.doc.Checked().Entries, func(entry *model.Entry) bool { return entry.Title() == title }); at >= 0 {
		return t.doc.Checked().Entries[at]
	}
	return nil
}

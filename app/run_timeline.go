package app

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/container"

	"github.com/gradwire/gradwire/app/internal/panics"
	"github.com/gradwire/gradwire/app/internal/timeline"
	"github.com/gradwire/gradwire/app/internal/ui"
	"github.com/gradwire/gradwire/internal/debug/debugger"
)

// timelineBar lies under the bottom panel's pages while there is a run: a slider over its steps, and the stack.
type timelineBar struct {
	*editor
	content *fyne.Container
	slider  *timeline.Slider
	stack   *fyne.Container
	// frames is what the stack shows, and passes has a field for each, or nil for a case.
	frames []debugger.Frame
	passes []*ui.Entry
}

func newTimelineBar(e *editor) *timelineBar {
	t := &timelineBar{editor: e, stack: container.NewHBox()}
	t.slider = timeline.New(func(step int) { panics.Guard(func() { e.seek(step) }) })
	t.content = ui.Inset(ui.Margin, 1, container.NewBorder(nil, nil, nil, t.stack, t.slider))
	t.content.Hide()
	return t
}

func (t *timelineBar) refresh() {
	run := &t.run
	t.content.Hidden = run.session == nil && (run.resume == nil || !run.busy())
	if run.session == nil {
		t.showStack(nil)
		return
	}
	if !run.moving {
		last := max(run.at.Furthest, run.length)
		t.slider.Set(timeline.Position{Now: run.at.Steps, Reached: run.at.Furthest, Last: last, Open: run.open && !run.seenEnd})
		t.showStack(run.at.Stack())
	}
}

func (t *timelineBar) showStack(frames []debugger.Frame) {
	if !slices.EqualFunc(frames, t.frames, func(a, b debugger.Frame) bool { return a.Owner == b.Owner && a.Branch == b.Branch }) {
		old := t.passes
		t.passes, t.stack.Objects = nil, nil
		if field := ui.FocusedEntry(t.Window()); field != nil && slices.Contains(old, field) {
			t.view.Focus()
		}
		for level, frame := range frames {
			t.addFrame(level, frame)
		}
		t.content.Refresh()
	}
	t.frames = frames
	for level, field := range t.passes {
		if field != nil && !field.Editing() {
			field.SetText(fmt.Sprint(frames[level].Pass))
		}
	}
}

func (t *timelineBar) addFrame(level int, frame debugger.Frame) {
	const longestName, fieldWidth = 16, 76
	name := []rune(frame.Owner.Node.ID)
	if len(name) > longestName {
		name = append([]rune("…"), name[len(name)-longestName:]...)
	}
	link := ui.NewLink(string(name), t.Guarded(func() { t.view.GoTo(frame.Owner) })).WithTip("Show " + frame.Owner.Title())
	t.stack.Objects = append(t.stack.Objects, ui.Inset(6, 0, link))
	if frame.Pass < 0 {
		t.passes = append(t.passes, nil)
		t.stack.Objects = append(t.stack.Objects, container.NewCenter(ui.NewMuted(fmt.Sprintf("branch %d", frame.Branch))))
		return
	}
	field := ui.NewEntry("", nil)
	field.OnCommit = func(text string) {
		switch pass, err := strconv.ParseInt(strings.TrimSpace(text), 10, 64); {
		case !slices.Contains(t.passes, field):
		case err != nil || pass < 0:
			t.Complain(fmt.Errorf("%q is not a pass: they count from 0", text))
		default:
			t.seekPass(frame, pass)
		}
	}
	by := func(text, tip string, passes int64) fyne.CanvasObject {
		return ui.NewLink(text, t.Guarded(func() { t.seekPass(frame, max(t.frames[level].Pass+passes, 0)) })).WithTip(tip)
	}
	t.passes = append(t.passes, field)
	t.stack.Objects = append(t.stack.Objects, container.NewCenter(ui.NewMuted("pass")), by(" − ", "The pass before", -1),
		container.NewCenter(container.NewGridWrap(fyne.NewSize(fieldWidth, field.MinSize().Height), field)), by(" + ", "The next pass", 1))
}

// seek goes to a step. Of the steps that a drag passes while the run is on its way, only the last is sought.
func (e *editor) seek(step int) {
	run := &e.run
	if run.seeking {
		run.wanted = step
	}
	if run.session == nil || run.busy() {
		return
	}
	run.seeking, run.wanted, run.failure = true, step, nil
	e.drive("Running…", func(ctx context.Context, session *debugger.Session) (debugger.Stop, error) {
		return session.Seek(ctx, step)
	}, func(err error) {
		run.seeking = false
		if e.showStop(err); run.wanted != step {
			e.seek(run.wanted)
		}
	})
}

func (e *editor) seekPass(loop debugger.Frame, pass int64) {
	if e.run.session != nil && !e.run.busy() {
		e.goOn(func(ctx context.Context, session *debugger.Session) (debugger.Stop, error) {
			return session.SeekPass(ctx, loop.Owner, pass)
		})
	}
}

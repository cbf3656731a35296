package stepping

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/container"

	"github.com/gradwire/gradwire/app/internal/panics"
	"github.com/gradwire/gradwire/app/internal/timeline"
	"github.com/gradwire/gradwire/app/internal/ui"
	"github.com/gradwire/gradwire/internal/debug/api"
)

// timelineBar lies under the bottom panel's pages while there is a run: a slider over its steps, and the stack.
type timelineBar struct {
	*tab
	content *fyne.Container
	slider  *timeline.Slider
	stack   *fyne.Container
	// frames is what the stack shows, and passes has a field for each, or nil for a case.
	frames []api.Frame
	passes []*ui.Entry
}

func newTimelineBar(e *tab) *timelineBar {
	t := &timelineBar{tab: e, stack: container.NewHBox()}
	t.slider = timeline.New(func(step int) { panics.Guard(func() { e.run.Scrub(step) }) })
	t.content = ui.Inset(ui.Margin, 1, container.NewBorder(nil, nil, nil, t.stack, t.slider))
	t.content.Hide()
	return t
}

func (t *timelineBar) refresh() {
	run := t.run
	t.content.Hidden = !run.Active() && (!run.Resuming() || !run.Busy())
	if !run.Active() {
		t.showStack(nil)
		return
	}
	if !run.Moving() {
		at, info := run.Stop(), run.Info()
		t.slider.Set(timeline.Position{
			Now: at.Steps, Reached: at.Furthest, Last: max(at.Furthest, info.LeastSteps), Open: info.MoreSteps && !run.SeenEnd(),
		})
		t.showStack(at.Stack)
	}
}

func (t *timelineBar) showStack(frames []api.Frame) {
	if !slices.EqualFunc(frames, t.frames, func(a, b api.Frame) bool { return a.Owner == b.Owner && a.Branch == b.Branch }) {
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

func (t *timelineBar) addFrame(level int, frame api.Frame) {
	const longestName, fieldWidth = 16, 76
	name := []rune(cmp.Or(frame.Title, frame.Owner.Name))
	if len(name) > longestName {
		name = append([]rune("…"), name[len(name)-longestName:]...)
	}
	whole := cmp.Or(frame.Title, frame.Owner.String())
	link := ui.NewLink(string(name), t.Guarded(func() { t.view.GoToID(frame.Owner) })).WithTip("Show " + whole)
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
			t.run.SeekPass(frame.Owner, pass)
		}
	}
	by := func(text, tip string, passes int64) fyne.CanvasObject {
		return ui.NewLink(text, t.Guarded(func() {
			if level < len(t.frames) { // the click may have committed an edit, which ends the run
				t.run.SeekPass(frame.Owner, max(t.frames[level].Pass+passes, 0))
			}
		})).WithTip(tip)
	}
	t.passes = append(t.passes, field)
	t.stack.Objects = append(t.stack.Objects, container.NewCenter(ui.NewMuted("pass")), by(" − ", "The pass before", -1),
		container.NewCenter(container.NewGridWrap(fyne.NewSize(fieldWidth, field.MinSize().Height), field)), by(" + ", "The next pass", 1))
}

package app

import (
	"fmt"
	"strconv"
	"strings"

	"fyne.io/fyne/v2/container"

	"github.com/gradwire/gradwire/app/internal/prefs"
	"github.com/gradwire/gradwire/app/internal/ui"
	"github.com/gradwire/gradwire/internal/debug/compare"
	"github.com/gradwire/gradwire/internal/debug/debugger"
)

const optimizedText = "Step the optimised plan"

// debugState is what the debugger keeps from one run of a document to the next.
type debugState struct {
	optimized bool
	timeline  *timelineBar
	// previous is the run that the last edit ended, and kept one that the user chose. A run can be
	// repeated exactly, so these hold no values. Checked is nil while there is none.
	previous, kept compare.Subject
}

func (e *editor) budget() int64 { return int64(e.Shell().Prefs().BudgetMB) << 20 }

func (e *editor) askDebugSettings() {
	budget := ui.NewEntry(strconv.Itoa(e.Shell().Prefs().BudgetMB), nil)
	optimized := ui.NewCheck(optimizedText, e.debug.optimized, nil)
	ui.Dialog{
		Title: "Debugger settings", Focus: budget,
		Content: container.NewVBox(
			ui.NewForm(ui.NewMuted("memory, MB"), budget),
			ui.NewMuted("What a run may hold for going back. With less, a step back repeats more work.").Wrapped(),
			ui.Inset(0, 6, optimized),
			ui.NewMuted("That is what an ordinary run uses. It fuses nodes, so only results, watches and nodes with a condition can be read.").Wrapped(),
		),
		OnOK: func() error {
			megabytes, err := strconv.Atoi(strings.TrimSpace(budget.Text()))
			if err != nil || megabytes < 1 || megabytes > prefs.MostBudgetMB {
				return fmt.Errorf("the memory takes a number of megabytes from 1 to %d", prefs.MostBudgetMB)
			}
			e.setBudget(megabytes)
			e.setOptimized(optimized.Checked)
			return nil
		},
	}.Show(e.Window())
}

func (e *editor) setBudget(megabytes int) {
	e.Shell().ChangePrefs(func(p *prefs.Prefs) { p.BudgetMB = megabytes })
	for _, tab := range e.Shell().Tabs() {
		e := tab.Run().(*editor)
		if session, bytes := e.run.session, e.budget(); session != nil {
			e.Background(func() func() {
				session.SetBudget(bytes)
				return nil
			})
		}
	}
}

// setOptimized chooses the plan. A paused run goes to the same place in the other.
func (e *editor) setOptimized(on bool) {
	if on != e.debug.optimized {
		e.debug.optimized = on
		e.forgetRun()
		e.Refresh()
	}
}

// stepOptimized repeats the run on the optimised plan, up to its first NaN. The next run is on the usual plan again.
func (e *editor) stepOptimized() {
	plain := e.run
	e.dropRun()
	e.run.borrowed, e.run.breakOnNaN, e.run.chased = plain.borrowed, true, plain.onlyOptimized
	e.openRun(plain.checked, plain.session.Options().Run, func() { e.advance(debugger.Continue) })
}

package stepping

import (
	"fmt"
	"strconv"
	"strings"

	"fyne.io/fyne/v2/container"

	"github.com/gradwire/gradwire/app/internal/prefs"
	"github.com/gradwire/gradwire/app/internal/ui"
)

const optimizedText = "Step the optimised plan"

func (e *tab) askDebugSettings() {
	budget := ui.NewEntry(strconv.Itoa(e.Shell().Prefs().BudgetMB), nil)
	optimized := ui.NewCheck(optimizedText, e.run.WantsOptimized(), nil)
	ui.Dialog{
		Title: "Debugger settings", Focus: budget,
		Content: container.NewVBox(
			ui.NewForm(ui.NewMuted("memory, MB"), budget),
			ui.NewMuted("What a run may hold for going back. With less, a step back repeats more work.").Wrapped(),
			ui.Inset(0, 6, optimized),
			ui.NewMuted("That is what an ordinary run uses. "+
				"It fuses nodes, so only results, watches and nodes with a condition can be read.").Wrapped(),
		),
		OnOK: func() error {
			megabytes, err := strconv.Atoi(strings.TrimSpace(budget.Text()))
			if err != nil || megabytes < 1 || megabytes > prefs.MostBudgetMB {
				return fmt.Errorf("the memory takes a number of megabytes from 1 to %d", prefs.MostBudgetMB)
			}
			e.setBudget(megabytes)
			e.run.SetOptimized(optimized.Checked)
			return nil
		},
	}.Show(e.Window())
}

func (e *tab) setBudget(megabytes int) {
	e.Shell().ChangePrefs(func(p *prefs.Prefs) { p.BudgetMB = megabytes })
	for _, other := range e.Shell().Tabs() {
		other.Run().SetBudget(int64(megabytes) << 20)
	}
}

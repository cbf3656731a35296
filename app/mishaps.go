package app

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"github.com/gradwire/gradwire/app/internal/panics"
	"github.com/gradwire/gradwire/assets"
)

// background runs work off the UI thread, and then what it returns back on it. If
// either panics, that is reported, and abandon, which may be nil, is called.
func (s *shell) background(work func() (done func()), abandon func()) {
	s.spawn(func() func() {
		var done func()
		caught := panics.Catch(func() { done = work() })
		return func() {
			if caught == nil && done != nil {
				caught = panics.Catch(done)
			}
			if caught != nil {
				if panics.Report(caught); abandon != nil {
					panics.Guard(abandon)
				}
			}
		}
	})
}

// abandonWork keeps the editor from waiting for ever on background work that has panicked.
func (e *editor) abandonWork() {
	e.forgetRun()
	e.refresh()
}

// attempt makes an error of a panic, for work that has its own way to fail.
func attempt(do func() error) (err error) {
	if caught := panics.Catch(func() { err = do() }); caught != nil {
		return errors.New("a fault in " + appName + ": " + caught.Cause)
	}
	return err
}

// reportPanic shows a dialog the first time for each cause. It does so a moment later, since it may be called in mid-drawing.
func (s *shell) reportPanic(caught *panics.Panic) {
	again := s.reported[caught.Cause]
	s.reported[caught.Cause] = true
	s.spawn(func() func() {
		if again {
			return func() { panics.Catch(func() { s.complain(errors.New("That went wrong again: " + caught.Cause)) }) }
		}
		details := s.logPanic(caught)
		return func() {
			s.alert("Something went wrong in "+appName, caught.Cause+"\n\nYour work is still here, and can be saved. "+details)
		}
	})
}

// logPanic keeps the stack for a bug report, and returns a sentence that says where.
func (s *shell) logPanic(caught *panics.Panic) string {
	path := filepath.Join(s.folders.state, "last-fault.txt")
	text := fmt.Sprintf("%s %s, %s\n%s\n\n%s", appName, assets.Version, time.Now().Format(time.RFC3339), caught.Cause, caught.Stack)
	if os.MkdirAll(s.folders.state, 0o700) != nil || os.WriteFile(path, []byte(text), 0o600) != nil {
		return ""
	}
	return "The details, for a bug report, are in " + path
}

// reopenedAfter is the variable that tells a new window why the last one ended.
const reopenedAfter = "GRADWIRE_REOPENED_AFTER"

// A window that fails within shortLife of being reopened stays shut, since its fault came back with the restored work.
var shortLife = 30 * time.Second

// run shows the window until it is closed. A signal, or a panic that nothing else has caught, ends Fyne's
// loop for good, so the work is autosaved. After a panic the program starts afresh to restore it.
func (s *shell) run() error {
	started, earlier := time.Now(), os.Getenv(reopenedAfter)
	if earlier != "" {
		s.alert("The window was reopened after a fault", earlier)
	}
	caught := panics.Catch(s.window.ShowAndRun)
	s.turn.Lock()
	lost := s.keepWork()
	if caught == nil {
		return lost
	}
	outcome := "Your work has been kept, and opens with the window."
	if lost != nil {
		outcome = fmt.Sprintf("Some work is lost: %v.", lost)
	}
	report := fmt.Sprintf("%s\n\n%s %s", caught.Cause, outcome, s.logPanic(caught))
	if earlier == "" || time.Since(started) > shortLife {
		reopen(report)
	}
	return errors.New("the window failed: " + strings.ReplaceAll(report, "\n\n", ". "))
}

// keepWork autosaves every tab, unless the user has quit and so let them go.
func (s *shell) keepWork() (lost error) {
	if s.ended {
		return nil
	}
	for _, e := range s.editors {
		if err := attempt(e.autosaveLast); err != nil {
			lost = errors.Join(lost, fmt.Errorf("the last changes to %s could not be kept (%w)", e.fileName(), err))
		}
	}
	return lost
}

// reopen replaces the process, which frees the autosaves' locks. It returns only if it cannot, as on Windows.
func reopen(report string) {
	if self, err := os.Executable(); err == nil && os.Setenv(reopenedAfter, report) == nil {
		_ = syscall.Exec(self, os.Args[:1], os.Environ())
	}
}

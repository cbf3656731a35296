package shell

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"time"

	"fyne.io/fyne/v2"
	fyneapp "fyne.io/fyne/v2/app"

	"github.com/gradwire/gradwire/app/internal/document"
	"github.com/gradwire/gradwire/app/internal/host"
	_ "github.com/gradwire/gradwire/app/internal/locale" // for what it does as it loads
	"github.com/gradwire/gradwire/app/internal/panics"
	"github.com/gradwire/gradwire/app/internal/ui"
	"github.com/gradwire/gradwire/assets"
)

// Launch makes the window, on the file at path or on the start page.
func Launch(path string, features []host.NewFeature) (s *Shell, err error) {
	// A small file is read first, so that a fault in it shows where the command was typed.
	var file document.File
	if path != "" && !isLarge(path) {
		if file, err = document.Read(context.Background(), path, nil); err != nil {
			return nil, err
		}
	}
	window, err := newWindow()
	if err != nil {
		return nil, err
	}
	if s = New(window, userFolders(), features); file.Doc != nil {
		s.opened(file)
	} else if s.Activate(nil); path != "" {
		s.Open(path)
	}
	// Until Fyne's loop runs, fyne.Do does not wait for it.
	fyne.CurrentApp().Lifecycle().SetOnStarted(func() {
		s.Restore()
		endOnHangUp()
		go func() {
			for range time.Tick(time.Second) {
				s.onUIThread(func() { panics.Guard(s.Tick) })
			}
		}()
	})
	return s, nil
}

func userFolders() Folders {
	const own = "gradwire"
	config, err := os.UserConfigDir()
	if err != nil {
		// With no home, a folder that no other user can have made.
		config, _ = os.MkdirTemp("", own)
	}
	state := config
	if dir := os.Getenv("XDG_STATE_HOME"); filepath.IsAbs(dir) {
		state = dir
	} else if home, err := os.UserHomeDir(); err == nil && runtime.GOOS == "linux" {
		state = filepath.Join(home, ".local", "state")
	}
	return Folders{filepath.Join(config, own), filepath.Join(state, own)}
}

func newWindow() (window fyne.Window, err error) {
	const advice = "The commands need none: see gradwire --help"
	if runtime.GOOS == "linux" && os.Getenv("DISPLAY") == "" && os.Getenv("WAYLAND_DISPLAY") == "" {
		return nil, errors.New("there is no display to open a window on. " + advice)
	}
	// Fyne panics when it cannot reach the display.
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("the display cannot be opened (%v). %s", cause, advice)
		}
	}()
	icon := fyne.NewStaticResource("icon.png", assets.Icon())
	// go install does not embed FyneApp.toml.
	// With an ID, Fyne keeps preferences that we do not use, and at exit may read them half written and log that.
	fyneapp.SetMetadata(fyne.AppMetadata{Name: appName, Version: assets.Version, Icon: icon, Migrations: map[string]bool{"fyneDo": true}})
	application := fyneapp.NewWithID("")
	window = application.NewWindow(appName)
	window.SetMaster()
	window.SetIcon(icon)
	return window, nil
}

// Background runs work off the UI thread, and then what it returns back on it. If
// either panics, that is reported, and abandon, which may be nil, is called.
func (s *Shell) Background(work func() (done func()), abandon func()) {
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

// reportPanic shows a dialog the first time for each cause. It does so a moment later, since it may be called in mid-drawing.
func (s *Shell) reportPanic(caught *panics.Panic) {
	again := s.reported[caught.Cause]
	s.reported[caught.Cause] = true
	s.spawn(func() func() {
		if again {
			return func() { panics.Catch(func() { s.complain(errors.New("That went wrong again: " + caught.Cause)) }) }
		}
		details := s.logPanic(caught)
		return func() {
			ui.Alert(s.window.Canvas(), "Something went wrong in "+appName,
				caught.Cause+"\n\nYour work is still here, and can be saved. "+details)
		}
	})
}

// logPanic keeps the stack for a bug report, and returns a sentence that says where.
func (s *Shell) logPanic(caught *panics.Panic) string {
	path := filepath.Join(s.folders.State, "last-fault.txt")
	text := fmt.Sprintf("%s %s, %s\n%s\n\n%s", appName, assets.Version, time.Now().Format(time.RFC3339), caught.Cause, caught.Stack)
	if os.MkdirAll(s.folders.State, 0o700) != nil || os.WriteFile(path, []byte(text), 0o600) != nil {
		return ""
	}
	return "The details, for a bug report, are in " + path
}

// reopenedAfter is the variable that tells a new window why the last one ended.
const reopenedAfter = "GRADWIRE_REOPENED_AFTER"

// ShortLife is how long a reopened window must last to be reopened again. Before that, its fault came back with the restored work.
var ShortLife = 30 * time.Second

// Run shows the window until it is closed. A signal, or a panic that nothing else has caught, ends Fyne's
// loop for good, so the work is autosaved. After a panic the program starts afresh to restore it.
func (s *Shell) Run() error {
	started, earlier := time.Now(), os.Getenv(reopenedAfter)
	if earlier != "" {
		ui.Alert(s.window.Canvas(), "The window was reopened after a fault", earlier)
	}
	caught := panics.Catch(s.window.ShowAndRun)
	s.turn.Lock()
	lost := s.KeepWork()
	if caught == nil {
		return lost
	}
	outcome := "Your work has been kept, and opens with the window."
	if lost != nil {
		outcome = fmt.Sprintf("Some work is lost: %v.", lost)
	}
	report := fmt.Sprintf("%s\n\n%s %s", caught.Cause, outcome, s.logPanic(caught))
	if earlier == "" || time.Since(started) > ShortLife {
		reopen(report)
	}
	return errors.New("the window failed: " + strings.ReplaceAll(report, "\n\n", ". "))
}

// KeepWork autosaves every tab, unless the user has quit and so let them go.
func (s *Shell) KeepWork() (lost error) {
	if s.ended {
		return nil
	}
	for _, tab := range s.tabs {
		if err := panics.Attempt(tab.Document().AutosaveLast); err != nil {
			lost = errors.Join(lost, fmt.Errorf("the last changes to %s could not be kept (%w)", tab.Document().FileName(), err))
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

// endOnHangUp treats the closing of the program's terminal as Fyne treats SIGTERM and Ctrl+C: the loop ends, and run keeps the work.
func endOnHangUp() {
	if signal.Ignored(syscall.SIGHUP) {
		return // as under nohup
	}
	hangUps := make(chan os.Signal, 1)
	signal.Notify(hangUps, syscall.SIGHUP)
	go func() {
		<-hangUps
		fyne.Do(fyne.CurrentApp().Driver().Quit)
	}()
}

// Package app is Gradwire's window: its panels, its actions, and the state behind them.
//
// A shell is the window, and has an editor for each open document. What an editor
// offers comes from the features that features.go lists, each in a file of its own.
//
// All state belongs to Fyne's goroutine. Whatever may be slow, such as running,
// reading data or arranging, works in the background on documents and checked
// graphs, which never change, and reports back through fyne.Do. Every change
// to the document goes through editor.apply, and is one step to undo.
package app

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"runtime"
	"syscall"
	"time"

	"fyne.io/fyne/v2"
	fyneapp "fyne.io/fyne/v2/app"

	_ "github.com/gradwire/gradwire/app/internal/locale" // for what it does as it loads
	"github.com/gradwire/gradwire/app/internal/panics"
	"github.com/gradwire/gradwire/assets"
	"github.com/gradwire/gradwire/cli"
	"github.com/gradwire/gradwire/internal/draw/layout/graphviz"
)

const appName = "Gradwire"

// Main is the whole program: it opens the editor or runs a command, as os.Args
// says, and exits. Ops that were registered before it are in the palette.
func Main() {
	graphviz.Serve()
	cli.Main(func(path string) error {
		s, err := launch(path)
		if err != nil {
			return err
		}
		return s.run()
	})
}

// launch makes the window, on the file at path or on the start page.
func launch(path string) (s *shell, err error) {
	// A small file is read first, so that a fault in it shows where the command was typed.
	var file readFile
	if path != "" && !isLarge(path) {
		if file, err = read(context.Background(), path, nil); err != nil {
			return nil, err
		}
	}
	window, err := newWindow()
	if err != nil {
		return nil, err
	}
	if s = newShell(window, userFolders()); file.doc != nil {
		s.opened(file)
	} else if s.activate(nil); path != "" {
		s.open(path)
	}
	// Until Fyne's loop runs, fyne.Do does not wait for it.
	fyne.CurrentApp().Lifecycle().SetOnStarted(func() {
		s.restore()
		endOnHangUp()
		go func() {
			for range time.Tick(time.Second) {
				s.onUIThread(func() { panics.Guard(s.tick) })
			}
		}()
	})
	return s, nil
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

// folders are where the program keeps its own files: preferences in settings, and autosaves in state.
type folders struct{ settings, state string }

func userFolders() folders {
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
	return folders{filepath.Join(config, own), filepath.Join(state, own)}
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

// Package app is Gradwire's window: its panels, its actions, and the state behind them.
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
	"runtime"

	"fyne.io/fyne/v2"
	fyneapp "fyne.io/fyne/v2/app"

	_ "github.com/gradwire/gradwire/app/internal/locale" // for what it does as it loads
	"github.com/gradwire/gradwire/app/internal/ui"
	"github.com/gradwire/gradwire/assets"
	"github.com/gradwire/gradwire/cli"
	"github.com/gradwire/gradwire/internal/graphfile"
	"github.com/gradwire/gradwire/internal/layout/graphviz"
	"github.com/gradwire/gradwire/model"
)

const (
	appID   = "io.github.gradwire"
	appName = "Gradwire"
)

// Main is the whole program: it opens the editor or runs a command, as os.Args
// says, and exits. Ops that were registered before it are in the palette.
func Main() {
	graphviz.Serve()
	cli.Main(func(path string) error {
		e, err := launch(path)
		if err == nil {
			e.window.ShowAndRun()
		}
		return err
	})
}

// launch makes the window, on the file at path or on an example.
func launch(path string) (e *editor, err error) {
	// A small file is read first, so that a fault in it shows where the command was typed.
	var doc *model.Document
	var notes []string
	if path != "" && !isLarge(path) {
		if doc, notes, err = graphfile.Open(context.Background(), path, nil); err != nil {
			return nil, err
		}
	}
	window, err := newWindow()
	if err != nil {
		return nil, err
	}
	switch e = newEditor(window); {
	case doc != nil:
		e.opened(doc, path, notes)
	case path != "":
		e.open(path)
	default:
		e.openExample(firstExample)
	}
	return e, nil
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
	fyneapp.SetMetadata(fyne.AppMetadata{ID: appID, Name: appName, Version: assets.Version, Icon: icon, Migrations: map[string]bool{"fyneDo": true}})
	application := fyneapp.NewWithID(appID)
	application.Settings().SetTheme(ui.Theme())
	window = application.NewWindow(appName)
	window.SetMaster()
	window.SetIcon(icon)
	window.Resize(fyne.NewSize(1280, 720))
	return window, nil
}

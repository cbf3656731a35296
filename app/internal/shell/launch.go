package shell

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"time"

	"fyne.io/fyne/v2"
	fyneapp "fyne.io/fyne/v2/app"

	"github.com/gradwire/gradwire/app/internal/document"
	"github.com/gradwire/gradwire/app/internal/host"
	_ "github.com/gradwire/gradwire/app/internal/locale" // for what it does as it loads
	"github.com/gradwire/gradwire/app/internal/panics"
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

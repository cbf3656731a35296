// Package dialogs has the dialogs and fields that several features show: those for files, for tables and for settings.
package dialogs

import (
	"path/filepath"

	"github.com/gradwire/gradwire/app/internal/host"
	"github.com/gradwire/gradwire/app/internal/ui"
)

func Chooser(h host.Host, title, name string, extensions []string, chosen func(path string)) ui.FileChooser {
	chooser := ui.FileChooser{Title: title, Name: name, Extensions: extensions, OnChosen: chosen}
	if h.Document().Path() != "" {
		chooser.Folder = filepath.Dir(h.Document().Path())
	}
	return chooser
}

// AskExport asks for a path, and calls write in the background. failure is the title for its error.
func AskExport(h host.Host, title, name string, extensions []string, failure string, write func(path string) error) {
	Chooser(h, title, name, extensions, func(path string) {
		h.Tell("Saving…")
		h.Background(func() func() {
			err := write(path)
			return func() {
				if h.Tell(""); err != nil {
					h.Alert(failure, err.Error())
					return
				}
				h.Tell("Saved %s", filepath.Base(path))
			}
		})
	}).ShowSave(h.Window())
}

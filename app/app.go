// Package app is Gradwire's window. This package only lists its features: see features.go.
//
// The shell is the window, and has a workspace.Tab for each open document. A tab holds a document controller and a run
// controller, which know no Fyne, and a view of the canvas. All else that it offers comes from the features, which see it as a host.Host.
//
// All state belongs to Fyne's goroutine. Whatever may be slow, such as running, reading data or arranging,
// works in the background on documents and checked graphs, which never change, and reports back through fyne.Do.
package app

import (
	"github.com/gradwire/gradwire/app/internal/shell"
	"github.com/gradwire/gradwire/cli"
	"github.com/gradwire/gradwire/internal/draw/layout/graphviz"
)

// Main is the whole program: it opens the editor or runs a command, as os.Args
// says, and exits. Ops that were registered before it are in the palette.
func Main() {
	graphviz.Serve()
	cli.Main(func(path string) error {
		s, err := shell.Launch(path, features)
		if err != nil {
			return err
		}
		return s.Run()
	})
}

//go:build nogui

// Gradwire's commands, in pure Go and without the window.
package main

import "github.com/gradwire/gradwire/cli"

func main() { cli.Main(nil) }

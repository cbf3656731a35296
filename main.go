//go:build !nogui

// Gradwire is a desktop editor and debugger for tensor graphs.
package main

import "github.com/gradwire/gradwire/app"

func main() { app.Main() }

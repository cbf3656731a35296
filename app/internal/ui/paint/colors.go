package paint

import "github.com/gradwire/gradwire/internal/draw/theme"

// Colors is the theme in use. SetColors changes what it points to, so a pointer
// to one of its fields follows the theme, and a copy of one does not.
var Colors = new(*theme.Dark)

// themeNumber counts the changes of theme. Fyne redraws only what is in the window at the time.
var themeNumber int

// SetColors changes the theme. Each widget takes it up when it is next drawn.
func SetColors(colors *theme.Colors) {
	*Colors = *colors
	themeNumber++
}

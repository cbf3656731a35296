// Package doubleclick holds the clock by which the canvas and the lists tell a double click from two single ones.
package doubleclick

import "time"

// Now is that clock. Tests stop it, so that a slow machine reads their clicks as a fast one does.
var Now = time.Now

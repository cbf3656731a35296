// Package human words quantities and suggestions for people to read.
package human

import (
	"fmt"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/agnivade/levenshtein"
)

// Bytes writes a size such as "3.9 KiB".
func Bytes(n int64) string {
	if n < 1024 {
		return fmt.Sprintf("%d B", n)
	}
	size, unit := float64(n)/1024, 0
	for ; size >= 1024; unit++ {
		size /= 1024
	}
	return fmt.Sprintf("%.1f %ciB", size, "KMGTPE"[unit])
}

// Duration writes a time to two or three figures, such as "41 µs".
func Duration(d time.Duration) string {
	size, unit := d.Seconds(), "s"
	switch {
	case d < time.Millisecond:
		size, unit = size*1e6, "µs"
	case d < time.Second:
		size, unit = size*1e3, "ms"
	}
	if size < 10 {
		return fmt.Sprintf("%.1f %s", size, unit)
	}
	return fmt.Sprintf("%.0f %s", size, unit)
}

// Count writes "1 node" or "3 nodes".
func Count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

// Nearest returns the name that is the fewest edits from typed, or "" if none
// is near enough to be what was meant.
func Nearest(typed string, names []string) string {
	const longestCompared = 200 // comparing takes the square of the length
	length := utf8.RuneCountInString(typed)
	if length > longestCompared {
		return ""
	}
	best, least := "", length/2+2
	for _, name := range names {
		other := utf8.RuneCountInString(name)
		if gap := other - length; gap >= least || -gap >= least {
			continue
		}
		edits := levenshtein.ComputeDistance(strings.ToLower(typed), strings.ToLower(name))
		if edits < least && edits < max(length, other) {
			best, least = name, edits
		}
	}
	return best
}

// Suggest returns `; did you mean "name"?` for the Nearest name, or "".
func Suggest(typed string, names []string) string {
	if near := Nearest(typed, names); near != "" {
		return fmt.Sprintf("; did you mean %q?", near)
	}
	return ""
}

// Rate writes billions of operations a second, or "" if there were none.
func Rate(operations float64, d time.Duration) string {
	if operations == 0 || d <= 0 {
		return ""
	}
	if rate := operations / float64(d.Nanoseconds()); rate >= 0.1 {
		return fmt.Sprintf("%.1f", rate)
	}
	return "<0.1"
}

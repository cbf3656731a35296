// Package humanize words quantities and suggestions for people to read.
package humanize

import (
	"fmt"
	"math"
	"strconv"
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
	switch { // each bound is where rounding would reach the next
	case d < 999500*time.Nanosecond:
		size, unit = size*1e6, "µs"
	case d < 999500*time.Microsecond:
		size, unit = size*1e3, "ms"
	}
	if size < 9.95 {
		return fmt.Sprintf("%.1f %s", size, unit)
	}
	return fmt.Sprintf("%.0f %s", size, unit)
}

// Whole writes a count with its thousands apart, as "18,009".
func Whole(n int) string {
	text := strconv.Itoa(n)
	for cut := len(text) - 3; cut > 0 && text[cut-1] != '-'; cut -= 3 {
		text = text[:cut] + "," + text[cut:]
	}
	return text
}

// Number writes x to four figures, as "0.01194" or "-3.329e-8". Below a million it takes more where four would
// read as a whole number that x is not, since that is where domains end: asin of 1.0000001 is not asin of 1.
func Number(x float64) string {
	const usual, exact = 4, 17
	if size := math.Abs(x); size < 1e6 && size >= 1e-4 {
		for figures := usual; figures <= exact; figures++ {
			rounded, _ := strconv.ParseFloat(strconv.FormatFloat(x, 'g', figures, 64), 64) // it reads what it wrote
			if rounded == x || rounded != math.Trunc(rounded) {
				return strconv.FormatFloat(rounded, 'f', -1, 64)
			}
		}
	}
	return tidyExponent.Replace(strconv.FormatFloat(x, 'g', usual, 64))
}

var tidyExponent = strings.NewReplacer("e+0", "e", "e+", "e", "e-0", "e-")

// Count writes "1 node" or "3,000 nodes".
func Count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return Whole(n) + " " + noun + "s"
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

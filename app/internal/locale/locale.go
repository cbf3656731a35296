// Package locale keeps Fyne from logging an error as it loads, which it would
// do before every command under a locale such as C.UTF-8 that names no language.
//
// Go initialises ready packages in the order of their paths, and this one needs
// less than the locale library that Fyne waits for, whose path sorts later. It
// must import nothing more.
package locale

import (
	"os"
	"strings"
)

func init() {
	for _, name := range []string{"LC_ALL", "LC_MESSAGES", "LANG"} {
		value := os.Getenv(name)
		if value == "" {
			continue
		}
		if strings.HasPrefix(value, "C.") && os.Getenv("LANGUAGE") == "" {
			_ = os.Setenv("LANGUAGE", "en") // at worst the error is logged
		}
		return
	}
}

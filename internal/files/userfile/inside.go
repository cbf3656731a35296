package userfile

import (
	"os"
	"path/filepath"
)

// Inside reports whether path is in dir or below it, once links are followed.
// No path is inside the empty dir. Nor is a pipe or a device, whose data comes from elsewhere, or never.
func Inside(dir, path string) bool {
	info, err := os.Stat(path)
	exists := err == nil
	if dir == "" || exists && !info.Mode().IsRegular() && !info.IsDir() {
		return false
	}
	if realPath, err := filepath.EvalSymlinks(path); err == nil {
		if dir, err = filepath.EvalSymlinks(dir); err != nil {
			return false
		}
		path = realPath
	} else if exists {
		return false // it opens but has no place, as a link to /dev/stdin may
	}
	relative, err := filepath.Rel(dir, path)
	return err == nil && filepath.IsLocal(relative)
}

package model

import (
	"os"
	"path/filepath"

	"github.com/gradwire/gradwire/internal/files/atomicfile"
)

// Folder returns the folder that the weights and feeds of a graph file at path
// are relative to. For a symbolic link that is its target's, and for a pipe the working folder.
func Folder(path string) (string, error) {
	if isStream(path) {
		return os.Getwd()
	}
	if target, err := atomicfile.Target(path); err == nil && target != path {
		// The link's text may climb out of a folder that is itself a link.
		folder, _ := filepath.Split(target)
		if folder, err = filepath.EvalSymlinks(folder + "."); err == nil {
			return filepath.Abs(folder)
		}
	}
	return filepath.Abs(filepath.Dir(path))
}

// isStream reports whether path is a pipe or a terminal, which has nothing beside it.
func isStream(path string) bool {
	info, err := os.Stat(path)
	return err == nil && !info.Mode().IsRegular() && !info.IsDir()
}

func resolvePath(dir, written string) string {
	if path := filepath.FromSlash(written); !filepath.IsAbs(path) {
		return filepath.Join(dir, path)
	}
	return filepath.Clean(written)
}

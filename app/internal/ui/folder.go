package ui

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

type folderEntry struct {
	name     string
	isFolder bool
	size     int64
}

// readFolder lists the folders and then the files with one of extensions,
// leaving out hidden ones.
func readFolder(folder string, extensions []string) ([]folderEntry, error) {
	all, err := os.ReadDir(folder)
	if err != nil {
		return nil, pathProblem(folder, err)
	}
	var folders, files []folderEntry
	for _, entry := range all {
		name := entry.Name()
		if strings.HasPrefix(name, ".") || entry.Type().IsRegular() && !hasExtension(name, extensions) {
			continue
		}
		info, err := os.Stat(filepath.Join(folder, name)) // follows links
		switch {
		case err != nil: // a dangling link, or gone since the listing
		case info.IsDir():
			folders = append(folders, folderEntry{name: name, isFolder: true})
		case hasExtension(name, extensions):
			files = append(files, folderEntry{name: name, size: info.Size()})
		}
	}
	byName := func(a, b folderEntry) int { return cmp.Compare(strings.ToLower(a.name), strings.ToLower(b.name)) }
	slices.SortStableFunc(folders, byName)
	slices.SortStableFunc(files, byName)
	return append(folders, files...), nil
}

func hasExtension(name string, extensions []string) bool {
	return len(extensions) == 0 || slices.ContainsFunc(extensions, func(extension string) bool {
		return strings.HasSuffix(strings.ToLower(name), strings.ToLower(extension))
	})
}

// resolvePath returns the absolute path that typed means in folder.
func resolvePath(folder, typed string) (string, error) {
	if typed == "~" || strings.HasPrefix(filepath.ToSlash(typed), "~/") {
		home, err := os.UserHomeDir()
		if err != nil {
			return "", fmt.Errorf("cannot find the home folder: %w", err)
		}
		return filepath.Join(home, typed[1:]), nil
	}
	if !filepath.IsAbs(typed) {
		typed = filepath.Join(folder, typed)
	}
	return filepath.Abs(typed)
}

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

// pathProblem words err without the name of the system call that met it.
func pathProblem(path string, err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("%s does not exist", path)
	}
	if cause, ok := errors.AsType[*fs.PathError](err); ok {
		err = cause.Err
	}
	return fmt.Errorf("%s: %w", path, err)
}

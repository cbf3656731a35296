package model

import (
	"os"
	"path/filepath"
	"slices"

	"github.com/gradwire/gradwire/internal/files/weightsfile"
)

// WeightsFile is a weights file in a folder, and its size.
type WeightsFile struct {
	Name  string `json:"name"`
	Bytes int64  `json:"bytes"`
}

// FindUnusedWeights lists the weights files in a folder that no graph there names, and that none of the open documents needs.
// A document holds the values that it has read, and Save writes them again if their file has gone.
// So it needs only the files that it could not read.
func FindUnusedWeights(folder string, open ...*Document) ([]WeightsFile, error) {
	names, err := weightsfile.Unused(folder)
	files := []WeightsFile{}
	for _, name := range withoutUnread(names, open) {
		if info, err := os.Stat(filepath.Join(folder, name)); err == nil {
			files = append(files, WeightsFile{name, info.Size()})
		}
	}
	return files, err
}

// RemoveUnusedWeights removes files that FindUnusedWeights listed, and returns those that it removed. It leaves one
// that has come into use since, or whose contents do not match the hash in its name, since Save may not have written that.
func RemoveUnusedWeights(folder string, files []WeightsFile, open ...*Document) ([]WeightsFile, error) {
	removed, err := weightsfile.Remove(folder, withoutUnread(each(files, func(f WeightsFile) string { return f.Name }), open))
	return slices.DeleteFunc(slices.Clone(files), func(f WeightsFile) bool { return !slices.Contains(removed, f.Name) }), err
}

// withoutUnread leaves out the files that hold a value which one of the documents could not read.
func withoutUnread(names []string, docs []*Document) []string {
	seen := map[*Literal]bool{}
	for _, d := range docs {
		if len(names) == 0 {
			break
		}
		d.Walk(func(n *Node) {
			if l := n.Value; l != nil && !seen[l] && l.fault() != nil {
				needed := filepath.Base(l.source().File)
				names, seen[l] = slices.DeleteFunc(names, func(name string) bool { return name == needed }), true
			}
		})
	}
	return names
}

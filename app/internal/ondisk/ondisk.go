// Package ondisk tells whether a file has changed since it was read or written.
//
// It compares what the file system says of the file. That works on network shares,
// across renames and between runs of the program, where notifications do not.
package ondisk

import "os"

// Stamp stands for one version of a file. Stamps are compared with ==.
// The zero Stamp is that of a file that is missing, or is a pipe or a folder.
type Stamp struct {
	Size     int64 `json:"size"`
	Modified int64 `json:"modified"` // in nanoseconds
}

// Stat returns the stamp of the file at path. Take it before reading the file, and after writing it.
func Stat(path string) Stamp {
	info, err := os.Stat(path)
	if err != nil || !info.Mode().IsRegular() {
		return Stamp{}
	}
	return Stamp{info.Size(), info.ModTime().UnixNano()}
}

// Missing reports whether there was no file.
func (s Stamp) Missing() bool { return s == Stamp{} }

// Same reports whether two paths lead to one file, through links or not.
func Same(a, b string) bool {
	if a == b {
		return a != ""
	}
	first, firstErr := os.Stat(a)
	second, secondErr := os.Stat(b)
	return firstErr == nil && secondErr == nil && os.SameFile(first, second)
}

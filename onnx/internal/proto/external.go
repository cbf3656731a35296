package proto

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"

	"github.com/gradwire/gradwire/internal/base/mapped"
	"github.com/gradwire/gradwire/internal/files/userfile"
)

// Home is where a file's external data lies.
type Home struct {
	// Folder holds the file itself. Nothing outside it is read.
	Folder string
	// Links is the folder that the file was opened from, through a symbolic link. A download cache keeps
	// every file in Folder under its hash, and only the links have the names that a model uses.
	Links string
}

func (h Home) find(location string) string {
	path := filepath.FromSlash(location)
	if filepath.IsAbs(path) {
		return path
	}
	if linked := filepath.Join(h.Links, path); h.Links != "" && userfile.Inside(h.Folder, linked) {
		return linked
	}
	return filepath.Join(h.Folder, path)
}

// readExternal reads size bytes from where a tensor's external_data says.
func readExternal(home Home, entries map[string]string, size int) ([]byte, error) {
	location := entries["location"]
	dir, path := home.Folder, home.find(location)
	offset, err := strconv.ParseInt(cmp.Or(entries["offset"], "0"), 10, 64)
	if length := entries["length"]; err != nil || offset < 0 || location == "" || length != "" && length != strconv.Itoa(size) {
		return nil, errors.New("the record of its external data is damaged: export the model again")
	}
	if !userfile.Inside(dir, path) {
		return nil, fmt.Errorf(
			"its external data %q is outside the model's folder, so it is not read: save the model with its data beside it", location)
	}
	data, err := readPart(path, offset, size)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, fmt.Errorf("its external data %q is missing: put that file in the model's folder, %s", location, dir)
	case err != nil:
		return nil, fmt.Errorf("its external data %q cannot be read: %w", location, err)
	}
	return data, nil
}

func readPart(path string, offset int64, size int) ([]byte, error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, err
	}
	if !info.Mode().IsRegular() {
		return nil, errors.New("it is not an ordinary file")
	}
	if file := mapped.Open(path); file != nil && int64(size) <= file.Size-offset {
		return file.Bytes()[offset:][:size:size], nil
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	start := make([]byte, len(lfsPointer))
	if n, _ := file.ReadAt(start, 0); bytes.Equal(start[:n], []byte(lfsPointer)) {
		return nil, errors.New("it is a Git LFS pointer, not the file itself; install Git LFS and run `git lfs pull` in its repository")
	}
	if int64(size) > info.Size()-offset {
		return nil, errors.New("the file is cut off; download or copy it again")
	}
	if err := checkMemory(size); err != nil {
		return nil, err
	}
	data := make([]byte, size)
	_, err = file.ReadAt(data, offset)
	return data, err
}

const lfsPointer = "version https://git-lfs"

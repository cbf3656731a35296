// Package userfile does what every reader of a user's file shares: loading it
// within the memory that is left, unzipping it, and turning it into UTF-8.
//
// Every error begins with the path and names the cause in the user's terms.
package userfile

import (
	"bytes"
	"compress/gzip"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"

	"github.com/gradwire/gradwire/internal/memory"
)

// Read returns the contents of the file or pipe at path, unzipped if they are
// gzipped. A file that is blank or a Git LFS pointer is an error. errors.Is
// finds fs.ErrNotExist and fs.ErrPermission in the errors for those causes.
func Read(path string) ([]byte, error) {
	if path == "" {
		return nil, worded{"no file name was given", fs.ErrNotExist}
	}
	data, err := load(path)
	if err == nil && bytes.HasPrefix(data, []byte("\x1f\x8b\x08")) {
		data, err = gunzip(data)
	}
	if err == nil {
		err = checkContents(data)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, plain(err))
	}
	return data, nil
}

func load(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	info, err := file.Stat()
	if err != nil {
		return nil, err
	}
	if info.IsDir() {
		return nil, errors.New("this is a folder, not a file")
	}
	return readAll(file, info.Size())
}

func gunzip(zipped []byte) ([]byte, error) {
	// The trailer's size saves regrowing, but in a cut-off file it is noise.
	const usualRatio = 32
	var expected int64
	if len(zipped) >= 4 {
		expected = int64(binary.LittleEndian.Uint32(zipped[len(zipped)-4:]))
	}
	if expected > usualRatio*int64(len(zipped)) || memory.Check(expected) != nil {
		expected = int64(len(zipped))
	}
	var data []byte
	reader, err := gzip.NewReader(bytes.NewReader(zipped))
	if err == nil {
		data, err = readAll(reader, expected)
	}
	switch {
	case err == nil, errors.Is(err, errTooBig):
		return data, err
	case errors.Is(err, io.ErrUnexpectedEOF):
		return nil, errors.New("the gzip file is cut off; download or copy it again")
	}
	return nil, fmt.Errorf("the gzip file is damaged; download or copy it again (%w)", err)
}

var errTooBig = errors.New("the file is too big")

// readAll is io.ReadAll with each allocation checked against available memory.
func readAll(reader io.Reader, expected int64) ([]byte, error) {
	// The spare room lets the read that finds the end happen without regrowing.
	room := expected + bytes.MinRead
	var data []byte
	for {
		if len(data) == cap(data) {
			if err := memory.Check(room); err != nil {
				return nil, fmt.Errorf("%w: it %w", errTooBig, err)
			}
			data = append(make([]byte, 0, room), data...)
			room += room / 2
		}
		n, err := reader.Read(data[len(data):cap(data)])
		data = data[:len(data)+n]
		if err == io.EOF {
			return data, nil
		}
		if err != nil {
			return nil, err
		}
	}
}

func checkContents(data []byte) error {
	start := bytes.TrimSpace(Text(data[:min(len(data), 1024)]))
	switch {
	case len(start) == 0 && len(bytes.TrimSpace(Text(data))) == 0:
		return errors.New("the file is empty")
	case bytes.HasPrefix(start, []byte("version https://git-lfs")):
		return errors.New("this is a Git LFS pointer, not the file itself; install Git LFS and run `git lfs pull` in its repository")
	}
	return nil
}

// worded is a system error in plain words. errors.Is still sees the cause.
type worded struct {
	words string
	cause error
}

func (e worded) Error() string { return e.words }
func (e worded) Unwrap() error { return e.cause }

func plain(err error) error {
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return worded{"no such file", err}
	case errors.Is(err, fs.ErrPermission):
		return worded{"you do not have permission to read it", err}
	}
	if inPath, ok := errors.AsType[*fs.PathError](err); ok {
		return inPath.Err
	}
	return err
}

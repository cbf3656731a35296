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

	"github.com/gradwire/gradwire/internal/base/humanize"
	"github.com/gradwire/gradwire/internal/base/limits"
	"github.com/gradwire/gradwire/internal/base/memory"
)

// Read returns the contents of the file or pipe at path, unzipped if they are
// gzipped. A file that is blank or a Git LFS pointer is an error. errors.Is
// finds fs.ErrNotExist and fs.ErrPermission in the errors for those causes.
func Read(path string) ([]byte, error) {
	if path == "" {
		return nil, humanize.Reword("no file name was given", fs.ErrNotExist)
	}
	data, err := load(path)
	if err == nil && IsGzip(data) {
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

// IsGzip reports whether data begins as a gzipped file does.
func IsGzip(data []byte) bool { return bytes.HasPrefix(data, []byte("\x1f\x8b\x08")) }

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
	data, err := unpack(zipped)
	switch {
	case err == nil, errors.Is(err, errTooBig):
		return data, err
	case errors.Is(err, io.ErrUnexpectedEOF):
		return nil, errors.New("the gzip file is cut off; download or copy it again")
	}
	return nil, fmt.Errorf("the gzip file is damaged; download or copy it again (%w)", err)
}

// unpack allocates only once it knows the size. The trailer's is tried first, but that
// is noise in a cut-off file, and too small for several members or more than 4 GiB.
func unpack(zipped []byte) ([]byte, error) {
	const usualRatio = 32
	reader, err := gzip.NewReader(bytes.NewReader(zipped))
	if err != nil {
		return nil, err
	}
	beyond := func(size int64) io.Reader {
		_ = reader.Reset(bytes.NewReader(zipped)) // the header has been read once already
		return io.LimitReader(reader, size+1)
	}
	size := int64(binary.LittleEndian.Uint32(zipped[len(zipped)-4:]))
	if size <= usualRatio*int64(len(zipped)) && memory.Check(size) == nil {
		if data, err := readAll(beyond(size), size); err != nil || int64(len(data)) <= size {
			return data, err
		}
	}
	limit, free := limits.Unpacked(len(zipped)), memory.Available()
	switch size, err = io.Copy(io.Discard, beyond(min(limit, free))); {
	case err != nil:
		return nil, err
	case size > limit:
		return nil, fmt.Errorf("%w: %w", errTooBig, limits.UnpackedError(len(zipped)))
	case size > free:
		return nil, fmt.Errorf("%w: it unpacks to more than the %s of memory that is available", errTooBig, humanize.Bytes(free))
	}
	return readAll(beyond(size), size)
}

var errTooBig = errors.New("the file is too big")

// readAll is io.ReadAll with each allocation checked against available memory.
func readAll(reader io.Reader, expected int64) ([]byte, error) {
	// The spare room lets the read that finds the end happen without regrowing.
	room := expected + bytes.MinRead
	var data []byte
	for {
		if len(data) == cap(data) {
			if err := memory.Spend(room); err != nil {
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

func plain(err error) error {
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return humanize.Reword("no such file", err)
	case errors.Is(err, fs.ErrPermission):
		return humanize.Reword("you do not have permission to read it", err)
	}
	if inPath, ok := errors.AsType[*fs.PathError](err); ok {
		return inPath.Err
	}
	return err
}

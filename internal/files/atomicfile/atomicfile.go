// Package atomicfile saves a file so that a reader, or a crash, finds either
// all of the old contents or all of the new.
//
// A failed write leaves the old file as it was and no temporary file behind. What
// a killed one leaves, a later write removes.
// Every error begins with the path that the caller gave.
package atomicfile

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/gradwire/gradwire/internal/base/mapped"
)

// Write replaces the file at path with what write produces, keeping its
// permissions. A symbolic link stays, and its target is replaced. What cannot
// be replaced, such as a pipe or /dev/stdout, is written to directly.
func Write(path string, write func(io.Writer) error) error {
	if path == "" {
		return errors.New("no file name was given to save to")
	}
	if err := save(path, write); err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	return nil
}

// WriteCompanion is Write for a name that the program chose, and not the user. Whatever
// has that name is replaced itself, so a symbolic link cannot lead the write elsewhere.
func WriteCompanion(path string, write func(io.Writer) error) error {
	if old, err := os.Lstat(path); err != nil || old.Mode().IsRegular() || old.IsDir() {
		return Write(path, write)
	}
	if err := replaceEntry(path, nil, write); err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	return nil
}

func save(path string, write func(io.Writer) error) error {
	old, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return replace(path, nil, write)
	case err != nil:
		return plain(err)
	case old.IsDir():
		return errors.New("this is a folder; give the name of a file")
	}
	if stream := standardStream(old); stream != nil {
		return fill(stream, write)
	}
	if !old.Mode().IsRegular() {
		return writeThrough(path, write)
	}
	if isReadOnly(path, old) {
		return errReadOnly
	}
	return replace(path, old, write)
}

// standardStream returns the standard stream that writes to file, or nil. Under
// a shell's redirection /dev/stdout leads to a regular file, and replacing that
// would lose whatever else is printed to it.
func standardStream(file fs.FileInfo) *os.File {
	for _, stream := range []*os.File{os.Stdout, os.Stderr} {
		if info, err := stream.Stat(); err == nil && os.SameFile(info, file) {
			return stream
		}
	}
	return nil
}

// isReadOnly is needed because renaming asks only for the folder's permission.
func isReadOnly(path string, info fs.FileInfo) bool {
	if info.Mode().Perm()&0o222 == 0 {
		return true
	}
	file, err := os.OpenFile(path, os.O_WRONLY, 0)
	if err == nil {
		_ = file.Close()
	}
	return errors.Is(err, fs.ErrPermission)
}

func writeThrough(path string, write func(io.Writer) error) error {
	file, err := os.OpenFile(path, os.O_WRONLY, 0)
	if err != nil {
		return plain(err)
	}
	if err := fill(file, write); err != nil {
		_ = file.Close()
		return err
	}
	return plain(file.Close())
}

// replace writes a new file beside path's target and renames it. old is nil if
// there is no such file yet.
func replace(path string, old fs.FileInfo, write func(io.Writer) error) error {
	target, err := Target(path)
	if err != nil {
		return plain(err)
	}
	return replaceEntry(target, old, write)
}

func replaceEntry(target string, old fs.FileInfo, write func(io.Writer) error) error {
	permissions := fs.FileMode(0o666)
	if old != nil {
		permissions = old.Mode().Perm()
	}
	folder, _ := filepath.Split(target)
	sweep(folder)
	temp, err := os.OpenFile(folder+temporaryName(), os.O_WRONLY|os.O_CREATE|os.O_EXCL, permissions)
	if err != nil {
		return plain(err)
	}
	renamed := false
	writing.Store(temp.Name(), true)
	defer func() {
		writing.Delete(temp.Name())
		if !renamed {
			_ = temp.Close()
			_ = os.Remove(temp.Name())
		}
	}()
	if old != nil {
		// This restores what the umask took. FAT and some shares have no modes to set.
		_ = temp.Chmod(permissions)
	}
	if err := fill(temp, write); err != nil {
		return err
	}
	if err := temp.Sync(); err != nil {
		return plain(err)
	}
	if err := temp.Close(); err != nil {
		return plain(err)
	}
	if err := os.Rename(temp.Name(), target); err != nil {
		return plain(err)
	}
	renamed = true
	syncFolder(folder + ".")
	return nil
}

// Target returns the file that Write replaces. Unlike with filepath.EvalSymlinks, it
// need not exist. It never cleans a path, since ".." after a linked folder is not lexical.
func Target(path string) (string, error) {
	const mostLinks = 255
	for range mostLinks {
		if info, err := os.Lstat(path); err != nil || info.Mode()&fs.ModeSymlink == 0 {
			return path, nil
		}
		target, err := os.Readlink(path)
		if err != nil {
			return "", err
		}
		if !filepath.IsAbs(target) {
			folder, _ := filepath.Split(path)
			target = folder + target
		}
		path = target
	}
	return "", errors.New("its symbolic links form a loop")
}

func fill(file *os.File, write func(io.Writer) error) error {
	buffered := bufio.NewWriterSize(plainWriter{file}, 64<<10)
	watched := &watchingWriter{to: buffered}
	err := write(watched)
	if err == nil {
		err = buffered.Flush()
	}
	return cmp.Or(watched.sources.Verify(), err)
}

// watchingWriter notes the mapped files that it is given parts of, so that nothing is saved from one that has changed.
type watchingWriter struct {
	to      io.Writer
	sources mapped.Set
}

func (w *watchingWriter) Write(data []byte) (int, error) {
	w.sources = w.sources.With(mapped.Of(data))
	defer mapped.Evict(data)
	return w.to.Write(data)
}

// syncFolder makes the rename durable where it can. Windows and some file
// systems cannot sync a folder, and by now the new file is in place regardless.
func syncFolder(path string) {
	if folder, err := os.Open(path); err == nil {
		_ = folder.Sync()
		_ = folder.Close()
	}
}

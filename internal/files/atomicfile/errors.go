package atomicfile

import (
	"errors"
	"io/fs"
	"os"
	"syscall"

	"github.com/gradwire/gradwire/internal/base/humanize"
)

var errReadOnly = humanize.Reword("the file is read-only; save under another name, or allow writing to it", fs.ErrPermission)

// plain rewords an error from package os, whose text would name the temporary file.
func plain(err error) error {
	if inPath, ok := errors.AsType[*fs.PathError](err); ok {
		err = inPath.Err
	} else if inRename, ok := errors.AsType[*os.LinkError](err); ok {
		err = inRename.Err
	}
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return humanize.Reword("its folder does not exist", err)
	case errors.Is(err, syscall.ENOTDIR):
		return humanize.Reword("part of the path is a file, not a folder", err)
	case errors.Is(err, fs.ErrPermission):
		return humanize.Reword("you do not have permission to write there", err)
	case errors.Is(err, syscall.ENOSPC):
		return humanize.Reword("the disk is full", err)
	case errors.Is(err, syscall.EDQUOT):
		return humanize.Reword("your share of the disk is full", err)
	case errors.Is(err, syscall.EFBIG):
		return humanize.Reword("the file would be larger than the disk, or your limit on file size, allows", err)
	case errors.Is(err, syscall.EROFS):
		return humanize.Reword("the disk is read-only", err)
	}
	return err
}

// plainWriter rewords errors before the caller's function can wrap them.
type plainWriter struct{ file *os.File }

func (w plainWriter) Write(data []byte) (int, error) {
	n, err := w.file.Write(data)
	return n, plain(err)
}

//go:build unix

package atomicfile

import (
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
	"testing"
)

func wantMode(t *testing.T, path string, want fs.FileMode) {
	t.Helper()
	info, err := os.Lstat(path)
	must(t, err)
	if info.Mode() != want {
		t.Errorf("mode %v, want %v", info.Mode(), want)
	}
}

func TestPermissions(t *testing.T) {
	defer syscall.Umask(syscall.Umask(0o027))
	path := filepath.Join(t.TempDir(), "file")
	must(t, Write(path, text("a")))
	wantMode(t, path, 0o640)
	must(t, os.Chmod(path, 0o666))
	must(t, Write(path, text("b")))
	wantMode(t, path, 0o666)
}

func TestSymbolicLinksStay(t *testing.T) {
	folder := t.TempDir()
	link, target := filepath.Join(folder, "link"), filepath.Join(folder, "real", "target")
	must(t, os.Mkdir(filepath.Dir(target), 0o777))
	must(t, os.Symlink("middle", link))
	must(t, os.Symlink("real/target", filepath.Join(folder, "middle")))
	for _, contents := range []string{"the target is new", "it exists"} {
		must(t, Write(link, text(contents)))
		wantOnly(t, target, contents)
	}
}

func TestPipeIsWrittenTo(t *testing.T) {
	path := filepath.Join(t.TempDir(), "pipe")
	must(t, syscall.Mkfifo(path, 0o600))
	reader, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	must(t, err)
	must(t, Write(path, text("through")))
	if got, err := io.ReadAll(reader); err != nil || string(got) != "through" {
		t.Errorf("got %q, error %v", got, err)
	}
	must(t, reader.Close())
	wantMode(t, path, fs.ModeNamedPipe|0o600)
}

func TestRedirectedOutputIsAppendedTo(t *testing.T) {
	path := filepath.Join(t.TempDir(), "log")
	log, err := os.Create(path)
	must(t, err)
	must(t, text("before ")(log))
	stdout := os.Stdout
	os.Stdout = log
	err = Write(fmt.Sprintf("/dev/fd/%d", log.Fd()), text("after"))
	os.Stdout = stdout
	must(t, err)
	must(t, log.Close())
	wantOnly(t, path, "before after")
}

func TestSystemErrorsHideTheTemporaryName(t *testing.T) {
	for cause, want := range map[error]string{
		syscall.ENOSPC: "the disk is full",
		syscall.EACCES: "you do not have permission to write there",
		syscall.EIO:    syscall.EIO.Error(),
	} {
		for _, err := range []error{&fs.PathError{Path: "a.tmp", Err: cause}, &os.LinkError{Old: "a.tmp", Err: cause}} {
			if got := plain(err).Error(); got != want {
				t.Errorf("got %q, want %q", got, want)
			}
		}
	}
}

package atomicfile

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func text(contents string) func(io.Writer) error {
	return func(w io.Writer) error {
		_, err := io.WriteString(w, contents)
		return err
	}
}

// wantOnly checks path's contents, and that its folder holds nothing else.
func wantOnly(t *testing.T, path, want string) {
	t.Helper()
	if got, err := os.ReadFile(path); err != nil || string(got) != want {
		t.Errorf("got %q, error %v; want %q", got, err, want)
	}
	if files, _ := os.ReadDir(filepath.Dir(path)); len(files) != 1 {
		t.Errorf("the folder holds %v", files)
	}
}

func TestCreateAndReplace(t *testing.T) {
	t.Chdir(t.TempDir())
	path := strings.Repeat("n", 255)
	for _, contents := range []string{"the first", "next"} {
		must(t, Write(path, text(contents)))
		wantOnly(t, path, contents)
	}
}

func TestFailureKeepsTheOldFile(t *testing.T) {
	path := filepath.Join(t.TempDir(), "file")
	must(t, Write(path, text("old")))
	failure := errors.New("failure")
	err := Write(path, func(w io.Writer) error { return errors.Join(text(strings.Repeat("x", 1<<20))(w), failure) })
	if !errors.Is(err, failure) {
		t.Errorf("got %v", err)
	}
	wantOnly(t, path, "old")

	defer func() {
		if recover() == nil {
			t.Error("the panic was swallowed")
		}
		wantOnly(t, path, "old")
	}()
	_ = Write(path, func(io.Writer) error { panic(failure) })
}

func TestRefusals(t *testing.T) {
	folder := t.TempDir()
	locked := filepath.Join(folder, "locked")
	must(t, os.WriteFile(locked, []byte("old"), 0o444))
	for path, words := range map[string]string{
		locked:                             "the file is read-only",
		folder:                             "this is a folder",
		filepath.Join(folder, "no", "one"): "its folder does not exist",
	} {
		if err := Write(path, text("new")); err == nil || !strings.HasPrefix(err.Error(), path+": "+words) {
			t.Errorf("error %v; want the path, then %q", err, words)
		}
	}
	wantOnly(t, locked, "old")
}

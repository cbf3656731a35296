//go:build amd64 || arm64

package mapped

import (
	"bytes"
	"errors"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"strings"
	"sync"
	"testing"
	"time"

	"golang.org/x/sys/unix"
)

const size = 4 * Least

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// ones maps a new file whose every byte is 1.
func ones(t *testing.T) *File {
	Enable()
	path := filepath.Join(t.TempDir(), "ones")
	must(t, os.WriteFile(path, bytes.Repeat([]byte{1}, size), 0o600))
	time.Sleep(20 * time.Millisecond) // a file's times move in ticks
	f := Open(path)
	if f == nil || Open(path) != f || Of(f.Bytes()[size-1:]) != f || f.Verify() != nil {
		t.Fatal("the file was not mapped once")
	}
	return f
}

func countOnes(f *File) int { return bytes.Count(f.Bytes(), []byte{1}) }

func overwrite(path string) error {
	file, err := os.OpenFile(path, os.O_WRONLY, 0)
	if err == nil {
		_, err = file.WriteAt([]byte{2}, size/2)
	}
	return errors.Join(err, file.Close())
}

func TestAChangeIsAnErrorAndNoReaderCrashes(t *testing.T) {
	for name, change := range map[string]func(f *File) error{
		"emptied":   func(f *File) error { return os.Truncate(f.Path, 0) },
		"cut":       func(f *File) error { return os.Truncate(f.Path, size/2) },
		"rewritten": func(f *File) error { return overwrite(f.Path) },
		"backdated": func(f *File) error {
			return errors.Join(overwrite(f.Path), os.Chtimes(f.Path, time.Time{}, time.Unix(0, f.Modified)))
		},
	} {
		f := ones(t)
		must(t, change(f))
		var readers sync.WaitGroup
		for range 8 {
			readers.Go(func() {
				if countOnes(f) == size {
					t.Errorf("%s: the change was not seen, so this tests nothing", name)
				}
			})
		}
		readers.Wait()
		if err := f.Verify(); err == nil || !strings.HasPrefix(err.Error(), f.Path+" was cut or rewritten") {
			t.Errorf("%s: %v", name, err)
		}
		if Open(f.Path) == f {
			t.Errorf("%s: opening it again gave the old mapping", name)
		}
	}
}

func TestAFileWhoseContentsStayGoesOnWorking(t *testing.T) {
	for name, change := range map[string]func(path string) error{
		"deleted":   os.Remove,
		"moved":     func(path string) error { return os.Rename(path, path+".old") },
		"linked":    func(path string) error { return os.Link(path, path+".too") },
		"protected": func(path string) error { return os.Chmod(path, 0o400) },
		"replaced": func(path string) error {
			return errors.Join(os.WriteFile(path+".new", make([]byte, size), 0o600), os.Rename(path+".new", path))
		},
	} {
		f := ones(t)
		must(t, change(f.Path))
		Evict(f.Bytes()[5:])
		if count, err := countOnes(f), errors.Join(f.Verify(), f.Verify()); count != size || err != nil {
			t.Errorf("%s: %d ones, and %v", name, count, err)
		}
		if want := name == "linked" || name == "protected"; f.InPlace() != want {
			t.Errorf("%s: InPlace is not %v", name, want)
		}
	}
}

func TestTheChecksumWaitsForVerify(t *testing.T) {
	f, damage, calls := ones(t), errors.New("damaged"), 0
	f.Expect(func(*io.SectionReader) error { calls++; return damage })
	if f.Err() != nil || calls != 0 {
		t.Error("Err read the file")
	}
	first := f.Verify()
	if !errors.Is(first, damage) || !errors.Is(f.Verify(), damage) || !errors.Is(f.Err(), damage) || calls != 1 {
		t.Errorf("after %d calls the error is %v", calls, f.Err())
	}
}

func TestAnotherMappingsFaultStillReachesGo(t *testing.T) {
	file, err := os.Open(ones(t).Path)
	must(t, err)
	defer func() { _ = file.Close() }()
	foreign, err := unix.Mmap(int(file.Fd()), 0, size, unix.PROT_READ, unix.MAP_SHARED)
	must(t, errors.Join(err, os.Truncate(file.Name(), 0)))
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() {
		if recover() == nil {
			t.Error("the fault was swallowed")
		}
	}()
	t.Log(foreign[size/2])
}

func TestAFileThatNothingRefersToIsLetGo(t *testing.T) {
	defer func(usual time.Duration) { grace = usual }(grace)
	grace = 0
	path := ones(t).Path
	for deadline := time.Now().Add(30 * time.Second); time.Now().Before(deadline); time.Sleep(10 * time.Millisecond) {
		runtime.GC()
		maps, err := os.ReadFile("/proc/self/maps")
		if must(t, err); !bytes.Contains(maps, []byte(path)) {
			return
		}
	}
	t.Error("it is still mapped")
}

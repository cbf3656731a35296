package graphviz

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// start runs this program's initialisation with the given directories, and
// returns the cache entries that are then under cache.
func start(t *testing.T, cache, temp string) []string {
	t.Helper()
	program := exec.Command(os.Args[0])
	program.Env = append(os.Environ(), "XDG_CACHE_HOME="+cache, "TMPDIR="+temp, faultVariable+"=show the temporary directory")
	if out, err := program.CombinedOutput(); err != nil || string(out) != temp {
		t.Fatalf("%v: %s", err, out)
	}
	if _, err := os.Stat(filepath.Join(temp, "go-graphviz")); err == nil {
		t.Fatal("the library used its shared cache")
	}
	files, err := filepath.Glob(filepath.Join(cache, "*", "go-graphviz", "*", "*"))
	must(t, err)
	return slices.DeleteFunc(files, func(path string) bool { return strings.HasSuffix(path, ".sum") })
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestCacheIsReusedAndRepaired(t *testing.T) {
	cache, temp := t.TempDir(), t.TempDir()
	entries := start(t, cache, temp)
	if len(entries) != 1 {
		t.Fatalf("the cache holds %v", entries)
	}
	stat := func() os.FileInfo {
		info, err := os.Stat(entries[0])
		must(t, err)
		return info
	}
	first := stat()
	if start(t, cache, temp); !stat().ModTime().Equal(first.ModTime()) {
		t.Error("a sound entry was compiled again")
	}
	must(t, os.Truncate(entries[0], first.Size()/2))
	if start(t, cache, temp); stat().Size() != first.Size() {
		t.Error("an entry that was cut short was not replaced")
	}
}

func TestCacheThatIsNotPrivateIsNotUsed(t *testing.T) {
	shared := t.TempDir()
	dir := filepath.Join(shared, fmt.Sprint("gradwire-graphviz-", os.Getuid()))
	must(t, os.Mkdir(dir, 0o700))
	// Only root can give a directory away; anyone else opens it up instead.
	if os.Chown(dir, os.Getuid()+1, -1) != nil {
		must(t, os.Chmod(dir, 0o777))
	}
	if entries := start(t, shared, shared); len(entries) > 0 {
		t.Errorf("wrote %v", entries)
	}
}

package weightsfile

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"github.com/gradwire/gradwire/internal/files/userfile"
)

// NamedBy lists the weights files that the graph file at path names, in the order that they first appear. It searches the
// text, and does not parse it, so that a graph which is broken or of a later version still keeps its weights.
func NamedBy(path string) ([]string, error) { return namesAfter("", path) }

// namesAfter is NamedBy for the names that follow prefix.
func namesAfter(prefix, path string) (names []string, err error) {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return nil, nil
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	text := bufio.NewReader(file)
	if start, _ := text.Peek(3); userfile.IsGzip(start) {
		unzipped, err := gzip.NewReader(text)
		if err != nil {
			return nil, err
		}
		text = bufio.NewReader(unzipped)
	}
	text = bufio.NewReader(userfile.TextReader(text))
	if start, _ := text.Peek(512); !isNamedLikeGraph(path) && !bytes.HasPrefix(bytes.TrimSpace(start), []byte("{")) {
		return nil, nil
	}
	const afterInitial = len("eights-0123456789abcdef.safetensors")
	for {
		switch before, err := text.ReadSlice('w'); {
		case err == nil:
			follows := bytes.HasSuffix(before, []byte(prefix+"w"))
			rest, _ := text.Peek(afterInitial)
			if name := "w" + string(rest); follows && ownName.MatchString(name) && !slices.Contains(names, name) {
				names = append(names, name)
			}
		case errors.Is(err, io.EOF):
			return names, nil
		case !errors.Is(err, bufio.ErrBufferFull):
			return names, err
		}
	}
}

// isNamedLikeGraph also takes a copy such as graph.json.bak.
func isNamedLikeGraph(path string) bool {
	return strings.Contains(strings.ToLower(filepath.Base(path)), ".json")
}

// Unused lists the files in dir that have the name of a weights file, and that no graph or link there names.
// Nor does a graph in the folder above, which may keep its weights below it.
func Unused(dir string) (unused []string, err error) {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, err
	}
	drop := func(names ...string) {
		unused = slices.DeleteFunc(unused, func(name string) bool { return slices.Contains(names, name) })
	}
	var graphs, others []string
	for _, entry := range entries {
		switch name := entry.Name(); {
		case ownName.MatchString(name) && entry.Type().IsRegular():
			unused = append(unused, name)
		case isNamedLikeGraph(name):
			graphs = append(graphs, filepath.Join(dir, name))
		default:
			others = append(others, filepath.Join(dir, name))
		}
	}
	// A graph may have any name, but the usual ones mostly account for every file, which spares opening the rest.
	for _, path := range append(graphs, others...) {
		if len(unused) == 0 {
			return nil, nil
		}
		if target, err := filepath.EvalSymlinks(path); err == nil {
			drop(filepath.Base(target))
		}
		names, err := NamedBy(path)
		if err != nil && isNamedLikeGraph(path) {
			return nil, fmt.Errorf("cannot tell which weights %s needs: %w", path, err)
		}
		drop(names...)
	}
	above, _ := os.ReadDir(filepath.Join(dir, "..")) // it may well be someone else's
	for _, entry := range above {
		if len(unused) > 0 && isNamedLikeGraph(entry.Name()) {
			names, _ := namesAfter("/", filepath.Join(dir, "..", entry.Name()))
			drop(names...)
		}
	}
	return unused, nil
}

// Remove removes those of the named files that are still unused, and returns them. One whose contents do not match its name stays,
// since it may be someone else's.
func Remove(dir string, names []string) (removed []string, err error) {
	names = slices.DeleteFunc(slices.Clone(names), func(name string) bool {
		_, sound := verify(dir, name)
		return !sound
	})
	lock := folderLock(dir)
	defer func() { _ = lock.Close() }()
	if held, err := lock.TryLock(); !held && err == nil && len(names) > 0 {
		return nil, fmt.Errorf("a graph is being saved in %s: try again when that is done", dir)
	}
	unused, err := Unused(dir)
	for _, name := range unused {
		if !slices.Contains(names, name) {
			continue
		}
		if failure := os.Remove(filepath.Join(dir, name)); failure == nil {
			removed = append(removed, name)
		} else {
			err = errors.Join(err, failure)
		}
	}
	return removed, err
}

// Guard keeps Remove out of dir until release is called. A save needs that, since its weights are there before the graph that names them.
// It does not wait for long, as a program of another kind may hold the lock.
func Guard(dir string) (release func()) {
	const patience, pause = 5 * time.Second, 10 * time.Millisecond
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	lock := folderLock(dir)
	_, _ = lock.TryRLockContext(ctx, pause)
	return func() { _ = lock.Close() }
}

// folderLock locks the folder itself, so that it leaves no file behind. Where that cannot be done, as on Windows, locking gives an error.
func folderLock(dir string) *flock.Flock { return flock.New(dir, flock.SetFlag(os.O_RDONLY)) }

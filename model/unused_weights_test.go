package model_test

import (
	"bytes"
	"compress/gzip"
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/gradwire/gradwire/model"
)

func cleanUp(t *testing.T, dir string, open ...*model.Document) (removed []string) {
	t.Helper()
	for _, f := range must(model.RemoveUnusedWeights(dir, must(model.FindUnusedWeights(dir, open...)), open...)) {
		removed = append(removed, f.Name)
	}
	return removed
}

func TestOnlyOurOwnUnusedWeightsAreRemoved(t *testing.T) {
	// Each gives an older weights file, and the text of the graph that named it, a reason to stay.
	put := func(path, text string) { succeed(t, os.WriteFile(path, []byte(text), 0o600)) }
	for reason, keep := range map[string]func(dir, name, graph string){
		"":                 func(string, string, string) {},
		"another graph":    func(dir, _, graph string) { put(filepath.Join(dir, "OTHER.JSON"), graph) },
		"no extension":     func(dir, _, graph string) { put(filepath.Join(dir, "other"), "\ufeff\n"+graph) },
		"a merge conflict": func(dir, _, graph string) { put(filepath.Join(dir, "graph.json.orig"), "<<<<<<< HEAD\n"+graph) },
		"UTF-16": func(dir, _, graph string) {
			put(filepath.Join(dir, "wide.txt"), "\xff\xfe"+strings.Join(strings.Split(graph, ""), "\x00")+"\x00")
		},
		"gzip": func(dir, _, graph string) {
			var zipped bytes.Buffer
			w := gzip.NewWriter(&zipped)
			_, err := w.Write([]byte(graph))
			succeed(t, errors.Join(err, w.Close()))
			put(filepath.Join(dir, "old.gz"), zipped.String())
		},
		"a graph above": func(dir, name, graph string) {
			put(filepath.Join(dir, "..", "above.json"), strings.Replace(graph, name, "inner/"+name, 1))
		},
		"a link":         func(dir, name, _ string) { succeed(t, os.Symlink(name, filepath.Join(dir, "latest.safetensors"))) },
		"other contents": func(dir, name, _ string) { spoil(t, filepath.Join(dir, name), 1000) },
	} {
		dir := filepath.Join(t.TempDir(), "inner")
		path := filepath.Join(dir, "graph.json")
		succeed(t, errors.Join(os.Mkdir(dir, 0o700), several(5000, 1).Save(path)))
		older := weightsIn(dir)[0]
		put(filepath.Join(dir, "weights-mine.safetensors"), readFile(filepath.Join(dir, older)))
		keep(dir, older, readFile(path))
		succeed(t, several(5000, 2).Save(path))
		want := map[bool][]string{true: {older}}[reason == ""]
		if removed := cleanUp(t, dir); !slices.Equal(removed, want) || slices.Contains(weightsIn(dir), older) != (reason != "") {
			t.Errorf("with %q, it removed %v and left %v", reason, removed, weightsIn(dir))
		}
		expectLast(t, path, 2)
	}
}

func TestOpenDocumentsOutliveTheRemovalOfWeights(t *testing.T) {
	read := reopened(t, several(5000, 1))
	dir, name := read.Dir, weightsIn(read.Dir)[0]
	path, away := filepath.Join(dir, "graph.json"), filepath.Join(t.TempDir(), "away")
	succeed(t, os.Rename(filepath.Join(dir, name), away))
	unread := must(model.Open(path))
	succeed(t, errors.Join(os.Rename(away, filepath.Join(dir, name)), several(5000, 2).Save(path)))
	if removed := cleanUp(t, dir, read, unread); removed != nil {
		t.Errorf("it removed %v, which a document could not read", removed)
	}
	if removed := cleanUp(t, dir, read); len(removed) != 1 {
		t.Errorf("it removed %v", removed)
	}
	succeed(t, read.Save(path))
	expectLast(t, path, 1)
}

func TestAFileThatComesIntoUseIsNotRemoved(t *testing.T) {
	dir := t.TempDir()
	path := filepath.Join(dir, "graph.json")
	succeed(t, errors.Join(several(5000, 1).Save(path), several(5000, 2).Save(path)))
	unused := must(model.FindUnusedWeights(dir))
	succeed(t, several(5000, 1).Save(path))
	if removed := must(model.RemoveUnusedWeights(dir, unused)); len(unused) != 1 || len(removed) > 0 {
		t.Errorf("of %v, it removed %v", unused, removed)
	}
}

func TestRemovingWeightsSparesASaveInProgress(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("a folder cannot be locked")
	}
	dir := t.TempDir()
	var done atomic.Bool
	var cleaner sync.WaitGroup
	cleaner.Go(func() {
		for !done.Load() {
			unused, _ := model.FindUnusedWeights(dir)
			_, _ = model.RemoveUnusedWeights(dir, unused) // it is refused during a save
		}
	})
	defer cleaner.Wait()
	defer done.Store(true)
	for i := range 40 {
		succeed(t, several(5000, float32(i%3)).Save(filepath.Join(dir, "graph.json")))
		expectLast(t, filepath.Join(dir, "graph.json"), float32(i%3))
	}
}

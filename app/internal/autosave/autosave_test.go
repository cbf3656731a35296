package autosave

import (
	"bytes"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"testing"

	"github.com/gradwire/gradwire/internal/test/testgraph"
	"github.com/gradwire/gradwire/model"
	"github.com/gradwire/gradwire/tensor"
)

func weight(t *testing.T, id string, first float32) *model.Node {
	t.Helper()
	value := tensor.Zeros(tensor.Float32, 100, 100)
	tensor.Data[float32](value)[0] = first
	return &model.Node{ID: id, Op: "variable", Value: model.TensorLiteral(value)}
}

// sample has large values at the top and in a loop, a small one, and a feed in its folder.
func sample(t *testing.T) *model.Document {
	t.Helper()
	doc, err := model.Decode([]byte(`{"format": "gradwire", "version": 1, "nodes": [
		{"id": "small", "op": "constant", "value": [0.10, "NaN"]}, {"id": "x", "op": "variable"},
		{"id": "loop", "op": "while", "body": {"nodes": []}}], "feeds": {"x": {"path": "x.npy"}}}`), t.TempDir())
	testgraph.Must(t, err)
	doc = doc.Edit(nil, func(b *model.Body) { b.Nodes = append(b.Nodes, weight(t, "w", 1)) })
	return doc.Edit(model.Place{{ID: "loop"}}, func(b *model.Body) { b.Nodes = append(b.Nodes, weight(t, "inner", 2)) })
}

func weightFiles(root string) []string {
	files, _ := filepath.Glob(filepath.Join(root, "*", "*", "*.safetensors"))
	return files
}

func recoverOne(t *testing.T, root string, dead *Slot, want *model.Document) Recovered {
	t.Helper()
	testgraph.Must(t, dead.lock.Unlock())
	found, damaged := Recover(root)
	if len(found) != 1 || len(damaged) > 0 {
		t.Fatalf("found %d slots, and %v", len(found), damaged)
	}
	if got := found[0].Doc; !bytes.Equal(got.Encode(), want.Encode()) || got.Dir != want.Dir {
		t.Fatalf("recovered %.400s", got.Encode())
	}
	return found[0]
}

func TestLargeValuesAreWrittenOnce(t *testing.T) {
	root, doc := t.TempDir(), sample(t)
	slot := NewSlot(root)
	write := func() { testgraph.Must(t, slot.Write(State{Doc: doc, Name: "a.json", Unsaved: true})) }
	write()
	first := weightFiles(root)
	before, err := os.Stat(first[0])
	testgraph.Must(t, err)

	recovered := recoverOne(t, root, slot, doc)
	slot, doc = recovered.Slot, recovered.Doc.Edit(nil, func(b *model.Body) { b.Nodes[3] = b.Nodes[3].Renamed("v") })
	write()
	if after, err := os.Stat(first[0]); err != nil || !os.SameFile(before, after) || !slices.Equal(weightFiles(root), first) {
		t.Errorf("a rename rewrote the weights: %v", weightFiles(root))
	}

	for step := range 3 {
		doc = doc.Edit(nil, func(b *model.Body) { b.Nodes[3] = weight(t, "v", float32(step)) })
		write()
	}
	if files := weightFiles(root); len(files) != 2 {
		t.Errorf("old values were kept, or present ones dropped: %v", files)
	}
	recoverOne(t, root, slot, doc).Slot.Discard()
	if left, _ := os.ReadDir(root); len(left) > 0 {
		t.Errorf("discarding left %v", left)
	}
}

func TestASlotIsTakenOnlyFromTheDeadAndOnlyOnce(t *testing.T) {
	root, doc := t.TempDir(), sample(t)
	slot := NewSlot(root)
	testgraph.Must(t, slot.Write(State{Doc: doc, Name: "a.json"}))
	wantNone := func() {
		t.Helper()
		if found, damaged := Recover(root); len(found)+len(damaged) > 0 {
			t.Fatalf("took %d slots, with %v", len(found), damaged)
		}
	}
	wantNone()
	heir := recoverOne(t, root, slot, doc).Slot
	wantNone()

	testgraph.Must(t, os.RemoveAll(root))
	testgraph.Must(t, heir.Write(State{Doc: doc, Name: "a.json"}))
	wantNone()
	heir = recoverOne(t, root, heir, doc).Slot
	heir.Discard()
	testgraph.Must(t, heir.Write(State{Doc: doc, Name: "a.json"}))
	wantNone()
}

func TestDamageIsReportedOrLeavesADocument(t *testing.T) {
	whole := t.TempDir()
	testgraph.Must(t, NewSlot(whole).Write(State{Doc: sample(t), Name: "a.json", Unsaved: true}))
	random := rand.New(rand.NewPCG(1, 2))
	for range 100 {
		root := t.TempDir()
		testgraph.Must(t, os.CopyFS(root, os.DirFS(whole)))
		files, _ := fs.Glob(os.DirFS(root), []string{"*/state", "*/*/*"}[random.IntN(2)])
		path := filepath.Join(root, files[random.IntN(len(files))])
		text, err := os.ReadFile(path)
		testgraph.Must(t, err)
		if at := random.IntN(min(len(text), 800)); random.IntN(2) == 0 {
			text = text[:at]
		} else {
			text[at] = byte(random.Uint32())
		}
		testgraph.Must(t, os.WriteFile(path, text, 0o600))
		found, damaged := Recover(root)
		if len(found)+len(damaged) != 1 || len(found) == 1 && found[0].Doc == nil {
			t.Fatalf("%s gave %v and %v", path, found, damaged)
		}
	}
}

// BenchmarkWrite has 100 MB in 50 weights, as ResNet-50 does.
func BenchmarkWrite(b *testing.B) {
	doc := &model.Document{}
	for i := range 50 {
		value := tensor.Zeros(tensor.Float32, 500, 1000)
		tensor.Data[float32](value)[0] = float32(i)
		doc.Nodes = append(doc.Nodes, &model.Node{ID: strconv.Itoa(i), Op: "variable", Value: model.TensorLiteral(value)})
	}
	root := b.TempDir()
	slot := NewSlot(root)
	write := func(b *testing.B) {
		if err := slot.Write(State{Doc: doc, Name: "a.json", Unsaved: true}); err != nil {
			b.Fatal(err)
		}
	}
	b.Run("first", func(b *testing.B) {
		for b.Loop() {
			slot.Discard()
			slot = NewSlot(root)
			write(b)
		}
	})
	b.Run("later", func(b *testing.B) {
		for b.Loop() {
			write(b)
		}
	})
}

package model

import (
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"sync"

	"github.com/gradwire/gradwire/internal/files/tensorfile"
	"github.com/gradwire/gradwire/internal/files/userfile"
	"github.com/gradwire/gradwire/internal/files/weightsfile"
	"github.com/gradwire/gradwire/internal/format/notation"
	"github.com/gradwire/gradwire/ops"
	"github.com/gradwire/gradwire/tensor"
)

const (
	// mostInline is the number of elements above which a tensor is saved in the weights file.
	mostInline = 4096
	// mostAsText lets a value that someone wrote as text stay text for longer.
	mostAsText = 1 << 16
)

type weightsFile struct {
	arrays map[string]*tensor.Tensor
	err    error
}

// weightsRef is what a "valueRef" says.
type weightsRef struct {
	File, Key, CRC32C string
	// Lost marks a value that was in a model's file, which changed before the graph was saved.
	Lost bool
}

// source returns where the value was read from, or the zero weightsRef.
func (l *Literal) source() weightsRef { return parseRef(l.ref) }

func parseRef(text []byte) (ref weightsRef) {
	if json.Unmarshal(text, &ref) != nil {
		return weightsRef{}
	}
	return ref
}

// readWeights returns the tensor that a "valueRef" names.
func (r *reader) readWeights(ref weightsRef) (*tensor.Tensor, error) {
	if ref.File == "" {
		return nil, errors.New(`its valueRef must be {"file": NAME, "key": NAME}`)
	}
	if ref.Lost {
		return nil, fmt.Errorf("its value was lost when %s changed on disk: restore it from the model, "+
			"with File › Restore missing weights or convert --restore-weights", ref.File)
	}
	file, read := r.weights[ref.File]
	if !read {
		file = openWeights(r.dir, ref.File, ref.CRC32C)
		r.weights[ref.File] = file
	}
	switch {
	case file.err != nil:
		return nil, fmt.Errorf("its value cannot be read: %w", file.err)
	case file.arrays[ref.Key] == nil:
		return nil, fmt.Errorf("its value cannot be read: %s has no array %q", ref.File, ref.Key)
	}
	return file.arrays[ref.Key], nil
}

func openWeights(dir, name, crc string) weightsFile {
	path := resolvePath(dir, name)
	if !userfile.Inside(dir, path) {
		return weightsFile{err: fmt.Errorf("%s is outside the graph's folder", name)}
	}
	arrays, err := weightsfile.Read(path, crc)
	file := weightsFile{map[string]*tensor.Tensor{}, err}
	for _, array := range arrays {
		file.arrays[array.Name] = array.Tensor
	}
	return file
}

// largeValue is a node's value on its way to a weights file. Its Name is the key that it would have in a new one.
type largeValue struct {
	tensorfile.Named
	node   *Node
	source weightsRef
}

func largeValues(d *Document) (values []largeValue) {
	freeKey := (&Document{}).FreeIDs()
	freeKey("__metadata__") // the format keeps this key for itself
	d.Walk(func(n *Node) {
		if t := n.largeValue(); t != nil {
			values = append(values, largeValue{tensorfile.Named{Name: freeKey(n.ID), Tensor: t}, n, n.Value.current().source()})
		}
	})
	return values
}

// writeWeights returns the "valueRef" of each value, for the graph that is to be saved at path in dir. It writes only
// those that are not in a file there already: one that a value came from, or that the graph being replaced names.
func writeWeights(values []largeValue, path, dir string) (map[*Node][]byte, error) {
	refs := make(map[*Node][]byte, len(values))
	refer := func(v largeValue, file weightsfile.File, key string) {
		others := notation.Members(v.node.Value.ref)
		delete(others, "crc32c")
		refs[v.node] = newMembers().text("file", file.Name).text("key", key).text("crc32c", file.CRC).rest(others).line()
	}
	files, _ := weightsfile.NamedBy(path) // at worst, more is written
	for _, v := range values {
		if v.source.File != "" && !slices.Contains(files, v.source.File) {
			files = append(files, v.source.File)
		}
	}
	for _, name := range files {
		sought := each(values, func(v largeValue) tensorfile.Named {
			if v.source.File == name {
				v.Name = v.source.Key // the node may have been renamed since
			}
			return v.Named
		})
		file, held := weightsfile.Reusable(dir, name, sought)
		for i := range held {
			if held[i] {
				refer(values[i], file, sought[i].Name)
			}
		}
		values = slices.DeleteFunc(values, func(v largeValue) bool { return refs[v.node] != nil })
	}
	if len(values) == 0 {
		return refs, nil
	}
	file, err := weightsfile.Write(dir, each(values, func(v largeValue) tensorfile.Named { return v.Named }))
	for _, v := range values {
		refer(v, file, v.Name)
	}
	return refs, err
}

// keepCopies has each mapped value remember where a save has put it.
func keepCopies(refs map[*Node][]byte, dir string) {
	for n, written := range refs {
		ref := parseRef(written)
		if ref.File = resolvePath(dir, ref.File); n.Value.file != nil && n.Value.file.Path != ref.File {
			n.Value.keepCopy(ref)
		}
	}
}

// largeValue returns the node's value if it belongs in the weights file.
func (n *Node) largeValue() *tensor.Tensor {
	if n.Value == nil {
		return nil
	}
	switch l := n.Value.current(); {
	case l.fault() != nil:
	case l.data != nil && (l.ref != nil || l.data.Len() > mostInline || isVastAndEmpty(l.data) || losesBitsAsText(l.data)):
		// A graph of version 1 has none of the newer types in its weights file either.
		if dtype, _ := n.Declared(); needsVersion2(l.data.DType()) && !needsVersion2(dtype) && n.Is(ops.Source) {
			if t, err := l.Tensor(dtype); err == nil {
				return t
			}
		}
		return l.data
	case l.text != nil && l.count() > mostAsText && n.Is(ops.Source):
		dtype, _ := n.Declared()
		t, _ := l.Tensor(dtype) // a faulty value stays as the text that it is
		return t
	}
	return nil
}

// keepCopy takes a ref whose file's path is absolute. That file is not opened until it is needed.
func (l *Literal) keepCopy(ref weightsRef) {
	l.saved.Store(&savedCopy{ref, sync.OnceValue(func() *Literal {
		dir, name := filepath.Split(ref.File)
		other := &Literal{ref: newMembers().text("file", name).text("key", ref.Key).text("crc32c", ref.CRC32C).line()}
		t, err := (&reader{dir: dir, weights: map[string]weightsFile{}}).readWeights(other.source())
		other.hold(t).err = err
		return other
	})})
}

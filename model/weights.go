package model

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"path/filepath"

	"github.com/gradwire/gradwire/internal/atomicfile"
	"github.com/gradwire/gradwire/internal/notation"
	"github.com/gradwire/gradwire/internal/tensorfile"
	"github.com/gradwire/gradwire/internal/userfile"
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

// readWeights returns the tensor that a "valueRef" names.
func (r *reader) readWeights(raw json.RawMessage) (*tensor.Tensor, error) {
	var ref struct{ File, Key string }
	if json.Unmarshal(raw, &ref) != nil || ref.File == "" {
		return nil, errors.New(`its valueRef must be {"file": NAME, "key": NAME}`)
	}
	file, read := r.weights[ref.File]
	if !read {
		file = openWeights(r.dir, ref.File)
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

func openWeights(dir, name string) weightsFile {
	path := resolvePath(dir, name)
	if !userfile.Inside(dir, path) {
		return weightsFile{err: fmt.Errorf("%s is outside the graph's folder", name)}
	}
	arrays, _, err := tensorfile.ReadAll(path)
	file := weightsFile{map[string]*tensor.Tensor{}, err}
	for _, array := range arrays {
		file.arrays[array.Name] = array.Tensor
	}
	return file
}

// writeWeights saves the large values in dir, and returns the "valueRef" of each.
// An older weights file stays, since a copy of the graph may still name it.
func writeWeights(d *Document, dir string) (map[*Node][]byte, error) {
	var nodes []*Node
	var arrays []tensorfile.Named
	freeKey := (&Document{}).FreeIDs()
	freeKey("__metadata__") // the format keeps this key for itself
	d.Walk(func(n *Node) {
		if t := n.largeValue(); t != nil {
			nodes, arrays = append(nodes, n), append(arrays, tensorfile.Named{Name: freeKey(n.ID), Tensor: t})
		}
	})
	if len(arrays) == 0 {
		return nil, nil
	}
	encode := func(w io.Writer) error { return tensorfile.EncodeSafetensors(w, arrays) }
	hash := sha256.New()
	if err := encode(hash); err != nil {
		return nil, err
	}
	name := fmt.Sprintf("weights-%x.safetensors", hash.Sum(nil)[:8])
	refs := make(map[*Node][]byte, len(nodes))
	for i, n := range nodes {
		refs[n] = newMembers().text("file", name).text("key", arrays[i].Name).rest(notation.Members(n.Value.ref)).line()
	}
	return refs, atomicfile.WriteCompanion(filepath.Join(dir, name), encode)
}

// largeValue returns the node's value if it belongs in the weights file.
func (n *Node) largeValue() *tensor.Tensor {
	switch l := n.Value; {
	case l == nil:
	case l.data != nil && (l.ref != nil || l.data.Len() > mostInline || isVastAndEmpty(l.data)):
		return l.data
	case l.text != nil && l.count() > mostAsText && (n.Op == "variable" || n.Op == "constant"):
		dtype, _ := n.Declared()
		t, _ := l.Tensor(dtype) // a faulty value stays as the text that it is
		return t
	}
	return nil
}

package autosave

import (
	"crypto/rand"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"

	"github.com/gradwire/gradwire/model"
)

// Large values are kept apart from the graph, in batches. A batch is a folder
// with an ordinary graph file, whose nodes are those that had a new value at one
// Write. Documents share their values, so a value's address says that it is unchanged.
// A value that lies in a mapped file is in no batch: the state file has its location.

const (
	batchFile = "values.json"
	// largestInline is the most text, in bytes, that a value may take in the state file.
	largestInline = 16 << 10
)

// place locates a value: it is that of one node of a batch.
type place struct {
	batch string
	index int
}

// mark is the JSON that stands for the value in the state file.
func (p place) mark() string { return strconv.Quote(fmt.Sprint("autosaved ", p.batch, " ", p.index)) }

func locationMark(index int) string { return strconv.Quote(fmt.Sprint("autosaved at ", index)) }

func markLiteral(mark string) *model.Literal {
	l, _ := model.TextLiteral([]byte(mark)) // it is valid JSON
	return l
}

// storeValues writes the large values that the slot lacks. It returns doc with
// a mark in place of each large value, and puts in head what those marks name.
func (s *Slot) storeValues(doc *model.Document, head *header) (*model.Document, error) {
	name, batch, added := rand.Text(), &model.Document{}, map[*model.Literal]place{}
	used := map[string]bool{}
	light := *doc
	light.Body = *withValues(&doc.Body, func(n *model.Node) *model.Literal {
		at, stored := s.values[n.Value]
		if !stored {
			at, stored = added[n.Value]
		}
		if !stored {
			if location := n.Value.Location(); location != nil {
				head.Locations = append(head.Locations, location)
				return markLiteral(locationMark(len(head.Locations) - 1))
			}
			if n.Value.JSON(largestInline) != nil {
				return n.Value
			}
			at = place{name, len(batch.Nodes)}
			added[n.Value] = at
			batch.Nodes = append(batch.Nodes, &model.Node{ID: strconv.Itoa(at.index), Op: n.Op, Attrs: n.Attrs, Value: n.Value})
		}
		used[at.batch] = true
		return markLiteral(at.mark())
	})
	if len(added) > 0 {
		folder := filepath.Join(s.folder, name)
		err := os.Mkdir(folder, 0o700)
		if err == nil {
			err = batch.Save(filepath.Join(folder, batchFile))
		}
		if err != nil {
			_ = os.RemoveAll(folder)
			return nil, err
		}
		maps.Copy(s.values, added)
	}
	head.Batches = slices.Sorted(maps.Keys(used))
	return &light, nil
}

// withValues returns a copy of body in which each node that has a value has the one that replace gives.
func withValues(body *model.Body, replace func(*model.Node) *model.Literal) *model.Body {
	body = body.Clone()
	for i, n := range body.Nodes {
		if n.Value == nil && len(n.Bodies) == 0 {
			continue
		}
		changed := n.Clone()
		if n.Value != nil {
			changed.Value = replace(n)
		}
		for j, inner := range n.Bodies {
			changed.Bodies[j] = withValues(inner, replace)
		}
		body.Nodes[i] = changed
	}
	return body
}

// loadValues puts the values back into a document that has just been decoded.
func (s *Slot) loadValues(doc *model.Document, head header) error {
	byMark := map[string]*model.Literal{}
	for i, location := range head.Locations {
		byMark[locationMark(i)] = model.LiteralAt(location)
	}
	for _, name := range head.Batches {
		if !filepath.IsLocal(name) {
			return errors.New("it names values outside its folder")
		}
		batch, err := model.Open(filepath.Join(s.folder, name, batchFile))
		if err != nil {
			return err
		}
		for i, n := range batch.Nodes {
			at := place{name, i}
			byMark[at.mark()], s.values[n.Value] = n.Value, at
		}
	}
	doc.Walk(func(n *model.Node) {
		if n.Value == nil {
			return
		}
		if value := byMark[string(n.Value.JSON(largestInline))]; value != nil {
			n.Value = value
		}
	})
	return nil
}

// keepOnly removes the other batches, and whatever a write that was killed left behind.
func (s *Slot) keepOnly(batches []string) {
	maps.DeleteFunc(s.values, func(_ *model.Literal, at place) bool { return !slices.Contains(batches, at.batch) })
	entries, _ := os.ReadDir(s.folder) // the next write tries again
	for _, entry := range entries {
		if name := entry.Name(); name != stateFile && !slices.Contains(batches, name) {
			_ = os.RemoveAll(filepath.Join(s.folder, name))
		}
	}
}

// Package autosave keeps a copy of each open document, to restore after a kill.
//
// Each document has a Slot: a folder, and a lock that its program holds for as long
// as it lives. So a slot whose lock is free was left by a program that died, and
// only such a slot is ever taken over. A slot's one state file is replaced
// atomically, after the large values that it names, which are written only once.
package autosave

import (
	"bytes"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/gofrs/flock"

	"github.com/gradwire/gradwire/app/internal/ondisk"
	"github.com/gradwire/gradwire/internal/files/atomicfile"
	"github.com/gradwire/gradwire/model"
)

const (
	stateFile   = "state"
	slotPrefix  = "tab-"
	lockSuffix  = ".lock"
	asidePrefix = "damaged-"
)

// State is what is kept of one tab.
type State struct {
	// Doc is nil if the file at Path holds it all.
	Doc *model.Document `json:"-"`
	// Path is empty for a document that has no file, and Name is then its title.
	Path string `json:"path"`
	Name string `json:"name"`
	// Imported says that Path is a model and not a graph file.
	Imported bool `json:"imported"`
	Unsaved  bool `json:"unsaved"`
	// Disk is the version of the file that Doc began as.
	Disk ondisk.Stamp `json:"disk"`
}

// header is the first line of a state file. The graph, if any, follows it.
type header struct {
	State
	Dir     string   `json:"dir"`
	Batches []string `json:"batches"`
}

// Slot is where one document is kept. Its methods may be called from any goroutine.
type Slot struct {
	folder string

	mutex             sync.Mutex
	lock              *flock.Flock
	values            map[*model.Literal]place
	discarded, sealed bool
}

// NewSlot returns a slot under root. Nothing is on disk until the first Write.
func NewSlot(root string) *Slot {
	// Names sort in the order of the tabs.
	return slotAt(filepath.Join(root, fmt.Sprintf("%s%020d-%s", slotPrefix, time.Now().UnixNano(), rand.Text()[:8])))
}

func slotAt(folder string) *Slot {
	return &Slot{folder: folder, lock: flock.New(folder + lockSuffix), values: map[*model.Literal]place{}}
}

// Write replaces what the slot holds. If it fails, the slot holds what it did.
func (s *Slot) Write(state State) error { return s.write(state, false) }

// WriteLast is Write after which later ones do nothing, since one that was begun earlier may come later.
func (s *Slot) WriteLast(state State) error { return s.write(state, true) }

func (s *Slot) write(state State, last bool) error {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if s.discarded || s.sealed {
		return nil
	}
	s.sealed = last
	if err := s.claim(); err != nil {
		return err
	}
	head, graph := header{State: state}, []byte(nil)
	if state.Doc != nil {
		light, batches, err := s.storeValues(state.Doc)
		if err != nil {
			return err
		}
		head.Dir, head.Batches, graph = state.Doc.Dir, batches, light.Encode()
	}
	err := atomicfile.Write(filepath.Join(s.folder, stateFile), func(w io.Writer) error {
		if err := json.NewEncoder(w).Encode(head); err != nil {
			return err
		}
		_, err := w.Write(graph)
		return err
	})
	if err == nil {
		s.keepOnly(head.Batches)
	}
	return err
}

// claim takes the lock before it makes the folder, so that no other program finds the folder unowned.
func (s *Slot) claim() error {
	if err := os.MkdirAll(filepath.Dir(s.folder), 0o700); err != nil {
		return err
	}
	if _, err := os.Stat(s.folder); err != nil {
		// Someone has cleared the folder, and perhaps the lock with it.
		clear(s.values)
		_ = s.lock.Unlock()
	}
	if held, err := s.lock.TryLock(); !held {
		return errors.Join(fmt.Errorf("%s cannot be locked", s.lock.Path()), err)
	}
	return os.MkdirAll(s.folder, 0o700)
}

// Discard removes the slot, after any Write in progress. Later ones do nothing.
func (s *Slot) Discard() {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if !s.discarded {
		// What cannot be removed is offered again at the next start, which loses nothing.
		_ = os.Remove(filepath.Join(s.folder, stateFile))
		_ = os.RemoveAll(s.folder)
		s.release()
	}
}

func (s *Slot) release() {
	s.discarded, s.values = true, nil
	_ = s.lock.Unlock()
	_ = os.Remove(s.lock.Path())
}

// Recovered is a slot that a dead program left, and that this one now holds.
type Recovered struct {
	State
	Slot *Slot
}

// Recover takes over the slots under root that no running program holds, oldest
// first. One that cannot be read is set aside, and an error says where.
func Recover(root string) (found []Recovered, damaged []error) {
	entries, _ := os.ReadDir(root) // with no folder, there is nothing to recover
	for _, entry := range entries {
		if isSlot, _ := filepath.Match(slotPrefix+"*", entry.Name()); !isSlot || !entry.IsDir() {
			continue
		}
		slot := slotAt(filepath.Join(root, entry.Name()))
		if held, _ := slot.lock.TryLock(); !held {
			continue
		}
		text, err := os.ReadFile(filepath.Join(slot.folder, stateFile))
		if errors.Is(err, fs.ErrNotExist) {
			slot.Discard()
			continue
		}
		var state State
		if err == nil {
			state, err = slot.decode(text)
		}
		if err != nil {
			damaged = append(damaged, fmt.Errorf("%w. What is left of it is in %s", err, slot.setAside()))
			continue
		}
		found = append(found, Recovered{state, slot})
	}
	return found, damaged
}

func (s *Slot) decode(text []byte) (State, error) {
	line, graph, _ := bytes.Cut(text, []byte("\n"))
	var head header
	if json.Unmarshal(line, &head) != nil || head.Name == "" {
		return State{}, errors.New("the record of a tab is damaged")
	}
	if len(graph) == 0 && head.Path != "" && !head.Unsaved {
		return head.State, nil
	}
	doc, err := model.Decode(graph, head.Dir)
	if err == nil {
		err = s.loadValues(doc, head.Batches)
	}
	if err != nil {
		return State{}, fmt.Errorf("the copy of %s is damaged: %w", head.Name, err)
	}
	head.Doc = doc
	return head.State, nil
}

// setAside keeps a damaged slot from being offered again, and returns where it is.
func (s *Slot) setAside() string {
	defer s.release()
	aside := filepath.Join(filepath.Dir(s.folder), asidePrefix+filepath.Base(s.folder))
	if os.Rename(s.folder, aside) != nil {
		return s.folder
	}
	return aside
}

// Large values are kept apart from the graph, in batches. A batch is a folder
// with an ordinary graph file, whose nodes are those that had a new value at one
// Write. Documents share their values, so a value's address says that it is unchanged.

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

// storeValues writes the large values that the slot lacks. It returns doc with
// a mark in place of each large value, and the batches that those name.
func (s *Slot) storeValues(doc *model.Document) (*model.Document, []string, error) {
	name, batch, added := rand.Text(), &model.Document{}, map[*model.Literal]place{}
	used := map[string]bool{}
	light := *doc
	light.Body = *withValues(&doc.Body, func(n *model.Node) *model.Literal {
		at, stored := s.values[n.Value]
		if !stored {
			at, stored = added[n.Value]
		}
		if !stored {
			if n.Value.JSON(largestInline) != nil {
				return n.Value
			}
			at = place{name, len(batch.Nodes)}
			added[n.Value] = at
			batch.Nodes = append(batch.Nodes, &model.Node{ID: strconv.Itoa(at.index), Op: n.Op, Attrs: n.Attrs, Value: n.Value})
		}
		used[at.batch] = true
		mark, _ := model.TextLiteral([]byte(at.mark())) // it is valid JSON
		return mark
	})
	if len(added) > 0 {
		folder := filepath.Join(s.folder, name)
		err := os.Mkdir(folder, 0o700)
		if err == nil {
			err = batch.Save(filepath.Join(folder, batchFile))
		}
		if err != nil {
			_ = os.RemoveAll(folder)
			return nil, nil, err
		}
		maps.Copy(s.values, added)
	}
	return &light, slices.Sorted(maps.Keys(used)), nil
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
func (s *Slot) loadValues(doc *model.Document, batches []string) error {
	byMark := map[string]*model.Literal{}
	for _, name := range batches {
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

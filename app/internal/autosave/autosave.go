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
	"os"
	"path/filepath"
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
	// Locations has those of the values that lie in the user's own files.
	Locations []json.RawMessage `json:"locations,omitempty"`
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
		light, err := s.storeValues(state.Doc, &head)
		if err != nil {
			return err
		}
		head.Dir, graph = state.Doc.Dir, light.Encode()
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
		err = s.loadValues(doc, head)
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

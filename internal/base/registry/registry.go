// Package registry is the table behind ops, gradient rules, kernels and
// predicates: safe for concurrent use, ordered, and closed to a name used twice.
package registry

import (
	"fmt"
	"slices"
	"sync"
)

// Table holds entries by name, in the order that they were added.
type Table[T any] struct {
	noun    string
	mutex   sync.RWMutex
	names   []string
	entries map[string]T
}

// New returns an empty table whose errors call an entry noun.
func New[T any](noun string) *Table[T] {
	return &Table[T]{noun: noun, entries: map[string]T{}}
}

// Add enters a name that is not empty and not yet there.
func (t *Table[T]) Add(name string, entry T) error {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	if name == "" {
		return fmt.Errorf("the %s has no name", t.noun)
	}
	if _, taken := t.entries[name]; taken {
		return fmt.Errorf("the %s %q is already registered", t.noun, name)
	}
	t.names = append(t.names, name)
	t.entries[name] = entry
	return nil
}

// Get returns the entry of that name.
func (t *Table[T]) Get(name string) (T, bool) {
	t.mutex.RLock()
	defer t.mutex.RUnlock()
	entry, ok := t.entries[name]
	return entry, ok
}

// Names lists the names.
func (t *Table[T]) Names() []string {
	t.mutex.RLock()
	defer t.mutex.RUnlock()
	return slices.Clone(t.names)
}

// Values lists the entries.
func (t *Table[T]) Values() []T {
	t.mutex.RLock()
	defer t.mutex.RUnlock()
	values := make([]T, len(t.names))
	for i, name := range t.names {
		values[i] = t.entries[name]
	}
	return values
}

// Must panics if registering a built-in entry failed, which is a fault in the program.
func Must(err error) {
	if err != nil {
		panic(err)
	}
}

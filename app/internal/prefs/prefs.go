// Package prefs keeps what the window remembers from one run to the next.
//
// Reading never fails: whatever is missing, damaged or out of range gets its
// default. Each change starts from the file, so two running copies keep each other's.
package prefs

import (
	"encoding/json"
	"io"
	"os"
	"path/filepath"
	"slices"

	"github.com/gradwire/gradwire/internal/files/atomicfile"
)

// Theme is the user's choice of colours.
type Theme string

// The themes.
const (
	System Theme = "system"
	Light  Theme = "light"
	Dark   Theme = "dark"
)

const mostRecent = 10

// MostBudgetMB is the greatest BudgetMB.
const MostBudgetMB = 1 << 30

// Prefs is the content of the file. Sizes are in the window's own units, whatever its scale.
type Prefs struct {
	Theme   Theme   `json:"theme"`
	Width   float32 `json:"width"`
	Height  float32 `json:"height"`
	Palette Panel   `json:"palette"`
	Side    Panel   `json:"side"`
	// Bottom has no Size until the user gives it one.
	Bottom Panel `json:"bottom"`
	// BudgetMB is the memory that a run may hold for going back.
	BudgetMB int `json:"budgetMB"`
	// Recent lists the files last opened or saved, newest first.
	Recent []string `json:"recent"`
}

// Panel is the width or height of a panel, and whether it shows.
type Panel struct {
	Size   float32 `json:"size"`
	Hidden bool    `json:"hidden"`
}

// Default returns the preferences of a first run.
func Default() Prefs {
	return Prefs{Theme: System, Width: 1280, Height: 720, Palette: Panel{Size: 200}, Side: Panel{Size: 350}, BudgetMB: 256}
}

// Remember puts path first among the recent files.
func (p *Prefs) Remember(path string) {
	p.Forget(path)
	p.Recent = slices.Insert(p.Recent[:min(len(p.Recent), mostRecent-1)], 0, path)
}

// Forget drops path from the recent files.
func (p *Prefs) Forget(path string) {
	p.Recent = slices.DeleteFunc(slices.Clone(p.Recent), func(other string) bool { return other == path })
}

func (p *Prefs) mend() {
	const largest = 8192
	usual := Default()
	within := func(size *float32, least, otherwise float32) {
		if *size < least || *size > largest {
			*size = otherwise
		}
	}
	within(&p.Width, 400, usual.Width)
	within(&p.Height, 300, usual.Height)
	within(&p.Palette.Size, 1, usual.Palette.Size)
	within(&p.Side.Size, 1, usual.Side.Size)
	within(&p.Bottom.Size, 1, usual.Bottom.Size)
	if p.BudgetMB < 1 || p.BudgetMB > MostBudgetMB {
		p.BudgetMB = usual.BudgetMB
	}
	if p.Theme != Light && p.Theme != Dark {
		p.Theme = System
	}
	p.Recent = slices.DeleteFunc(p.Recent, func(path string) bool { return !filepath.IsAbs(path) })
	p.Recent = p.Recent[:min(len(p.Recent), mostRecent)]
}

// Store is the preferences of a running program, and their file.
type Store struct {
	Prefs
	path string
}

// Open reads the preferences that are kept in folder.
func Open(folder string) *Store {
	s := &Store{Prefs: Default(), path: filepath.Join(folder, "preferences.json")}
	s.Prefs = s.read()
	return s
}

func (s *Store) read() Prefs {
	p := s.Prefs
	p.Recent = slices.Clone(p.Recent)
	if text, err := os.ReadFile(s.path); err == nil {
		_ = json.Unmarshal(text, &p) // what it cannot read stays as it was
	}
	p.mend()
	return p
}

// Change applies change in memory and to the file. On an error it still holds in memory.
func (s *Store) Change(change func(*Prefs)) error {
	stored := s.read()
	change(&stored)
	change(&s.Prefs)
	if err := os.MkdirAll(filepath.Dir(s.path), 0o700); err != nil {
		return err
	}
	return atomicfile.Write(s.path, func(w io.Writer) error {
		encoder := json.NewEncoder(w)
		encoder.SetIndent("", "  ")
		return encoder.Encode(stored)
	})
}

package app

import (
	"bytes"
	"flag"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/driver/desktop"

	"github.com/gradwire/gradwire/app/internal/document"
	"github.com/gradwire/gradwire/assets"
	"github.com/gradwire/gradwire/internal/graphfile"
	"github.com/gradwire/gradwire/model"
)

var (
	soakTime = flag.Duration("soak", 0, "how long the tests of random input go on, in place of their few steps")
	soakSeed = flag.Uint64("seed", 1, "the seed of the random input")
)

// hands give input to a window, real or not.
type hands interface {
	move(to fyne.Position)
	button(which desktop.MouseButton, down bool)
	scroll(notches int)
	key(name fyne.KeyName, down bool)
	write(text string)
	fromMenuBar(c command)
	// observe returns once the window has taken all input so far. If patient, it gives background work a moment.
	observe(patient bool) sight
}

// monkey uses a window at random, but aims at what it sees. The seed fixes its choices
// for as long as it sees the same, which depends on when background work ends.
type monkey struct {
	hands
	t      *testing.T
	random *rand.Rand
	seen   sight
	// offered has every command that has been in the menus, and faults those already reported.
	offered, faults map[string]bool
	steps, whenBusy int

	// mutex guards history, which is also read when the UI thread hangs.
	mutex   sync.Mutex
	history []string
}

func newMonkey(t *testing.T, h hands) *monkey {
	return &monkey{hands: h, t: t, random: rand.New(rand.NewPCG(*soakSeed, 1)), offered: map[string]bool{}, faults: map[string]bool{}}
}

// play makes that many steps, unless -soak gives a time. It calls check after each.
func (m *monkey) play(steps int, check func()) {
	start := time.Now()
	defer func() {
		if m.t.Failed() {
			m.t.Log(m.lastActions())
		}
		missed := 0
		for name := range m.offered {
			if !slices.Contains(m.seen.Reached, name) {
				missed++
			}
		}
		m.t.Logf("seed %d: %d steps in %v, %d of them during a run or training; %d of %d commands were reached through their menu or key",
			*soakSeed, m.steps, time.Since(start).Round(time.Second), m.whenBusy, len(m.offered)-missed, len(m.offered))
	}()
	m.see()
	for m.steps < steps && *soakTime == 0 || time.Since(start) < *soakTime {
		if m.steps++; m.seen.Busy {
			m.whenBusy++
		}
		m.step()
		m.see()
		check()
	}
}

func (m *monkey) see() {
	m.seen = m.observe(m.chance(60))
	for _, c := range m.seen.Commands {
		m.offered[c.Name] = true
	}
	for _, fault := range m.seen.faults() {
		m.fault(fault.Cause, fault.Stack)
	}
}

// fault fails the test, which goes on, to find others.
func (m *monkey) fault(cause, details string) {
	if !m.faults[cause] {
		m.faults[cause] = true
		m.t.Errorf("%s\n%s\n%s", cause, details, m.lastActions())
	}
}

func (m *monkey) note(format string, args ...any) {
	const kept = 20
	m.mutex.Lock()
	defer m.mutex.Unlock()
	m.history = append(m.history[max(len(m.history)-kept, 0):], fmt.Sprintf("%d: ", m.steps)+fmt.Sprintf(format, args...))
}

func (m *monkey) lastActions() string {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	return fmt.Sprintf("the last actions with -seed %d were:\n%s", *soakSeed, strings.Join(m.history, "\n"))
}

func (m *monkey) chance(percent int) bool { return m.random.IntN(100) < percent }

// oneOf returns the zero value if there is none.
func oneOf[T any](m *monkey, list ...T) (one T) {
	if len(list) > 0 {
		one = list[m.random.IntN(len(list))]
	}
	return one
}

// playground is the name of the program's home and working folder.
const playground = "playground"

// newPlayground makes that folder, with graphs, a model and data to open. It lies several
// folders deep, so that a click meant for what a file chooser has just covered cannot lead out of the test's own.
func newPlayground(t *testing.T) string {
	t.Helper()
	folder := filepath.Join(t.TempDir(), "a", "b", "c", playground)
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	must(os.MkdirAll(folder, 0o700))
	files := map[string][]byte{"numbers.csv": []byte("1,2\n3,nan\n5,6\n"), "broken.json": []byte(`{"format": "gradwire", "nodes": [`)}
	for _, name := range []string{"newton", "spirals"} {
		text, err := fs.ReadFile(assets.Examples(), name+document.Extension)
		must(err)
		files[name+document.Extension] = text
	}
	const digits = 200
	files["train-images-idx3-ubyte"] = append([]byte{0, 0, 8, 3, 0, 0, 0, digits, 0, 0, 0, 28, 0, 0, 0, 28},
		bytes.Repeat([]byte{0, 90, 255, 7}, digits*28*7)...)
	files["train-labels-idx1-ubyte"] = append([]byte{0, 0, 8, 1, 0, 0, 0, digits}, bytes.Repeat([]byte{3, 9}, digits/2)...)
	for name, text := range files {
		must(os.WriteFile(filepath.Join(folder, name), text, 0o600))
	}
	text, err := fs.ReadFile(assets.Examples(), "attention.json")
	must(err)
	doc, err := model.Decode(text, "")
	must(err)
	_, err = graphfile.Write(doc.Check(model.Options{}), filepath.Join(folder, "attention.onnx"), graphfile.Options{})
	must(err)
	return folder
}

package exec

import (
	"fmt"
	"iter"
	"slices"
	"strings"

	"github.com/gradwire/gradwire/internal/base/registry"
)

// Kind is a class of hardware.
type Kind string

// The kinds of hardware.
const (
	CPU Kind = "cpu"
	GPU Kind = "gpu"
)

// Hardware describes something that can run graphs.
type Hardware struct {
	// ID is unique on one computer, as in "cpu" or "cuda:1".
	ID   string `json:"id"`
	Kind Kind   `json:"kind"`
	Name string `json:"name"`
	// ComputeUnits counts a CPU's threads or a GPU's multiprocessors.
	ComputeUnits int `json:"computeUnits"`
	// Memory is in bytes, whether in use or not.
	Memory int64 `json:"memory"`
}

// Framework is a way to reach hardware, such as CUDA.
type Framework interface {
	Name() string
	// Hardware lists at least one piece, or fails with an *UnavailableError.
	Hardware() ([]Hardware, error)
	// Open returns the device for one of those listed.
	Open(hardware Hardware) (Device, error)
}

var frameworks = registry.New[func() Framework]("framework")

// RegisterFramework adds a framework whose hardware has the IDs "prefix:0", "prefix:1" and so on, or is the host and has
// the prefix alone. The framework's own package calls it from init. configure runs at each use, so it may read the environment.
func RegisterFramework(prefix string, configure func() Framework) error {
	return frameworks.Add(prefix, configure)
}

// Frameworks yields the registered frameworks under their prefixes, whether or not they can be used here.
func Frameworks() iter.Seq2[string, Framework] {
	return func(yield func(string, Framework) bool) {
		for _, prefix := range frameworks.Names() {
			if configure, _ := frameworks.Get(prefix); !yield(prefix, configure()) {
				return
			}
		}
	}
}

// UnavailableError says why a framework cannot be used, and what to do about it.
type UnavailableError struct {
	Framework, Reason, Remedy string
}

func (e *UnavailableError) Error() string {
	return fmt.Sprintf("%s cannot be used: %s. %s", e.Framework, e.Reason, e.Remedy)
}

// NoMatchError says that none of some hardware is what was asked for.
type NoMatchError struct {
	Framework string
	// Wanted completes "a device...", as in "at index 2".
	Wanted string
	Among  []Hardware
}

func (e *NoMatchError) Error() string {
	names := make([]string, len(e.Among))
	for i, h := range e.Among {
		names[i] = fmt.Sprintf("%s (%s)", h.ID, h.Name)
	}
	return fmt.Sprintf("there is no %s device %s, only %s", e.Framework, e.Wanted, strings.Join(names, ", "))
}

// Selector picks hardware from a list. The zero Selector accepts any.
type Selector struct {
	wanted  string
	accepts func(index int, h Hardware) bool
}

// ByIndex selects by position in the list.
func ByIndex(index int) Selector {
	return Selector{fmt.Sprint("at index ", index), func(i int, _ Hardware) bool { return i == index }}
}

// ByKind selects hardware of one kind.
func ByKind(kind Kind) Selector {
	return Selector{"of kind " + string(kind), func(_ int, h Hardware) bool { return h.Kind == kind }}
}

// Where selects hardware that passes a test.
func Where(test func(Hardware) bool) Selector {
	return Selector{"that passes the test", func(_ int, h Hardware) bool { return test(h) }}
}

func (s Selector) among(framework Framework, list []Hardware) (selected []Hardware, err error) {
	for i, h := range list {
		if s.accepts == nil || s.accepts(i, h) {
			selected = append(selected, h)
		}
	}
	if selected == nil {
		return nil, &NoMatchError{framework.Name(), s.wanted, slices.Clone(list)}
	}
	return selected, nil
}

// Backend is a selection of one framework's hardware, of which one piece is
// active. One goroutine at a time may use it, though any number may use its Device.
type Backend struct {
	framework Framework
	selection []Hardware
	active    Hardware
	device    Device
}

// NewBackend keeps the hardware that selector accepts, and activates the first.
// If there is none, the error is a *NoMatchError.
func NewBackend(framework Framework, selector Selector) (*Backend, error) {
	all, err := framework.Hardware()
	if err != nil {
		return nil, err
	}
	b := &Backend{framework: framework}
	if b.selection, err = selector.among(framework, all); err != nil {
		return nil, err
	}
	if err := b.Activate(Selector{}); err != nil {
		return nil, err
	}
	return b, nil
}

// Hardware lists the selection.
func (b *Backend) Hardware() []Hardware { return slices.Clone(b.selection) }

// Activate makes active the first of the selection that selector accepts. If there is none, the error is
// a *NoMatchError. An error changes nothing, and plans already compiled stay with their own device.
func (b *Backend) Activate(selector Selector) error {
	matches, err := selector.among(b.framework, b.selection)
	if err != nil {
		return err
	}
	device, err := b.framework.Open(matches[0])
	if err == nil {
		b.active, b.device = matches[0], device
	}
	return err
}

// Active describes the active hardware.
func (b *Backend) Active() Hardware { return b.active }

// Device returns the active device.
func (b *Backend) Device() Device { return b.device }

// Package mapped shows large files as read-only memory, and tells when one has changed since.
//
// Another program can cut or rewrite a file while it is mapped. Two things make that harmless:
//   - Reading what was cut off raises SIGBUS, on any thread. One handler for the whole process puts zeros in
//     place of the file and lets the reader go on, so no reader needs a guard.
//   - Nothing that was computed from a file is shown or saved until Verify has passed, after the reading.
//
// The handler exists for Linux on amd64 and arm64. Elsewhere nothing is mapped, and callers read the file.
package mapped

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"time"
	"unsafe"
	"weak"
)

// Least is the size of the smallest file that is mapped. A copy of a smaller one costs little, and nothing can spoil it.
const Least = 1 << 20

var enabled atomic.Bool

// Enable turns mapping on. The commands and the window call it. A program that only imports the packages has not
// agreed to a signal handler, and may keep a tensor's elements without the tensor, so its files are read.
func Enable() { enabled.Store(true) }

// File is a mapped file. It stays mapped for as long as it is referred to, as it is by each tensor that lies in it.
// A nil File stands for ordinary memory, and has no faults.
type File struct {
	*mapping
	// Path is absolute. Size and Modified, in nanoseconds, are those of the version that was mapped.
	Path           string
	Size, Modified int64

	mutex sync.Mutex
	seen  os.FileInfo
	fault error
	// checksum may be nil. It does its work once.
	checksum func() error
}

// mapping is what has to be released once its File is gone.
type mapping struct {
	file   *os.File
	data   []byte
	region *region
	owner  weak.Pointer[File]
}

var (
	// mappings is replaced whole, under opening, so that Of needs no lock.
	mappings atomic.Pointer[[]*mapping]
	opening  sync.Mutex
)

func all() []*mapping {
	if list := mappings.Load(); list != nil {
		return *list
	}
	return nil
}

// Open maps the file at path, or returns the mapping that it has already. It gives nil
// for a file that is small or cannot be mapped: the caller then reads it, and so learns of any fault.
func Open(path string) *File {
	info, err := os.Stat(path)
	if !enabled.Load() || err != nil || !info.Mode().IsRegular() || info.Size() < Least {
		return nil
	}
	whole, err := filepath.Abs(path)
	if err != nil {
		return nil
	}
	opening.Lock()
	defer opening.Unlock()
	for _, m := range all() {
		if f := m.owner.Value(); f != nil && f.Path == whole && f.Is(info) && f.Err() == nil {
			return f
		}
	}
	m := &mapping{}
	if m.file, err = os.Open(path); err != nil {
		return nil
	}
	if info, err = m.file.Stat(); err == nil {
		m.data, m.region, err = mapFile(m.file, info.Size())
	}
	if err != nil {
		_ = m.file.Close()
		return nil
	}
	f := &File{mapping: m, Path: whole, Size: info.Size(), Modified: info.ModTime().UnixNano(), seen: info}
	m.owner = weak.Make(f)
	mappings.Store(new(append(slices.Clip(all()), m)))
	// The collector does not see slices of the mapping, and a reader may still be at work on one when its tensor has gone.
	runtime.AddCleanup(f, func(wait time.Duration) { time.AfterFunc(wait, m.release) }, grace)
	return f
}

var grace = time.Minute

func (m *mapping) release() {
	opening.Lock()
	defer opening.Unlock()
	mappings.Store(new(slices.DeleteFunc(slices.Clone(all()), func(other *mapping) bool { return other == m })))
	blank(m.data)
	_ = m.file.Close()
}

func address(data []byte) uintptr { return uintptr(unsafe.Pointer(unsafe.SliceData(data))) }

// Of returns the file that data lies in, or nil.
func Of(data []byte) *File {
	for _, m := range all() {
		if len(data) > 0 && address(data)-address(m.data) < uintptr(len(m.data)) {
			return m.owner.Value()
		}
	}
	return nil
}

// Bytes returns the whole file. Writing to it ends the program.
func (f *File) Bytes() []byte { return f.data }

// Offset returns where in the file a part of its Bytes begins.
func (f *File) Offset(part []byte) int64 { return int64(address(part) - address(f.data)) }

// Is reports whether info describes this file.
func (f *File) Is(info os.FileInfo) bool {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	return os.SameFile(info, f.seen)
}

// InPlace reports whether Path still leads to the file. One that was deleted, moved or replaced can still be read here.
func (f *File) InPlace() bool {
	info, err := os.Stat(f.Path)
	return err == nil && f.Is(info)
}

// Err returns an error if the file has changed since it was mapped, or has been found damaged. It reads none of the file.
func (f *File) Err() error {
	if f == nil {
		return nil
	}
	f.mutex.Lock()
	defer f.mutex.Unlock()
	if f.fault != nil {
		return f.fault
	}
	// The system moves a file's times on before it changes the contents, so whatever was read before this was read whole.
	switch now, err := f.file.Stat(); {
	case err == nil && (now.Size() != f.Size || now.ModTime().UnixNano() != f.Modified || wasBackdated(f.Path, f.seen, now)):
		f.fault = fmt.Errorf("%s was cut or rewritten while it was open, so the numbers that it held are gone. Open it again", f.Path)
	case err != nil || f.region.blanked.Load() != 0:
		f.fault = fmt.Errorf("%s can no longer be read from its disk. Open it again", f.Path)
	default:
		f.seen = now
	}
	return f.fault
}

// Expect gives the file a test of its contents, which the first Verify makes.
func (f *File) Expect(sound func(contents *io.SectionReader) error) {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	if f.checksum == nil {
		// Reading through the mapping would leave the whole file in this process's memory.
		contents := io.NewSectionReader(f.file, 0, f.Size)
		f.checksum = sync.OnceValue(func() error { return sound(contents) })
	}
}

// Verify is Err that also makes the test that Expect gave. If it passes, all that has been read from the file so far is right.
func (f *File) Verify() error {
	if f == nil {
		return nil
	}
	f.mutex.Lock()
	checksum := f.checksum
	f.mutex.Unlock()
	if checksum == nil {
		return f.Err()
	}
	damage := checksum()
	if err := f.Err(); err != nil || damage == nil {
		return err
	}
	f.mutex.Lock()
	defer f.mutex.Unlock()
	f.fault = cmp.Or(f.fault, damage)
	return f.fault
}

// Parse calls parse, which reads the file. If the file changes meanwhile, the error says that, whatever parse made of it.
func (f *File) Parse(parse func() error) (err error) {
	defer func() {
		if changed := f.Err(); changed != nil {
			_, err = recover(), changed // a length that was checked may have been another when it was used
		}
	}()
	return parse()
}

// Evict takes data out of this process's memory until it is next read, if it lies in a mapped file.
func Evict(data []byte) {
	if f := Of(data); f != nil {
		start := int(f.Offset(data))
		evict(f.data[start-start%os.Getpagesize() : start+len(data)])
	}
}

// region is an entry of the list that the signal handler walks. Entries are only ever added.
type region struct {
	start, length uintptr
	next          *region
	// blanked is set by the handler before it puts zeros there.
	blanked atomic.Uint32
}

// Set is some files, each once.
type Set []*File

// With returns the set with f in it, unless f is nil.
func (s Set) With(f *File) Set {
	if f == nil || slices.Contains(s, f) {
		return s
	}
	return append(s, f)
}

// Verify returns the first fault that File.Verify finds.
func (s Set) Verify() error {
	for _, f := range s {
		if err := f.Verify(); err != nil {
			return err
		}
	}
	return nil
}

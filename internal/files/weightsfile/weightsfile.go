// Package weightsfile reads, writes and removes the safetensors files that hold a graph's large values.
//
// Such a file is named by the SHA-256 of its contents and never changes, so graphs in one folder can share it,
// and any damage shows. Nothing here relies on a file of such a name without checking it.
package weightsfile

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"hash"
	"hash/crc32"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"

	"github.com/gradwire/gradwire/internal/base/mapped"
	"github.com/gradwire/gradwire/internal/files/atomicfile"
	"github.com/gradwire/gradwire/internal/files/tensorfile"
	"github.com/gradwire/gradwire/internal/files/userfile"
)

var ownName = regexp.MustCompile(`^weights-[0-9a-f]{16}\.safetensors$`)

// large is the size from which checking a file takes long enough to matter.
const large = 8 << 20

// File is what a graph records of a weights file.
type File struct {
	Name string
	// CRC is the CRC-32C of a large file, or empty. It shows damage several times as fast as the name does.
	CRC string
}

func nameFor(sha []byte) string { return fmt.Sprintf("weights-%x.safetensors", sha[:8]) }

func newCRC() hash.Hash { return crc32.New(crc32.MakeTable(crc32.Castagnoli)) }

// digest finds the File for what is written to it.
type digest struct {
	sha, crc hash.Hash
	size     int64
}

func newDigest() *digest { return &digest{sha: sha256.New(), crc: newCRC()} }

func (d *digest) Write(data []byte) (int, error) {
	d.size += int64(len(data))
	return io.MultiWriter(d.sha, d.crc).Write(data)
}

func (d *digest) file() File {
	f := File{Name: nameFor(d.sha.Sum(nil))}
	if d.size >= large {
		f.CRC = hex.EncodeToString(d.crc.Sum(nil))
	}
	return f
}

// Read returns the arrays of the file at path, whose CRC may be known. One that the user named has no hash to be
// checked against. A large one that is mapped is checked later, by the first Verify of one of its tensors.
func Read(path, crc string) (arrays []tensorfile.Named, err error) {
	err = userfile.View(path, func(data []byte) (err error) {
		file := mapped.Of(data)
		if file == nil && ownName.MatchString(filepath.Base(path)) {
			err = check(path, crc, io.NewSectionReader(bytes.NewReader(data), 0, int64(len(data))))
		} else if file != nil && Expect(file, crc) && len(data) < large {
			err = file.Verify()
		}
		if err != nil {
			return err
		}
		if arrays, _, err = tensorfile.DecodeAll(data, path); err != nil || slices.ContainsFunc(arrays, isCopy) {
			return cmp.Or(file.Verify(), err)
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	return arrays, nil
}

// isCopy reports an array that no later Verify would tie to its file, as one that had to be unpacked.
func isCopy(array tensorfile.Named) bool {
	return array.Tensor.Len() > 0 && mapped.Of(array.Tensor.Bytes()) == nil
}

// Expect has a mapped file checked before it is used, if it is named by its hash, and reports whether it is.
func Expect(file *mapped.File, crc string) bool {
	path := file.Path
	own := ownName.MatchString(filepath.Base(path))
	if own {
		file.Expect(func(contents *io.SectionReader) error { return check(path, crc, contents) })
	}
	return own
}

// check returns an error unless the contents are those that the name stands for.
func check(path, crc string, contents *io.SectionReader) error {
	sum := func(h hash.Hash) []byte {
		_, _ = io.CopyBuffer(h, io.NewSectionReader(contents, 0, contents.Size()), make([]byte, 256<<10)) // a short read differs
		return h.Sum(nil)
	}
	// The name has the last word, since a tool that knows nothing of the CRC may have left an old one in the graph.
	if crc != "" && hex.EncodeToString(sum(newCRC())) == crc || nameFor(sum(sha256.New())) == filepath.Base(path) {
		return nil
	}
	return fmt.Errorf("%s is damaged: its contents no longer match the hash in its name. Restore it from a copy; "+
		"or if you changed it on purpose, give it another name, there and in the graph", path)
}

// Write puts arrays in a file in dir, unless a sound one is there already.
func Write(dir string, arrays []tensorfile.Named) (File, error) {
	encode := func(w io.Writer) error { return tensorfile.EncodeSafetensors(w, arrays) }
	contents := newDigest()
	if err := encode(contents); err != nil {
		return File{}, err
	}
	f := contents.file()
	if _, sound := verify(dir, f.Name); sound {
		return f, nil
	}
	return f, atomicfile.WriteCompanion(filepath.Join(dir, f.Name), encode)
}

// Reusable reports which of arrays the file of that name in dir holds already. It gives none if the file is
// not a sound one of ours, or if they are so little of it that naming it would mostly keep dead weights on the disk.
func Reusable(dir, name string, arrays []tensorfile.Named) (f File, held []bool) {
	const leastShare = 4
	file, size := openOwn(dir, name)
	if file == nil {
		return File{}, nil
	}
	defer func() { _ = file.Close() }()
	if held, used := tensorfile.Holds(file, arrays); used >= size/leastShare {
		if f, sound := verify(dir, name); sound {
			return f, held
		}
	}
	return File{}, nil
}

// openOwn gives nil for anything but a plain file with a name of ours. A link may lead anywhere, and a pipe would block.
func openOwn(dir, name string) (file *os.File, size int64) {
	path := filepath.Join(dir, name)
	if info, err := os.Lstat(path); err == nil && info.Mode().IsRegular() && ownName.MatchString(name) {
		if file, err := os.Open(path); err == nil {
			return file, info.Size()
		}
	}
	return nil, 0
}

// verify reports whether a file has the contents that its name stands for.
func verify(dir, name string) (f File, sound bool) {
	file, _ := openOwn(dir, name)
	if file == nil {
		return File{}, false
	}
	defer func() { _ = file.Close() }()
	contents := newDigest()
	_, err := io.Copy(contents, file)
	f = contents.file()
	return f, err == nil && f.Name == name
}

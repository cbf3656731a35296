// Package weightsfile reads, writes and removes the safetensors files that hold a graph's large values.
//
// Such a file is named by the SHA-256 of its contents and never changes, so graphs in one folder can share it,
// and any damage shows. Nothing here relies on a file of such a name without checking it.
package weightsfile

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"hash"
	"hash/crc32"
	"io"
	"os"
	"path/filepath"
	"regexp"

	"github.com/gradwire/gradwire/internal/files/atomicfile"
	"github.com/gradwire/gradwire/internal/files/tensorfile"
	"github.com/gradwire/gradwire/internal/files/userfile"
)

var ownName = regexp.MustCompile(`^weights-[0-9a-f]{16}\.safetensors$`)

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
	const large = 8 << 20
	f := File{Name: nameFor(d.sha.Sum(nil))}
	if d.size >= large {
		f.CRC = hex.EncodeToString(d.crc.Sum(nil))
	}
	return f
}

// Read returns the arrays of the file at path, whose CRC may be known. One that the user named has no hash to be checked against.
func Read(path, crc string) ([]tensorfile.Named, error) {
	name := filepath.Base(path)
	if !ownName.MatchString(name) {
		arrays, _, err := tensorfile.ReadAll(path)
		return arrays, err
	}
	sum := sha256.New()
	if crc != "" {
		sum = newCRC()
	}
	data, err := userfile.ReadHashing(path, sum)
	if err != nil {
		return nil, err
	}
	sound := hex.EncodeToString(sum.Sum(nil)) == crc
	if crc == "" {
		sound = nameFor(sum.Sum(nil)) == name
	} else if !sound {
		// The name has the last word, since a tool that knows nothing of the CRC may have left an old one in the graph.
		sha := sha256.Sum256(data)
		sound = nameFor(sha[:]) == name
	}
	if !sound {
		return nil, fmt.Errorf("%s is damaged: its contents no longer match the hash in its name. Restore it from a copy; "+
			"or if you changed it on purpose, give it another name, there and in the graph", path)
	}
	arrays, _, err := tensorfile.DecodeAll(data, path)
	return arrays, err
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
	if held, bytes := tensorfile.Holds(file, arrays); bytes >= size/leastShare {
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

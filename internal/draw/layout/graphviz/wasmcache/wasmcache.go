// Package wasmcache gives go-graphviz a private, validated cache.
//
// That library compiles WebAssembly in its init, caches the machine code under
// the temporary directory, and panics if the cache is damaged, is someone
// else's, or cannot be written. This package's init points the temporary
// directory at a safe place, and Release points it back.
//
// It must be initialised first. Go takes packages in order of import path as
// their imports become ready. This path sorts before wazero's, for which the
// library waits, so it is enough to import nothing that wazero does not.
package wasmcache

import (
	"fmt"
	"hash/crc32"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"
)

const (
	sealSuffix = ".sum"
	roomNeeded = 8 << 20 // a little more than the machine code takes
)

var (
	previous, wasSet = os.LookupEnv(tempVariable)
	// Nothing can be made under the null device, so there the library goes
	// without a cache.
	root = os.DevNull
	// sealed holds the entries that matched their checksums.
	sealed = map[string]bool{}
)

func init() {
	userCache, _ := os.UserCacheDir()
	for _, parent := range []string{userCache, os.TempDir()} {
		dir := filepath.Join(parent, fmt.Sprint("gradwire-graphviz-", os.Getuid()))
		if filepath.IsAbs(dir) && prepare(dir) {
			root = dir
			break
		}
	}
	_ = os.Setenv(tempVariable, root) // fails only for a malformed name
}

// Release restores the temporary directory, and seals what the library cached.
// Call it once the library is initialised.
func Release() {
	if wasSet {
		_ = os.Setenv(tempVariable, previous)
	} else {
		_ = os.Unsetenv(tempVariable)
	}
	if root == os.DevNull {
		return
	}
	// An entry that cannot be sealed is only compiled again next time.
	_ = filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() && filepath.Ext(path) == "" && !sealed[path] {
			_ = os.WriteFile(path+sealSuffix, []byte(checksum(path)), 0o600)
		}
		return nil
	})
}

// prepare makes dir fit for use, and reports whether it could.
func prepare(dir string) bool {
	if os.MkdirAll(dir, 0o700) != nil {
		return false
	}
	if info, err := os.Lstat(dir); err != nil || !info.IsDir() || !private(info) {
		return false
	}
	clear(sealed)
	return filepath.WalkDir(dir, vet) == nil && (len(sealed) > 0 || hasRoom(dir))
}

// vet removes a file unless the library can safely meet it. Other processes
// may be at work here too, so any file may vanish.
func vet(path string, entry fs.DirEntry, err error) error {
	switch {
	case err != nil || entry.IsDir() || strings.HasSuffix(path, sealSuffix):
		return err
	case strings.HasSuffix(path, ".tmp"):
		// Taking a file from a process that is still writing it would make that one panic.
		if info, err := entry.Info(); err != nil || time.Since(info.ModTime()) < time.Hour {
			return nil
		}
	default:
		if seal, _ := os.ReadFile(path + sealSuffix); len(seal) > 0 && string(seal) == checksum(path) {
			sealed[path] = true
			return nil
		}
	}
	if err := os.Remove(path); !os.IsNotExist(err) {
		return err
	}
	return nil
}

// checksum returns "" for a file that cannot be read.
func checksum(path string) string {
	file, err := os.Open(path)
	if err != nil {
		return ""
	}
	defer func() { _ = file.Close() }()
	sum := crc32.NewIEEE()
	length, err := io.Copy(sum, file)
	if err != nil {
		return ""
	}
	return fmt.Sprintf("%d %08x\n", length, sum.Sum32())
}

// hasRoom reports whether the library will be able to write its entry.
func hasRoom(dir string) bool {
	probe, err := os.CreateTemp(dir, "*.tmp")
	if err != nil {
		return false
	}
	defer func() { _ = os.Remove(probe.Name()) }()
	_, err = probe.Write(make([]byte, roomNeeded))
	return probe.Close() == nil && err == nil
}

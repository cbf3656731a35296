//go:build unix

package wasmcache

import (
	"io/fs"
	"os"
	"syscall"
)

const tempVariable = "TMPDIR"

// private reports whether only this user can reach into a directory.
func private(dir fs.FileInfo) bool {
	stat, ok := dir.Sys().(*syscall.Stat_t)
	return ok && int(stat.Uid) == os.Geteuid() && dir.Mode().Perm() == 0o700
}

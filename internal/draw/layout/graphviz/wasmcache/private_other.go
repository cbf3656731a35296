//go:build !unix

package wasmcache

import "io/fs"

const tempVariable = "TMP"

// private trusts Windows, where each user has their own cache and temporary directories.
func private(fs.FileInfo) bool { return true }

//go:build !linux || !(amd64 || arm64)

package mapped

import (
	"errors"
	"os"
)

// On macOS a cut file would end the program. On Windows a mapped file cannot
// be replaced, so nothing could export a model again while it is open.
func mapFile(*os.File, int64) ([]byte, *region, error) { return nil, nil, errors.ErrUnsupported }

func blank([]byte) {}

func evict([]byte) {}

func wasBackdated(string, os.FileInfo, os.FileInfo) bool { return false }

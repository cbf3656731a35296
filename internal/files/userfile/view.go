package userfile

import (
	"fmt"

	"github.com/gradwire/gradwire/internal/base/mapped"
)

// View gives parse what Read would return, but maps a large file, so that only the parts which are used are read. parse may keep the
// contents in tensors, and may change them only if mapped.Of finds no file. Its error is returned as it is.
func View(path string, parse func(contents []byte) error) error {
	file := mapped.Open(path)
	if file == nil || IsGzip(file.Bytes()) {
		contents, err := Read(path)
		if err != nil {
			return err
		}
		return parse(contents)
	}
	return file.Parse(func() error {
		if err := checkContents(file.Bytes()); err != nil {
			return fmt.Errorf("%s: %w", path, err)
		}
		return parse(file.Bytes())
	})
}

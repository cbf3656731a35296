package feed

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/gradwire/gradwire/internal/files/atomicfile"
	"github.com/gradwire/gradwire/internal/files/userfile"
	"github.com/gradwire/gradwire/model"
)

// ErrNotAllowed is the cause of the error for a saved feed that this user has not allowed.
var ErrNotAllowed = errors.New("is outside the graph's folder, and you have not allowed it to be read")

// listPath is the file of allowed paths, each quoted on a line of its own.
func listPath() (string, error) {
	dir, err := os.UserConfigDir()
	return filepath.Join(dir, "gradwire", "allowed-feeds"), err
}

func allowedLines() []string {
	path, err := listPath()
	if err != nil {
		return nil
	}
	text, _ := os.ReadFile(path) // with no list, nothing is allowed
	return strings.FieldsFunc(string(text), func(c rune) bool { return c == '\n' || c == '\r' })
}

// Permit returns an error unless a graph in dir may read path.
func Permit(dir, path string) error {
	if userfile.Inside(dir, path) || slices.Contains(allowedLines(), strconv.Quote(path)) {
		return nil
	}
	return fmt.Errorf("%s %w", path, ErrNotAllowed)
}

// Allow remembers that this user lets graphs read the file at an absolute path.
func Allow(path string) error {
	lines := allowedLines()
	if slices.Contains(lines, strconv.Quote(path)) {
		return nil
	}
	list, err := listPath()
	if err == nil {
		err = os.MkdirAll(filepath.Dir(list), 0o700)
	}
	if err != nil {
		return fmt.Errorf("cannot remember that %s is allowed: %w", path, err)
	}
	return atomicfile.Write(list, func(w io.Writer) error {
		_, err := fmt.Fprintln(w, strings.Join(append(lines, strconv.Quote(path)), "\n"))
		return err
	})
}

// KeepAllowed lets a copy of doc that this user saves at path read the feeds that doc can.
func KeepAllowed(doc *model.Document, path string) error {
	dir, err := model.Folder(path)
	doc.Walk(func(n *model.Node) {
		for _, f := range []*model.Feed{n.Feed, n.TrainingData, n.ValidationData} {
			if f != nil && userfile.Inside(doc.Dir, f.Path) && !userfile.Inside(dir, f.Path) {
				err = errors.Join(err, Allow(f.Path))
			}
		}
	})
	return err
}

// Package graphfile opens and writes graphs in every format that Gradwire knows, for the commands and the window alike.
package graphfile

import (
	"context"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gradwire/gradwire/internal/draw/diagram"
	"github.com/gradwire/gradwire/internal/draw/picture"
	"github.com/gradwire/gradwire/internal/files/atomicfile"
	"github.com/gradwire/gradwire/model"
	"github.com/gradwire/gradwire/onnx"
)

func extension(path string) string { return strings.ToLower(filepath.Ext(path)) }

// IsModel reports whether path is for the ONNX reader: by its name, or by its
// first field, a small IR version. That reader also explains a PyTorch checkpoint.
func IsModel(path string) bool {
	const versionTag, newestPlausible = 0x08, 32
	var start [2]byte
	// Looking into a pipe would take those bytes from the reader.
	if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() {
		if file, err := os.Open(path); err == nil {
			_, _ = io.ReadFull(file, start[:]) // the reader reports what is wrong
			_ = file.Close()
		}
	}
	named := slices.Contains([]string{".onnx", ".pt", ".pth", ".ckpt"}, extension(path))
	return named && start[0] != '{' || start[0] == versionTag && start[1] < newestPlausible
}

// Open reads a graph file or an ONNX model, with notes for the user. progress may be nil.
func Open(ctx context.Context, path string, progress func(fraction float64)) (*model.Document, []string, error) {
	if !IsModel(path) {
		doc, err := model.Open(path)
		return doc, nil, err
	}
	doc, notes, err := onnx.Open(ctx, path, &onnx.OpenOptions{Progress: progress})
	if err != nil {
		return nil, nil, err
	}
	return diagram.Tidy(doc), notes, nil
}

// Options says how a graph is written.
type Options struct {
	// Inline keeps large values in a JSON file, and Types adds every type that is known.
	Inline, Types bool
	ONNX          onnx.SaveOptions
}

var pictures = map[string]func(io.Writer, *model.Checked) error{".dot": picture.DOT, ".svg": picture.SVG, ".png": picture.PNG}

// IsPicture reports whether Write draws the graph for path.
func IsPicture(path string) bool { return pictures[extension(path)] != nil }

// Extensions lists those that Write takes.
func Extensions() []string { return []string{".json", ".onnx", ".dot", ".svg", ".png"} }

// Write writes a graph in the format that path's extension names, or else as JSON, and returns notes for the user.
func Write(checked *model.Checked, path string, options Options) (notes []string, err error) {
	if draw := pictures[extension(path)]; draw != nil {
		return nil, atomicfile.Write(path, func(w io.Writer) error { return draw(w, checked) })
	}
	if extension(path) == ".onnx" {
		return onnx.Save(context.Background(), checked, path, &options.ONNX)
	}
	doc := checked.Document
	if options.Types {
		doc = checked.WithTypes()
	}
	if options.Inline {
		return nil, doc.Export(path)
	}
	return nil, doc.Save(path)
}

// Package onnx imports ONNX models as documents of ordinary nodes, and exports documents as models.
//
// On import, each operator is built from ops in a checked graph, which gives the
// ranks and element types that the next one needs. That graph is then written out.
// Named and unknown dimensions have no size in it, so none of their sizes can
// reach the document: what depends on them is computed by nodes.
//
// An operator that cannot be built stays as one node under its own name. Only
// a file that cannot be read is an error.
package onnx

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gradwire/gradwire/internal/base/mapped"
	"github.com/gradwire/gradwire/internal/files/userfile"
	"github.com/gradwire/gradwire/model"
	"github.com/gradwire/gradwire/onnx/internal/proto"
)

// readShare is the part of the progress that reading the file counts for.
const readShare = 0.4

// OpenOptions says how a model is opened. Nil gives the defaults.
type OpenOptions struct {
	// Progress, if not nil, is told of fractions that rise to 1.
	Progress func(fraction float64)
}

// Open reads the model at path. The notes say what was assumed or left unconverted.
func Open(ctx context.Context, path string, options *OpenOptions) (doc *model.Document, notes []string, err error) {
	progress := func(float64) {}
	if options != nil && options.Progress != nil {
		progress = options.Progress
	}
	progress(0)
	err = userfile.View(path, func(data []byte) error {
		home, err := homeOf(path)
		if err != nil {
			return err
		}
		progress(readShare)
		if err = otherFormat(path, data); err == nil {
			doc, notes, err = decode(ctx, data, home, func(fraction float64) { progress(readShare + (1-readShare)*fraction) })
		}
		if mapped.Evict(data); err != nil {
			return fmt.Errorf("%s: %w", path, err)
		}
		return nil
	})
	if err != nil {
		return nil, nil, err
	}
	progress(1)
	return doc, notes, nil
}

func homeOf(path string) (home proto.Home, err error) {
	if home.Folder, err = model.Folder(path); err == nil {
		home.Links, err = filepath.Abs(filepath.Dir(path))
	}
	return home, err
}

// otherFormat recognises the files that are most often mistaken for a model.
func otherFormat(path string, data []byte) error {
	const firstProtocol, lastProtocol = 2, 5
	zipped := bytes.HasPrefix(data, []byte("PK\x03\x04"))
	pickled := len(data) > 1 && data[0] == 0x80 && data[1] >= firstProtocol && data[1] <= lastProtocol
	named := slices.Contains([]string{".pt", ".pth", ".ckpt"}, strings.ToLower(filepath.Ext(path)))
	switch {
	case pickled, zipped && (named || bytes.Contains(data, []byte("data.pkl"))):
		return errors.New(
			"this is a PyTorch checkpoint or another pickle, not an ONNX model: load it in Python and export it with torch.onnx.export")
	case zipped:
		return errors.New("this is a zip archive, not an ONNX model: unpack it and open the .onnx file in it")
	case bytes.HasPrefix(bytes.TrimSpace(data[:min(len(data), 64)]), []byte("<")):
		return errors.New("this is a web page, not an ONNX model: download the raw file")
	}
	return nil
}

// decode imports a model's bytes, which it keeps, and may change unless they are mapped.
func decode(ctx context.Context, data []byte, home proto.Home, progress func(float64)) (*model.Document, []string, error) {
	const versionTag = 0x08 // how every exporter's file begins
	m, err := proto.ReadModel(ctx, data)
	likely := len(data) > 0 && data[0] == versionTag
	switch {
	case likely && (errors.Is(err, proto.ErrCutOff) || err == nil && (m.Graph == nil || m.Opset == 0 && hasStandardOperator(m.Graph))):
		return nil, nil, errors.New("the file is cut off: download or copy it again")
	case errors.Is(err, proto.ErrCutOff), errors.Is(err, proto.ErrMalformed), err == nil && m.Graph == nil:
		return nil, nil, errors.New("this is not an ONNX model, or it is damaged: export or download it again")
	case err != nil:
		return nil, nil, err
	}
	sortModel(m)
	return newImporter(ctx, m, home).run(m, progress)
}

func hasStandardOperator(g *proto.Graph) bool {
	return slices.ContainsFunc(g.Nodes, func(n *proto.Node) bool { return n.Domain == "" })
}

package compare

import (
	"fmt"
	"os"
	"path/filepath"

	"github.com/gradwire/gradwire/internal/debug/api"
	"github.com/gradwire/gradwire/internal/edit"
	"github.com/gradwire/gradwire/internal/files/tensorfile"
	"github.com/gradwire/gradwire/model"
)

// The files that python/gradwire_capture.py writes into one folder.
const (
	capturedModel       = "model.onnx"
	capturedInputs      = "inputs.npz"
	capturedActivations = "activations.npz"
)

// captureOpener notices that a model was captured from PyTorch. It feeds the batch, runs it, and compares with PyTorch's activations.
type captureOpener struct {
	*tab
	looked bool
}

func (c *captureOpener) lookOnce() {
	if c.looked {
		return
	}
	if c.looked = true; filepath.Base(c.doc.Path()) != capturedModel {
		return
	}
	folder, doc := filepath.Dir(c.doc.Path()), c.doc.Current()
	inputs, activations := filepath.Join(folder, capturedInputs), filepath.Join(folder, capturedActivations)
	for _, path := range []string{inputs, activations} {
		if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() || c.doc.Feeds.Permit(folder, path) != nil {
			return
		}
	}
	c.Background(func() func() {
		arrays, _, err := tensorfile.ReadAll(inputs)
		return func() {
			switch {
			case c.doc.Closed() || c.doc.Current() != doc:
			case err != nil:
				c.Complain(fmt.Errorf("the captured batch: %w", err))
			default:
				c.feed(inputs, arrays)
				c.compareWith(savedValues(activations), api.UsualTolerance(c.doc.Checked(), ""))
			}
		}
	})
}

func (c *captureOpener) feed(path string, arrays []tensorfile.Named) {
	doc := c.doc.Current()
	for _, array := range arrays {
		if target, err := c.doc.Checked().Find(array.Name); err == nil && target.Entry.Node.Feedable() {
			feed := func(n *model.Node) { n.Feed = &model.Feed{Path: path, Key: array.Name} }
			doc = edit.Change(doc, target.Entry.Scope.Place, feed, target.Entry.Node.ID)
		}
	}
	// Opening the model again does the same, so there is nothing to be saved.
	c.doc.MarkSaved(doc)
	c.doc.Apply("feed the captured batch", doc)
}

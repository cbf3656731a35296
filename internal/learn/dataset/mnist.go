package dataset

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gradwire/gradwire/model"
)

// ErrNoFolder is the error for training a document that WantsFolder.
var ErrNoFolder = errors.New("this graph trains on a folder in MNIST's format, and none is chosen")

// WantsFolder reports whether doc is made for data in MNIST's format, and has none yet.
func WantsFolder(doc *model.Document) bool {
	return string(doc.Training["dataset"]) == `"mnist"` &&
		!slices.ContainsFunc(doc.Nodes, func(n *model.Node) bool { return n.TrainingData != nil })
}

// BindMNIST returns doc with a folder's images and labels as its data, scaled to 0..1, and the folder's test set, if it has one, as its
// validation data. A plain run is fed the first hundred rows. It also returns the files, for feed.Allow.
func BindMNIST(doc *model.Document, folder string) (bound *model.Document, files []string, err error) {
	if folder, err = filepath.Abs(folder); err != nil {
		return nil, nil, err
	}
	entries, err := os.ReadDir(folder)
	if err != nil {
		return nil, nil, err
	}
	find := func(set, kind string) string {
		for _, entry := range entries {
			name := strings.ToLower(entry.Name())
			if !entry.IsDir() && strings.Contains(name, set+"-"+kind) && strings.HasSuffix(strings.TrimSuffix(name, ".gz"), "ubyte") {
				files = append(files, filepath.Join(folder, entry.Name()))
				return files[len(files)-1]
			}
		}
		return ""
	}
	bound = doc.Edit(nil, func(top *model.Body) {
		for _, kind := range []string{"images", "labels"} {
			training, test := find("train", kind), find("t10k", kind)
			if test == "" {
				test = find("test", kind)
			}
			at := slices.IndexFunc(top.Nodes, func(n *model.Node) bool { return takes(n, kind) })
			switch {
			case at < 0:
				err = errors.Join(err, fmt.Errorf("the graph has no variable for the %s: they need %s", kind, needs[kind]))
			case training == "":
				err = errors.Join(err,
					fmt.Errorf("%s is not in MNIST's format: it has no file train-%s-idx*-ubyte or the like with .gz", folder, kind))
			default:
				top.Nodes[at] = bind(top.Nodes[at], training, test)
			}
		}
	})
	if err != nil {
		return nil, nil, err
	}
	return bound, files, nil
}

var needs = map[string]string{"images": "floats of a shape such as [batch,1,28,28] or [batch,784]", "labels": "integers of shape [batch]"}

func takes(n *model.Node, kind string) bool {
	const pixels = 28 * 28
	dtype, dims := n.Declared()
	switch {
	case !IsInput(n) || len(dims) == 0:
		return false
	case kind == "labels":
		return dtype.IsInteger() && len(dims) == 1
	}
	return dtype.IsFloat() && dims[1:].Resolve(nil).Size() == pixels
}

func bind(variable *model.Node, training, test string) *model.Node {
	dtype, dims := variable.Declared()
	feed := func(path, rows string) *model.Feed {
		if dtype.IsFloat() {
			return &model.Feed{Path: path, Rows: rows, Reshape: append([]int{-1}, dims[1:].Resolve(nil)...), Scale: 1.0 / 255}
		}
		return &model.Feed{Path: path, Rows: rows}
	}
	shown := "0:100"
	if dims[0].Name == "" {
		shown = fmt.Sprintf("0:%d", dims[0].Size)
	}
	n := variable.Clone()
	if n.TrainingData, n.ValidationData, n.Feed = feed(training, ""), nil, feed(training, shown); test != "" {
		n.ValidationData, n.Feed = feed(test, ""), feed(test, shown) // the smaller file opens sooner
	}
	return n
}

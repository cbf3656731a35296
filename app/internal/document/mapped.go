package document

import (
	"maps"
	"path/filepath"

	"github.com/gradwire/gradwire/app/internal/ondisk"
	"github.com/gradwire/gradwire/internal/base/mapped"
	"github.com/gradwire/gradwire/model"
)

// mappedState is what a controller knows of the mapped files that its values and data lie in.
type mappedState struct {
	// files are those of the check of. Each is true if it holds a value, and false if it is only fed.
	of    *model.Checked
	files map[*mapped.File]bool
	// failed and moved have those whose fault, or whose leaving their path, has been dealt with.
	failed, moved map[*mapped.File]bool
	// spoilt has what was last at the path of each file whose values a reload would change or bring back.
	spoilt map[*mapped.File]ondisk.Stamp
	busy   bool
}

func (m *mappedState) follow(checked *model.Checked) {
	if m.of == checked {
		return
	}
	files := map[*mapped.File]bool{}
	for _, data := range checked.Feeds {
		files[mapped.Of(data.Bytes())] = false
	}
	checked.Document.Walk(func(n *model.Node) {
		if n.Value != nil {
			files[mapped.Of(n.Value.MappedBytes())] = true
		}
	})
	delete(files, nil)
	m.of, m.files = checked, files
}

// CheckMapped notices that a file which the document's values or data lie in has been cut, rewritten, replaced or removed.
func (c *Controller) CheckMapped() {
	m := &c.mapped
	if m.busy || len(m.files) == 0 {
		return
	}
	files, imported := m.files, c.imported
	m.busy = true
	c.front.Background(func() func() {
		failed, moved := map[*mapped.File]bool{}, map[*mapped.File]bool{}
		spoilt := map[*mapped.File]ondisk.Stamp{}
		for file, holdsValues := range files {
			failed[file], moved[file] = file.Err() != nil, !file.InPlace()
			if holdsValues && (failed[file] || imported && moved[file]) {
				spoilt[file] = ondisk.Stat(file.Path)
			}
		}
		return func() {
			before := *m
			if m.busy, m.failed, m.moved, m.spoilt = false, failed, moved, spoilt; c.closed {
				return
			}
			for file, holdsValues := range files {
				if holdsValues && moved[file] != before.moved[file] {
					c.backup.written.Doc = nil // the autosave can no longer refer to the file
				}
				if failed[file] && !before.failed[file] {
					c.lose(file, holdsValues)
				}
			}
			for file, now := range spoilt {
				// CheckDisk sees for itself another version of the document's own file.
				if m.files[file] && now != before.spoilt[file] && !now.Missing() && (!c.IsAt(file.Path) || now == c.disk.own) {
					c.disk.again = rereading{true, filepath.Base(file.Path)}
				}
			}
		}
	})
}

// lose makes the values that were in a file problems of their nodes, and reads the data that was in it again.
func (c *Controller) lose(file *mapped.File, holdsValues bool) {
	c.Outdate()
	fs := c.Feeds
	maps.DeleteFunc(fs.entries, func(_ string, entry *fedData) bool {
		data := entry.readings[0].Tensor
		return data != nil && mapped.Of(data.Bytes()) == file
	})
	fs.plain, fs.random = nil, nil // nothing in the document has changed, so a recheck would judge nothing
	if c.Recheck(); holdsValues && c.mapped.files[file] {
		c.Status.Complain(file.Err())
	} else {
		c.Status.Tell("%s has changed on disk", file.Path)
	}
}

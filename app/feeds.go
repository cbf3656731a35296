package app

import (
	"fmt"
	"os"
	"slices"

	"github.com/gradwire/gradwire/internal/feed"
	"github.com/gradwire/gradwire/internal/human"
	"github.com/gradwire/gradwire/model"
	"github.com/gradwire/gradwire/tensor"
)

// feedCache reads the variables' files in the background, and keeps their data from one check to the next.
type feedCache struct {
	editor  *editor
	entries map[string]*fedData
	// chosen holds the files that the user picked here, in case that could not be remembered for later.
	chosen map[string]bool
	// filled holds the ids of the inputs that get random data.
	filled map[string]bool
}

type fedData struct {
	data          *tensor.Tensor
	err           error
	reading, used bool
}

func newFeedCache(e *editor) *feedCache {
	return &feedCache{e, map[string]*fedData{}, map[string]bool{}, map[string]bool{}}
}

func (c *feedCache) allow(path string) {
	c.chosen[path] = true
	if err := feed.Allow(path); err != nil {
		c.editor.complain(err)
	}
}

func (c *feedCache) permit(dir, path string) error {
	if c.chosen[path] {
		return nil
	}
	return feed.Permit(dir, path)
}

// feedKey differs whenever reading again could give other data.
func feedKey(n *model.Node) string {
	f := n.Feed
	dtype, dims := n.Declared()
	key := fmt.Sprintf("%q %q %q %q %v %v %v %v %d", n.ID, f.Path, f.Key, f.Rows, f.Reshape, f.Scale, f.Image, dtype, len(dims))
	if info, err := os.Stat(f.Path); err == nil {
		key += fmt.Sprint(" ", info.Size(), info.ModTime().UnixNano())
	}
	return key
}

// source gives a check the data of a document from dir. A variable whose file is still being read has none.
func (c *feedCache) source(dir string) func(*model.Node) (*tensor.Tensor, error) {
	return func(n *model.Node) (*tensor.Tensor, error) {
		if n.Feed == nil {
			return nil, nil
		}
		if err := c.permit(dir, n.Feed.Path); err != nil {
			return nil, fmt.Errorf("its feed %w: see the Node panel", err)
		}
		key := feedKey(n)
		if c.entries[key] == nil {
			c.entries[key] = c.read(n)
		}
		entry := c.entries[key]
		entry.used = true
		return entry.data, entry.err
	}
}

func (c *feedCache) read(n *model.Node) *fedData {
	entry := &fedData{reading: true}
	c.editor.background(func() func() {
		var data *tensor.Tensor
		err := attempt(func() (err error) {
			if data, _, err = feed.Read(n, n.Feed); err == nil {
				data, err = fitted(n, data)
			}
			return err
		})
		return func() {
			*entry = fedData{data: data, err: err, used: true}
			c.editor.recheck()
			c.editor.resumeWaiting()
		}
	})
	return entry
}

// put spares reading a file that the feed dialog has just read.
func (c *feedCache) put(n *model.Node, data *tensor.Tensor) {
	entry := &fedData{used: true}
	entry.data, entry.err = fitted(n, data)
	c.entries[feedKey(n)] = entry
}

// fitted converts once what every check would otherwise convert again.
func fitted(n *model.Node, data *tensor.Tensor) (*tensor.Tensor, error) {
	dtype, _ := n.Declared()
	return feed.Fit(n, n.Feed, data).Convert(dtype)
}

const fillText = "Fill inputs at random"

// unfed lists the variables that have no value and no file.
func (e *editor) unfed() []*model.Entry {
	return slices.DeleteFunc(slices.Clone(e.checked.Entries), func(entry *model.Entry) bool {
		return entry.Node.Feed != nil || !feed.Unfed(e.checked, entry)
	})
}

// fillInputs feeds made-up data. It is not part of the document, so those variables stay inputs when it is saved or exported.
func (e *editor) fillInputs() {
	inputs := e.unfed()
	for _, entry := range inputs {
		e.feeds.filled[entry.Node.ID] = true
	}
	e.forgetRun()
	e.recheck()
	e.tell("Filled %s at random. The data is not saved", human.Count(len(inputs), "input"))
}

// withFilled checks the document again with random data for the inputs that were filled, at the sizes that checked found.
func (c *feedCache) withFilled(checked *model.Checked, options model.Options) *model.Checked {
	if len(c.filled) == 0 {
		return checked
	}
	random, made := feed.Randomizer(checked, 0), map[*model.Node]*fedData{}
	for _, entry := range checked.Entries {
		if !c.filled[entry.Node.ID] || entry.Node.Feed != nil || !feed.Unfed(checked, entry) {
			continue
		}
		key := keyOf(entry) + entry.Op.Output(0).Type().String()
		if c.entries[key] == nil {
			c.entries[key] = &fedData{}
			c.entries[key].data, c.entries[key].err = random(entry)
		}
		made[entry.Node], c.entries[key].used = c.entries[key], true
	}
	return checked.Document.Check(model.Options{Data: func(n *model.Node) (*tensor.Tensor, error) {
		if fed := made[n]; fed != nil {
			return fed.data, fed.err
		}
		return options.Data(n)
	}})
}

func (c *feedCache) reading() bool {
	for _, entry := range c.entries {
		if entry.reading {
			return true
		}
	}
	return false
}

// dropUnused forgets the data that nothing has asked for since it was last called.
func (c *feedCache) dropUnused() {
	for key, entry := range c.entries {
		if !entry.used {
			delete(c.entries, key)
		}
		entry.used = false
	}
}

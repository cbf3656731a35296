package app

import (
	"fmt"
	"os"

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
	// plain is the last check, and random the same with the filled inputs' data. Each has its options.
	plain, random          *model.Checked
	options, randomOptions model.Options
}

type fedData struct {
	data          *tensor.Tensor
	err           error
	reading, used bool
}

func newFeedCache(e *editor) *feedCache {
	return &feedCache{editor: e, entries: map[string]*fedData{}, chosen: map[string]bool{}, filled: map[string]bool{}}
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

// readingKey says what is read for a node, and how.
func readingKey(n *model.Node) string {
	f := n.Feed
	dtype, dims := n.Declared()
	return fmt.Sprintf("%q %q %q %q %v %v %v %v %d", n.ID, f.Path, f.Key, f.Rows, f.Reshape, f.Scale, f.Image, dtype, len(dims))
}

// feedKey differs whenever reading again could give other data.
func feedKey(n *model.Node) string {
	key := readingKey(n)
	if info, err := os.Stat(n.Feed.Path); err == nil {
		key += fmt.Sprint(" ", info.Size(), info.ModTime().UnixNano())
	}
	return key
}

// check checks doc against its files, and judges again only what differs from the last time.
// The result's options then answer from what they gave, so any goroutine may check an edit of it.
func (c *feedCache) check(doc *model.Document) *model.Checked {
	given, ended := map[string]fedData{}, false
	c.options = model.Options{Data: func(n *model.Node) (*tensor.Tensor, error) {
		if n.Feed == nil {
			return nil, nil
		}
		key := readingKey(n)
		if !ended {
			given[key] = c.dataFor(doc.Dir, n)
		}
		return given[key].data, given[key].err
	}}
	c.plain = c.plain.Recheck(doc, c.options)
	ended = true
	defer c.dropUnused()
	return c.withFilled()
}

// dataFor returns what a node of a document from dir is fed. One whose file is still being read has nothing.
func (c *feedCache) dataFor(dir string, n *model.Node) fedData {
	if err := c.permit(dir, n.Feed.Path); err != nil {
		return fedData{err: fmt.Errorf("its feed %w: see the Node panel", err)}
	}
	key := feedKey(n)
	if c.entries[key] == nil {
		c.entries[key] = c.read(n)
	}
	c.entries[key].used = true
	return *c.entries[key]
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

// withFilled checks the document again with random data for the inputs that were filled, at the sizes that the plain check found.
func (c *feedCache) withFilled() *model.Checked {
	checked, options := c.plain, c.options
	if c.randomOptions = options; len(c.filled) == 0 {
		return checked
	}
	var random func(*model.Entry) (*tensor.Tensor, error)
	made := map[*model.Node]fedData{}
	for _, entry := range checked.Entries {
		if !lacksData(checked, entry) || !c.filled[entry.Node.ID] {
			continue
		}
		key := keyOf(entry) + entry.Op.Output(0).Type().String()
		if c.entries[key] == nil {
			if random == nil {
				random = feed.Randomizer(checked, 0)
			}
			c.entries[key] = &fedData{}
			c.entries[key].data, c.entries[key].err = random(entry)
		}
		made[entry.Node], c.entries[key].used = *c.entries[key], true
	}
	c.randomOptions = model.Options{Data: func(n *model.Node) (*tensor.Tensor, error) {
		if fed, isFilled := made[n]; isFilled {
			return fed.data, fed.err
		}
		return options.Data(n)
	}}
	c.random = c.random.Recheck(checked.Document, c.randomOptions)
	return c.random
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

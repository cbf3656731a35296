package app

import (
	"errors"
	"fmt"
	"os"

	"github.com/gradwire/gradwire/internal/base/humanize"
	"github.com/gradwire/gradwire/internal/feed"
	"github.com/gradwire/gradwire/internal/files/tensorfile"
	"github.com/gradwire/gradwire/model"
	"github.com/gradwire/gradwire/tensor"
)

// feedCache reads the variables' files in the background, and keeps their data from one check to the next.
type feedCache struct {
	editor  *editor
	entries map[string]*fedData
	// inputs has what each file gave at the last check, and given the reading that was picked, by readingKey.
	inputs []feed.Input
	given  map[string]tensorfile.Reading
	// rowNotes has the notes on the training and validation files, as they were last read.
	rowNotes []string
	// chosen holds the files that the user picked here, in case that could not be remembered for later.
	chosen map[string]bool
	// filled holds the ids of the inputs that get random data.
	filled map[string]bool
	// plain is the last check, and random the same with the filled inputs' data. Each has its options.
	plain, random          *model.Checked
	options, randomOptions model.Options
}

type fedData struct {
	readings      tensorfile.Readings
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
	return fmt.Sprintf("%q %q %q %q %v %v %v %q %v %d", n.ID, f.Path, f.Key, f.Rows, f.Reshape, f.Scale, f.Image, f.Table, dtype, len(dims))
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
	c.inputs = nil
	doc.Walk(func(n *model.Node) {
		if n.Feed != nil && n.Feedable() {
			c.inputs = append(c.inputs, c.inputFor(doc.Dir, n))
		}
	})
	given := map[string]tensorfile.Reading{}
	for i, read := range feed.Settle(c.inputs, nil) {
		if a, ambiguous := errors.AsType[*feed.Ambiguity](read.Err); ambiguous && c.reading() {
			read.Err = nil // another file may yet settle it
		} else if ambiguous {
			read.Err = humanize.Reword(shortened(a.Error(), a.Path), a)
		}
		given[readingKey(c.inputs[i].Variable)] = read
	}
	c.given, c.options = given, model.Options{Data: func(n *model.Node) (*tensor.Tensor, error) {
		if n.Feed == nil {
			return nil, nil
		}
		read := given[readingKey(n)]
		return read.Tensor, read.Err
	}}
	c.plain = c.plain.Recheck(doc, c.options)
	defer c.dropUnused()
	return c.withFilled()
}

// readingOf returns what a node's feed gave at the last check, or nothing.
func (c *feedCache) readingOf(n *model.Node) tensorfile.Reading {
	if n.Feed == nil {
		return tensorfile.Reading{}
	}
	return c.given[readingKey(n)]
}

// inputFor returns what a node of a document from dir is fed. One whose file is still being read has nothing.
func (c *feedCache) inputFor(dir string, n *model.Node) feed.Input {
	if err := c.permit(dir, n.Feed.Path); err != nil {
		return feed.Given(n, nil, fmt.Errorf("its feed %w: see the Node panel", err))
	}
	key := feedKey(n)
	if c.entries[key] == nil {
		c.entries[key] = c.read(n)
	}
	c.entries[key].used = true
	return feed.Input{Variable: n, Readings: c.entries[key].readings}
}

func (c *feedCache) read(n *model.Node) *fedData {
	entry := &fedData{readings: tensorfile.Readings{{}}, reading: true}
	c.editor.background(func() func() {
		var in feed.Input
		if err := attempt(func() error {
			in = converted(feed.Read(n, n.Feed))
			return nil
		}); err != nil {
			in = feed.Given(n, nil, err)
		}
		return func() {
			*entry = fedData{readings: in.Readings, used: true}
			c.editor.recheck()
			c.editor.resumeWaiting()
		}
	})
	return entry
}

// put spares reading a file that the feed dialog has just read.
func (c *feedCache) put(n *model.Node, data *tensor.Tensor, notes []string) {
	in := feed.Input{Variable: n, Readings: tensorfile.Readings{{Tensor: feed.Fit(n, n.Feed, data), Notes: notes}}}
	c.entries[feedKey(n)] = &fedData{readings: converted(in).Readings, used: true}
}

// converted does once what every check would otherwise do again.
func converted(in feed.Input) feed.Input {
	dtype, _ := in.Variable.Declared()
	return in.Map(func(data *tensor.Tensor) (*tensor.Tensor, error) { return data.Convert(dtype) })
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
	e.tell("Filled %s at random. The data is not saved", humanize.Count(len(inputs), "input"))
}

// withFilled checks the document again with random data for the inputs that were filled, at the sizes that the plain check found.
func (c *feedCache) withFilled() *model.Checked {
	checked, options := c.plain, c.options
	if c.randomOptions = options; len(c.filled) == 0 {
		return checked
	}
	var random func(*model.Entry) (*tensor.Tensor, error)
	made := map[*model.Node]tensorfile.Reading{}
	for _, entry := range checked.Entries {
		if !lacksData(checked, entry) || !c.filled[entry.Node.ID] {
			continue
		}
		key := fmt.Sprintf("%#v%v", entry.ID(), entry.Op.Output(0).Type())
		if c.entries[key] == nil {
			if random == nil {
				random = feed.Randomizer(checked, 0)
			}
			data, err := random(entry)
			c.entries[key] = &fedData{readings: feed.Given(entry.Node, data, err).Readings}
		}
		made[entry.Node], c.entries[key].used = c.entries[key].readings[0], true
	}
	c.randomOptions = model.Options{Data: func(n *model.Node) (*tensor.Tensor, error) {
		if fed, isFilled := made[n]; isFilled {
			return fed.Tensor, fed.Err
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

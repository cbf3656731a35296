package document

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/gradwire/gradwire/app/internal/panics"
	"github.com/gradwire/gradwire/internal/base/humanize"
	"github.com/gradwire/gradwire/internal/feed"
	"github.com/gradwire/gradwire/internal/files/tensorfile"
	"github.com/gradwire/gradwire/model"
	"github.com/gradwire/gradwire/tensor"
)

// Feeds reads the variables' files in the background, and keeps their data from one check to the next.
type Feeds struct {
	owner   *Controller
	entries map[string]*fedData
	// Inputs has what each file gave at the last check, and given the reading that was picked, by readingKey.
	Inputs []feed.Input
	given  map[string]tensorfile.Reading
	// RowNotes has the notes on the training and validation files, as they were last read.
	RowNotes []string
	// chosen holds the files that the user picked here, in case that could not be remembered for later.
	chosen map[string]bool
	// filled holds the ids of the inputs that get random data.
	filled map[string]bool
	// plain is the last check, and random the same with the filled inputs' data. Each has its options.
	plain, random          *model.Checked
	options, RandomOptions model.Options
}

type fedData struct {
	readings      tensorfile.Readings
	reading, used bool
}

func newFeeds(c *Controller) *Feeds {
	return &Feeds{owner: c, entries: map[string]*fedData{}, chosen: map[string]bool{}, filled: map[string]bool{}}
}

// Allow lets graphs read a file that the user has picked.
func (fs *Feeds) Allow(path string) {
	fs.chosen[path] = true
	if err := feed.Allow(path); err != nil {
		fs.owner.Status.Complain(err)
	}
}

// Permit returns why a graph from dir may not read a file, or nil.
func (fs *Feeds) Permit(dir, path string) error {
	if fs.chosen[path] {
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
func (fs *Feeds) check(doc *model.Document) *model.Checked {
	fs.Inputs = nil
	doc.Walk(func(n *model.Node) {
		if n.Feed != nil && n.Feedable() {
			fs.Inputs = append(fs.Inputs, fs.inputFor(doc.Dir, n))
		}
	})
	given := map[string]tensorfile.Reading{}
	for i, read := range feed.Settle(fs.Inputs, nil) {
		if a, ambiguous := errors.AsType[*feed.Ambiguity](read.Err); ambiguous && fs.Reading() {
			read.Err = nil // another file may yet settle it
		} else if ambiguous {
			read.Err = humanize.Reword(ShortenPath(a.Error(), a.Path), a)
		}
		given[readingKey(fs.Inputs[i].Variable)] = read
	}
	fs.given, fs.options = given, model.Options{Data: func(n *model.Node) (*tensor.Tensor, error) {
		if n.Feed == nil {
			return nil, nil
		}
		read := given[readingKey(n)]
		return read.Tensor, read.Err
	}}
	fs.plain = fs.plain.Recheck(doc, fs.options)
	defer fs.dropUnused()
	return fs.withFilled()
}

// ReadingOf returns what a node's feed gave at the last check, or nothing.
func (fs *Feeds) ReadingOf(n *model.Node) tensorfile.Reading {
	if n.Feed == nil {
		return tensorfile.Reading{}
	}
	return fs.given[readingKey(n)]
}

// inputFor returns what a node of a document from dir is fed. One whose file is still being read has nothing.
func (fs *Feeds) inputFor(dir string, n *model.Node) feed.Input {
	if err := fs.Permit(dir, n.Feed.Path); err != nil {
		return feed.Given(n, nil, fmt.Errorf("its feed %w: see the Node panel", err))
	}
	key := feedKey(n)
	if fs.entries[key] == nil {
		fs.entries[key] = fs.read(n)
	}
	fs.entries[key].used = true
	return feed.Input{Variable: n, Readings: fs.entries[key].readings}
}

func (fs *Feeds) read(n *model.Node) *fedData {
	entry := &fedData{readings: tensorfile.Readings{{}}, reading: true}
	fs.owner.front.Background(func() func() {
		var in feed.Input
		if err := panics.Attempt(func() error {
			in = converted(feed.Read(n, n.Feed))
			return nil
		}); err != nil {
			in = feed.Given(n, nil, err)
		}
		return func() {
			*entry = fedData{readings: in.Readings, used: true}
			fs.owner.Recheck()
			fs.owner.notify(func(o Observer) func() { return o.DataRead })
		}
	})
	return entry
}

// Put spares reading a file that the feed dialog has just read.
func (fs *Feeds) Put(n *model.Node, data *tensor.Tensor, notes []string) {
	in := feed.Input{Variable: n, Readings: tensorfile.Readings{{Tensor: feed.Fit(n, n.Feed, data), Notes: notes}}}
	fs.entries[feedKey(n)] = &fedData{readings: converted(in).Readings, used: true}
}

// converted does once what every check would otherwise do again.
func converted(in feed.Input) feed.Input {
	dtype, _ := in.Variable.Declared()
	return in.Map(func(data *tensor.Tensor) (*tensor.Tensor, error) { return data.Convert(dtype) })
}

// FillInputs feeds made-up data. It is not part of the document, so those variables stay inputs when it is saved or exported.
func (c *Controller) FillInputs() {
	inputs := c.Unfed()
	for _, entry := range inputs {
		c.Feeds.filled[entry.Node.ID] = true
	}
	c.Outdate()
	c.Recheck()
	c.Status.Tell("Filled %s at random. The data is not saved", humanize.Count(len(inputs), "input"))
}

// withFilled checks the document again with random data for the inputs that were filled, at the sizes that the plain check found.
func (fs *Feeds) withFilled() *model.Checked {
	checked, options := fs.plain, fs.options
	if fs.RandomOptions = options; len(fs.filled) == 0 {
		return checked
	}
	var random func(*model.Entry) (*tensor.Tensor, error)
	made := map[*model.Node]tensorfile.Reading{}
	for _, entry := range checked.Entries {
		if !lacksData(checked, entry) || !fs.filled[entry.Node.ID] {
			continue
		}
		key := fmt.Sprintf("%#v%v", entry.ID(), entry.Op.Output(0).Type())
		if fs.entries[key] == nil {
			if random == nil {
				random = feed.Randomizer(checked, 0)
			}
			data, err := random(entry)
			fs.entries[key] = &fedData{readings: feed.Given(entry.Node, data, err).Readings}
		}
		made[entry.Node], fs.entries[key].used = fs.entries[key].readings[0], true
	}
	fs.RandomOptions = model.Options{Data: func(n *model.Node) (*tensor.Tensor, error) {
		if fed, isFilled := made[n]; isFilled {
			return fed.Tensor, fed.Err
		}
		return options.Data(n)
	}}
	fs.random = fs.random.Recheck(checked.Document, fs.RandomOptions)
	return fs.random
}

// Reading reports whether any file is still being read.
func (fs *Feeds) Reading() bool {
	for _, entry := range fs.entries {
		if entry.reading {
			return true
		}
	}
	return false
}

// dropUnused forgets the data that nothing has asked for since it was last called.
func (fs *Feeds) dropUnused() {
	for key, entry := range fs.entries {
		if !entry.used {
			delete(fs.entries, key)
		}
		entry.used = false
	}
}

func lacksData(checked *model.Checked, entry *model.Entry) bool {
	return feed.Unfed(checked, entry) && entry.Node.Feed == nil
}

// IsAbout reports whether a note is on the feed's file.
func IsAbout(note string, f *model.Feed) bool { return strings.HasPrefix(note, f.Path+": ") }

// ShortenPath returns a message about the file at path, with only the file's name in it.
func ShortenPath(message, path string) string {
	return strings.Replace(message, path, filepath.Base(path), 1)
}

// Filled reports whether any input gets random data.
func (fs *Feeds) Filled() bool { return len(fs.filled) > 0 }

// Renamed has random data follow an input to its new id.
func (fs *Feeds) Renamed(old, id string) {
	if fs.filled[old] {
		fs.filled[id] = true
	}
}

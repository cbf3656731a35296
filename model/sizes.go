package model

import (
	"fmt"
	"maps"

	"github.com/gradwire/gradwire/tensor"
)

// bindSizes takes the variables' data, and gives each named dimension its size:
// from that data, else the options, else the document, else a stored value, else 1.
func (c *checker) bindSizes() {
	fed := map[string]int{}
	var sized []*Entry
	for _, e := range c.Entries {
		if e.feedable {
			e.fail(-1, c.takeData(e, fed))
		}
		if e.sized {
			sized = append(sized, e)
		}
	}
	c.Sizes = map[string]int{}
	for _, source := range []map[string]int{c.Document.Dims, c.options.Dims, fed} {
		maps.Copy(c.Sizes, source)
	}
	for _, e := range sized {
		if e.Node.Value == nil || e.data != nil {
			continue
		}
		// A value that does not fit is reported when its node is checked.
		if value, err := e.Node.stored(c.Sizes); err == nil {
			_ = e.declared.Bind(value.Shape(), c.Sizes)
		}
	}
	for _, e := range sized {
		for axis, dim := range e.declared {
			size, known := c.Sizes[dim.Name]
			// A size that only an unknown op decides stays unknown: 1 might not fit what follows.
			open := e.def == nil && len(e.Node.Types) > 0 && e.Node.Types[0].Shape[axis].Size == tensor.Unknown
			if dim.Name != "" && !known && !open {
				c.Sizes[dim.Name] = 1
			}
			if dim.Name != "" && size < 0 {
				e.fail(-1, fmt.Errorf("the dimension %s has the negative size %d", dim.Name, size))
			}
		}
	}
}

// takeData asks what e is fed. Data that it had in the previous check is not converted again.
func (c *checker) takeData(e *Entry, sizes map[string]int) (err error) {
	var given, data *tensor.Tensor
	if c.options.Data != nil {
		given, err = c.options.Data(e.Node)
	}
	if given != nil && err == nil {
		dtype, dims := e.Node.Declared()
		if dims != nil {
			err = dims.Bind(given.Shape(), sizes)
		}
		if err == nil && given == e.given && e.data != nil {
			return nil
		} else if err == nil {
			data, err = given.Convert(dtype)
		}
	}
	if given != e.given || data != e.data {
		own := *e.facts
		own.given, own.data = given, data
		e.facts, e.kept = &own, false
	}
	return err
}

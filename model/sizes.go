package model

import (
	"fmt"
	"maps"

	"github.com/gradwire/gradwire/ops"
	"github.com/gradwire/gradwire/tensor"
)

// bindSizes takes the variables' data, and gives each named dimension its size:
// from that data, else the options, else the document, else a stored value, else 1.
func (c *checker) bindSizes(options Options) {
	fed := map[string]int{}
	for _, e := range c.Entries {
		if (e.Node.Op == "variable" || e.def == nil) && options.Data != nil {
			e.fail(-1, c.takeData(e, options.Data, fed))
		}
	}
	c.Sizes = map[string]int{}
	for _, source := range []map[string]int{c.Document.Dims, options.Dims, fed} {
		maps.Copy(c.Sizes, source)
	}
	declared := map[*Entry]ops.Dims{}
	for _, e := range c.Entries {
		if e.Node.Attrs["shape"] == nil && len(e.Node.Types) == 0 {
			continue
		}
		_, declared[e] = e.Node.Declared()
		if e.Node.Value == nil || c.data[e] != nil {
			continue
		}
		// A value that does not fit is reported when its node is checked.
		if value, err := e.Node.stored(c.Sizes); err == nil {
			_ = declared[e].Bind(value.Shape(), c.Sizes)
		}
	}
	for e, dims := range declared {
		for axis, dim := range dims {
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
	for name, size := range c.Sizes {
		c.graph.SetSize(name, size)
	}
}

func (c *checker) takeData(e *Entry, source func(*Node) (*tensor.Tensor, error), sizes map[string]int) error {
	data, err := source(e.Node)
	if data == nil || err != nil {
		return err
	}
	dtype, dims := e.Node.Declared()
	if dims != nil {
		if err := dims.Bind(data.Shape(), sizes); err != nil {
			return err
		}
	}
	c.data[e], err = data.Convert(dtype)
	return err
}

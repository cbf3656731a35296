package ops

import (
	"fmt"
	"slices"

	"github.com/gradwire/gradwire/internal/base/humanize"
	"github.com/gradwire/gradwire/tensor"
)

// The ops here give an imported model the standard's meaning at sizes that are known only once it has data.

func init() {
	register(familyShape, Def{
		Name: "checkParts", Traits: Reshape | KeepsFinite,
		Help:   "x, unchanged. It is an error if an axis is too short to be cut into parts of the given sizes.",
		Inputs: []Port{xPort, attrPort("sizes")},
		Attrs: []AttrDef{
			{Name: "sizes", Kind: IntsKind, Required: true, Help: "the size of each part"}, axisAttr(0),
			{Name: "whole", Kind: BoolKind, Default: Bool(false), Help: "the parts must also leave nothing over"},
		},
		Verify: verifyParts, Judge: judgeSame,
		Example: example(Attrs{"sizes": Ints{1, 2}, "axis": Int(1)}, dims{2, 3}),
	}, Def{
		Name: "checkRank", Traits: Reshape | KeepsFinite,
		Help:   "x, unchanged. It is an error if x has another number of axes than the nodes after it were built for.",
		Inputs: []Port{xPort},
		Attrs:  []AttrDef{{Name: "rank", Kind: IntKind, Required: true, Help: "the number of axes"}},
		Verify: verifyRank, Judge: judgeSame, Eval: evalSame,
		Example: example(Attrs{"rank": Int(2)}, dims{2, 3}),
	}, Def{
		Name: "squeezeAll", Traits: Reshape | KeepsFinite,
		Help:   "Drops every axis of size 1. A size that is known only when it runs must not be 1.",
		Inputs: []Port{xPort},
		Judge: func(c *Call) ([]Type, error) {
			return c.Inputs[0].shaped(slices.DeleteFunc(slices.Clone(c.Inputs[0].Shape), func(size int) bool { return size == 1 })), nil
		},
		Eval:    evalSame,
		Example: example(nil, dims{2, 1, 3}),
	})
}

func verifyRank(c *Call) error {
	if x := c.Inputs[0]; x.Rank() != c.Int("rank") {
		return fmt.Errorf("its input is %v with this data, but the nodes after it were built for rank %d", x.Type, c.Int("rank"))
	}
	return nil
}

func verifyParts(c *Call) error {
	shape := c.Inputs[0].Shape
	axis, err := axisOf(c, shape)
	if err != nil || c.Pending() {
		return err
	}
	total := 0
	for _, size := range c.Ints("sizes") {
		if size < 0 || total+size < 0 {
			return fmt.Errorf("%d elements cannot be taken from an axis", size)
		}
		total += size
	}
	switch have := shape[axis]; {
	case have == tensor.Unknown:
	case c.Bool("whole") && total != have:
		return fmt.Errorf("the sizes of the parts add up to %d, but axis %d of %v has %s", total, axis, shape,
			humanize.Count(have, "element"))
	case total > have:
		return fmt.Errorf("it asks for %s, but axis %d of %v has only %d", humanize.Count(total, "element"), axis, shape, have)
	}
	return nil
}

package export

import (
	_ "embed"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/gradwire/gradwire/model"
	"github.com/gradwire/gradwire/tensor"
)

// Rules write the form that the model's opset has, where there is one. What is left that the opset lacks is refused here.

// The opsets that are written.
const (
	MinOpset     = 13
	DefaultOpset = 20
	MaxOpset     = 25
)

// opsetsToTry returns the opset that was chosen, or for 0 all of them with the best first.
func opsetsToTry(chosen int) (opsets []int) {
	if chosen != 0 {
		return []int{chosen}
	}
	for opset := DefaultOpset; opset <= MaxOpset; opset++ {
		opsets = append(opsets, opset)
	}
	for opset := DefaultOpset - 1; opset >= MinOpset; opset-- {
		opsets = append(opsets, opset)
	}
	return opsets
}

// irVersion returns the oldest version of the file format that has an opset.
func irVersion(opset int) int64 {
	return [...]int64{13: 7, 7, 8, 8, 8, 8, 9, 9, 10, 10, 11, 12, 13}[opset]
}

// laterTypes has the first opset with each element type that MinOpset lacks.
var laterTypes = map[tensor.DType]int{
	tensor.Float8E4M3FN: 19, tensor.Float8E4M3FNUZ: 19, tensor.Float8E5M2: 19, tensor.Float8E5M2FNUZ: 19,
	tensor.Int4: 21, tensor.Uint4: 21, tensor.Float4E2M1: 23, tensor.Float8E8M0: 24, tensor.Int2: 25, tensor.Uint2: 25,
}

// laterUses has what operators learnt after MinOpset that the rules may ask of them: an operand's type, an attribute, or its text.
var laterUses = []struct {
	operators, uses string
	since           int
}{
	{"Add Sub Mul Div", "int8 uint8 int16 uint16", 14},
	{"Identity", "sequences", 14},
	{"Reshape", "allowzero", 14},
	{"If Loop", "bfloat16", 16},
	{"ScatterElements", "reduction", 16},
	{"ScatterElements", "max min", 18},
	{"Equal", "string", 19},
}

func (x *exporter) checkType(e *model.Entry, dtype tensor.DType) {
	if since := laterTypes[dtype]; since > x.opset {
		x.misfits.add(e, fmt.Sprintf("%v needs opset %d or later, not %d", dtype, since, x.opset))
	}
}

// checkOpset refuses the nodes that have been written with something that the opset lacks.
func (x *exporter) checkOpset() {
	x.model.graph.walk(func(g *graph) {
		for _, n := range g.nodes {
			var uses []string
			for _, v := range slices.Concat(n.inputs, n.outputs) {
				if v == nil {
					continue
				}
				x.checkType(n.entry, v.DType)
				if v.Stack > 0 {
					uses = append(uses, "sequences")
				} else {
					uses = append(uses, v.DType.String())
				}
			}
			for _, a := range n.attributes {
				uses = append(uses, a.message.GetName(), string(a.message.GetS()))
			}
			x.checkUses(n, uses)
		}
	})
}

func (x *exporter) checkUses(n *node, uses []string) {
	for _, later := range laterUses {
		if later.since <= x.opset || n.domain != "" || !slices.Contains(strings.Fields(later.operators), n.operator) {
			continue
		}
		for use := range strings.FieldsSeq(later.uses) {
			if slices.Contains(uses, use) {
				x.misfits.add(n.entry, fmt.Sprintf("%s with %s needs opset %d or later, not %d", n.operator, use, later.since, x.opset))
			}
		}
	}
}

//go:generate ../../../scripts/peers-python record_versions.py
//go:embed versions.txt
var versionsText string

// version is an opset in which a standard operator was defined anew. It may do no more than take further types.
type version struct {
	opset     int
	moreTypes bool
}

var versions = sync.OnceValue(func() map[string][]version {
	table := map[string][]version{}
	for line := range strings.Lines(versionsText) {
		fields := strings.Fields(line)
		table[fields[0]] = each(fields[1:], func(field string) version {
			number, moreTypes := strings.CutSuffix(field, "+")
			opset, _ := strconv.Atoi(number) // the file is generated
			return version{opset, moreTypes}
		})
	}
	return table
})

// carryOver refuses an unknown standard operator unless it means in the model's opset what it did in the one that it came from.
// That is 0 in a graph file that does not record it.
func (x *exporter) carryOver(n *node, from int) {
	history := versions()[n.operator]
	if n.operator == "RoiAlign" && from > 0 && from < 16 && x.opset >= 16 {
		// Opset 16 named the old behaviour, and made another the default.
		n.attributes, from = append(n.attributes, textAttr("coordinate_transformation_mode", "output_half_pixel")), 16
	}
	if from == 0 {
		if len(history) > 0 && slices.ContainsFunc(history[1:], func(v version) bool { return !v.moreTypes }) {
			x.refusals.add(x.entry, n.operator+" differs between opsets, and the graph does not say which it came from: import it again")
			return
		}
		if from = x.opset; len(history) > 0 {
			from = history[0].opset
		}
	}
	differs := slices.ContainsFunc(history, func(v version) bool {
		return from < v.opset && v.opset <= x.opset && !v.moreTypes || x.opset < v.opset && v.opset <= from
	})
	if differs || from > MaxOpset {
		x.misfits.add(x.entry, fmt.Sprintf("%s came from opset %d, and is not the same operator in opset %d", n.operator, from, x.opset))
	}
}

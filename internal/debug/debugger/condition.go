package debugger

import (
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/gradwire/gradwire/internal/base/humanize"
	"github.com/gradwire/gradwire/internal/debug/api"
	"github.com/gradwire/gradwire/internal/debug/scan"
	"github.com/gradwire/gradwire/tensor"
)

// condition is tests joined by "and" and "or", of which "and" binds the tighter.
type condition struct {
	alternatives [][]test
	readsValue   bool
	// elements has those that the condition names.
	elements [][]int
}

type test func(value *tensor.Tensor, passes []int64) bool

func (c *condition) holds(value *tensor.Tensor, passes []int64) bool {
	return slices.ContainsFunc(c.alternatives, func(all []test) bool {
		return !slices.ContainsFunc(all, func(t test) bool { return !t(value, passes) })
	})
}

// describe words what the condition looks at in a value.
func (c *condition) describe(value *tensor.Tensor) string {
	if value.Len() == 1 {
		return "value " + value.Text(0)
	}
	text := ""
	for _, index := range c.elements {
		if at, err := api.Offset(value.Shape(), index); err == nil {
			text += fmt.Sprintf("value%s %s  ", api.IndexText(index), value.Text(at))
		}
	}
	return text + scan.Summarize(value).String()
}

var (
	orWord     = regexp.MustCompile(`\bor\b|\|\|`)
	andWord    = regexp.MustCompile(`\band\b|&&`)
	comparison = regexp.MustCompile(`^(\w+)\s*(?:\[([^\]]*)\])?\s*(==|!=|<=|>=|<|>|=)\s*(\S+)$`)
)

var relations = map[string]func(a, b float64) bool{
	"==": func(a, b float64) bool { return a == b },
	"=":  func(a, b float64) bool { return a == b },
	"!=": func(a, b float64) bool { return a != b },
	"<":  func(a, b float64) bool { return a < b },
	"<=": func(a, b float64) bool { return a <= b },
	">":  func(a, b float64) bool { return a > b },
	">=": func(a, b float64) bool { return a >= b },
}

var quantities = map[string]func(api.Summary) float64{
	"min":    func(s api.Summary) float64 { return s.Min },
	"max":    func(s api.Summary) float64 { return s.Max },
	"mean":   func(s api.Summary) float64 { return s.Mean },
	"absmax": func(s api.Summary) float64 { return max(-s.Min, s.Max) },
}

// parseCondition reads the condition of a node that has so many loops around it. No text gives nil.
func parseCondition(text string, loops int) (*condition, error) {
	if text == "" {
		return nil, nil
	}
	c := &condition{}
	for _, alternative := range orWord.Split(strings.ToLower(text), -1) {
		var all []test
		for _, part := range andWord.Split(alternative, -1) {
			part = strings.TrimSpace(part)
			t, err := parseTest(part, loops)
			if err != nil {
				return nil, err
			}
			all, c.readsValue = append(all, t), c.readsValue || !strings.HasPrefix(part, "iteration")
			if parts := comparison.FindStringSubmatch(part); parts != nil && parts[1] == "value" && parts[2] != "" {
				index, _ := api.ParseIndex(parts[2]) // parseTest has read it
				c.elements = append(c.elements, index)
			}
		}
		c.alternatives = append(c.alternatives, all)
	}
	return c, nil
}

func parseTest(text string, loops int) (test, error) {
	switch text {
	case "nan":
		return func(value *tensor.Tensor, _ []int64) bool { return firstElement(value, math.IsNaN) >= 0 }, nil
	case "inf":
		return func(value *tensor.Tensor, _ []int64) bool { return firstElement(value, isInf) >= 0 }, nil
	}
	parts := comparison.FindStringSubmatch(text)
	if parts == nil {
		return nil, fmt.Errorf("%q is not a condition: write nan, inf, or a comparison such as max > 10 or iteration == 3", text)
	}
	name, relation := parts[1], relations[parts[3]]
	bound, err := strconv.ParseFloat(parts[4], 64)
	if err != nil || math.IsNaN(bound) {
		return nil, fmt.Errorf("%q is not a number to compare with", parts[4])
	}
	index, err := api.ParseIndex(parts[2])
	if err != nil {
		return nil, err
	}
	// A float32 of 0.1 is to equal the 0.1 that was typed.
	holds := func(value *tensor.Tensor, x float64) bool {
		if value.DType() == tensor.Float32 && math.Abs(bound) <= math.MaxFloat32 && (float32(bound) != 0 || bound == 0) {
			return relation(float64(float32(x)), float64(float32(bound)))
		}
		return relation(x, bound)
	}
	switch quantity := quantities[name]; {
	case name == "iteration":
		level, err := loopLevel(index, loops)
		return func(_ *tensor.Tensor, passes []int64) bool { return relation(float64(passes[level]), bound) }, err
	case name == "value" && index == nil:
		return func(value *tensor.Tensor, _ []int64) bool {
			return firstElement(value, func(x float64) bool { return holds(value, x) }) >= 0
		}, nil
	case name == "value":
		return func(value *tensor.Tensor, _ []int64) bool {
			at, err := api.Offset(value.Shape(), index)
			return err == nil && holds(value, value.Float(at))
		}, nil
	case quantity == nil:
		known := []string{"min", "max", "mean", "absmax", "value", "iteration"}
		return nil, fmt.Errorf("a condition cannot test %q%s", name, humanize.Suggest(name, known))
	case index != nil:
		return nil, fmt.Errorf("%s takes no index", name)
	default:
		return func(value *tensor.Tensor, _ []int64) bool { return holds(value, quantity(scan.Summarize(value))) }, nil
	}
}

func loopLevel(index []int, loops int) (int, error) {
	if loops == 0 {
		return 0, errors.New("the node is in no loop, so it has no iteration: break at a node of the loop's body")
	}
	if index == nil {
		return loops - 1, nil
	}
	level, err := api.Offset(tensor.Shape{loops}, index)
	if err != nil {
		return 0, fmt.Errorf("there is no iteration%v: the node is in %s", index, humanize.Count(loops, "loop"))
	}
	return level, nil
}

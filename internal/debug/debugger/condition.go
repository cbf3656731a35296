package debugger

import (
	"errors"
	"fmt"
	"math"
	"math/big"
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
	// onNumbers and onTexts say what its tests expect the value to hold.
	onNumbers, onTexts bool
	// elements has those that the condition names.
	elements [][]int
}

type test func(value *tensor.Tensor, passes []int64) bool

func (c *condition) holds(value *tensor.Tensor, passes []int64) bool {
	return slices.ContainsFunc(c.alternatives, func(all []test) bool {
		return !slices.ContainsFunc(all, func(t test) bool { return !t(value, passes) })
	})
}

// suits says why the condition cannot test a value of a type, or returns nil.
func (c *condition) suits(dtype tensor.DType) error {
	switch {
	case dtype == tensor.String && c.onNumbers:
		return errors.New(`the value holds strings: compare it with one, as in value == "cat"`)
	case dtype != tensor.String && c.onTexts:
		return fmt.Errorf("the value is %v, and cannot be compared with a string", dtype)
	}
	return nil
}

// describe words what the condition looks at in a value.
func (c *condition) describe(value *tensor.Tensor) string {
	if value.Len() == 1 {
		return "value " + api.ElementText(value, 0)
	}
	text := ""
	for _, index := range c.elements {
		if at, err := api.Offset(value.Shape(), index); err == nil {
			text += fmt.Sprintf("value%s %s  ", api.IndexText(index), api.ElementText(value, at))
		}
	}
	return text + scan.Summarize(value).String()
}

var (
	orWord     = regexp.MustCompile(`\bor\b|\|\|`)
	quotedText = regexp.MustCompile(`"(\\.|[^"\\])*"`)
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
	// Strings are set aside, since they keep their case and may hold "and". Each leaves its number in quotes.
	var texts []string
	text = quotedText.ReplaceAllStringFunc(text, func(quoted string) string {
		texts = append(texts, quoted)
		return fmt.Sprintf(`"%d"`, len(texts)-1)
	})
	for _, alternative := range orWord.Split(strings.ToLower(text), -1) {
		var all []test
		for _, part := range andWord.Split(alternative, -1) {
			part = strings.TrimSpace(part)
			t, err := parseTest(part, loops, texts)
			if err != nil {
				return nil, err
			}
			if all = append(all, t); !strings.HasPrefix(part, "iteration") {
				onText := strings.HasSuffix(part, `"`)
				c.readsValue, c.onTexts, c.onNumbers = true, c.onTexts || onText, c.onNumbers || !onText
			}
			if parts := comparison.FindStringSubmatch(part); parts != nil && parts[1] == "value" && parts[2] != "" {
				index, _ := api.ParseIndex(parts[2]) // parseTest has read it
				c.elements = append(c.elements, index)
			}
		}
		c.alternatives = append(c.alternatives, all)
	}
	return c, nil
}

func parseTest(text string, loops int, texts []string) (test, error) {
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
	index, err := api.ParseIndex(parts[2])
	if err != nil {
		return nil, err
	}
	if quotedText.FindString(parts[4]) == parts[4] {
		number, _ := strconv.Atoi(strings.Trim(parts[4], `"`)) // parseCondition wrote it
		wanted, err := strconv.Unquote(texts[number])
		if err != nil || name != "value" {
			return nil, fmt.Errorf(`%s cannot be compared with %s: write a test such as value == "cat"`, name, texts[number])
		}
		return onElements(index, func(value *tensor.Tensor, i int) bool {
			return relation(float64(strings.Compare(value.Text(i), wanted)), 0)
		}), nil
	}
	bound, err := strconv.ParseFloat(parts[4], 64)
	if err != nil || math.IsNaN(bound) {
		return nil, fmt.Errorf("%q is not a number to compare with", parts[4])
	}
	// A float32 or a float16 of 0.1 is to equal the 0.1 that was typed.
	holds := func(value *tensor.Tensor, x float64) bool {
		if dtype := value.DType(); dtype.IsFloat() {
			lowest, highest := dtype.Range()
			if rounded := dtype.Float(dtype.FromFloat(bound)); bound >= lowest && bound <= highest && rounded != 0 {
				return relation(dtype.Float(dtype.FromFloat(x)), rounded)
			}
		}
		return relation(x, bound)
	}
	switch quantity := quantities[name]; {
	case name == "iteration":
		level, err := loopLevel(index, loops)
		return func(_ *tensor.Tensor, passes []int64) bool { return relation(float64(passes[level]), bound) }, err
	case name == "value":
		whole, isWhole := new(big.Int).SetString(parts[4], 10)
		return onElements(index, func(value *tensor.Tensor, i int) bool {
			// A float64 cannot tell all 64-bit integers apart.
			if isWhole && value.DType().IsInteger() && value.Float(i) == bound {
				element, _ := new(big.Int).SetString(value.Text(i), 10)
				return relation(float64(element.Cmp(whole)), 0)
			}
			return holds(value, value.Float(i))
		}), nil
	case quantity == nil:
		known := []string{"min", "max", "mean", "absmax", "value", "iteration"}
		return nil, fmt.Errorf("a condition cannot test %q%s", name, humanize.Suggest(name, known))
	case index != nil:
		return nil, fmt.Errorf("%s takes no index", name)
	default:
		return func(value *tensor.Tensor, _ []int64) bool { return holds(value, quantity(scan.Summarize(value))) }, nil
	}
}

// onElements tests the element at an index, or with none whether any element passes.
func onElements(index []int, passes func(value *tensor.Tensor, i int) bool) test {
	return func(value *tensor.Tensor, _ []int64) bool {
		if index != nil {
			at, err := api.Offset(value.Shape(), index)
			return err == nil && passes(value, at)
		}
		for i := range value.Len() {
			if passes(value, i) {
				return true
			}
		}
		return false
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

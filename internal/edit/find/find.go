// Package find picks nodes out of a checked document: by a query, or by what they are wired to.
package find

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/gradwire/gradwire/internal/format/notation"
	"github.com/gradwire/gradwire/model"
	"github.com/gradwire/gradwire/ops"
	"github.com/gradwire/gradwire/tensor"
)

// Hint shows the kinds of query, for an empty search field.
const Hint = "a name, op:conv, [1,64,*,*] or stride=2"

// rank says how well a node matches. Lower is better.
type rank int

const (
	exact rank = iota
	prefix
	related
	within
	remote
	none
)

type test func(*model.Entry) rank

// Nodes returns the nodes, in bodies too, that match every term of the query, best first. Letter case is ignored.
//
//	dense                 in the id, op, an op's other names, an output's name or the group
//	name:x op:x group:x   in that alone
//	[1,*,3] i64[...,3]    the type of an output; shape: may go before it
//	dtype:int64           the element type of an output
//	stride=2 stride=      an attribute with that value, or one that is set
//	is:problem            also blocked, input, trainable, gradient and stale
func Nodes(checked *model.Checked, query string) []*model.Entry {
	var tests []test
	for _, term := range terms.FindAllString(strings.ToLower(query), -1) {
		tests = append(tests, testFor(term))
	}
	if len(tests) == 0 {
		return nil
	}
	// The whole query may be an id that looks like something else.
	whole := strings.TrimSpace(query)
	var ranked [none + 1][]*model.Entry
	for _, e := range checked.Entries {
		worst := exact
		for i := 0; i < len(tests) && worst < none && !strings.EqualFold(e.Node.ID, whole); i++ {
			worst = max(worst, tests[i](e))
		}
		if worst < none {
			ranked[worst] = append(ranked[worst], e)
		}
	}
	return slices.Concat(ranked[:none]...)
}

// terms are parted by spaces that are outside brackets and quotes.
var terms = regexp.MustCompile(`(?:\[[^\]]*\]?|"[^"]*"?|\S)+`)

var typePattern = regexp.MustCompile(`^(?:shape:)?([a-z][a-z\d]*)?\[([-\d\s,*?.]*)(\]?)$`)

func testFor(term string) test {
	if parts := typePattern.FindStringSubmatch(term); parts != nil && (parts[1] == "" || isDType(parts[1])) {
		sizes := strings.FieldsFunc(parts[2], func(c rune) bool { return c == ',' || c == ' ' })
		if parts[3] == "" {
			sizes = append(sizes, "...") // it is still being typed
		}
		return typeTest(parts[1], sizes)
	}
	plain := textTest(strings.Trim(term, `"`))
	if name, value, found := strings.Cut(term, "="); found {
		return either(attrTest(name, value), plain)
	}
	key, text, _ := strings.Cut(term, ":")
	switch text = strings.Trim(text, `"`); {
	case text == "":
	case key == "name" || key == "id":
		return func(e *model.Entry) rank { return nameRank(e.Node, text) }
	case key == "op":
		return opTest(text)
	case key == "group":
		return func(e *model.Entry) rank { return textRank(e.Node.Group, text) }
	case key == "dtype":
		return typeTest(text, []string{"..."})
	case key == "shape":
		return typeTest("", strings.FieldsFunc(text, func(c rune) bool { return strings.ContainsRune(",x×()", c) }))
	case key == "is" && states[text] != nil:
		return func(e *model.Entry) rank { return exactIf(states[text](e)) }
	}
	return plain
}

var states = map[string]func(*model.Entry) bool{
	"problem":   func(e *model.Entry) bool { return e.Cause != nil && !e.Blocked() },
	"blocked":   (*model.Entry).Blocked,
	"input":     func(e *model.Entry) bool { return e.Node.Op == "variable" && e.Node.Value == nil },
	"trainable": func(e *model.Entry) bool { return e.Op != nil && e.Op.Call().Bool("trainable") },
	"gradient":  func(e *model.Entry) bool { return e.Node.Origin != nil && e.Node.Origin.Gradient != "" },
	"stale":     func(e *model.Entry) bool { return e.Stale },
}

func exactIf(matches bool) rank {
	if matches {
		return exact
	}
	return none
}

func either(a, b test) test { return func(e *model.Entry) rank { return min(a(e), b(e)) } }

func textRank(text, wanted string) rank {
	switch text = strings.ToLower(text); {
	case text == wanted:
		return exact
	case strings.HasPrefix(text, wanted):
		return prefix
	case strings.Contains(text, wanted):
		return within
	}
	return none
}

func nameRank(n *model.Node, wanted string) rank {
	best := textRank(n.ID, wanted)
	for _, name := range n.OutputNames {
		best = min(best, textRank(name, wanted))
	}
	return best
}

func textTest(wanted string) test {
	op := opTest(wanted)
	return func(e *model.Entry) rank {
		return min(nameRank(e.Node, wanted), max(op(e), related), max(textRank(e.Node.Group, wanted), remote))
	}
}

// opTest takes the name of an op to mean that op alone, so that op:add leaves out addBias.
func opTest(wanted string) test {
	ranks, named := map[string]rank{}, false
	for _, def := range ops.Defs() {
		ranks[def.Name] = textRank(def.Name, wanted)
		named = named || ranks[def.Name] == exact
		if slices.ContainsFunc(def.Aliases, func(alias string) bool { return strings.EqualFold(alias, wanted) }) {
			ranks[def.Name] = min(ranks[def.Name], prefix)
		}
	}
	return func(e *model.Entry) rank {
		best, known := ranks[e.Node.Op]
		if !known {
			best = textRank(e.Node.Op, wanted)
		} else if named && best != exact {
			best = none
		}
		if origin := e.Node.Origin; origin != nil && strings.EqualFold(origin.Operator, wanted) {
			best = min(best, related)
		}
		return best
	}
}

func isNamed(dtype tensor.DType, name string) bool {
	return name == dtype.String() || name == dtype.Short()
}

func isDType(name string) bool {
	return slices.ContainsFunc(tensor.DTypes(), func(dtype tensor.DType) bool { return isNamed(dtype, name) })
}

func typeTest(dtype string, sizes []string) test {
	return func(e *model.Entry) rank {
		return exactIf(e.Op != nil && slices.ContainsFunc(e.Op.Call().Outputs, func(out ops.Operand) bool {
			return (dtype == "" || isNamed(out.DType, dtype)) && shapeMatches(out.Shape, sizes)
		}))
	}
}

func shapeMatches(shape tensor.Shape, sizes []string) bool {
	same := func(size int, wanted string) bool {
		return wanted == "*" || wanted == "..." || wanted == "?" && size == tensor.Unknown || wanted == strconv.Itoa(size)
	}
	gap := slices.Index(sizes, "...")
	if gap < 0 {
		return slices.EqualFunc(shape, sizes, same)
	}
	after := sizes[gap+1:]
	return len(shape) >= gap+len(after) &&
		slices.EqualFunc(shape[:gap], sizes[:gap], same) && slices.EqualFunc(shape[len(shape)-len(after):], after, same)
}

// attrTest sees defaults too. One value matches a list that holds nothing else, so stride=2 finds [2, 2].
func attrTest(name, wanted string) test {
	wanted = bare(wanted)
	matches := func(raw []byte) bool {
		value := bare(strings.ToLower(string(raw)))
		return value == wanted ||
			!slices.ContainsFunc(strings.Split(value, ","), func(entry string) bool { return !sameWord(entry, wanted) })
	}
	return func(e *model.Entry) rank {
		for key, raw := range e.Node.Attrs {
			if strings.EqualFold(key, name) {
				return exactIf(wanted == "" || matches(raw))
			}
		}
		return exactIf(e.Op != nil && wanted != "" && slices.ContainsFunc(e.Op.Call().Def.Attrs, func(def ops.AttrDef) bool {
			return def.Default != nil && strings.EqualFold(def.Name, name) && matches(notation.FormatAttr(def.Default))
		}))
	}
}

var bare = strings.NewReplacer(" ", "", "\n", "", "[", "", "]", "", "(", "", ")", "", `"`, "").Replace

func sameWord(a, b string) bool {
	x, errA := strconv.ParseFloat(a, 64)
	y, errB := strconv.ParseFloat(b, 64)
	return a == b || cmp.Or(errA, errB) == nil && x == y
}

package cli

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"regexp"
	"strings"

	"github.com/gradwire/gradwire/internal/base/humanize"
	"github.com/gradwire/gradwire/internal/debug/api"
	"github.com/gradwire/gradwire/internal/format/notation"
	"github.com/gradwire/gradwire/model"
	"github.com/gradwire/gradwire/tensor"
)

// target finds a node that is part of the run. An ID may be written as a JSON string.
func (c *console) target(id string) (model.Target, error) {
	if id == "" {
		return model.Target{}, errors.New("the command needs the ID of a node")
	}
	target, err := c.Find(id)
	if unquoted, quoted := notation.Unquote([]byte(id)); err != nil && quoted {
		target, err = c.Find(unquoted)
	}
	if err == nil {
		_, err = target.Value()
	}
	if err == nil && !c.info.Runs(target.Entry.ID()) {
		err = fmt.Errorf("node %q does not run: a variable that it needs was not fed", target.Entry.Title())
	}
	return target, err
}

var indexSuffix = regexp.MustCompile(`^(.+)\[([-\d,\s]+)\]$`)

// element reads ID or ID[INDEX]. The index is nil for the first.
func (c *console) element(text string) (target model.Target, index []int, err error) {
	target, err = c.target(text)
	if parts := indexSuffix.FindStringSubmatch(text); err != nil && parts != nil {
		if target, err = c.target(parts[1]); err == nil {
			index, err = api.ParseIndex(parts[2])
		}
	}
	return target, index, err
}

func (c *console) print(ctx context.Context, text string) (answer, error) {
	return c.show(ctx, text, false)
}

func (c *console) numbers(ctx context.Context, text string) (answer, error) {
	return c.show(ctx, text, true)
}

func (c *console) show(ctx context.Context, text string, dequantized bool) (answer, error) {
	target, index, err := c.element(text)
	if err != nil {
		return answer{}, err
	}
	value := api.RunValue{Client: c.run, ID: api.ValueOf(target), Dequantized: dequantized}
	head, err := value.Inspect(ctx, api.Query{Summary: index == nil})
	if err != nil {
		return answer{}, err
	}
	value.Revision = head.Revision
	shape, first := head.Shape, 0
	if index != nil {
		if first, err = api.Offset(shape, index); err != nil {
			return answer{}, err
		}
		shape = nil
	}
	if asJSON, _ := c.command.Flags().GetBool("json"); asJSON && index == nil {
		whole, err := api.Download(ctx, value)
		return answer{document: jsonTensor{whole}}, err
	}
	shown, elements, err := readShown(ctx, value, shape, first)
	if err != nil {
		return answer{}, err
	}
	about := fmt.Sprintf("%s  %s%v", printable(text), head.DType.Short(), shape)
	if shape.Size() > 1 {
		about += "  " + head.Summary.String()
	}
	if index == nil {
		limits, err := limitsText(ctx, value)
		if about += limits; err != nil {
			return answer{}, err
		}
	}
	return answer{jsonTensor{elements}, about + "\n" + shown + "\n"}, nil
}

// limitsText gives the lines that follow a value's heading, if its type's limits are worth a mention.
func limitsText(ctx context.Context, value api.Inspector) (string, error) {
	read, err := value.Inspect(ctx, api.Query{StatisticsUpTo: math.MaxInt})
	limits := api.Limits{DType: read.DType, Statistics: read.Statistics}
	if err != nil || !limits.Notable() {
		return "", err
	}
	read, err = value.Inspect(ctx, api.Query{Losses: true})
	limits.Losses = read.Losses
	return "\n" + strings.Join(limitLines(limits, read.Scale), "\n"), err
}

func limitLines(limits api.Limits, scale string) (lines []string) {
	if limits.Apply() {
		lines = append(lines, strings.TrimSuffix(limits.Reach()+": "+limits.Shares(), ": "))
	}
	if scale != "" {
		lines = append(lines, "Quantised with "+scale+" (type numbers for what it stands for)")
	}
	return lines
}

func (c *console) stats(ctx context.Context, id string) (answer, error) {
	target, err := c.target(id)
	if err != nil {
		return answer{}, err
	}
	read, err := c.run.Inspect(ctx, api.ValueOf(target), api.Query{Summary: true, StatisticsUpTo: math.MaxInt, Losses: true})
	if err != nil {
		return answer{}, err
	}
	type losses struct {
		Overflowed  int `json:"overflowed"`
		Underflowed int `json:"underflowed"`
		Saturated   int `json:"saturated"`
		Wrapped     int `json:"wrapped"`
	}
	type figures struct {
		Min       jsonNumber `json:"min"`
		Max       jsonNumber `json:"max"`
		Mean      jsonNumber `json:"mean"`
		NaN       int        `json:"nan"`
		Inf       int        `json:"inf"`
		Zeros     int        `json:"zeros"`
		Subnormal int        `json:"subnormal"`
		AtLowest  int        `json:"atLowest"`
		AtHighest int        `json:"atHighest"`
		Nearness  float64    `json:"nearness"`
	}
	document := struct {
		DType    string `json:"dtype"`
		Elements int    `json:"elements"`
		*figures
		Lost *losses `json:"lost,omitempty"`
	}{DType: read.DType.String(), Elements: read.Shape.Size()}
	limits := api.Limits{DType: read.DType, Statistics: read.Statistics, Losses: read.Losses}
	if s := read.Summary; limits.Apply() {
		document.figures = &figures{
			jsonNumber(s.Min), jsonNumber(s.Max), jsonNumber(s.Mean), s.NaNs, s.Infs,
			limits.Zeros, limits.Subnormal, limits.AtLowest, limits.AtHighest, limits.Nearness(),
		}
	}
	if lost := read.Losses; lost != nil {
		document.Lost = &losses{lost.Overflowed, lost.Underflowed, lost.Saturated, lost.Wrapped}
	}
	heading := strings.TrimSpace(fmt.Sprintf("%s  %s%v  %v", id, read.DType.Short(), read.Shape, read.Summary))
	return answer{document, printableLines(append([]string{heading}, limitLines(limits, read.Scale)...))}, nil
}

// readShown lays out the elements of a shape that begin at an offset of a value. It reads only those that show, and returns them too.
func readShown(ctx context.Context, value api.Inspector, shape tensor.Shape, first int) (string, *tensor.Tensor, error) {
	var query api.Query
	places := map[int]int{}
	elementsText(shape, func(offset int) string {
		places[offset], query.Runs = len(query.Runs), append(query.Runs, api.Run{Start: first + offset, Count: 1})
		return ""
	})
	read, err := value.Inspect(ctx, query)
	if err != nil {
		return "", nil, err
	}
	if len(shape) == 0 {
		read.Elements.Shape = nil
	}
	elements, err := read.Elements.Unpack()
	if err != nil {
		return "", nil, err
	}
	return elementsText(shape, func(offset int) string { return api.ElementText(elements, places[offset]) }), elements, nil
}

func (c *console) set(ctx context.Context, arguments string) (answer, error) {
	target, index, text, err := c.assignment(arguments)
	if err != nil {
		return answer{}, err
	}
	v := target.Entry.Output(target.Output)
	data, err := notation.TensorFromTyped(text, v.Type().DType)
	if err != nil {
		return answer{}, fmt.Errorf("the value for %q: %w", target.Entry.Title(), err)
	}
	var deferred bool
	if index == nil {
		deferred, err = c.run.Set(ctx, api.ValueOf(target), api.Pack(data))
	} else {
		deferred, err = c.run.SetElement(ctx, api.ValueOf(target), index, api.Pack(data))
	}
	if deferred {
		return said(target.Entry.Title() + " will take this value in place of its next result"), err
	}
	return said(), err
}

// assignment splits "ID VALUE" at the last space that leaves an ID before it, since both may hold spaces.
func (c *console) assignment(text string) (target model.Target, index []int, value string, err error) {
	// Each try searches the graph, and a value may be long.
	const mostTries = 16
	var first error
	tries := 0
	for cut := 0; cut < len(text) && tries < mostTries; cut++ {
		if text[cut] != ' ' && text[cut] != '\t' {
			continue
		}
		tries++
		found, at, err := c.element(text[:cut])
		if first = cmp.Or(first, err); err == nil {
			target, index, value = found, at, strings.TrimPrefix(strings.TrimSpace(text[cut:]), "=")
		}
	}
	if target.Entry == nil {
		err = cmp.Or(first, errors.New("set takes an ID and a value, as in set x [1, 2] or set x[0] 5"))
	}
	return target, index, value, err
}

func (c *console) history(ctx context.Context, id string) (answer, error) {
	const mostRows = 40
	target, err := c.target(id)
	if err != nil {
		return answer{}, err
	}
	samples, err := c.run.History(ctx, api.ValueOf(target), mostRows)
	if err != nil || len(samples) == 0 {
		return answer{}, cmp.Or(err, fmt.Errorf("node %q has not run", target.Entry.Title()))
	}
	type pass struct {
		Iterations []int64    `json:"iterations"`
		Step       int        `json:"step"`
		Min        jsonNumber `json:"min"`
		Max        jsonNumber `json:"max"`
		Mean       jsonNumber `json:"mean"`
		NaN        int        `json:"nan"`
		Inf        int        `json:"inf"`
	}
	passes, rows := []pass{}, [][]string{{"pass", "min", "max", "mean"}}
	for _, s := range samples {
		passes = append(passes, pass{append([]int64{}, s.Passes...), s.Step,
			jsonNumber(s.Min), jsonNumber(s.Max), jsonNumber(s.Mean), s.NaNs, s.Infs})
		rows = append(rows, []string{strings.TrimPrefix(api.PassText(s.Passes), ", pass "),
			fmt.Sprintf("%.6g", s.Min), fmt.Sprintf("%.6g", s.Max), strings.TrimSpace(fmt.Sprintf("%.6g  %s", s.Mean, s.Flaws()))})
	}
	return answer{map[string][]pass{"history": passes}, table(rows)}, nil
}

func (c *console) why(ctx context.Context, id string) (answer, error) {
	cause, err := c.causeOf(ctx, id)
	if err != nil {
		return answer{}, err
	}
	type fault struct {
		ID         string          `json:"id"`
		Path       json.RawMessage `json:"path,omitempty"`
		Iterations []int64         `json:"iterations"`
		Step       int             `json:"step"`
		Index      []int           `json:"index"`
		Forward    string          `json:"forward,omitempty"`
		ForwardAt  []int64         `json:"forwardIterations,omitempty"`
		Message    string          `json:"message"`
	}
	var document struct {
		Faults  []fault  `json:"faults"`
		Through []string `json:"through"`
		Others  []fault  `json:"others,omitempty"`
		Zeros   []fault  `json:"zeros,omitempty"`
	}
	var lines []string
	describe := func(lead string, f api.Fault) fault {
		lines = append(lines, fmt.Sprintf("%s%s: %v (step %d)", lead, f.Where(), f, f.Step))
		return fault{
			f.Node.Name, pathOf(c.Entry(f.Node)), append([]int64{}, f.Passes...), f.Step, append([]int{}, f.Index...),
			f.Forward.Name, f.ForwardPasses, f.String(),
		}
	}
	if cause.Flaw == api.Overflow && cause.Asked != cause.Faults[0].Node {
		lines = append(lines, cause.Asked.Name+" is finite, but an overflow fed it")
	}
	for _, f := range cause.Faults {
		document.Faults = append(document.Faults, describe("", f))
	}
	for _, node := range cause.Path {
		document.Through = append(document.Through, node.Name)
	}
	if len(cause.Path) > 1 {
		lines = append(lines, "Path: "+cause.PathText())
	}
	for _, f := range cause.Zeros {
		document.Zeros = append(document.Zeros, describe("A zero comes from ", f))
	}
	for _, f := range cause.Others {
		document.Others = append(document.Others, describe("Other elements start at ", f))
	}
	return answer{document, printableLines(lines)}, nil
}

// causeOf explains a node. With no ID that is the one which has just run, or else the first output that is not finite.
func (c *console) causeOf(ctx context.Context, id string) (*api.Cause, error) {
	var values []api.ValueID
	switch {
	case id != "":
		target, index, err := c.element(id)
		if err != nil {
			return nil, err
		}
		return c.run.Why(ctx, []api.ValueID{api.ValueOf(target)}, index)
	case c.at.After:
		for _, node := range append([]model.NodeID{c.at.At}, c.at.Fused...) {
			values = append(values, api.OutputsOf(c.Entry(node))...)
		}
	default:
		for _, output := range c.Outputs() {
			values = append(values, api.ValueOf(output))
		}
	}
	cause, err := c.run.Why(ctx, values, nil)
	if errors.Is(err, api.ErrFinite) {
		err = errors.New("there is no NaN or Inf here, and no overflow that fed a result: give the ID of a node that has one")
	}
	return cause, err
}

func (c *console) trace(ctx context.Context, text string) (answer, error) {
	const mostShown = 8
	target, index, err := c.element(text)
	if err != nil {
		return answer{}, err
	}
	sources, err := c.run.Trace(ctx, api.ValueOf(target), index)
	if err != nil {
		return answer{}, err
	}
	type input struct {
		ID      string          `json:"id"`
		Path    json.RawMessage `json:"path,omitempty"`
		Output  int             `json:"output,omitempty"`
		Port    int             `json:"port"`
		Step    int             `json:"step,omitempty"`
		Indices [][]int         `json:"indices"`
	}
	inputs, lines := []input{}, []string{}
	for _, source := range sources {
		elements, err := source.Elements.Unpack()
		if err != nil {
			return answer{}, err
		}
		in := input{source.From.Node.Name, pathOf(c.Entry(source.From.Node)), source.From.Output, source.Port, source.Step, nil}
		heading := fmt.Sprintf("%s of %s", humanize.Count(len(source.Offsets), "element"), source.From.Node)
		if source.Step > 0 {
			heading += fmt.Sprintf("%s (goto step %d to trace it)", api.PassText(source.Passes), source.Step)
		}
		lines = append(lines, heading)
		for i, offset := range source.Offsets {
			if in.Indices = append(in.Indices, append([]int{}, source.Shape.Index(offset)...)); i < mostShown {
				lines = append(lines, fmt.Sprintf("  %s = %s", api.IndexText(in.Indices[i]), api.ElementText(elements, i)))
			} else if i == mostShown {
				lines = append(lines, "  ...")
			}
		}
		inputs = append(inputs, in)
	}
	if len(lines) == 0 {
		lines = append(lines, "No input element lies behind it")
	}
	return answer{map[string][]input{"inputs": inputs}, printableLines(lines)}, nil
}

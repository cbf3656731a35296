package cli

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/gradwire/gradwire/internal/debug/api"
	"github.com/gradwire/gradwire/internal/debug/debugger"
)

var (
	skipSuffix = regexp.MustCompile(`^(.*?)\s+skip\s+(\d{1,18})$`)
	ifWord     = regexp.MustCompile(`\sif(\s|$)`)
)

func (c *console) addBreakpoint(ctx context.Context, arguments string) (answer, error) {
	next := c.breakpoints
	switch arguments {
	case "":
		return c.listBreakpoints(), nil
	case "nan":
		next.NaN = true
		return said("It will stop after each node that makes a NaN or Inf"), c.useBreakpoints(ctx, next)
	}
	b, err := c.parseBreakpoint(arguments)
	if err == nil {
		err = debugger.CheckCondition(c.Entry(b.Node), b.Condition)
	}
	if err != nil {
		return answer{}, err
	}
	if !slices.Contains(next.List, b) {
		next.List = append(slices.Clip(next.List), b)
	}
	if err := c.useBreakpoints(ctx, next); err != nil {
		return answer{}, err
	}
	return said("Breakpoint at " + breakpointText(b)), nil
}

// parseBreakpoint prefers the longest ID, which may itself hold " if ".
func (c *console) parseBreakpoint(text string) (b api.Breakpoint, err error) {
	target, err := c.target(text)
	if parts := skipSuffix.FindStringSubmatch(text); err != nil && parts != nil {
		text = parts[1]
		b.Skip, _ = strconv.Atoi(parts[2]) // it matched as digits
		target, err = c.target(text)
	}
	for _, cut := range slices.Backward(ifWord.FindAllStringIndex(text, -1)) {
		if err == nil {
			break
		}
		if b.Condition = strings.TrimSpace(text[cut[1]:]); b.Condition == "" {
			return b, errors.New("a condition must follow if, as in max > 10")
		}
		target, err = c.target(strings.TrimSpace(text[:cut[0]]))
	}
	b.Node, b.Output = target.Entry.ID(), target.Output
	return b, err
}

// useBreakpoints changes nothing if the change brings a new fault. A faulty one that the graph saved has been reported already.
func (c *console) useBreakpoints(ctx context.Context, next api.Breakpoints) error {
	known := c.run.SetBreakpoints(ctx, c.breakpoints)
	err := c.run.SetBreakpoints(ctx, next)
	if err != nil && len(next.List) > len(c.breakpoints.List) && fmt.Sprint(err) != fmt.Sprint(known) {
		_ = c.run.SetBreakpoints(ctx, c.breakpoints) // its faults are the known ones
		return err
	}
	c.breakpoints = next
	return nil
}

func (c *console) deleteBreakpoint(ctx context.Context, id string) (answer, error) {
	next := c.breakpoints
	switch id {
	case "":
		next = api.Breakpoints{}
	case "nan":
		next.NaN = false
	default:
		target, err := c.target(id)
		if err != nil {
			return answer{}, err
		}
		next.List = slices.DeleteFunc(slices.Clone(next.List), func(b api.Breakpoint) bool { return b.Node == target.Entry.ID() })
		if len(next.List) == len(c.breakpoints.List) {
			return answer{}, fmt.Errorf("there is no breakpoint at %q", target.Entry.Title())
		}
	}
	return said(), c.useBreakpoints(ctx, next)
}

func breakpointText(b api.Breakpoint) string {
	text := b.Node.String()
	if b.Condition != "" {
		text += " if " + b.Condition
	}
	if b.Skip > 0 {
		text += fmt.Sprintf(" skip %d", b.Skip)
	}
	return text
}

func (c *console) listBreakpoints() answer {
	type listed struct {
		ID   string          `json:"id"`
		Path json.RawMessage `json:"path,omitempty"`
		If   string          `json:"if,omitempty"`
		Skip int             `json:"skip,omitempty"`
	}
	list, lines := []listed{}, []string{}
	for _, b := range c.breakpoints.List {
		list = append(list, listed{b.Node.Name, pathOf(c.Entry(b.Node)), b.Condition, b.Skip})
		lines = append(lines, breakpointText(b))
	}
	if c.breakpoints.NaN {
		lines = append(lines, "nan")
	}
	if len(lines) == 0 {
		lines = append(lines, "There are no breakpoints")
	}
	return answer{struct {
		Breakpoints []listed `json:"breakpoints"`
		NaN         bool     `json:"nan"`
	}{list, c.breakpoints.NaN}, printableLines(lines)}
}

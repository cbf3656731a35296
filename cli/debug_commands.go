package cli

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/gradwire/gradwire/internal/base/humanize"
	"github.com/gradwire/gradwire/internal/debug/api"
	"github.com/gradwire/gradwire/model"
)

type consoleAction func(c *console, ctx context.Context, arguments string) (answer, error)

type consoleCommand struct {
	usage, help string
	aliases     []string
	do          consoleAction
	// repeats says that an empty line at a terminal does it again.
	repeats bool
}

func (c consoleCommand) name() string {
	name, _ := firstWord(c.usage)
	return name
}

func debugCommands() []consoleCommand {
	return []consoleCommand{
		{"continue", "run to the next breakpoint", []string{"c"}, moveBy(api.Continue), true},
		{"step", "run one node, going into a loop or branch", []string{"s"}, moveBy(api.Into), true},
		{"next [group]", "run one node, or a whole loop or branch, or the rest of the group", []string{"n"}, moveOrLeave(api.Over), true},
		{"out [group]", "run to the end of this loop or branch, or group", []string{"finish"}, moveOrLeave(api.Out), true},
		{"until ID", "run to a node", []string{"u"}, (*console).until, true},
		{"back", "go back one node", nil, moveBy(api.Back), true},
		{"reverse", "continue backwards, to the hit before this one", []string{"rc"}, moveBy(api.Reverse), true},
		{"goto step N | pass N", "go to an earlier or later step, or pass of this loop", nil, (*console).goTo, false},
		{"restart", "go to the start, and forget the values that were set", nil, (*console).restart, false},
		{"where", "show the node, and each loop and branch around it", []string{"bt"}, (*console).where, false},
		{"break [ID [if CONDITION] [skip N] | nan]", "add a breakpoint, or list them", []string{"b"}, (*console).addBreakpoint, false},
		{"delete [ID | nan]", "remove a node's breakpoints, or all", []string{"d"}, (*console).deleteBreakpoint, false},
		{"print ID[INDEX]", "show a value, or one element as in x[3, 7]", []string{"p"}, (*console).print, false},
		{"numbers ID[INDEX]", "print the numbers that a quantised value stands for", nil, (*console).numbers, false},
		{"stats ID", "show how near a value is to its type's limits, and what the type lost", nil, (*console).stats, false},
		{"set ID[INDEX] VALUE", "change a value, or one element", nil, (*console).set, false},
		{"history ID", "show a value's range in each pass so far", nil, (*console).history, false},
		{"why [ID[INDEX]]", "find where a value's NaN, Inf or zeros started", nil, (*console).why, false},
		{"trace ID[INDEX]", "list the input elements behind one element", nil, (*console).trace, false},
		{"plan plain | optimized", "start again on that plan", nil, (*console).plan, false},
		{"help", "show this list", []string{"h", "?"}, func(*console, context.Context, string) (answer, error) {
			return answer{map[string]string{"help": debugHelp()}, debugHelp()}, nil
		}, false},
		{"quit", "leave", []string{"q", "exit"}, func(*console, context.Context, string) (answer, error) { return said(), errQuit }, false},
	}
}

func debugHelp() string {
	var rows [][]string
	for _, command := range debugCommands() {
		rows = append(rows, []string{"  " + command.usage, strings.Join(command.aliases, " "), command.help})
	}
	return table(rows) + "\nA CONDITION is nan or inf, or compares min, max, mean, absmax, value, value[INDEX] or iteration\n" +
		"with a number, as in max > 10, or value with a string in quotes. Join several with and or or.\n"
}

func moveBy(move api.Move) consoleAction {
	return func(c *console, ctx context.Context, _ string) (answer, error) {
		reply, err := c.moved(c.run.Move(ctx, move))
		if err == nil && move == api.Continue && c.at.Ended() {
			c.searchOptimized(ctx)
		}
		return reply, err
	}
}

// searchOptimized speaks up if the NaN that the user is waiting for shows only in the optimised plan.
func (c *console) searchOptimized(ctx context.Context) {
	if !c.breakpoints.NaN || c.metNaN || c.info.Optimized {
		return
	}
	c.metNaN = true
	// The search is a courtesy, so its failure is not the command's.
	if fault, _ := c.run.FaultWhenOptimized(ctx); fault != nil {
		c.suspects = fault.Keep
		say(c.command, fault.String()+`: type "plan optimized" to step it`)
	}
}

func moveOrLeave(move api.Move) consoleAction {
	return func(c *console, ctx context.Context, arguments string) (answer, error) {
		switch at := c.Entry(c.at.At); {
		case arguments == "":
			return c.moved(c.run.Move(ctx, move))
		case arguments != "group":
			return answer{}, fmt.Errorf("only the word group may follow, not %q", arguments)
		case at == nil || at.Node.Group == "":
			return answer{}, errors.New("the run is not at a node in a group")
		default:
			return c.moved(c.run.RunUntil(ctx, api.Goal{Outside: at.Node.Group, Place: at.Scope.Place}))
		}
	}
}

func (c *console) until(ctx context.Context, id string) (answer, error) {
	target, err := c.target(id)
	if err != nil {
		return answer{}, err
	}
	return c.moved(c.run.RunUntil(ctx, api.Goal{Only: []model.NodeID{target.Entry.ID()}}))
}

func (c *console) goTo(ctx context.Context, arguments string) (answer, error) {
	unit, text := firstWord(arguments)
	number, err := strconv.Atoi(text)
	if err != nil || number < 0 || unit != "step" && unit != "pass" {
		return answer{}, errors.New("goto takes step N or pass N, counting from 0")
	}
	if unit == "step" {
		return c.moved(c.run.Seek(ctx, number))
	}
	var loop model.NodeID
	for _, frame := range c.at.Stack {
		if frame.Pass >= 0 {
			loop = frame.Owner
		}
	}
	if loop.IsZero() {
		return answer{}, errors.New("the run is not inside a loop")
	}
	return c.moved(c.run.SeekPass(ctx, loop, int64(number)))
}

func (c *console) restart(ctx context.Context, _ string) (answer, error) {
	if _, err := c.run.Restart(ctx); err != nil {
		return answer{}, err
	}
	return c.moved(c.run.Move(ctx, api.Stay))
}

func (c *console) plan(_ context.Context, name string) (answer, error) {
	if name != "plain" && name != "optimized" {
		return answer{}, errors.New("plan takes plain or optimized")
	}
	options := c.options
	options.Optimized, options.Keep = name == "optimized", c.suspects
	err := c.open(options)
	return c.moved(c.at, err)
}

// place is a node in a JSON answer.
type place struct {
	Stopped    *string         `json:"stopped"`
	Iterations []int64         `json:"iterations"`
	Path       json.RawMessage `json:"path,omitempty"`
}

func (c *console) placeOf(stop api.Stop) place {
	p := place{Iterations: append([]int64{}, stop.Passes...), Path: pathOf(c.Entry(stop.At))}
	if !stop.Ended() {
		p.Stopped = &stop.At.Name
	}
	return p
}

func (c *console) moved(stop api.Stop, err error) (answer, error) {
	c.at, c.metNaN = stop, c.metNaN || stop.NonFinite() != ""
	return answer{c.placeOf(stop), c.stopText(stop)}, err
}

func (c *console) stopText(stop api.Stop) string {
	if stop.Ended() {
		return "The run has ended, after " + humanize.Count(stop.Steps, "step") + "\n"
	}
	line := stop.Where()
	switch hit := stop.Hit; {
	case hit == nil:
		line = fmt.Sprintf("Step %d: %s", stop.Steps, line)
	case hit.Breakpoint == nil:
		line = fmt.Sprintf("%s: %s (type why for the cause)", hit.NonFinite, line)
	default:
		line = strings.TrimSpace("Breakpoint "+hit.Breakpoint.Condition) + ": " + line
		if hit.Seen != "" {
			line += " (" + hit.Seen + ")"
		}
	}
	return printableLines([]string{line})
}

func (c *console) where(context.Context, string) (answer, error) {
	type frame struct {
		ID        string `json:"id"`
		Iteration *int64 `json:"iteration,omitempty"`
		Branch    *int   `json:"branch,omitempty"`
	}
	frames, text := []frame{}, ""
	for _, f := range c.at.Stack {
		entry := frame{ID: f.Owner.Name, Iteration: &f.Pass}
		if f.Pass < 0 {
			entry = frame{ID: f.Owner.Name, Branch: &f.Branch}
		}
		frames, text = append(frames, entry), printableLines([]string{"  in " + f.String()})+text
	}
	return answer{struct {
		place
		After bool    `json:"after"`
		Step  int     `json:"step"`
		Stack []frame `json:"stack"`
	}{c.placeOf(c.at), c.at.After, c.at.Steps, frames}, c.stopText(c.at) + text}, nil
}

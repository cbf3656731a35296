package cli

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/gradwire/gradwire/engine"
	"github.com/gradwire/gradwire/exec"
	"github.com/gradwire/gradwire/exec/cpu"
	"github.com/gradwire/gradwire/internal/base/humanize"
	"github.com/gradwire/gradwire/internal/graphfile"
	"github.com/gradwire/gradwire/model"
	"github.com/gradwire/gradwire/tensor"
)

// graphFlags are those of every command that takes a graph.
type graphFlags struct {
	input, inputs, dim []string
	fill, device       string
	threads            int
	seed               int64
	allowFeeds         bool
}

func (f *graphFlags) declare(flags *pflag.FlagSet) {
	flags.StringArrayVar(&f.input, "input", nil, "feed a variable from a file, as `NAME=PATH` (repeatable)")
	flags.StringArrayVar(&f.inputs, "inputs", nil, "feed variables by name from the .npz or .safetensors file at `PATH`")
	flags.StringArrayVar(&f.dim, "dim", nil, "give a named dimension its size, as `NAME=N` (repeatable)")
	flags.StringVar(&f.fill, "fill", "", "fill the inputs that are not fed: `random|zeros`")
	flags.StringVar(&f.device, "device", cpu.ID, "where to run: `"+strings.Join(engine.DeviceNames(), "|")+"`")
	flags.IntVar(&f.threads, "threads", 0, "use `N` threads (default: one for each core)")
	flags.Int64Var(&f.seed, "seed", 0, "seed `N` for random ops, --fill and shuffling")
	flags.BoolVar(&f.allowFeeds, "allow-feeds", false, "read the graph's saved feeds even outside its folder")
	declareTableFlags(flags)
}

// graphCommand completes a command whose first argument is a graph.
func graphCommand(command *cobra.Command, work func(*session) error) *cobra.Command {
	var f graphFlags
	fileUnder(command, graphHeading, f.declare)
	command.SetUsageFunc(printUsage)
	if command.Args == nil {
		command.Args = oneGraph
	}
	command.RunE = doing(func(ctx context.Context, command *cobra.Command, args []string) error {
		s := &session{ctx: ctx, command: command, path: args[0], seed: uint64(f.seed), data: map[*model.Node]fed{}}
		status := showStatus(command, "opening "+args[0])
		defer status.close()
		s.progress = status.advance
		s.takeTime = exitIfUnresponsive(ctx, status)
		defer s.takeTime()
		if err := cmp.Or(s.load(f), ctx.Err()); err != nil {
			return err
		}
		if command.Name() == "debug" {
			s.takeTime() // Ctrl+C ends one of its commands, and not the debugger
		}
		status.begin(activities[command.Name()])
		return work(s)
	})
	return command
}

func oneGraph(command *cobra.Command, args []string) error {
	if len(args) != 1 {
		return fmt.Errorf("%s takes one graph FILE, not %d", command.Name(), len(args))
	}
	return nil
}

// session is a graph that has been opened, fed and checked for a command.
type session struct {
	*model.Checked
	ctx     context.Context
	command *cobra.Command
	path    string
	options model.Options
	data    map[*model.Node]fed
	// tables says how to read the files that flags name for a variable.
	tables map[model.NodeID]model.TableFeed
	device exec.Device
	seed   uint64
	// progress may be nil.
	progress func(fraction float64)
	// takeTime is for a command that has more to do after Ctrl+C. Until it is called, that ends the program soon.
	takeTime func()
}

type fed struct {
	data *tensor.Tensor
	err  error
}

func (s *session) load(f graphFlags) (err error) {
	if s.options.Dims, err = parseDims(f.dim); err != nil {
		return err
	}
	if f.fill != "" && f.fill != "random" && f.fill != "zeros" {
		return usagef("--fill takes random or zeros, not %q", f.fill)
	}
	if s.device, err = chooseDevice(f.device, f.threads); err != nil {
		return err
	}
	doc, notes, err := graphfile.Open(s.ctx, s.path, s.progress)
	if err != nil {
		return err
	}
	say(s.command, notes...)
	s.options.Data = func(n *model.Node) (*tensor.Tensor, error) { return s.data[n].data, s.data[n].err }
	s.Checked = doc.Check(s.options)
	for _, name := range slices.Sorted(maps.Keys(s.options.Dims)) {
		if names := dimensionNames(doc); !slices.Contains(names, name) {
			say(s.command, fmt.Sprintf("--dim %s has no effect: no shape has that name in it%s", name, humanize.Suggest(name, names)))
		}
	}
	if err := s.takeTableFlags(); err != nil {
		return err
	}
	if err := s.feed(f); err != nil {
		return err
	}
	s.recheck()
	if f.fill != "" {
		s.fillUnfed(f.fill == "random")
	}
	return nil
}

func (s *session) recheck() {
	if len(s.data) > 0 {
		s.Checked = s.Document.Check(s.options)
	}
}

func dimensionNames(doc *model.Document) []string {
	found := map[string]bool{}
	doc.Walk(func(n *model.Node) {
		_, dims := n.Declared()
		for _, dim := range dims {
			found[dim.Name] = true
		}
	})
	delete(found, "")
	return slices.Sorted(maps.Keys(found))
}

func parseDims(assignments []string) (map[string]int, error) {
	dims := map[string]int{}
	for _, assignment := range assignments {
		cut := strings.LastIndexByte(assignment, '=')
		size, err := strconv.Atoi(assignment[cut+1:])
		if cut < 1 || err != nil || size < 0 {
			return nil, usagef("--dim takes NAME=N with a size of 0 or more, not %q", assignment)
		}
		dims[assignment[:cut]] = size
	}
	return dims, nil
}

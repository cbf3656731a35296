package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/gradwire/gradwire/exec"
	"github.com/gradwire/gradwire/internal/feed"
	"github.com/gradwire/gradwire/internal/graphfile"
	"github.com/gradwire/gradwire/internal/tensorfile"
	"github.com/gradwire/gradwire/model"
	"github.com/gradwire/gradwire/ops"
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

// graphCommand completes a command whose first argument is a graph.
func graphCommand(command *cobra.Command, work func(*session) error) *cobra.Command {
	var f graphFlags
	flags := command.Flags()
	flags.StringArrayVar(&f.input, "input", nil, "feed a variable from a file, as `NAME=PATH` (repeatable)")
	flags.StringArrayVar(&f.inputs, "inputs", nil, "feed variables by name from the .npz or .safetensors file at `PATH`")
	flags.StringArrayVar(&f.dim, "dim", nil, "give a named dimension its size, as `NAME=N` (repeatable)")
	flags.StringVar(&f.fill, "fill", "", "fill the inputs that are not fed: `random|zeros`")
	flags.StringVar(&f.device, "device", "cpu", "where to run: `cpu|cuda|cuda:N`")
	flags.IntVar(&f.threads, "threads", 0, "use `N` threads (default: one for each core)")
	flags.Int64Var(&f.seed, "seed", 0, "seed `N` for random ops and --fill")
	flags.BoolVar(&f.allowFeeds, "allow-feeds", false, "read the graph's saved feeds even outside its folder")
	if command.Args == nil {
		command.Args = oneGraph
	}
	command.RunE = doing(func(ctx context.Context, command *cobra.Command, args []string) error {
		s := &session{ctx: ctx, command: command, path: args[0], seed: uint64(f.seed), data: map[*model.Node]fed{}}
		status := showStatus(command, "opening "+args[0])
		defer status.close()
		s.progress = status.advance
		if err := s.load(f); err != nil {
			return err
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
	device  exec.Device
	seed    uint64
	// progress may be nil.
	progress func(fraction float64)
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
	for _, note := range notes {
		say(s.command, note)
	}
	s.options.Data = func(n *model.Node) (*tensor.Tensor, error) { return s.data[n].data, s.data[n].err }
	s.Checked = doc.Check(s.options)
	for _, name := range slices.Sorted(maps.Keys(s.options.Dims)) {
		if !usesDim(doc, name) {
			say(s.command, fmt.Sprintf("--dim %s has no effect: no shape has that name in it", name))
		}
	}
	for _, path := range f.inputs {
		err = errors.Join(err, s.feedAll(path))
	}
	for _, assignment := range f.input {
		if err == nil {
			err = s.feedOne(assignment)
		}
	}
	if err != nil {
		return err
	}
	s.feedSaved(f.allowFeeds)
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

func usesDim(doc *model.Document, name string) (used bool) {
	doc.Walk(func(n *model.Node) {
		_, dims := n.Declared()
		used = used || slices.Contains(dims, ops.Dim{Name: name})
	})
	return used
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

func (s *session) variable(id string) (*model.Node, error) {
	target, err := s.Find(id)
	if err != nil {
		return nil, err
	}
	if n := target.Entry.Node; !n.Feedable() {
		return nil, fmt.Errorf("the op of node %q is %s, and only a variable can be fed", id, n.Op)
	}
	return target.Entry.Node, nil
}

// feedOne takes NAME=PATH, either of which may itself hold "=".
func (s *session) feedOne(assignment string) error {
	var first error
	for cut, c := range assignment {
		if c != '=' || cut == 0 || cut == len(assignment)-1 {
			continue
		}
		n, err := s.variable(assignment[:cut])
		if err == nil {
			s.read(n, &model.Feed{Path: assignment[cut+1:]})
			return s.data[n].err
		}
		first = cmp.Or(first, err)
	}
	return cmp.Or(first, usagef("--input takes NAME=PATH, not %q", assignment))
}

func (s *session) read(n *model.Node, f *model.Feed) {
	data, notes, err := feed.Read(n, f)
	for _, note := range notes {
		say(s.command, note)
	}
	if err == nil {
		data = feed.Fit(n, f, data)
	}
	s.data[n] = fed{data, err}
}

func (s *session) feedAll(path string) error {
	arrays, notes, err := tensorfile.ReadAll(path)
	for _, array := range arrays {
		if n, err := s.variable(array.Name); err == nil {
			s.data[n] = fed{data: array.Tensor}
		} else {
			notes = append(notes, fmt.Sprintf("%s: the array %q is not used: %v", path, array.Name, err))
		}
	}
	for _, note := range notes {
		say(s.command, note)
	}
	return err
}

func (s *session) feedSaved(allowed bool) {
	s.Document.Walk(func(n *model.Node) {
		if _, given := s.data[n]; given || n.Feed == nil || !n.Feedable() {
			return
		}
		if err := feed.Permit(s.Document.Dir, n.Feed.Path); err != nil && !allowed {
			s.data[n] = fed{err: fmt.Errorf("its feed %w: pass --allow-feeds, or feed it with --input", err)}
			return
		}
		s.read(n, n.Feed)
	})
}

func (s *session) fillUnfed(random bool) {
	fill := feed.Zeros
	if random {
		fill = feed.Randomizer(s.Checked, s.seed)
	}
	for _, e := range s.Entries {
		if feed.Unfed(s.Checked, e) {
			data, err := fill(e)
			s.data[e.Node] = fed{data, err}
		}
	}
	s.recheck()
}

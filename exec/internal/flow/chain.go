package flow

import (
	"slices"
	"strings"

	"github.com/gradwire/gradwire/tensor"
)

// Chain is a set of pointwise steps whose results all have one shape, so that one pass over the elements can do them all.
type Chain struct {
	Shape tensor.Shape
	// Steps each have a Call and one output. A step comes after those whose results it reads.
	Steps []*Step
	// In lists what the steps read from outside, each once. These broadcast to Shape.
	// Out lists the results that are needed outside.
	In, Out []*Value
}

// Label names the chain by its first few ops.
func (c *Chain) Label() string {
	const most = 8
	var names []string
	for _, s := range c.Steps[:min(len(c.Steps), most)] {
		names = append(names, s.Op())
	}
	if len(c.Steps) > most {
		names = append(names, "…")
	}
	return strings.Join(names, " + ")
}

// longestChain bounds a kernel's arguments, its registers and the time to compile it.
const longestChain = 32

// FuseChains replaces each connected set of steps that pointwise accepts by one
// step, which build makes. A step with nothing to join stays as it is.
//
// A chain stays open until a step outside it reads one of its results, and is
// put just before that step. So joining open chains can never make a cycle.
func FuseChains(steps []*Step, pointwise func(*Step) bool, build func(*Chain) Recipe) []*Step {
	f := &fuser{users: Users(steps), open: map[*Value]*Chain{}, build: build}
	for _, s := range steps {
		var own *Chain
		if s.Call != nil && !s.View && len(s.Out) == 1 && pointwise(s) {
			own = &Chain{Shape: s.Out[0].Shape}
		}
		f.gather(s, own)
		if own == nil {
			f.done = append(f.done, s)
			continue
		}
		own.Steps = append(own.Steps, s)
		for _, member := range own.Steps {
			f.open[member.Out[0]] = own
		}
		// Nothing later can join it, and waiting would keep its inputs alive.
		if !slices.ContainsFunc(own.Steps, func(member *Step) bool { return f.waited(member.Out[0], s) }) {
			f.close(own)
		}
	}
	for _, s := range steps {
		for _, v := range s.Out {
			f.close(f.open[v])
		}
	}
	return f.done
}

type fuser struct {
	users map[*Value][]*Step
	open  map[*Value]*Chain
	build func(*Chain) Recipe
	done  []*Step
}

// waited reports whether a step that has not been placed yet reads v. now is being placed.
func (f *fuser) waited(v *Value, now *Step) bool {
	return slices.ContainsFunc(f.users[v], func(user *Step) bool {
		return user != now && (len(user.Out) == 0 || f.open[user.Out[0]] == nil)
	})
}

// gather moves into own, which may be nil, the open chains that s reads and can join. It closes the others.
func (f *fuser) gather(s *Step, own *Chain) {
	var joined []*Chain
	for _, v := range s.In {
		switch c := f.open[v]; {
		case c == nil || slices.Contains(joined, c):
		case own != nil && c.Shape.Equal(own.Shape) && v.Fixed == s.Fixed() && len(own.Steps)+len(c.Steps) < longestChain:
			own.Steps, joined = append(own.Steps, c.Steps...), append(joined, c)
		default:
			f.close(c)
		}
	}
}

func (f *fuser) close(c *Chain) {
	if c == nil {
		return
	}
	outside := func(s *Step) bool { return !slices.Contains(c.Steps, s) }
	for _, s := range c.Steps {
		for _, v := range s.In {
			if v != nil && f.open[v] != c && !slices.Contains(c.In, v) {
				c.In = append(c.In, v)
			}
		}
		if v := s.Out[0]; v.Escapes || slices.ContainsFunc(f.users[v], outside) {
			c.Out = append(c.Out, v)
		}
	}
	for _, s := range c.Steps {
		delete(f.open, s.Out[0])
	}
	switch {
	case len(c.Steps) == 1:
		f.done = append(f.done, c.Steps[0])
	case len(c.Out) > 0:
		f.done = append(f.done, Replace(f.build(c), c.In, c.Out, c.Steps...))
	}
}

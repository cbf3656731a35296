package cpu

import (
	"slices"

	"github.com/gradwire/gradwire/exec/internal/flow"
)

// matcher finds the steps that others can do along with their own work.
type matcher struct {
	users     map[*flow.Value][]*flow.Step
	producers map[*flow.Value]*flow.Step
	taken     map[*flow.Step]bool
}

// readers returns the steps that read v, if they are free and just those ops. A step that runs once takes none that do not.
func (m *matcher) readers(v *flow.Value, names ...string) []*flow.Step {
	fits := func(s *flow.Step, op string) bool {
		return s.Op() == op && !m.taken[s] && s.Out[0].Shape.Equal(v.Shape) && s.Fixed() == v.Fixed
	}
	if v.Escapes || !slices.EqualFunc(m.users[v], names, fits) {
		return nil
	}
	return m.users[v]
}

// nextWith returns the only reader of v, if it is the given binary op, and its other operand.
func (m *matcher) nextWith(v *flow.Value, op string) (*flow.Step, *flow.Value) {
	found := m.readers(v, op)
	if found == nil || found[0].In[0] == found[0].In[1] || op == "sub" && found[0].In[0] != v {
		return nil, nil
	}
	return found[0], otherOperand(found[0], v)
}

// otherOperand returns the other operand of a binary step that reads v.
func otherOperand(s *flow.Step, v *flow.Value) *flow.Value { return s.In[1-slices.Index(s.In, v)] }

// reluGradient returns the step after the gradient of a max pool of y, if that is where(y <= floor, fill, gradient)
// with one floor and one fill. The gradient of relu is, with both 0.
func (m *matcher) reluGradient(s *flow.Step) *flow.Step {
	found := m.readers(s.Out[0], "where")
	if s.Op() != "maxpoolGradient" || found == nil || found[0].In[2] != s.Out[0] || !isScalar(found[0].In[1]) {
		return nil
	}
	if test := m.producers[found[0].In[0]]; test == nil || test.Op() != "lte" || test.In[0] != s.In[1] || !isScalar(test.In[1]) {
		return nil
	}
	return found[0]
}

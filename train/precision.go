package train

import (
	"bytes"
	"slices"

	"github.com/gradwire/gradwire/exec"
	"github.com/gradwire/gradwire/ops"
	"github.com/gradwire/gradwire/tensor"
)

// Most updates are smaller than the gap between two float16 or bfloat16 numbers, and would be rounded away. So training
// changes a float32 master copy of such a variable, and the variable holds the rounding of its master.

// master is the float32 copy of a parameter or a statistic.
type master struct {
	held
	of held
	// rounded is the next value of the variable itself, which may overflow where the master does not.
	rounded ops.Value
}

// addMaster returns the variable that holds the master of h.
func (u *update) addMaster(h held) ops.Value {
	first := h.first.Cast(tensor.Float32)
	m := held{id: u.free(h.id + ".float32"), value: first.Clone(), first: first}
	u.masters = append(u.masters, master{held: m, of: h})
	return u.variable(m)
}

// round gives a variable its next value, from that of its master.
func (u *update) round(variable, next ops.Value) {
	m := &u.masters[slices.IndexFunc(u.masters, func(m master) bool { return m.of.id == variable.Node().Name() })]
	m.rounded = u.assign(variable, next.Cast(variable.Type().DType))
}

// keepStatistics adds the updates that nodes make. A node that updates narrow variables from their own values,
// as a batch norm does, is computed again in float32 from their masters.
func (u *update) keepStatistics(updates []exec.Update, statistics []held) {
	var nodes []*ops.Node
	narrow := map[*ops.Node][]exec.Update{}
	for _, each := range updates {
		n := each.Next.Node()
		if !each.Variable.Type().DType.IsHalf() || !slices.Contains(n.Inputs(), each.Variable) || n.Single() == n {
			u.updates = append(u.updates, each)
			continue
		}
		if narrow[n] = append(narrow[n], each); len(narrow[n]) == 1 {
			nodes = append(nodes, n)
		}
	}
	for _, n := range nodes {
		spec := n.Single().Spec()
		masters := make([]ops.Value, len(narrow[n]))
		for i, each := range narrow[n] {
			masters[i] = u.addMaster(
				statistics[slices.IndexFunc(statistics, func(h held) bool { return h.id == each.Variable.Node().Name() })])
			spec.Inputs[slices.Index(n.Inputs(), each.Variable)] = masters[i]
		}
		wide := u.graph.Add(spec)
		for i, each := range narrow[n] {
			u.round(each.Variable, u.assign(masters[i], wide.Output(each.Next.Index())))
		}
	}
}

// takeMasters copies the master of each variable that is as earlier left it.
func (t *Trainer) takeMasters(earlier *Trainer) {
	for _, m := range t.update.masters {
		at := slices.IndexFunc(earlier.update.masters, func(old master) bool { return old.of.key == m.of.key && same(old.of, m.of) })
		if at >= 0 {
			m.set(earlier.update.masters[at].value)
		}
	}
}

func alike(a, b held) bool {
	return a.value.DType() == b.value.DType() && a.value.Shape().Equal(b.value.Shape())
}

func same(a, b held) bool { return alike(a, b) && bytes.Equal(a.value.Bytes(), b.value.Bytes()) }

// set takes a value of h's own type.
func (h held) set(value *tensor.Tensor) {
	copy(h.value.Bytes(), value.Bytes())
	h.value.Changed()
}

package ops

// Trait is a fact about an op that code outside its definition relies on. Traits combine with |.
type Trait uint32

// An op from outside this package may have any trait but the first five, which the machine implements itself.
const (
	// Loop has one body, which it runs again and again. Its inputs start the carries.
	Loop Trait = 1 << iota
	// Branch has bodies of which its first input chooses one.
	Branch
	// LoopState has no inputs, and gives a part of the state of the loop around it.
	LoopState
	// Source has no inputs, and gives a value that is stored or fed.
	Source
	// Forwards gives memory that another node filled, and that is not one of its operands.
	Forwards

	// Identity gives its first input, and passes the gradient back as it is.
	Identity
	// Reshape gives its first input's elements, in their order, under some shape. It needs no kernel.
	Reshape
	// ReshapeIfSameSize is a Reshape wherever its result has the element type and count of its first input.
	ReshapeIfSameSize
	// Gather gives the elements of its first input that its second picks along the attribute "axis".
	Gather
	// Scatter gives its first input with some elements changed, as its indices and updates say.
	// On an exec.InPlaceScatterer, its kernel may be given one buffer as both that input and its output.
	Scatter
	// KeepsFinite gives only finite elements and elements of its inputs, so it is never where a NaN or an infinity starts.
	KeepsFinite
	// Moves does no arithmetic on the elements at its ports that accept AnyElements, so only their size matters to its kernel.
	Moves
	// Loss scores a prediction against a target, which are its two inputs.
	Loss

	builtInOnly = Loop | Branch | LoopState | Source | Forwards
)

// Is reports whether the op has any of the traits. A nil Def, which stands for an unknown op, has none.
func (d *Def) Is(traits Trait) bool { return d != nil && d.Traits&traits != 0 }

// Is reports whether the node's op has any of the traits.
func (n *Node) Is(traits Trait) bool { return n.call.Def.Is(traits) }

// Is reports whether an op of that name is registered, and has any of the traits.
func Is(op string, traits Trait) bool {
	def, _ := defs.Get(op)
	return def.Is(traits)
}

func (d Def) keepingFinite() Def {
	d.Traits |= KeepsFinite
	return d
}

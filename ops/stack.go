package ops

// A stack is a value like any other: push and pop give new stacks and leave
// the old ones as they were. The gradient of a stack is a stack of gradients,
// matched from the top, below which everything counts as zero.

var stackPort = Port{Name: "stack", Accepts: Stacks}

func registerStackOps() {
	pushed := func(g *Graph) Value {
		x := g.sample(2)
		return x.EmptyStack().Push(x).Push(x.Sin())
	}
	top := func(stack Value) Value {
		_, value := stack.Pop()
		return value
	}
	examplePop := func(g *Graph, _ string) Value { return top(pushed(g)) }
	register(familyControl,
		Def{
			Name: "emptyStack", Help: "An empty stack for values of the type of like.", Aliases: []string{"list", "tape"},
			Inputs: []Port{{Name: "like", Accepts: AnyValue, TypeOnly: true}},
			Judge: func(c *Call) ([]Type, error) {
				stack := c.Inputs[0].Type
				stack.Stack++
				return []Type{stack}, nil
			},
			Example: examplePop,
		},
		Def{
			Name: "push", Traits: KeepsFinite, Help: "The stack with x on top.", Aliases: []string{"append"},
			Inputs: []Port{stackPort, {Name: "x", Accepts: AnyValue}},
			Verify: verifyElement, Judge: judgeSame, Example: examplePop,
		},
		Def{
			Name: "pop", Traits: Forwards | KeepsFinite,
			Help: "The stack without its top, and that top. " +
				"An empty stack is an error, or gives zeros of the type of like if that is wired.",
			Inputs:  []Port{stackPort, {Name: "like", Accepts: AnyValue, Optional: true, TypeOnly: true}},
			Outputs: []string{"rest", "top"},
			Verify:  verifyElement,
			Judge: func(c *Call) ([]Type, error) {
				return []Type{c.Inputs[0].Type, elementOf(c.Inputs[0].Type)}, nil
			},
			Example: examplePop,
		},
	)
	register(familyGradient, Def{
		Name: "addStacks", Help: "Adds two stacks entry by entry from the top. The shorter counts as zeros below its end.",
		Inputs: []Port{{Name: "a", Accepts: Stacks}, {Name: "b", Accepts: Stacks}},
		Verify: func(c *Call) error {
			if a, b := c.Inputs[0].Type, c.Inputs[1].Type; !a.Fits(b) {
				return c.blamef(1, "a is %v but b is %v", a, b)
			}
			return nil
		},
		Judge:   judgeSame,
		Example: func(g *Graph, op string) Value { return top(g.Op(op, nil, pushed(g), pushed(g))) },
	})
}

func elementOf(stack Type) Type {
	stack.Stack--
	return stack
}

func verifyElement(c *Call) error {
	if element := elementOf(c.Inputs[0].Type); c.Inputs[1].Wired && !element.Fits(c.Inputs[1].Type) {
		return c.blamef(1, "the stack holds %v, not %v", element, c.Inputs[1].Type)
	}
	return nil
}

// EmptyStack gives an empty stack for values of v's type.
func (v Value) EmptyStack() Value { return v.Op("emptyStack", nil) }

// Push gives the stack v with x on top.
func (v Value) Push(x Value) Value { return v.Op("push", nil, x) }

// Pop gives the stack v without its top, and that top.
func (v Value) Pop() (rest, top Value) {
	rest = v.Op("pop", nil)
	return rest, rest.node.Output(1)
}

package main

import (
	"go/token"
	"go/types"

	"github.com/mmcloughlin/avo/gotypes"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// arguments names the struct of package conv that a kernel is given. Its portable method there says what the kernel does.
type arguments string

// kernel starts a function, and leaves the address of its arguments in AX.
func kernel(name string, of arguments) {
	function(name, "func()")
	// The declaration needs only the struct's name, so package conv need not compile while it is being generated.
	named := types.NewNamed(types.NewTypeName(token.NoPos, nil, string(of), nil), types.NewStruct(nil, nil), nil)
	params := types.NewTuple(types.NewParam(token.NoPos, nil, "t", types.NewPointer(named)))
	asm.Signature(gotypes.NewSignature(nil, types.NewSignatureType(nil, nil, nil, params, nil, false)))
	asm.Load(asm.Param("t"), reg.RAX)
}

// field locates a number, or the address of a slice's elements.
func (a arguments) field(name string) operand.Mem {
	return operand.Mem{Symbol: operand.Symbol{Name: string(a) + "_" + name}, Base: reg.RAX}
}

func (a arguments) length(name string) operand.Mem { return a.field(name).Offset(8) }

func (a arguments) load(name string) reg.Register { return copyOf(a.field(name)) }

// bytes loads a number of elements, and converts it.
func (a arguments) bytes(name string) reg.Register { return toBytes(a.load(name)) }

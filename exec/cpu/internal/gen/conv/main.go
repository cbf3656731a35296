// Command conv writes the assembly kernels of package conv.
//
// Each kernel takes a pointer to a struct of that package, where its Go twin says
// what it does. The fields' offsets come from go_asm.h.
package main

import (
	"flag"
	"log"
	"os"

	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

const (
	lanes       = 8
	floatBytes  = 4
	vectorBytes = lanes * floatBytes
)

var asm = build.NewContext()

func main() {
	options := flag.NewFlagSet("gen", flag.ExitOnError)
	flags := build.NewFlags(options)
	_ = options.Parse(os.Args[1:]) // exits on error
	asm.ConstraintExpr("!purego")
	tiles()
	transforms()
	screens()
	pools()
	file, err := asm.Result()
	if err != nil {
		log.Fatal(err)
	}
	file.Includes = append(file.Includes, "go_asm.h")
	os.Exit(build.Main(flags.Config(), asm))
}

// arguments is the struct that a kernel is given.
type arguments string

// kernel starts a function, and leaves the address of its arguments in AX.
func kernel(name string, of arguments) {
	asm.Function(name)
	asm.Attributes(build.NOSPLIT)
	asm.SignatureExpr("func(t *byte)")
	asm.Doc(name + " takes a *" + string(of) + ".")
	asm.Load(asm.Param("t"), reg.RAX)
}

// field locates a number, or the address of a slice's elements.
func (a arguments) field(name string) operand.Mem {
	return operand.Mem{Symbol: operand.Symbol{Name: string(a) + "_" + name}, Base: reg.RAX}
}

func (a arguments) length(name string) operand.Mem { return a.field(name).Offset(8) }

func (a arguments) load(name string) reg.Register {
	value := asm.GP64()
	asm.MOVQ(a.field(name), value)
	return value
}

// bytes loads a number of elements, and converts it.
func (a arguments) bytes(name string) reg.Register {
	value := a.load(name)
	asm.SHLQ(operand.U8(2), value)
	return value
}

func broadcast(from operand.Mem) reg.Register {
	value := asm.YMM()
	asm.VBROADCASTSS(from, value)
	return value
}

func loaded(from operand.Mem) reg.Register {
	value := asm.YMM()
	asm.VMOVUPS(from, value)
	return value
}

func zeroed() reg.Register {
	value := asm.YMM()
	asm.VXORPS(value, value, value)
	return value
}

func at(base reg.Register) operand.Mem { return operand.Mem{Base: base} }

func element(base, index reg.Register) operand.Mem { return at(base).Idx(index, floatBytes) }

// upTo runs body for each index from 0 to below end, and at least once.
func upTo(label string, end operand.Op, step int, body func(index reg.Register)) {
	index := asm.GP64()
	asm.MOVQ(operand.U32(0), index)
	asm.Label(label)
	body(index)
	asm.ADDQ(operand.U8(step), index)
	asm.CMPQ(index, end)
	asm.JL(operand.LabelRef(label))
}

func leave() {
	asm.VZEROUPPER()
	asm.RET()
}

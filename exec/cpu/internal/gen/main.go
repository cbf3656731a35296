// Command gen writes the amd64 assembly of packages gemm, vector and conv, and its Go declarations.
// It is a module of its own so that avo is no dependency of the program.
//
// In every kernel, strides count elements, and no memory outside the stated shapes is read or written.
package main

import (
	"log"
	"os"
	"path/filepath"

	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/pass"
	"github.com/mmcloughlin/avo/printer"
)

// asm collects the assembly of the package that is being written.
var asm *build.Context

func main() {
	generate("gemm", nil, gemmTile, gemmColumn, gemmWideTile, gemmRow, gemmDots, gemmScatter, gemmTranspose, gemmHalves)
	generate("vector", nil, arithmetic, approximations, boolKernels, reductions, halves)
	// These kernels take a pointer to a struct, and go_asm.h has the offsets of its fields.
	generate("conv", []string{"go_asm.h"}, convTiles, transforms, measurePeaks, nextSuspect, pools)
}

// generate writes kernels_amd64.s and kernels_amd64.go in a package beside this one.
func generate(pkg string, includes []string, kernels ...func()) {
	asm = build.NewContext()
	asm.ConstraintExpr("!purego")
	declareMasks()
	for _, emit := range kernels {
		emit()
	}
	file, err := asm.Result()
	check(err)
	file.Includes = append(file.Includes, includes...)
	check(pass.Compile.Execute(file))
	for extension, newPrinter := range map[string]printer.Builder{".s": printer.NewGoAsm, ".go": printer.NewStubs} {
		text, err := newPrinter(printer.Config{Name: "exec/cpu/internal/gen", Pkg: pkg}).Print(file)
		check(err)
		check(os.WriteFile(filepath.Join("..", pkg, "kernels_amd64"+extension), text, 0o644))
	}
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

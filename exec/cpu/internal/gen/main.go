// Command gen writes the assembly kernels of packages gemm and vector. It is a module
// of its own so that avo is no dependency of the program.
//
// In every kernel, strides count elements, and no memory outside the stated
// shapes is read or written.
package main

import (
	"flag"
	"log"

	"github.com/mmcloughlin/avo/build"
)

func main() {
	kernels := flag.String("kernels", "", "gemm or vector")
	flag.Parse()
	build.ConstraintExpr("!purego")
	masks := maskTable()
	switch *kernels {
	case "gemm":
		tile(masks)
		column()
		wideTile()
		row()
		dots(masks)
		scatter()
		transpose()
	case "vector":
		arithmetic(masks)
		functions(masks)
		flags()
		reductions()
	default:
		log.Fatalf("there are no kernels named %q", *kernels)
	}
	build.Generate()
}

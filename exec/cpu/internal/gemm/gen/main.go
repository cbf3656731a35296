// Command gen writes the AVX2 kernels of package gemm. It is a module of its own
// so that avo is no dependency of the program.
//
// In every kernel, strides count elements, and no memory outside the stated
// shapes is read or written.
package main

import "github.com/mmcloughlin/avo/build"

func main() {
	build.ConstraintExpr("!purego")
	masks := maskTable()
	tile(masks)
	dots(masks)
	scatter()
	transpose()
	build.Generate()
}

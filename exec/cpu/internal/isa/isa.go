// Package isa says which vector instructions the assembly kernels may use. Only amd64 has
// such kernels, and the purego build tag leaves them out.
package isa

//go:generate go run -C ../gen .

var (
	// SIMD is set if the assembly kernels can run.
	SIMD bool
	// Wide is set if the kernels with wider vectors can run too. Each gives the same bits as the one that it replaces.
	Wide bool
	// Name is that of the widest instruction set in use, or empty if there is none.
	Name string
)

// WithoutWide lets a test call do as on a processor with no wide vectors. No kernel may be running meanwhile but do's own.
func WithoutWide(do func()) {
	defer func(was bool) { Wide = was }(Wide)
	Wide = false
	do()
}

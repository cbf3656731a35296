//go:build !cuda

package driver

// Built says whether the program has the driver.
const Built = false

var errAbsent = unavailable("this program was built without it", "Build one that has it with `make cuda`.")

// GPUs fails, since this build cannot reach any.
func GPUs() ([]GPU, error) { return nil, errAbsent }

// Open fails, since this build has no driver.
func Open(GPU, bool) (Context, Compiler, error) { return nil, nil, errAbsent }

//go:build !linux

package memory

func addressSpaceLimit() (int64, bool) { return 0, false }

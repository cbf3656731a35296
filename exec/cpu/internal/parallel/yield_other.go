//go:build !linux

package parallel

func yield() {}

package parallel

import "syscall"

// yield lets the system run another thread on this core, if one is waiting.
func yield() { _, _, _ = syscall.RawSyscall(syscall.SYS_SCHED_YIELD, 0, 0, 0) }

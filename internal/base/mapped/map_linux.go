//go:build amd64 || arm64

package mapped

import (
	"os"
	"sync"
	"sync/atomic"
	"syscall"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/gradwire/gradwire/internal/base/memory"
)

// What the handler reads: the newest region, and the handler that gets every signal which is not about one.
var (
	regions     atomic.Pointer[region]
	nextHandler uintptr //nolint:unused // the assembly reads it
)

// For the handler's assembly, which makes the same call as blank.
const (
	sysMmap    = unix.SYS_MMAP
	blankProt  = unix.PROT_READ
	blankFlags = unix.MAP_FIXED | unix.MAP_PRIVATE | unix.MAP_ANONYMOUS
)

// onBusError is in assembly because the kernel calls it, on any thread. Go's own way to
// survive a fault, debug.SetPanicOnFault, holds for one goroutine only, and not in a GPU's driver.
func onBusError() //nolint:unused // handlerAddress refers to it

func handlerAddress() uintptr

// installHandler keeps the flags, the mask and the way back that the Go runtime chose.
var installHandler = sync.OnceValue(func() error {
	type action struct{ handler, flags, restorer, mask uintptr }
	sigaction := func(set, get *action) error {
		const maskSize = 8
		_, _, errno := unix.RawSyscall6(unix.SYS_RT_SIGACTION, uintptr(unix.SIGBUS),
			uintptr(unsafe.Pointer(set)), uintptr(unsafe.Pointer(get)), maskSize, 0, 0)
		if errno != 0 {
			return errno
		}
		return nil
	}
	var a action
	if err := sigaction(nil, &a); err != nil {
		return err
	}
	nextHandler, a.handler = a.handler, handlerAddress()
	return sigaction(&a, nil)
})

func mapFile(file *os.File, size int64) ([]byte, *region, error) {
	if err := installHandler(); err != nil {
		return nil, nil, err
	}
	data, err := unix.Mmap(int(file.Fd()), 0, int(size), unix.PROT_READ, unix.MAP_SHARED)
	if err != nil {
		return nil, nil, err
	}
	// Under `ulimit -v` a mapping may leave the heap no room to grow.
	const heapStep = 64 << 20
	if err := memory.Check(heapStep); err != nil {
		_ = unix.Munmap(data)
		return nil, nil, err
	}
	r := &region{start: address(data), length: uintptr(size), next: regions.Load()}
	regions.Store(r)
	return data, r, nil
}

// blank lets go of the file, and leaves zeros that take no memory. The addresses are never used again, so a stray reader cannot crash.
func blank(data []byte) {
	_, _ = unix.MmapPtr(-1, 0, unsafe.Pointer(&data[0]), uintptr(len(data)), blankProt, blankFlags) // at worst the file stays mapped
}

func evict(pages []byte) { _ = unix.Madvise(pages, unix.MADV_DONTNEED) } // it is only advice

// wasBackdated reports a file that was written and then given its old time back. The time of its last change of status
// shows that, and cannot be set. But it also moves when the file is linked, deleted, moved or given other permissions.
func wasBackdated(path string, before, now os.FileInfo) bool {
	a, b := before.Sys().(*syscall.Stat_t), now.Sys().(*syscall.Stat_t)
	if a.Ctim == b.Ctim || a.Nlink != b.Nlink || a.Mode != b.Mode || a.Uid != b.Uid || a.Gid != b.Gid {
		return false
	}
	there, err := os.Stat(path)
	return err == nil && os.SameFile(there, now)
}

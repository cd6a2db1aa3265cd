package kernel

import (
	"unsafe"

	"golang.org/x/sys/unix"
)

// preferHugePages spares a large array most of its address translations. Many systems give such pages only when asked.
func preferHugePages(data []float32) {
	const hugePage = 2 << 20
	if 4*len(data) >= 2*hugePage { // the runtime starts an array of this size on a page, as the call requires
		_ = unix.Madvise(unsafe.Slice((*byte)(unsafe.Pointer(&data[0])), 4*len(data)), unix.MADV_HUGEPAGE) // only a hint
	}
}

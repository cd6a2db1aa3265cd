package flat

import "golang.org/x/sys/unix"

// preferHugePages is only advice, so it does not matter if the system refuses.
func preferHugePages(b []byte) { _ = unix.Madvise(b, unix.MADV_HUGEPAGE) }

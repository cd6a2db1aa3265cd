//go:build unix

package main

import (
	"runtime"
	"syscall"
	"time"
)

// usage returns the peak resident bytes and the processor time of this process, or of its ended children.
func usage(children bool) (peak int64, processor time.Duration) {
	who, unit := syscall.RUSAGE_SELF, int64(1024)
	if children {
		who = syscall.RUSAGE_CHILDREN
	}
	if runtime.GOOS == "darwin" {
		unit = 1
	}
	var u syscall.Rusage
	_ = syscall.Getrusage(who, &u) // it fails only on bad arguments
	return u.Maxrss * unit, time.Duration(u.Utime.Nano() + u.Stime.Nano())
}

// Package flat holds arrays and string tables whose bytes in memory are their bytes on disk,
// so that a mapped file is usable without decoding. The byte order is little-endian.
package flat

import "unsafe"

// Number is an element type that can be stored as it lies in memory.
type Number interface {
	byte | int32 | uint32 | uint64 | float32
}

// Bytes returns the memory of s without copying it.
func Bytes[T Number](s []T) []byte {
	var zero T
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(s))), len(s)*int(unsafe.Sizeof(zero)))
}

// View returns b as numbers without copying it. b must be aligned for T.
func View[T Number](b []byte) []T {
	var zero T
	n := len(b) / int(unsafe.Sizeof(zero))
	if n == 0 {
		return nil
	}
	return unsafe.Slice((*T)(unsafe.Pointer(unsafe.SliceData(b))), n)
}

// String returns b as a string without copying it. b must not change while the string is in use.
func String(b []byte) string { return unsafe.String(unsafe.SliceData(b), len(b)) }

// Sections are named arrays: what a structure stores of itself.
type Sections map[string][]byte

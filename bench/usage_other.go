//go:build !unix

package main

import "time"

// usage is not measured here.
func usage(bool) (peak int64, processor time.Duration) { return 0, 0 }

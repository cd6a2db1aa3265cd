package main

import (
	"runtime/debug"
	"strings"
	"testing"
)

// A test binary holds all that its program does.
func TestTheClusterLibrariesAreNotLinked(t *testing.T) {
	info, ok := debug.ReadBuildInfo()
	if !ok || len(info.Deps) == 0 {
		t.Fatal("the binary does not list its modules")
	}
	for _, module := range info.Deps {
		for _, heavy := range []string{"go.temporal.io/", "gocloud.dev", "github.com/aws/", "google.golang.org/grpc"} {
			if strings.HasPrefix(module.Path, heavy) {
				t.Errorf("hoptrail links %s, which is for hoptrail-cluster alone", module.Path)
			}
		}
	}
}

// Package testenv finds the public data sets that some tests read and the repository does not hold.
package testenv

import (
	"os"
	"path/filepath"
	"testing"
)

// Data returns a path below $HOPTRAIL_TEST_DATA, and skips the test when that is not set.
func Data(t testing.TB, path ...string) string {
	t.Helper()
	root := os.Getenv("HOPTRAIL_TEST_DATA")
	if root == "" {
		t.Skip("needs the public data sets: set HOPTRAIL_TEST_DATA to their folder")
	}
	return filepath.Join(append([]string{root}, path...)...)
}

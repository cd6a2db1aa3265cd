//go:build linux || darwin

package main

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/hoptrail/hoptrail/internal/store"
	"github.com/hoptrail/hoptrail/internal/synth"
)

// TestCrashChild is the process that the tests below kill or starve of disk.
func TestCrashChild(t *testing.T) {
	line := os.Getenv("HOPTRAIL_CHILD")
	if line == "" {
		t.Skip("runs as a child of other tests")
	}
	if room, err := strconv.ParseUint(os.Getenv("HOPTRAIL_CHILD_ROOM"), 10, 64); err == nil {
		if err := syscall.Setrlimit(syscall.RLIMIT_FSIZE, &syscall.Rlimit{Cur: room, Max: room}); err != nil {
			t.Fatal(err)
		}
	}
	syscall.Exit(program.Run(t.Context(), strings.Split(line, "\n"), os.Stdin, os.Stdout, os.Stderr))
}

// crashCase is a command with the bytes of a file that it replaces, before and after.
type crashCase struct {
	*testing.T
	dir, path     string
	args          []string
	before, after []byte
	took          time.Duration
}

func newCrashCase(t *testing.T, command string) *crashCase {
	c := &crashCase{T: t, dir: t.TempDir()}
	facts := filepath.Join(t.TempDir(), "facts.tsv")
	for _, size := range []int{20000, 5000} { // the first is imported, and the command gets the second, a part of it
		c.check(store.WriteFile(facts, 0o600, synth.Graph{Entities: 2000, Facts: size, Relations: 20}.WriteTSV))
		if size == 20000 {
			runOn(t, c.dir, "a\tr\tb\n", "import", facts, "-")
		}
	}
	if command == "import" {
		runOn(t, c.dir, "", "remove", facts)
	}
	c.path, c.args = filepath.Join(c.dir, store.GraphFile), []string{command, facts, "--kb", c.dir}
	c.measure()
	return c
}

// measure runs the command undisturbed.
func (c *crashCase) measure() {
	c.before = c.read()
	start := time.Now()
	c.check(c.child().Run())
	if c.took, c.after = time.Since(start), c.read(); bytes.Equal(c.before, c.after) {
		c.Fatal("the command changes nothing")
	}
}

func (c *crashCase) check(err error) {
	c.Helper()
	if err != nil {
		c.Fatal(err)
	}
}

func (c *crashCase) read() []byte {
	data, err := os.ReadFile(c.path)
	c.check(err)
	return data
}

// child puts the old file back, and returns the command.
func (c *crashCase) child(env ...string) *exec.Cmd {
	c.check(os.WriteFile(c.path, c.before, 0o600))
	cmd := exec.Command(os.Args[0], "-test.run=^TestCrashChild$")
	cmd.Env = append(append(os.Environ(), env...), "HOPTRAIL_CHILD="+strings.Join(c.args, "\n"))
	return cmd
}

// recovers checks that the command works again, so that no lock is stuck, and that it clears up.
func (c *crashCase) recovers() {
	c.check(c.child().Run())
	if left, _ := filepath.Glob(filepath.Join(c.dir, "*partial*")); !bytes.Equal(c.read(), c.after) || left != nil {
		c.Errorf("the next run gave another graph, or left %v", left)
	}
}

// killRepeatedly kills the command at evenly spaced moments, and then as it writes.
func (c *crashCase) killRepeatedly(moments int) {
	for moment := range moments + moments/4 {
		child := c.child()
		c.check(child.Start())
		if moment < moments {
			time.Sleep(c.took * time.Duration(moment) / time.Duration(moments))
		} else {
			c.awaitWriting()
		}
		_ = child.Process.Kill()
		_ = child.Wait()
		if now := c.read(); !bytes.Equal(now, c.before) && !bytes.Equal(now, c.after) {
			c.Fatalf("%s, killed at moment %d, left a third state", c.args[0], moment)
		}
	}
}

func TestKillLeavesTheOldGraphOrTheNew(t *testing.T) {
	for _, command := range []string{"import", "remove"} {
		c := newCrashCase(t, command)
		c.killRepeatedly(24)
		c.recovers()
	}
}

// awaitWriting returns once a new partial file is there, or the command has had ample time to finish.
func (c *crashCase) awaitWriting() {
	start := time.Now()
	for time.Since(start) < 2*c.took {
		partial, _ := filepath.Glob(filepath.Join(c.dir, "*partial*"))
		for _, path := range partial {
			if info, err := os.Stat(path); err == nil && info.ModTime().After(start) {
				return
			}
		}
	}
}

func TestFullDiskLeavesTheOldGraph(t *testing.T) {
	for _, command := range []string{"import", "remove"} {
		c := newCrashCase(t, command)
		for _, room := range []int{0, 1, 4096, 1 << 16, len(c.after) / 2, len(c.after) - 9, len(c.after) - 1} {
			said, err := c.child("HOPTRAIL_CHILD_ROOM=" + strconv.Itoa(room)).CombinedOutput()
			if err == nil || !bytes.Contains(said, []byte("so it is unchanged")) || !bytes.Equal(c.read(), c.before) {
				t.Errorf("%s with room for %d bytes: %v: %s", command, room, err, said)
			}
		}
		c.recovers()
	}
}

func TestKillOrFullDiskWhileTrainingLeavesAWholeModel(t *testing.T) {
	c := &crashCase{T: t, dir: t.TempDir()}
	c.check(os.CopyFS(c.dir, os.DirFS("../../testdata/v1.kb")))
	c.path, c.args = filepath.Join(c.dir, "link.safetensors"), []string{"train", "link", "--steps", "2", "--kb", c.dir}
	c.measure()
	c.killRepeatedly(8)
	said, err := c.child("HOPTRAIL_CHILD_ROOM=4096").CombinedOutput()
	if err == nil || !bytes.Equal(c.read(), c.before) {
		t.Errorf("with a full disk: %v: %s", err, said)
	}
}

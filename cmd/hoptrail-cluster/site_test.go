//go:build linux || darwin

package main

import (
	"encoding/json"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/spf13/cobra"

	"github.com/hoptrail/hoptrail/internal/cli"
)

// site is a queue, a bucket and a knowledge base of one test's own.
type site struct {
	*testing.T
	env        []string
	bucket, kb string
}

func newSite(t *testing.T, address string) *site {
	s := &site{T: t, bucket: t.TempDir(), kb: t.TempDir()}
	check(t, os.CopyFS(s.kb, os.DirFS("../../testdata/v1.kb")))
	s.env = append(plainEnv(t), asProgram+"=v1.0.0", "TEMPORAL_ADDRESS="+address, "HOPTRAIL_BUCKET="+s.bucket, "HOPTRAIL_QUEUE="+t.Name(), "HOPTRAIL_KB="+s.kb)
	return s
}

// with returns the site with some variables changed.
func (s *site) with(env ...string) *site {
	return &site{s.T, slices.Concat(s.env, env), s.bucket, s.kb}
}

func (s *site) start(stdin string, args ...string) *process {
	s.Helper()
	self, err := os.Executable()
	check(s.T, err)
	return startProcess(s.T, s.env, stdin, append([]string{self}, args...)...)
}

// finish waits for a command that must end with status and say want, and returns its standard output.
func (s *site) finish(p *process, status int, want string) string {
	s.Helper()
	select {
	case <-p.ended:
	case <-time.After(longest):
		s.Fatalf("%q does not end", p.Args[1:])
	}
	said := p.stdout.String() + p.stderr.String()
	if got := p.ProcessState.ExitCode(); got != status || !strings.Contains(said, want) || strings.Contains(said, secretKey) {
		s.Fatalf("%q ended with %d, want %d and %q:\n%.2000s", p.Args[1:], got, status, want, said)
	}
	return p.stdout.String()
}

func (s *site) expect(status int, want, stdin string, args ...string) string {
	s.Helper()
	return s.finish(s.start(stdin, args...), status, want)
}

// worker returns once Temporal has seen it.
func (s *site) worker() *process {
	s.Helper()
	p := s.start("", "worker", "--threads", "1")
	name := regexp.MustCompile(`Worker (\S+),`)
	eventually(s.T, "a worker", func() bool {
		p.mustRun(s.T)
		found := name.FindStringSubmatch(p.stderr.String())
		return found != nil && strings.Contains(s.expect(0, "", "", "status"), found[1])
	})
	return p
}

func (s *site) status(args ...string) (o overview) {
	s.Helper()
	check(s.T, json.Unmarshal([]byte(s.expect(0, "", "", append([]string{"status", "--json"}, args...)...)), &o))
	return o
}

// jobOf waits until a client has started its job.
func (s *site) jobOf(client *process) (id string) {
	s.Helper()
	eventually(s.T, "a job", func() bool {
		client.mustRun(s.T)
		_, id, _ = strings.Cut(client.stderr.String(), "Started job ")
		id, _, _ = strings.Cut(id, ".")
		return id != ""
	})
	return id
}

// files lists those in the folder bucket whose names match.
func (s *site) files(pattern string) []string {
	found, err := filepath.Glob(filepath.Join(s.bucket, pattern))
	check(s.T, err)
	return found
}

func (s *site) expectEmptyBucket() {
	s.Helper()
	if left := s.files("hoptrail.*"); left != nil {
		s.Errorf("the bucket still has %q", left)
	}
}

func (s *site) write(name, text string) string {
	path := filepath.Join(s.TempDir(), name)
	check(s.T, os.WriteFile(path, []byte(text), 0o600))
	return path
}

// oneMachine has the commands as hoptrail has them.
var oneMachine cli.Program = func(a *cli.App) *cobra.Command {
	root, train, eval := a.NewRoot("hoptrail", ""), &cobra.Command{Use: "train"}, &cobra.Command{Use: "eval"}
	train.AddCommand(cli.NewTrainLink(a, a.Here()))
	eval.AddCommand(cli.NewEvalLink(a, a.Here()), cli.NewEvalQA(a, a.Here()))
	root.AddCommand(train, eval, cli.NewPredict(a, a.Here()), cli.NewAsk(a, a.Here()))
	return root
}

func (s *site) alone(stdin string, args ...string) string {
	s.Helper()
	var stdout, stderr strings.Builder
	if status := oneMachine.Run(s.Context(), append([]string{"--kb", s.kb}, args...), strings.NewReader(stdin), &stdout, &stderr); status != 0 {
		s.Fatalf("one machine ended %q with %d: %s", args, status, stderr.String())
	}
	return stdout.String()
}

func (s *site) expectSame(got, want string) {
	s.Helper()
	if got == want {
		return
	}
	gotLines, wantLines, i := strings.Split(got+"\n(end)", "\n"), strings.Split(want+"\n(end)", "\n"), 0
	for gotLines[i] == wantLines[i] {
		i++
	}
	s.Errorf("line %d is\n%s\nand one machine has\n%s", i+1, gotLines[i], wantLines[i])
}

// expectAsAlone runs a command both ways.
func (s *site) expectAsAlone(stdin string, args ...string) string {
	s.Helper()
	want := s.alone(stdin, args...)
	s.expectSame(s.expect(0, "", stdin, append(args, "--shard", "7")...), want)
	return want
}

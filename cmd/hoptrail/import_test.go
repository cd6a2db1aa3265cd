package main

import (
	"encoding/json"
	"path/filepath"
	"strings"
	"testing"

	"github.com/hoptrail/hoptrail"
)

// runOn runs a command line on the knowledge base in dir.
func runOn(t *testing.T, dir, stdin string, args ...string) (status int, stdout, stderr string) {
	var out, notes strings.Builder
	status = program.Run(t.Context(), append(args, "--kb", dir), strings.NewReader(stdin), &out, &notes)
	return status, out.String(), notes.String()
}

func TestDataCommands(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "kb")
	for _, step := range []struct {
		line, stdin string
		status      int
		want        string
	}{
		{"stats", "", 1, "create one with `hoptrail import FILE`"},
		{"remove -", "a\tr\tb\n", 1, "no knowledge base"},
		{"import", "", 2, "name a file"},
		{"import - --dates ymd", "", 2, "dmy mdy"},
		{"import - --encoding klingon", "", 2, "unknown encoding"},
		{"imports", "", 2, "Did you mean"},
		{"faces", "", 2, "needs one of"},
		{"stats --colour", "", 2, "unknown flag"},
		{"export --format xml", "", 2, "must be tsv"},
		{"fetch nothing", "", 2, "lists the names"},
		{"fetch", "", 0, "fb15k-237"},
		{"--version", "", 0, "hoptrail version"},
		{"import missing.tsv", "", 1, "missing.tsv: "},
		{"import -", "a\tr\tb\nc\td\n", 1, "standard input:2: the row has no tail"},
		{"import - --skip-bad", "a\tr\tb\nc\td\nb\tr\t\x1b[2J\n", 0, `\x1b[2J` + "\nSkipped 1 bad row.\nAdded 2 new facts."},
		{"import --labels -", "a\tAda\n", 0, "1 name"},
		{"remove -", "b\tr\t\x1b[2J\n", 0, "Removed 1 fact."},
		{"export", "", 0, "a\tr\tb\n"},
		{"export --format labels", "", 0, "a\tAda\n"},
		{"export --json", "", 0, `{"head":"a","relation":"r","tail":"b"}`},
		{"stats", "", 0, "0 (exact"},
	} {
		status, stdout, stderr := runOn(t, dir, step.stdin, strings.Fields(step.line)...)
		if said := map[bool]string{true: stdout, false: stderr}[step.status == 0]; status != step.status || !strings.Contains(said, step.want) {
			t.Errorf("%s: status %d, want %d with %q\n%s%s", step.line, status, step.status, step.want, stdout, stderr)
		}
	}
	var stats hoptrail.Stats
	if _, stdout, _ := runOn(t, dir, "", "stats", "--json"); json.Unmarshal([]byte(stdout), &stats) != nil || stats.Entities != 2 || stats.Facts != 1 {
		t.Errorf("stats --json: %s", stdout)
	}
}

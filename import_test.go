package hoptrail

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/hoptrail/hoptrail/internal/store"
)

func fromText(content string) (paths []string, options ImportOptions) {
	options.Stdin = strings.NewReader(content)
	return []string{"-"}, options
}

func importText(t testing.TB, dir, content string) (*Change, error) {
	paths, options := fromText(content)
	return Import(t.Context(), dir, paths, options)
}

func exportOf(t testing.TB, dir string, as ExportFormat) string {
	t.Helper()
	kb, err := Open(dir)
	if err != nil {
		t.Fatal(err)
	}
	defer kb.Close()
	var out strings.Builder
	if err := kb.Export(t.Context(), &out, as); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func TestImportExtendAndRemove(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "kb")
	if _, err := importText(t, dir, "a\tr\tb\nbroken\n"); err == nil {
		t.Fatal("a bad row was accepted")
	}
	if _, err := os.Stat(dir); err == nil {
		t.Error("a failed import created the folder")
	}
	if _, err := Open(dir); !errors.Is(err, ErrNoKB) {
		t.Errorf("opening nothing: %v", err)
	}
	if _, err := importText(t, dir, "a\tr\tb\nb\ts\tc\n"); err != nil {
		t.Fatal(err)
	}
	before, _ := Open(dir)
	change, err := importText(t, dir, "a\tr\tb\nC\tr\td\n")
	if err != nil || change.Added != 1 || change.Facts != 3 || len(change.Lookalikes) != 1 || before.Stats().Facts != 2 {
		t.Fatalf("extending: %+v, %v", change, err)
	}
	paths, options := fromText("b\ts\tc\nx\ty\tz\n")
	change, err = Remove(t.Context(), dir, paths, options)
	if err != nil || change.Removed != 1 || change.Absent != 1 || change.Entities != 4 || change.Relations != 1 {
		t.Fatalf("removing: %+v, %v", change, err)
	}
	after, _ := Open(dir)
	if got := exportOf(t, dir, ExportTSV); got != "a\tr\tb\nC\tr\td\n" || after.graph.ID(after.names().Named("D")[0]) != "d" {
		t.Errorf("left with %q", got)
	}
}

func TestImportDoesNotOverwriteADamagedGraph(t *testing.T) {
	dir := t.TempDir()
	path := filepath.Join(dir, store.GraphFile)
	if err := os.WriteFile(path, []byte("HOPTRAIL cut short"), 0o600); err != nil {
		t.Fatal(err)
	}
	_, err := importText(t, dir, "a\tr\tb\n")
	if left, _ := os.ReadFile(path); !errors.Is(err, ErrDamaged) || string(left) != "HOPTRAIL cut short" {
		t.Errorf("%v, leaving %q", err, left)
	}
}

func TestTooLargeAGraphIsRefusedEarly(t *testing.T) {
	path := filepath.Join(t.TempDir(), "facts.tsv")
	if err := os.WriteFile(path, []byte(strings.Repeat("some head entity\tsome relation\tsome tail entity\n", 500_000)), 0o600); err != nil {
		t.Fatal(err)
	}
	var share float64
	_, err := Import(t.Context(), t.TempDir(), []string{path}, ImportOptions{
		MaxMemory: 400_000 * bytesPerFact, Progress: func(done, total int64) { share = float64(done) / float64(total) },
	})
	if !errors.Is(err, ErrTooLarge) || share > 0.25 {
		t.Errorf("after %.0f%% of the file: %v", 100*share, err)
	}
}

func TestWritersLoseNothingAndReadersSeeWholeChanges(t *testing.T) {
	const writers = 8
	dir := filepath.Join(t.TempDir(), "kb")
	var group sync.WaitGroup
	for w := range writers {
		group.Go(func() {
			if _, err := importText(t, dir, fmt.Sprintf("a%d\tr\tb\nb\tr\tc%[1]d\n", w)); err != nil {
				t.Error(err)
			}
			for range 20 {
				if kb, err := Open(dir); err != nil || kb.graph.NumFacts()%2 != 0 {
					t.Errorf("a reader saw half a change: %v", err)
				}
			}
		})
	}
	group.Wait()
	if got := strings.Count(exportOf(t, dir, ExportTSV), "\n"); got != 2*writers {
		t.Errorf("%d facts are left of %d", got, 2*writers)
	}
}

func TestEntitiesCountTowardsTheMemoryOfAnImport(t *testing.T) {
	for entities, want := range map[int]error{100: nil, 1 << 30: ErrTooLarge} {
		var facts strings.Builder
		for i := range 200_000 {
			fmt.Fprintf(&facts, "a%d\tr\tb%d\n", i%entities, i%entities)
		}
		paths, options := fromText(facts.String())
		options.MaxMemory = 40e6
		if _, err := Import(t.Context(), t.TempDir(), paths, options); !errors.Is(err, want) {
			t.Errorf("with up to %d entities: %v", entities, err)
		}
	}
}

// Command bench times each feature of hoptrail through the library, the command line and HTTP, on
// generated graphs, with peak memory and the quality on what was planted. docs/scale.md describes it.
package main

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/hoptrail/hoptrail/internal/synth"
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	err := newCommand().ExecuteContext(ctx)
	if stop(); err != nil {
		os.Exit(1)
	}
}

// plan is what to measure.
type plan struct {
	workload
	facts                 []int
	shapes, features, via []string
	root                  string
	json                  bool
}

func newCommand() *cobra.Command {
	var p plan
	cmd := &cobra.Command{
		Use: "go run ./bench", Short: "Time each feature on generated graphs", Args: cobra.NoArgs, SilenceUsage: true,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if job := os.Getenv(jobVariable); job != "" {
				return work(cmd.Context(), job, cmd.OutOrStdout())
			}
			return p.run(cmd.Context(), cmd.OutOrStdout(), cmd.ErrOrStderr())
		},
	}
	flags := cmd.Flags()
	flags.IntSliceVar(&p.facts, "facts", []int{10_000, 1_000_000}, "the graphs' sizes; each has a tenth as many entities")
	flags.StringSliceVar(&p.shapes, "shapes", []string{string(synth.Skewed)}, fmt.Sprint("any of ", synth.Shapes))
	flags.Uint64Var(&p.Graph.Seed, "seed", 1, "the graphs' seed")
	flags.StringSliceVar(&p.features, "features", featureNames(), "what to time")
	flags.StringSliceVar(&p.via, "via", interfaces, "the interfaces to go through")
	flags.DurationVar(&p.Budget, "budget", 20*time.Second, "of each training")
	flags.StringVar(&p.root, "dir", "", "a `folder` in which to keep inputs and models for the next run (default: a temporary one)")
	flags.StringVar(&p.Binary, "hoptrail", "", "the `binary` to time (default: one built from this source)")
	flags.StringVar(&p.Photos, "photos", "", "a `folder` with a folder of photos for each person; without it faces are skipped")
	flags.StringVar(&p.Faces.Detector, "detector", "", "the face detector's `file` (default: the fetched one)")
	flags.StringVar(&p.Faces.Embedder, "embedder", "", "the face embedder's `file` (default: the fetched one)")
	flags.StringVar(&p.Profile, "profile", "", "a `file` for the CPU profile of the last feature through the library")
	flags.BoolVar(&p.json, "json", false, "print JSON in place of the table")
	return cmd
}

func (p plan) check() error {
	for _, err := range []error{among(p.shapes, synth.Shapes), among(p.features, featureNames()), among(p.via, interfaces)} {
		if err != nil {
			return err
		}
	}
	if least := factsPerEntity * synth.MinEntities; len(p.facts) == 0 || slices.Min(p.facts) < least {
		return fmt.Errorf("a graph needs at least %d facts", least)
	}
	return nil
}

func among[T ~string](chosen []string, known []T) error {
	for _, name := range chosen {
		if !slices.Contains(known, T(name)) {
			return fmt.Errorf("%q is none of %q", name, known)
		}
	}
	return nil
}

func (p plan) run(ctx context.Context, out, log io.Writer) error {
	if err := p.check(); err != nil {
		return err
	}
	scratch, err := os.MkdirTemp("", "hoptrail-bench")
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch)
	if p.Binary == "" {
		p.Binary = filepath.Join(scratch, "hoptrail.exe")
		build := exec.CommandContext(ctx, "go", "build", "-o", p.Binary, "github.com/hoptrail/hoptrail/cmd/hoptrail")
		build.Env, build.Stderr = append(os.Environ(), "CGO_ENABLED=0"), log
		if err := build.Run(); err != nil {
			return fmt.Errorf("building hoptrail: %w", err)
		}
	}
	var results []result
	for _, shape := range p.shapes {
		for _, facts := range p.facts {
			w := p.sized(cmp.Or(p.root, scratch), facts, synth.Shape(shape))
			measured, err := p.measure(ctx, w, log)
			if results = append(results, measured...); err != nil {
				return err
			}
		}
	}
	if p.json {
		return json.NewEncoder(out).Encode(results)
	}
	return writeTable(out, results)
}

// measure times the chosen features on one graph, and logs each result as it comes.
func (p plan) measure(ctx context.Context, w workload, log io.Writer) (results []result, err error) {
	for _, f := range features {
		if !slices.Contains(p.features, f.name) {
			continue
		}
		if f.needsPhotos && w.Photos == "" {
			fmt.Fprintf(log, "%s is skipped: it needs --photos, and the face models\n", f.name)
			continue
		}
		for _, via := range f.via {
			if !slices.Contains(p.via, via) {
				continue
			}
			r, err := job{w, f.name, via}.prepareAndRun(ctx, log)
			if err != nil {
				return nil, fmt.Errorf("%s, %s through %s: %w", w.title(), f.name, via, err)
			}
			fmt.Fprintf(log, "%s, %s through %s: %s\n", r.Graph, r.Feature, r.Via, r.cell())
			results = append(results, r)
		}
	}
	return results, nil
}

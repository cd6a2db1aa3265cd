package main

import (
	"cmp"
	"strings"

	"github.com/spf13/cobra"
)

func init() { register(newStats) }

func newStats(a *app) *cobra.Command {
	return &cobra.Command{
		Use:   "stats",
		Short: "Describe the knowledge base",
		Args:  cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			kb, err := a.Open()
			if err != nil {
				return err
			}
			s := kb.Stats()
			if a.JSON {
				return a.PrintJSON(s)
			}
			a.Printf("entities        %d\nrelations       %d\nfacts           %d", s.Entities, s.Relations, s.Facts)
			a.Printf("named ids       %d\nlargest degree  %d\nstored          %.1f MB", s.Named, s.MaxDegree, float64(s.Bytes)/1e6)
			if s.DeltaExact {
				a.Printf("Gromov δ        %g (exact; a tree has 0)", s.Delta)
			} else {
				a.Printf("Gromov δ        at least %g (a lower bound from a sample; a tree has 0)", s.Delta)
			}
			a.Printf("models          %s", cmp.Or(strings.Join(s.Models, ", "), "none yet: run `hoptrail train qa` or `hoptrail train link`"))
			a.Printf("\nCommonest relations")
			for _, r := range s.TopRelations {
				a.Printf("%10d  %s", r.Facts, r.Label)
			}
			return nil
		},
	}
}

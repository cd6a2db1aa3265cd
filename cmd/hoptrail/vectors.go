package main

import (
	"bufio"
	"cmp"
	"encoding/json"

	"github.com/spf13/cobra"

	"github.com/hoptrail/hoptrail/internal/format"
)

func init() { register(newVectors) }

func newVectors(a *app) *cobra.Command {
	return &cobra.Command{
		Use:   "vectors",
		Short: "Write the link model's entity vectors to standard output",
		Long: `Write the link model's entity vectors to standard output, for clustering, plots or a vector store.

A line has an id and its numbers, separated by tabs; with --json, a record with an id, a label and a vector.
Entities that were imported after training have none.`,
		Example: `  hoptrail vectors > vectors.tsv
  hoptrail vectors --json > vectors.jsonl`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			kb, err := a.Open()
			if err != nil {
				return err
			}
			vectors, err := kb.Vectors(cmd.Context())
			if err != nil {
				return err
			}
			out := bufio.NewWriterSize(a.Stdout, 1<<16)
			records := json.NewEncoder(out)
			for v := range vectors {
				if a.JSON {
					err = records.Encode(v)
				} else {
					_, err = out.Write(format.AppendVectorRow(out.AvailableBuffer(), v.ID, v.Values))
				}
				if err != nil {
					return err
				}
			}
			return cmp.Or(out.Flush(), cmd.Context().Err())
		},
	}
}

package hoptrail

import (
	"context"
	"fmt"
	"io"

	"github.com/hoptrail/hoptrail/internal/format"
)

// ExportFormat is a format that [KB.Export] writes.
type ExportFormat string

// The formats of an export. Importing one gives what it holds again.
const (
	// ExportTSV is the facts as head, relation and tail, with no header.
	ExportTSV ExportFormat = "tsv"
	// ExportJSONLines is the facts as records with a head, a relation and a tail.
	ExportJSONLines ExportFormat = "jsonl"
	// ExportLabels is the names as id, label and aliases.
	ExportLabels ExportFormat = "labels"
	// ExportNTriples is both facts and names.
	ExportNTriples ExportFormat = "nt"
)

// Export writes the graph to w.
func (kb *KB) Export(ctx context.Context, w io.Writer, as ExportFormat) error {
	w = cancellableWriter{ctx, w}
	switch as {
	case ExportTSV:
		return format.WriteTSV(w, kb.graph)
	case ExportJSONLines:
		return format.WriteJSONLines(w, kb.graph)
	case ExportLabels:
		return format.WriteLabels(w, kb.graph)
	case ExportNTriples:
		return format.WriteNTriples(w, kb.graph)
	}
	return fmt.Errorf("unknown export format %q: use tsv, nt, jsonl or labels", as)
}

type cancellableWriter struct {
	ctx context.Context
	io.Writer
}

func (w cancellableWriter) Write(p []byte) (int, error) {
	if err := w.ctx.Err(); err != nil {
		return 0, err
	}
	return w.Writer.Write(p)
}

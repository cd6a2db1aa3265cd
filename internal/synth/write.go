package synth

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"iter"

	"github.com/klauspost/compress/gzip"
	"github.com/parquet-go/parquet-go"
)

// Formats lists the file endings that [Graph.Write] knows.
var Formats = []string{"tsv", "tsv.gz", "csv", "jsonl", "parquet", "nt", "ttl"}

// Write writes the facts in one of the Formats. The names are the ids, but in RDF they are labels.
func (g Graph) Write(w io.Writer, format string) error {
	const site, label = "http://example.org/", "<http://www.w3.org/2000/01/rdf-schema#label>"
	switch format {
	case "tsv":
		return g.WriteTSV(w)
	case "tsv.gz":
		packed := gzip.NewWriter(w)
		return errors.Join(g.WriteTSV(packed), packed.Close())
	case "csv":
		return writeRows(w, g.All(), "head,relation,tail\n", "%s,%s,%s\n")
	case "jsonl":
		return writeRows(w, g.All(), "", `{"head":"%s","relation":"%s","tail":"%s"}`+"\n")
	case "parquet":
		return g.writeParquet(w)
	case "nt":
		return g.writeRDF(w, "", "<"+site+"Q%d> <"+site+"%s> <"+site+"Q%d> .\n", "<"+site+"Q%d> "+label+" \"%s\"@en .\n")
	case "ttl":
		return g.writeRDF(w, "@prefix : <"+site+"> .\n", ":Q%d :%s :Q%d .\n", ":Q%d "+label+" \"%s\"@en .\n")
	}
	return fmt.Errorf("the format is one of %q, not %q", Formats, format)
}

// WriteTSV writes the facts as tab-separated names.
func (g Graph) WriteTSV(w io.Writer) error { return WriteTSV(w, g.All()) }

// WriteTSV writes any facts as tab-separated names.
func WriteTSV(w io.Writer, facts iter.Seq[Fact]) error {
	return writeRows(w, facts, "", "%s\t%s\t%s\n")
}

func writeRows(w io.Writer, facts iter.Seq[Fact], header, row string) error {
	out := bufio.NewWriterSize(w, 1<<16)
	fmt.Fprint(out, header)
	for f := range facts {
		fmt.Fprintf(out, row, Name(f.Head), RelationName(f.Relation), Name(f.Tail))
	}
	return out.Flush()
}

func (g Graph) writeRDF(w io.Writer, header, fact, label string) error {
	out := bufio.NewWriterSize(w, 1<<16)
	fmt.Fprint(out, header)
	for f := range g.All() {
		fmt.Fprintf(out, fact, f.Head, RelationName(f.Relation), f.Tail)
	}
	for e := range g.Entities {
		fmt.Fprintf(out, label, e, Name(e))
	}
	return out.Flush()
}

func (g Graph) writeParquet(w io.Writer) error {
	type row struct {
		Head     string `parquet:"head"`
		Relation string `parquet:"relation,dict"`
		Tail     string `parquet:"tail"`
	}
	out := parquet.NewGenericWriter[row](w, parquet.MaxRowsPerRowGroup(1<<20), parquet.Compression(&parquet.Snappy))
	for f := range g.All() {
		if _, err := out.Write([]row{{Name(f.Head), RelationName(f.Relation), Name(f.Tail)}}); err != nil {
			return err
		}
	}
	return out.Close()
}

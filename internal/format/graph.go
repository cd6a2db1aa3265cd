package format

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// Sink receives what a graph file says. A graph.Builder is one.
type Sink interface {
	Add(head, relation, tail string)
	SetLabel(id, label string)
	OfferLabel(id, label string, rank int)
	AddAlias(id, alias string)
}

// The formats of a graph file.
const (
	Triples  = "triples" // rows of head, relation and tail
	Entities = "table"   // a header, and then one row an entity
	Labels   = "labels"  // rows of id, label and aliases
	JSON     = "json"
	Parquet  = "parquet"
	NTriples = "nt" // also N-Quads
	Turtle   = "ttl"
)

// Options say how to read graph files. The zero value suits every file that is not ambiguous.
type Options struct {
	Input
	// Format is one of the formats above, or "csv" or "tsv". By default the name and content tell.
	Format string
	// Separator parts the cells of a row.
	Separator string
	// Header is "yes" or "no": whether the first row names the columns.
	Header string
	// Head, Relation, Tail and ID choose columns, by name or by number from 1.
	Head, Relation, Tail, ID string
	// RelationName is the relation of every row of an edge list that has no column for it.
	RelationName string
	// References and Values name columns whose numbers are, and are not, the ids of entities.
	References, Values []string
	// EdgeProperties makes an entity of each edge that has properties, so that they can be facts.
	EdgeProperties bool
	// Dates is "dmy" or "mdy", and Decimal is "point" or "comma", for tables that do not show which they use.
	Dates, Decimal string
	// Languages lists the preferred languages of labels, best first. The default is English.
	Languages []string
	// Base is the IRI that Turtle's relative IRIs start from.
	Base string
	// SkipBad passes over rows that cannot be read, and counts them.
	SkipBad bool
}

// Validate reports an option that has none of its possible values.
func (o Options) Validate() error {
	for _, choice := range [][3]string{
		{"format", o.Format, "csv tsv triples table labels json jsonl parquet nt nq ttl"},
		{"header", o.Header, "yes no"}, {"dates", o.Dates, "dmy mdy"}, {"decimal", o.Decimal, "point comma"},
	} {
		if choice[1] != "" && !oneOf(choice[1], choice[2]) {
			return fmt.Errorf("--%s is %q, and must be one of: %s", choice[0], choice[1], choice[2])
		}
	}
	if o.Separator != "" && o.separator() == 0 {
		return fmt.Errorf("--separator is %q, and must be one ASCII character or \"tab\"", o.Separator)
	}
	_, err := (&source{}).text(o.Encoding)
	return err
}

func (o Options) separator() byte {
	switch {
	case o.Separator == "tab", o.Separator == `\t`, o.Separator == "" && o.Format == "tsv":
		return '\t'
	case len(o.Separator) == 1 && o.Separator[0] < 0x80 && o.Separator != `"`:
		return o.Separator[0]
	}
	return 0
}

// Triple is a fact as ids.
type Triple struct {
	Head     string `json:"head"`
	Relation string `json:"relation"`
	Tail     string `json:"tail"`
}

// Report says how a file was understood.
type Report struct {
	Path   string `json:"path"`
	Format string `json:"format"`
	// Columns says what became of each column of a table.
	Columns []string `json:"columns,omitempty"`
	// Facts and Names count what was read, repeats included.
	Facts    int      `json:"facts"`
	Names    int      `json:"names"`
	Examples []Triple `json:"examples,omitempty"`
	// Skipped counts bad rows; the first few are among the Notes.
	Skipped int      `json:"skipped"`
	Notes   []string `json:"notes,omitempty"`
}

// Reader reads graph files into a sink.
type Reader struct {
	Options
	Sink Sink
	// Observe, if set, is told from time to time how much of the current file has been read. Its error stops the reading.
	Observe func(bytes int64, facts, names int) error
	// numbered has the label and file of each row that a table numbers, to catch two tables that both count from 1.
	numbered map[string][2]string
}

// fileReader is the reading of one file.
type fileReader struct {
	*Reader
	*source
	ctx    context.Context
	report Report
	rows   int
}

// ReadFile reads one file, or standard input for the path "-". After an error the sink has part of it.
func (r *Reader) ReadFile(ctx context.Context, path string) (Report, error) {
	s, err := r.open(path)
	if err != nil {
		return Report{}, err
	}
	defer s.close()
	f := &fileReader{Reader: r, source: s, ctx: ctx, report: Report{Path: s.name}}
	err = f.read()
	return f.report, err
}

func (f *fileReader) read() error {
	if f.Format == Parquet || f.startsWith("PAR1\x15") || extension(f.name) == ".parquet" {
		return f.readParquet()
	}
	l, err := f.text(f.Encoding)
	if err != nil {
		return err
	}
	switch cmp.Or(f.Format, sniff(l)) {
	case NTriples, "nq":
		return f.readNTriples(l)
	case Turtle:
		return f.readTurtle(l)
	case JSON, "jsonl":
		return f.readJSON(l)
	case "xml":
		return f.fail(0, "XML is not read: convert RDF/XML to Turtle, or GraphML to node and edge files")
	case "tar":
		return f.fail(0, "this is a tar archive: unpack it, and import the files")
	case Triples, Entities, Labels:
		if isJSON(l) {
			return f.readJSON(l)
		}
	}
	return f.readSeparated(l)
}

var (
	nTriplesLine = regexp.MustCompile(`^\s*(<[^\s<>]*:[^\s<>]*>|_:\S+)\s*<[^\s<>]*:[^\s<>]*>\s*[<"_].*\.\s*(#.*)?$`)
	turtleLine   = regexp.MustCompile(`^\s*(@prefix\s|@base\s|(?i:prefix)\s+\S*:\s*<|(?i:base)\s+<|<[^\s<>]*> .*[.;,]\s*$)`)
	xmlLine      = regexp.MustCompile(`^\s*<(\?xml|rdf:RDF|graphml|!DOCTYPE|html)`)
	jsonStart    = regexp.MustCompile(`^\s*(\{\s*["}]|\[\s*(\{\s*["}]|\[|"|\]\s*$))`)
)

func isJSON(l *lines) bool { return jsonStart.MatchString(l.peek(sampleBytes)) }

// sniff names the format by the file's extension or first line. It returns "" for separated text.
func sniff(l *lines) string {
	switch extension(l.name) {
	case ".nt", ".nq", ".ntriples", ".nquads":
		return NTriples
	case ".ttl", ".turtle", ".n3":
		return Turtle
	case ".json", ".jsonl", ".ndjson":
		return JSON
	case ".tar", ".tgz":
		return "tar"
	}
	sample := slices.DeleteFunc(l.sampleLines(sampleRows), func(line string) bool { return line[0] == '#' })
	switch {
	case len(sample) == 0:
		return ""
	case isJSON(l):
		return JSON
	case xmlLine.MatchString(sample[0]):
		return "xml"
	case nTriplesLine.MatchString(sample[0]) && !slices.ContainsFunc(sample, func(line string) bool { return strings.HasSuffix(line, ";") }):
		return NTriples
	case turtleLine.MatchString(sample[0]):
		return Turtle
	}
	return ""
}

func skippable(err error) bool {
	fault, ok := errors.AsType[*Error](err)
	return ok && fault.skippable
}

// eachRow calls step until it returns io.EOF, or an error that may not be skipped.
func (f *fileReader) eachRow(step func() error) error {
	for ; ; f.rows++ {
		if f.rows%4096 == 0 {
			if err := f.checkpoint(); err != nil {
				return err
			}
		}
		switch err := step(); {
		case err == nil:
		case errors.Is(err, io.EOF):
			return nil
		case f.SkipBad && skippable(err):
			if f.report.Skipped++; f.report.Skipped <= maxExamples {
				f.notef("skipped %v", err)
			}
		default:
			return err
		}
	}
}

func (f *fileReader) checkpoint() error {
	if err := f.ctx.Err(); err != nil || f.Observe == nil {
		return err
	}
	return f.Observe(f.raw.n, f.report.Facts, f.report.Names)
}

const maxExamples = 3

func (f *fileReader) notef(format string, args ...any) {
	f.report.Notes = append(f.report.Notes, fmt.Sprintf(format, args...))
}

func (f *fileReader) fact(head, relation, tail string) {
	if f.report.Facts++; f.report.Facts <= maxExamples {
		f.report.Examples = append(f.report.Examples, Triple{head, relation, tail})
	}
	f.Sink.Add(head, relation, tail)
}

func (f *fileReader) label(id, label string, rank int) {
	if label != "" {
		f.report.Names++
		f.Sink.OfferLabel(id, label, rank)
	}
}

func (f *fileReader) alias(id, alias string) {
	if alias != "" {
		f.report.Names++
		f.Sink.AddAlias(id, alias)
	}
}

// ReadTriples passes each fact of a graph file to visit, and stops at visit's first error. Names are passed over.
func ReadTriples(ctx context.Context, path string, options Options, visit func(Triple) error) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	sink := &tripleSink{visit: visit, stop: cancel}
	_, err := (&Reader{Options: options, Sink: sink}).ReadFile(ctx, path)
	return cmp.Or(sink.err, err)
}

type tripleSink struct {
	visit func(Triple) error
	stop  func()
	err   error
}

func (s *tripleSink) Add(head, relation, tail string) {
	if s.err == nil {
		if s.err = s.visit(Triple{head, relation, tail}); s.err != nil {
			s.stop()
		}
	}
}

func (*tripleSink) SetLabel(_, _ string)          {}
func (*tripleSink) OfferLabel(_, _ string, _ int) {}
func (*tripleSink) AddAlias(_, _ string)          {}

const graphExtensions = ".txt .tsv .tab .csv .psv .json .jsonl .ndjson .parquet .nt .nq .ntriples .nquads .ttl .turtle .n3"

// Expand replaces each folder among paths by the graph files in it and below it, in order of
// name. It also returns the files that it passed over, other than hidden ones.
func Expand(paths []string) (files, ignored []string, err error) {
	for _, root := range paths {
		if info, err := os.Stat(root); err != nil || !info.IsDir() {
			files = append(files, root) // reading it reports any fault
			continue
		}
		before := len(files)
		err := fs.WalkDir(os.DirFS(root), ".", func(inner string, entry fs.DirEntry, err error) error {
			path := filepath.Join(root, inner)
			stem, _, _ := strings.Cut(strings.ToLower(filepath.Base(path)), ".")
			switch hidden := inner != "." && (stem == "" || stem == "__macosx"); {
			case err != nil:
				return &Error{Path: path, Err: err}
			case hidden && entry.IsDir():
				return fs.SkipDir
			case hidden || entry.IsDir():
			case oneOf(extension(path), graphExtensions) && !oneOf(stem, "readme license licence copying notice"):
				files = append(files, path)
			default:
				ignored = append(ignored, path)
			}
			return nil
		})
		if err != nil {
			return nil, nil, err
		}
		if len(files) == before {
			return nil, nil, &Error{Path: root, Err: fmt.Errorf("the folder has no graph file (%s)", graphExtensions)}
		}
	}
	return files, ignored, nil
}

package format

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
	"github.com/parquet-go/parquet-go"
	"golang.org/x/text/encoding/unicode"

	"github.com/hoptrail/hoptrail/internal/graph"
)

func readInto(b *graph.Builder, content string, options Options) (Report, error) {
	options.Stdin = strings.NewReader(content)
	return (&Reader{Options: options, Sink: b}).ReadFile(context.Background(), Stdin)
}

var typed = regexp.MustCompile(`\^\^<http://www.w3.org/2001/XMLSchema#(\w+)>`)

// contents lists a graph's facts as head>relation>tail and its names as id=label[aliases], sorted.
func contents(g *graph.Graph) string {
	var lines []string
	for f := range g.Facts() {
		lines = append(lines, g.ID(f.Head)+">"+g.RelationID(f.Relation)+">"+g.ID(f.Tail))
	}
	for names := range g.GivenNames() {
		lines = append(lines, strings.TrimSuffix(fmt.Sprint(names.ID, "=", names.Label, names.Aliases), "[]"))
	}
	slices.Sort(lines)
	return typed.ReplaceAllString(strings.Join(lines, "; "), "^$1")
}

func checkReads(t *testing.T, content string, options Options, want string) {
	t.Helper()
	b := graph.NewBuilder()
	_, err := readInto(b, content, options)
	if got := contents(b.Build()); err != nil || got != want {
		t.Errorf("%.200q\n got %s, %v\nwant %s", content, got, err, want)
	}
}

func gzipped(s string) string {
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	_, _ = w.Write([]byte(s))
	_ = w.Close()
	return packed.String()
}

func parquetOf[T any](rows ...T) string {
	var file bytes.Buffer
	if err := parquet.Write(&file, rows); err != nil {
		panic(err)
	}
	return file.String()
}

type parquetTriple struct{ Object, Subject, Predicate string }

const cleanTSV = "Ada\tfather\tByron\nByron\tborn in\tZürich, CH\n"

func sameGraphFiles() []string {
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(cleanTSV)
	encoder, _ := zstd.NewWriter(nil)
	return []string{
		cleanTSV, cleanTSV + cleanTSV, "\ufeff" + cleanTSV, utf16, gzipped(utf16), string(encoder.EncodeAll([]byte(cleanTSV), nil)),
		strings.ReplaceAll(cleanTSV, "\n", "\r\n"), strings.ReplaceAll(cleanTSV, "\n", "\r"), strings.ReplaceAll(cleanTSV, "\n", "\t\t\n\t\n"),
		strings.ReplaceAll(cleanTSV, "\t", "|"), strings.ReplaceAll(cleanTSV, "\t", " ; "), strings.ReplaceAll(cleanTSV, "\t", ","),
		"My family\n\n" + cleanTSV, "# made by me, today, here\n" + cleanTSV, "# head\trelation\ttail\n" + cleanTSV, "person\trelation\tother\n" + cleanTSV,
		"Ada\tfather\tByron\nByron\tborn in\t\"Zürich, CH\"", "\"Ada\"\t\"father\"\t\"Byron\"\n\"Byron\"\t\"born in\"\t\"Zürich, CH\"\n",
		"Family;;\nas of today;2024;\n;;\nSUBJECT;Predicate;Object\nAda;father;Byron\nSUBJECT;Predicate;Object\nByron;born in;Zürich, CH\n",
		"sep=,\n,Target,weight,Source,Type\n0,Byron,1,Ada,father\n1, \"Zürich, CH\",2,Byron,born in\n",
		`{"s":"Ada","p":"father","o":"Byron"}` + "\n\n" + `{"o":"Zürich, CH","p":"born in","s":"Byron","note":1}`,
		`["Ada","father","Byron"]` + "\n" + `["Byron","born in","Zürich, CH"]`,
		"[\n {\"head\": \"Ada\", \"relation\": \"father\",\n  \"tail\": \"Byron\"},\n {\"head\": \"Byron\", \"relation\": \"born in\", \"tail\": [\"Zürich, CH\"]}\n]\n",
		parquetOf(parquetTriple{"Byron", "Ada", "father"}, parquetTriple{"Zürich, CH", "Byron", "born in"}),
	}
}

func TestOneGraphSavedInManyWays(t *testing.T) {
	const want = "Ada>father>Byron; Byron>born in>Zürich, CH"
	for _, content := range sameGraphFiles() {
		checkReads(t, content, Options{}, want)
	}
	checkReads(t, strings.ReplaceAll(cleanTSV, "ü", "\xfc"), Options{Input: Input{Encoding: "windows-1252"}}, want)
	checkReads(t, "x,y,z,w\nfather,1,Byron,Ada\nborn in,2,\"Zürich, CH\",Byron", Options{Head: "W", Relation: "x", Tail: "3"}, want)
	checkReads(t, "Ada\tByron\tfather\t1\nByron\tZürich, CH\tborn in\t2\n", Options{Head: "1", Relation: "3", Tail: "2"}, want)
}

var readCases = []struct {
	content string
	options Options
	want    string
}{
	{"Drama\tr\tdrama\n007\tr\t1,5\n#tag\tr\t01/02/2024\n", Options{}, "#tag>r>01/02/2024; 007>r>1,5; Drama>r>drama"},
	{"\"Til Tuesday\tr\t\"Heroes\"\n12\"\tr\t\"Weird Al\" Y\n", Options{}, `"Til Tuesday>r>"Heroes"; 12">r>"Weird Al" Y`},
	{"a,r,\"two\nlines, \"\"quoted\"\"\"\nb,r,c", Options{}, "a>r>two\nlines, \"quoted\"; b>r>c"},
	{"a r b\nb r c\n", Options{}, "a>r>b; b>r>c"},
	{"from,to\na,b\n", Options{RelationName: "follows"}, "a>follows>b"},
	{"item,itemLabel,property,value,valueLabel\nQ1,Ada,P22,Q2,Byron\n", Options{}, "Q1=Ada; Q1>P22>Q2; Q2=Byron"},
	{"Q1\trdfs:label\tAda\nQ1\tP22\tQ2\n", Options{}, "Q1=Ada; Q1>P22>Q2"},
	{"Name;Born;Height\nAda;10/12/1815;1,65\nByron;22/01/1788;1.234,5\nTotal;;3\n", Options{},
		"Ada>Born>1815-12-10; Ada>Height>1.65; Byron>Born>1788-01-22; Byron>Height>1234.5"},
	{"id,name,born,aliases\np1,Ada,01/02/1815,AL|Augusta\n", Options{Dates: "mdy"}, "p1=Ada[AL Augusta]; p1>born>1815-01-02"},
	{"film,director,year\nAlien,Ridley Scott,1979\nHeat,Michael Mann,\nJaws,Steven Spielberg,\n", Options{},
		"Alien>director>Ridley Scott; Alien>year>1979; Heat>director>Michael Mann; Jaws>director>Steven Spielberg"},
	{"title,year,director\nAlien,1979,Scott\n", Options{}, "Alien>director>Scott; Alien>year>1979"},
	{"Land,Capital,Part,Speaks\nPeru,Lima,,Spanish\n", Options{}, "Peru>Capital>Lima; Peru>Speaks>Spanish"},
	{"al,knows,bo\nbo,age,25\ncy,age,41\ndi,age,3\n", Options{}, "al>knows>bo; bo>age>25; cy>age>41; di>age>3"},
	{"ada,father,Byron\nByron,Born In,London\nCleo,Born In,Rome\n", Options{}, "Byron>Born In>London; Cleo>Born In>Rome; ada>father>Byron"},
	{"Source,Target,Type,Id,Label\n1,2,Directed,0,knows\n", Options{}, "1>knows>2"},
	{"Report\nMade on, 3 May, by Bo\n\nhead,relation,tail\na,r,b\n", Options{}, "a>r>b"},
	{"s,p,o\na,share,\"1,2\"\na,share,\"1,234\"\na,size,1.250\n", Options{}, "a>share>1.2; a>share>1.234; a>size>1.250"},
	{"id,first_name,last_name,title,age,manager_id\n1,Ada,King,Dr,2,\n2,Bo,Li,Mr,1,1.0\n", Options{},
		`1=Ada King; 1>age>"2"^integer; 1>first_name>Ada; 1>last_name>King; 1>title>Dr; 2=Bo Li; 2>age>"1"^integer; 2>first_name>Bo; 2>last_name>Li; 2>manager_id>1; 2>title>Mr`},
	{"id:ID(Film),title,tags:string[],x:IGNORE,:LABEL\n1,Alien,a;b,x,Film;Classic\n", Options{},
		"Film:1=Alien[1]; Film:1>tags>a; Film:1>tags>b; Film:1>type>Classic; Film:1>type>Film"},
	{":START_ID(Person),role,:END_ID(Film),:TYPE\n1,Ripley,1,IN\n", Options{}, "Person:1>IN>Film:1"},
	{"~id,~from,~to,~label,km:int\ne,1,2,route,2\n", Options{EdgeProperties: true},
		`(1)-[route]->(2)>km>"2"^integer; (1)-[route]->(2)>route from>1; (1)-[route]->(2)>route to>2; 1>route>2`},
	{"_id,_labels,name,_start,_end,_type\n0,:User,Al,,,\n1,:User,Bo,,,\n,,,0,1,KNOWS\n", Options{}, "0=Al; 0>KNOWS>1; 0>type>User; 1=Bo; 1>type>User"},
	{`{"type":"node","id":"0","labels":["User"],"properties":{"name":"Al"}}` + "\n" +
		`{"type":"relationship","id":"0","label":"KNOWS","start":{"id":"0"},"end":{"id":"1"}}`, Options{}, "0=Al; 0>KNOWS>1; 0>type>User"},
	{`{"id":"a","name":"Al","likes":["x","y"],"home":{"city":"Rome"},"gone":null}`, Options{}, "a=Al; a>home.city>Rome; a>likes>x; a>likes>y"},
	{"Q1\tAda\tAL|Augusta\nQ1\tCountess\nQ2\tByron, Lord\n", Options{Format: Labels}, "Q1=Ada[AL Augusta Countess]; Q2=Byron, Lord"},
	{"Label;ID\nAda;Q1\n", Options{Format: Labels}, "Q1=Ada"},
	{"Q1\tb'J\\xc3\\xb6rg'\nQ2\tb\"O'Neil\"\n", Options{}, "Q1=Jörg; Q2=O'Neil"},
	{"<a:s> <a:p> \"x\"@EN <a:g> .\n<a:s> <a:p> \"http://x\" .\n", Options{}, `a:s>a:p>"http://x"^string; a:s>a:p>"x"@en`},
	{"@prefix : <a:> . @prefix r: <" + rdfs + "> .\n:s r:label 'Londres'@fr, 'Londra'@it, 'London'@en-GB; :p 5 .", Options{}, `a:s=London[Londra Londres]; a:s>a:p>"5"^integer`},
	{"@prefix r: <" + rdfs + "> .\n<a:s> r:label 'London'@en, 'Londres'@fr .", Options{Languages: []string{"fr", "en"}}, `a:s=Londres[London]`},
	{"a\tr\tb\nbroken\nc\tr\td\te\nf\tr\tg\n", Options{SkipBad: true}, "a>r>b; f>r>g"},
}

func TestWhatFilesMean(t *testing.T) {
	for _, c := range readCases {
		checkReads(t, c.content, c.options, c.want)
	}
}

func TestParquetTypes(t *testing.T) {
	type person struct {
		Name   string    `parquet:"name"`
		Born   int32     `parquet:"born,date"`
		Seen   time.Time `parquet:"seen,timestamp(millisecond)"`
		Price  int64     `parquet:"price,decimal(2:9)"`
		Height *float64  `parquet:"height,optional"`
		Tags   []string  `parquet:"tags,list"`
	}
	height := 1234567.125
	checkReads(t, parquetOf(person{"Al", -1, time.Unix(90, 0), -1050, &height, []string{"x", "y"}}), Options{},
		"Al>born>1969-12-31; Al>height>1234567.125; Al>price>-10.50; Al>seen>1970-01-01T00:01:30; Al>tags>x; Al>tags>y")
}

func TestRefusalsNameLineAndRemedy(t *testing.T) {
	long := strings.Repeat("a\tr\tb\n", 500)
	for content, want := range map[string]string{
		long + "c\td\n":                ":501: the row has no tail",
		"a r b\n" + long:               ":1: the row has no relation",
		long + "c\tr\td\te\n":          ":501: the row has 4 cells",
		long + "Z\xfcrich\tr\tb\n":     ":501: this is not valid text.*--encoding",
		"a\x00\t\x00r\x00\t\x00b\x00":  ":1: .*--encoding utf-16le",
		"a,r,b\nc,r,\"open\nd,r,e\n":   ":2: a quote opens here",
		"a\tb\nc\td\n":                 ":1: .*--relation-name",
		"a\tr\tb\t0.5\nc\tr\td\t0.7\n": ":1: .*--head 1",
		"a\tb\tr\nb\tc\tr\nc\ta\tr\n":  ":1: .*--head 1 --tail 2 --relation 3",
		"Film,Director,Genre\nAlien,Scott,Horror\nHeat,Mann,Crime\n": ":1: .*--format table",
		"a,r,b,0.5,x\nc,s,d,0.7,y\n":                                 ":1: .*--head 1",
		"source,target,weight\na,b,1\n":                              "--relation-name",
		"name,born\nAl,01/02/2024\n":                                 ":2: .*2024-02-01 or 2024-01-02.*--dates",
		"name;size\nAl;1.234\n":                                      ":2: .*--decimal",
		"id,name,team_id\n1,Al,2\n2,Bo,2\n":                          "--references",
		"[\n{\"head\":\"a\",\n\"tail\":,}]":                          ":3: this is not valid JSON",
		"[{\"s\":\"a\",\"p\":\"r\",\"o\":\"b\"},":                    "this is not valid JSON",
		"<a:s> <a:p> <a:o> .\n<a:s> <a:p> <a:o>\n":                   ":2: expected a final dot",
		"@prefix : <a:> .\n:s :p\n x:o .":                            ":3: the prefix \"x:\" is not declared",
		"@base <a:> . <s> <p> " + strings.Repeat("(", 1e5):           "nested deeper",
		strings.Repeat("x", MaxLineBytes+1):                          ":1: the line is longer",
		strings.Repeat("a,", 2*MaxColumns):                           "columns",
		gzipped(long)[:30]:                                           "cut short",
		"PAR1\x15 and then nothing":                                  "Parquet",
		"PK\x03\x04":                                                 "save the sheet as CSV",
		"<?xml version=\"1.0\"?>":                                    "XML is not read",
	} {
		_, err := readInto(graph.NewBuilder(), content, Options{})
		if _, ok := errors.AsType[*Error](err); !ok || !regexp.MustCompile(want).MatchString(err.Error()) {
			t.Errorf("%.60q: got %v, want %s", content, err, want)
		}
	}
}

func TestBombIsRefused(t *testing.T) {
	s, err := Input{Stdin: strings.NewReader(strings.Repeat(gzipped(strings.Repeat("\n", 1<<20)), 1000))}.open(Stdin)
	if err != nil {
		t.Fatal(err)
	}
	if n, err := io.Copy(io.Discard, s.bytes); err == nil || n > 2*expansionGrace {
		t.Errorf("unpacked %d bytes: %v", n, err)
	}
}

func writeFile(t *testing.T, name, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func readFiles(t *testing.T, paths ...string) (*graph.Graph, error) {
	b := graph.NewBuilder()
	reader := Reader{Sink: b}
	for _, path := range paths {
		if _, err := reader.ReadFile(t.Context(), path); err != nil {
			return nil, err
		}
	}
	return b.Build(), nil
}

func TestIdsOfDifferentFilesStayApart(t *testing.T) {
	a, b := writeFile(t, "x.ttl", "_:1 <a:p> [] ."), writeFile(t, "x.ttl", "_:1 <a:q> [] .")
	if g, err := readFiles(t, a, b, a); err != nil || g.NumEntities() != 4 || g.NumFacts() != 2 {
		t.Errorf("blank nodes: %s, %v", contents(g), err)
	}
	a, b = writeFile(t, "people.csv", "id,name\n1,Al\n"), writeFile(t, "films.csv", "id,title\n1,Alien\n")
	if _, err := readFiles(t, a, b); err == nil || !strings.Contains(err.Error(), "people.csv") {
		t.Errorf("two tables that count from 1: %v", err)
	}
}

func FuzzReadGraph(f *testing.F) {
	for _, content := range sameGraphFiles() {
		f.Add(content, uint8(0))
	}
	for _, c := range readCases {
		f.Add(c.content, uint8(0))
	}
	f.Add("BASE <a://b/c> <../s> a [ <p> ( 1.5e3 '''x\n''' _:b true ) ] .", uint8(1))
	formats := []string{"", Turtle, NTriples, JSON, Labels, Entities, Triples}
	f.Fuzz(func(t *testing.T, content string, choice uint8) {
		if strings.HasPrefix(content, "PAR1") {
			t.Skip("the library parses Parquet")
		}
		_, err := readInto(graph.NewBuilder(), content, Options{Format: formats[int(choice)%len(formats)], SkipBad: choice > 127})
		if _, ok := errors.AsType[*Error](err); err != nil && !ok {
			t.Errorf("an error names no file: %v", err)
		}
	})
}

func FuzzExportThenImport(f *testing.F) {
	for _, id := range []string{
		"plain", `"Heroes"`, `"open`, " padded ", "two\nlines", "a\ttab", "# no comment", "_:b0", "http://e.org/a", "http://e.org/<a>", "urn:hoptrail:x",
		`"5"^^<` + xsd + `integer>`, `"x"@en`, `"x"@EN`, "head", "01/02/2024", "a|b;c,d", "{\"a\"", "<a:b>", "mailto:a@b", "[1]", "~id", "sep=,",
	} {
		f.Add(id, "relation", "tail")
		f.Add("a", id, id)
	}
	f.Fuzz(func(t *testing.T, head, relation, tail string) {
		all := head + " " + relation + " " + tail
		if head == "" || relation == "" || tail == "" || strings.ToValidUTF8(all, "") != all || strings.Contains(all, "\x00") {
			t.Skip("no reader gives such an id")
		}
		for format, write := range map[string]func(io.Writer, *graph.Graph) error{"": WriteNTriples, "tsv": WriteTSV, JSON: WriteJSONLines} {
			b, options := graph.NewBuilder(), Options{Format: format}
			b.Add(head, relation, tail)
			b.Add(head, "other", "last")
			switch {
			case format == "":
				b.SetLabel(head, tail)
				b.AddAlias(relation, head)
			case isNaming(relation), format == "tsv" && (strings.Contains(all, "\r") || strings.Contains(all, "\n") && strings.Contains(all, "\t")):
				continue
			case format == "tsv":
				options.Header = "no"
			}
			g, exported := b.Build(), &strings.Builder{}
			if err := write(exported, g); err != nil {
				t.Fatal(err)
			}
			checkReads(t, exported.String(), options, contents(g))
		}
	})
}

func TestANulDoesNotSplitAValueInTwo(t *testing.T) {
	for _, file := range []string{
		`{"head": "a", "relation": "r", "tail": "x\u0000y"}`,
		`{"head": "a", "relation": "r", "tail": ["w", "x\u0000y"]}`,
		string(packedParquet(t, 1, "x\x00y", "r")),
		"a\tr\tb\nc\tr\tx\x00y\n",
	} {
		if n, err := countTriples(t, []byte(file)); err == nil || strings.Contains(err.Error(), "not a list") {
			t.Errorf("%.40q gave %d facts and the error %v", file, n, err)
		}
	}
}

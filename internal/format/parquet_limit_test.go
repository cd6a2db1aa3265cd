package format

import (
	"bytes"
	"fmt"
	"strings"
	"testing"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/compress"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	spec "github.com/parquet-go/parquet-go/format"
)

type packedTriple struct {
	Subject   string  `parquet:"subject,plain"`
	Predicate string  `parquet:"predicate,dict"`
	Object    *string `parquet:"object,optional"`
}

func packedParquet(t *testing.T, rows int, subject, predicate string, options ...parquet.WriterOption) []byte {
	var file bytes.Buffer
	triples := make([]packedTriple, rows)
	for i := range triples {
		triples[i] = packedTriple{subject, predicate, new(fmt.Sprint("o", i))}
	}
	if err := parquet.Write(&file, triples, append(options, parquet.DataPageStatistics(false), parquet.SkipPageBounds("subject"), parquet.SkipPageBounds("predicate"))...); err != nil {
		t.Fatal(err)
	}
	return file.Bytes()
}

func countTriples(t *testing.T, file []byte) (n int, err error) {
	err = ReadTriples(t.Context(), Stdin, Options{Input: Input{Stdin: bytes.NewReader(file)}}, func(Triple) error { n++; return nil })
	return n, err
}

// understate makes the first page's header state a smaller size, of as many bytes.
func understate(t *testing.T, file []byte) []byte {
	var header spec.PageHeader
	protocol, page := new(thrift.CompactProtocol), file[len("PAR1"):]
	if err := thrift.NewDecoder(protocol.NewReader(bytes.NewReader(page))).Decode(&header); err != nil {
		t.Fatal(err)
	}
	header.UncompressedPageSize /= 2
	changed, err := thrift.Marshal(protocol, &header)
	if err != nil {
		t.Fatal(err)
	}
	copy(page, changed)
	return file
}

func TestParquetPagesUnpackToNoMoreThanTheyState(t *testing.T) {
	for _, codec := range []compress.Codec{&parquet.Snappy, &parquet.Gzip, &parquet.Zstd, &parquet.Brotli, &parquet.Lz4Raw} {
		for version := 1; version <= 2; version++ {
			file := packedParquet(t, 100, strings.Repeat("s", 500), "p", parquet.Compression(codec), parquet.DataPageVersion(version), parquet.MaxRowsPerRowGroup(60))
			if n, err := countTriples(t, file); n != 100 || err != nil {
				t.Errorf("%v, version %d: %d facts, error %v", codec, version, n, err)
			}
			if n, err := countTriples(t, understate(t, file)); n > 0 || err == nil || !strings.Contains(err.Error(), "damaged") {
				t.Errorf("%v, version %d, understated: %d facts, error %v", codec, version, n, err)
			}
		}
	}
}

func TestParquetThatUnpacksTooFarIsRefused(t *testing.T) {
	long := strings.Repeat("a", 9000)
	for name, file := range map[string][]byte{
		"pages":      packedParquet(t, 8000, long, "p", parquet.Compression(&parquet.Zstd), parquet.PageBufferSize(16<<20)),
		"dictionary": packedParquet(t, 8000, "s", long, parquet.Compression(&parquet.Zstd)),
	} {
		if _, err := countTriples(t, file); err == nil || !strings.Contains(err.Error(), "200 times its size") {
			t.Errorf("%s, %d bytes: %.200v", name, len(file), err)
		}
	}
}

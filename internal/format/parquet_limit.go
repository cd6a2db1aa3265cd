package format

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/andybalholm/brotli"
	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/snappy"
	"github.com/klauspost/compress/zstd"
	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	spec "github.com/parquet-go/parquet-go/format"
	"github.com/pierrec/lz4/v4"
)

var errParquetExpands = fmt.Errorf("it unpacks to over %d times its size; if that is right, save it as CSV", MaxExpansion)

// allowance is how many more bytes a Parquet file may unpack to.
type allowance int64

func newAllowance(packed int64) allowance { return allowance(max(expansionGrace, MaxExpansion*packed)) }

func (a *allowance) spend(n int64) error {
	if *a -= allowance(n); *a < 0 {
		return errParquetExpands
	}
	return nil
}

// pageChecker holds a file's pages to the limit before the library reads them. The library reserves whatever a
// page's header states, and then unpacks as much as the data gives.
type pageChecker struct {
	left          allowance
	zstd          *zstd.Decoder
	packed, plain []byte
}

func checkPages(file *parquet.File, left allowance) error {
	decoder, err := zstd.NewReader(nil, zstd.WithDecoderMaxWindow(maxZstdWindow), zstd.WithDecoderConcurrency(1))
	if err != nil {
		return err
	}
	defer decoder.Close()
	c, groups := pageChecker{left: left, zstd: decoder}, file.Metadata().RowGroups
	for _, group := range groups {
		for i := range group.Columns {
			chunk := &group.Columns[i].MetaData
			start := chunk.DataPageOffset
			if chunk.DictionaryPageOffset != 0 {
				start = chunk.DictionaryPageOffset
			}
			// The library unpacks all of a column as its first chunk says.
			pages := io.NewSectionReader(file, start, chunk.TotalCompressedSize)
			if err := c.checkChunk(bufio.NewReader(pages), file.Size(), groups[0].Columns[i].MetaData.Codec); err != nil {
				return err
			}
		}
	}
	return nil
}

func (c *pageChecker) checkChunk(pages *bufio.Reader, fileSize int64, codec spec.CompressionCodec) error {
	const leastForAPage = 1 << 10 // so that chunks which share their pages cannot repeat them for ever
	headers := thrift.NewDecoder(new(thrift.CompactProtocol).NewReader(pages))
	for {
		if _, err := pages.Peek(1); errors.Is(err, io.EOF) {
			return nil
		}
		var header spec.PageHeader
		if err := headers.Decode(&header); err != nil {
			return err
		}
		packed, plain := header.CompressedPageSize, header.UncompressedPageSize
		if packed < 0 || plain < 0 || int64(packed) > fileSize {
			return errors.New("a page has an impossible size")
		}
		// A run of equal values takes a few bytes however long it is, so each value counts as a byte.
		values := max(header.DataPageHeader.V.NumValues, header.DataPageHeaderV2.V.NumValues, header.DictionaryPageHeader.V.NumValues)
		if err := c.left.spend(int64(max(packed, plain, values, leastForAPage))); err != nil {
			return err
		}
		c.packed = slices.Grow(c.packed[:0], int(packed))[:packed]
		if _, err := io.ReadFull(pages, c.packed); err != nil {
			return err
		}
		if err := c.checkPage(&header, codec); err != nil {
			return err
		}
	}
}

// checkPage makes sure that a page unpacks to no more than its header states.
func (c *pageChecker) checkPage(header *spec.PageHeader, codec spec.CompressionCodec) error {
	data := c.packed
	if v2 := header.DataPageHeaderV2.V; header.Type == spec.DataPageV2 { // its levels come first, and are not packed
		levels := int64(v2.RepetitionLevelsByteLength) + int64(v2.DefinitionLevelsByteLength)
		if levels < 0 || levels > int64(len(data)) {
			return errors.New("a page's levels have an impossible size")
		}
		if data = data[levels:]; v2.IsCompressed.Valid && !v2.IsCompressed.V {
			return nil
		}
	}
	if len(data) == 0 {
		return nil
	}
	stated := int(header.UncompressedPageSize)
	size, err := c.unpackedSize(data, codec, stated)
	if err == nil && size > stated {
		err = errors.New("a page unpacks to more than its header states")
	}
	return err
}

// unpackedSize stops counting once it is past the limit.
func (c *pageChecker) unpackedSize(data []byte, codec spec.CompressionCodec, limit int) (size int, err error) {
	var plain io.Reader
	switch codec {
	case spec.Snappy:
		return snappy.DecodedLen(data)
	case spec.Lz4Raw:
		c.plain = slices.Grow(c.plain[:0], limit)[:limit]
		return lz4.UncompressBlock(data, c.plain)
	case spec.Gzip:
		plain, err = gzip.NewReader(bytes.NewReader(data))
	case spec.Zstd:
		plain, err = c.zstd, c.zstd.Reset(bytes.NewReader(data))
	case spec.Brotli:
		plain = brotli.NewReader(bytes.NewReader(data))
	default: // not packed, or by a codec that the library refuses
		return 0, nil
	}
	if err != nil {
		return 0, err
	}
	n, err := io.Copy(io.Discard, io.LimitReader(plain, int64(limit)+1))
	return int(n), err
}

package format

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math/big"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/parquet-go/parquet-go"
	spec "github.com/parquet-go/parquet-go/format"
)

// readParquet reads the leaf columns of a Parquet file as a table.
func (f *fileReader) readParquet() (err error) {
	f.report.Format = "Parquet"
	defer func() { // the library panics on some damaged files
		if cause := recover(); cause != nil {
			err = f.fail(0, "the Parquet data is damaged: %v", cause)
		}
	}()
	file, err := f.openParquet()
	if err != nil {
		return f.fail(0, "this is not a whole Parquet file: %w", err)
	}
	packed := file.Size()
	if f.packed {
		packed = f.raw.n
	}
	left := newAllowance(packed)
	if err := checkPages(file, left); errors.Is(err, errParquetExpands) {
		return f.fail(0, "%w", err)
	} else if err != nil {
		return f.fail(0, "the Parquet data is damaged: %w", err)
	}
	rows := &parquetRows{source: f.source, left: left, groups: file.RowGroups(), buffer: make([]parquet.Row, 256)}
	defer rows.closeGroup()
	t := &table{source: f.source, read: rows.next}
	for _, path := range file.Schema().Columns() {
		leaf, _ := file.Schema().Lookup(path...)
		rows.spell = append(rows.spell, speller(leaf.Node.Type()))
		name := strings.Join(path, ".")
		t.header = append(t.header, strings.TrimSuffix(strings.TrimSuffix(name, ".list.element"), ".list.item"))
	}
	if t.takeSample(); len(t.sample) == 0 && !errors.Is(t.ended, io.EOF) && t.ended != nil {
		return t.ended
	}
	return f.readRows(t)
}

func (f *fileReader) openParquet() (*parquet.File, error) {
	options := []parquet.FileOption{parquet.SkipBloomFilters(true), parquet.SkipPageIndex(true)}
	if f.file != nil && !f.packed {
		if info, err := f.file.Stat(); err == nil && info.Mode().IsRegular() {
			return openChecked(f.file, info.Size(), options)
		}
	}
	data, err := io.ReadAll(io.LimitReader(f.bytes, MaxDocumentBytes)) // its directory is at its end
	if err != nil {
		return nil, err
	}
	return openChecked(bytes.NewReader(data), int64(len(data)), options)
}

// openChecked refuses a footer longer than the file, for which the library would reserve memory.
func openChecked(r io.ReaderAt, size int64, options []parquet.FileOption) (*parquet.File, error) {
	var tail [8]byte
	if _, err := r.ReadAt(tail[:], size-8); err != nil || int64(binary.LittleEndian.Uint32(tail[:])) > size {
		return nil, errors.New("its footer is missing")
	}
	return parquet.OpenFile(r, size, options...)
}

type parquetRows struct {
	*source
	groups  []parquet.RowGroup
	group   parquet.Rows
	spell   []func(parquet.Value) string
	buffer  []parquet.Row
	pending []parquet.Row
	drained bool // the group has no more than is pending
	cells   []string
	number  int
	left    allowance // for long values, which a dictionary can state once and use in every row
}

func (p *parquetRows) closeGroup() {
	if p.group != nil {
		_ = p.group.Close()
		p.group = nil
	}
}

func (p *parquetRows) fill() error {
	for len(p.pending) == 0 {
		if p.group == nil || p.drained {
			if p.closeGroup(); len(p.groups) == 0 {
				return io.EOF
			}
			p.group, p.groups = p.groups[0].Rows(), p.groups[1:]
		}
		n, err := p.group.ReadRows(p.buffer)
		if p.pending, p.drained = p.buffer[:n], errors.Is(err, io.EOF); err != nil && !p.drained || n == 0 && err == nil {
			return p.fail(0, "the Parquet data is damaged after row %d: %s", p.number, fmt.Sprint(err))
		}
	}
	return nil
}

// next returns the next row, with its number in place of a line.
func (p *parquetRows) next() (row, error) {
	if err := p.fill(); err != nil {
		return row{}, err
	}
	values := p.pending[0]
	p.pending, p.number = p.pending[1:], p.number+1
	lists := make([][]string, len(p.spell))
	p.cells = append(p.cells[:0], make([]string, len(p.spell))...)
	for _, value := range values {
		if value.IsNull() {
			continue
		}
		i := value.Column()
		switch text := p.spell[i](value); {
		case len(text) > MaxKeyBytes && p.left.spend(int64(len(text))) != nil:
			return row{}, p.fail(0, "%w", errParquetExpands)
		case !utf8.ValidString(text) || strings.IndexByte(text, listSeparator) >= 0:
			return row{}, p.badRow(p.number, "column %d holds bytes that are not text", i+1)
		case text == "":
		case p.cells[i] == "":
			p.cells[i] = text
		default:
			lists[i] = append(lists[i], text)
		}
	}
	for i, list := range lists {
		if list != nil {
			p.cells[i] += string(rune(listSeparator)) + strings.Join(list, string(rune(listSeparator)))
		}
	}
	return row{cells: p.cells, line: p.number}, nil
}

// speller returns the function that writes a value of this type as a table would have it.
func speller(t parquet.Type) func(parquet.Value) string {
	switch {
	case t.Kind() == parquet.Int96: // a Julian day above the nanoseconds into it
		return func(v parquet.Value) string {
			const unixEpoch = 2440588
			parts := v.Int96()
			return timestamp(time.Unix((int64(parts[2])-unixEpoch)*86400, int64(parts[1])<<32|int64(parts[0])))
		}
	case t.Kind() == parquet.Double:
		return func(v parquet.Value) string { return strconv.FormatFloat(v.Double(), 'f', -1, 64) }
	case t.Kind() == parquet.Float:
		return func(v parquet.Value) string { return strconv.FormatFloat(float64(v.Float()), 'f', -1, 32) }
	case t.LogicalType() == nil:
		return parquet.Value.String
	}
	switch logical := t.LogicalType().Value.(type) {
	case *spec.DateType:
		return func(v parquet.Value) string { return timestamp(time.Unix(int64(v.Int32())*86400, 0)) }
	case *spec.TimestampType:
		perSecond := int64(1e9)
		switch logical.Unit.Value.(type) {
		case *spec.MilliSeconds:
			perSecond = 1e3
		case *spec.MicroSeconds:
			perSecond = 1e6
		}
		return func(v parquet.Value) string {
			return timestamp(time.Unix(v.Int64()/perSecond, v.Int64()%perSecond*(1e9/perSecond)))
		}
	case *spec.DecimalType:
		return func(v parquet.Value) string { return decimal(v, int(logical.Scale)) }
	case *spec.UUIDType:
		return func(v parquet.Value) string {
			b := v.ByteArray()
			return fmt.Sprintf("%x-%x-%x-%x-%x", b[:4], b[4:6], b[6:8], b[8:10], b[10:])
		}
	case *spec.IntType:
		if !logical.IsSigned {
			mask := ^uint64(0) >> (64 - logical.BitWidth)
			return func(v parquet.Value) string { return strconv.FormatUint(v.Uint64()&mask, 10) }
		}
	}
	return parquet.Value.String
}

func timestamp(t time.Time) string {
	return strings.TrimSuffix(t.UTC().Format("2006-01-02T15:04:05.999999999"), "T00:00:00")
}

func decimal(v parquet.Value, scale int) string {
	const maxScale = 76
	unscaled := new(big.Int)
	switch v.Kind() {
	case parquet.Int32:
		unscaled.SetInt64(int64(v.Int32()))
	case parquet.Int64:
		unscaled.SetInt64(v.Int64())
	default: // two's complement, big-endian
		b := v.ByteArray()
		if unscaled.SetBytes(b); len(b) > 0 && b[0] >= 0x80 {
			unscaled.Sub(unscaled, new(big.Int).Lsh(big.NewInt(1), uint(8*len(b))))
		}
	}
	scale = min(max(scale, 0), maxScale)
	return new(big.Rat).SetFrac(unscaled, new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(scale)), nil)).FloatString(scale)
}

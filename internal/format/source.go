// Package format reads graphs and questions as people and their tools save them, and writes graphs.
// What it cannot read without guessing, it refuses with the file, the line and a remedy.
package format

import (
	"bufio"
	"bytes"
	"compress/bzip2"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Limits on input. Each is far above real use, and is checked as the input is read.
const (
	MaxLineBytes     = 16 << 20 // of a line, a quoted cell or a Turtle string
	MaxNesting       = 256      // of Turtle lists and blank nodes, and of JSON values
	MaxKeyBytes      = 8 << 10  // of what a file can state once and use many times: a row's id, a key, a subject, a prefix
	MaxColumns       = 16384
	MaxQuestionBytes = 4096
	MaxDocumentBytes = 512 << 20 // of JSON that is one value rather than one a line
	// MaxExpansion is how many times its size a compressed file may unpack to, once past expansionGrace.
	MaxExpansion   = 200
	expansionGrace = 64 << 20
	maxZstdWindow  = 128 << 20
)

// Stdin is the path that stands for standard input.
const Stdin = "-"

// Error is a fault in an input file. Line is 0 if it concerns the whole file.
type Error struct {
	Path string
	Line int
	Err  error
	// skippable says that reading can go on with the next row.
	skippable bool
}

func (e *Error) Error() string {
	if e.Line == 0 {
		return fmt.Sprintf("%s: %v", e.Path, e.Err)
	}
	return fmt.Sprintf("%s:%d: %v", e.Path, e.Line, e.Err)
}

func (e *Error) Unwrap() error { return e.Err }

// Skippable reports whether the fault is confined to one row.
func (e *Error) Skippable() bool { return e.skippable }

// Input says how to turn a path into text.
type Input struct {
	// Encoding names the text encoding of a file with no byte-order mark. The default is UTF-8.
	Encoding string
	// Stdin is read for the path "-". The default is os.Stdin.
	Stdin io.Reader
}

// source is an open file, unpacked.
type source struct {
	name    string   // for messages
	file    *os.File // nil for standard input
	bytes   *bufio.Reader
	raw     counter // of the bytes as they are stored
	packed  bool
	release func()
}

func (in Input) open(path string) (*source, error) {
	s := &source{name: path, release: func() {}}
	raw := in.Stdin
	if path == Stdin {
		s.name = "standard input"
		if raw == nil {
			raw = os.Stdin
		}
	} else {
		file, err := os.Open(path)
		if err != nil {
			return nil, s.wrap(err)
		}
		s.file, raw = file, file
	}
	if err := s.unpack(raw); err != nil {
		s.close()
		return nil, s.wrap(err)
	}
	return s, nil
}

func (s *source) close() {
	s.release()
	if s.file != nil {
		_ = s.file.Close()
	}
}

func (s *source) wrap(err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	}
	return &Error{Path: s.name, Err: err}
}

// fail reports a fault after which the file cannot be read on.
func (s *source) fail(line int, format string, args ...any) error {
	return &Error{Path: s.name, Line: line, Err: fmt.Errorf(format, args...)}
}

// badRow reports a fault in one row.
func (s *source) badRow(line int, format string, args ...any) error {
	return &Error{s.name, line, fmt.Errorf(format, args...), true}
}

func (s *source) startsWith(magic string) bool {
	start, _ := s.bytes.Peek(len(magic))
	return bytes.Equal(start, []byte(magic))
}

func (s *source) unpack(raw io.Reader) error {
	s.raw.Reader = raw
	s.bytes = bufio.NewReaderSize(&s.raw, 1<<16)
	var plain io.Reader
	switch {
	case s.startsWith("\x1f\x8b"):
		reader, err := gzip.NewReader(s.bytes)
		if err != nil {
			return fmt.Errorf("the gzip header is damaged: %w", err)
		}
		plain = reader
	case s.startsWith("\x28\xb5\x2f\xfd"):
		reader, err := zstd.NewReader(s.bytes, zstd.WithDecoderMaxWindow(maxZstdWindow), zstd.WithDecoderConcurrency(1))
		if err != nil {
			return err
		}
		plain, s.release = reader, reader.Close
	case s.startsWith("BZh") && strings.HasSuffix(s.name, ".bz2"):
		plain = bzip2.NewReader(s.bytes)
	case s.startsWith("PK\x03\x04"), s.startsWith("\xd0\xcf\x11\xe0"):
		return errors.New("this is a workbook or a zip archive: save the sheet as CSV, or unpack the archive")
	case s.startsWith("\xfd7zX"):
		return errors.New("xz is not read: unpack it with `xz -dc FILE | hoptrail import -`")
	default:
		return nil
	}
	s.bytes, s.packed = bufio.NewReaderSize(&unpacker{counter{Reader: plain}, &s.raw}, 1<<16), true
	return nil
}

type counter struct {
	io.Reader
	n int64
}

func (c *counter) Read(p []byte) (int, error) {
	n, err := c.Reader.Read(p)
	c.n += int64(n)
	return n, err
}

// unpacker stops a decompression bomb, and keeps a truncated stream from passing for the end of a file.
type unpacker struct {
	plain  counter
	packed *counter
}

func (u *unpacker) Read(p []byte) (int, error) {
	if u.plain.n > expansionGrace && u.plain.n > MaxExpansion*u.packed.n {
		return 0, fmt.Errorf("it unpacks to over %d times its size; if that is right, unpack it first", MaxExpansion)
	}
	n, err := u.plain.Read(p)
	if err != nil && !errors.Is(err, io.EOF) {
		err = fmt.Errorf("the compressed data is damaged or cut short: %w", err)
	}
	return n, err
}

// text returns the source's lines.
func (s *source) text(encoding string) (*lines, error) {
	var decoder transform.Transformer = transform.Nop
	if encoding != "" {
		named, err := htmlindex.Get(encoding)
		if err != nil {
			return nil, fmt.Errorf("unknown encoding %q: try windows-1252, utf-16le, shift_jis or gbk", encoding)
		}
		if named != unicode.UTF8 {
			decoder = named.NewDecoder()
		}
	}
	return &lines{source: s, text: transform.NewReader(s.bytes, unicode.BOMOverride(decoder)), decoded: decoder != transform.Nop}, nil
}

func (in Input) lines(path string) (*lines, error) {
	s, err := in.open(path)
	if err != nil {
		return nil, err
	}
	l, err := s.text(in.Encoding)
	if err != nil {
		s.close()
	}
	return l, err
}

// extension returns a path's lower-case extension, looking through that of a compressor.
func extension(path string) string {
	path = strings.ToLower(path)
	switch ext := filepath.Ext(path); ext {
	case ".gz", ".zst", ".zstd", ".bz2":
		return filepath.Ext(strings.TrimSuffix(path, ext))
	default:
		return ext
	}
}

// excerpt quotes the start of s for a message.
func excerpt(s string) string {
	const most = 60
	if len(s) > most {
		s = strings.ToValidUTF8(s[:most], "") + "…"
	}
	return fmt.Sprintf("%q", s)
}

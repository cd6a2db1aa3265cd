package store

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"maps"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/hoptrail/hoptrail/internal/flat"
)

// The layout of a file of sections is described in docs/storage.md.
const (
	magic        = "HOPTRAIL"
	graphVersion = 1
	headerSize   = 16
	alignment    = 64
	blockSize    = 1 << 20
)

var order = binary.LittleEndian

type sectionEntry struct {
	Name string `json:"name"`
	Size int    `json:"size"`
}

func padding(size int) int { return -size & (alignment - 1) }

// blockSummer passes bytes on, and keeps a checksum of each block of them.
type blockSummer struct {
	io.Writer
	size int
	sums []uint32
}

func (s *blockSummer) writePadded(data []byte) error {
	for _, part := range [][]byte{data, make([]byte, padding(len(data)))} {
		for len(part) > 0 {
			if s.size%blockSize == 0 {
				s.sums = append(s.sums, 0)
			}
			n, last := min(len(part), blockSize-s.size%blockSize), len(s.sums)-1
			s.sums[last] = crc32.Update(s.sums[last], crc32.IEEETable, part[:n])
			if _, err := s.Write(part[:n]); err != nil {
				return err
			}
			s.size, part = s.size+n, part[n:]
		}
	}
	return nil
}

func writeSections(w io.Writer, sections flat.Sections) error {
	var entries []sectionEntry
	for _, name := range slices.Sorted(maps.Keys(sections)) {
		entries = append(entries, sectionEntry{name, len(sections[name])})
	}
	directory, err := json.Marshal(entries)
	if err != nil {
		return err
	}
	header := order.AppendUint32(order.AppendUint32([]byte(magic), graphVersion), uint32(len(directory)))
	body := blockSummer{Writer: w}
	if err := body.writePadded(append(header, directory...)); err != nil {
		return err
	}
	for _, entry := range entries {
		if err := body.writePadded(sections[entry.Name]); err != nil {
			return err
		}
	}
	_, err = w.Write(order.AppendUint64(flat.Bytes(body.sums), uint64(body.size)))
	return err
}

const reimport = "move it away and import the data again"

// readSections checks every byte of data, and returns sections that point into it.
func readSections(path string, data []byte) (flat.Sections, error) {
	if !bytes.HasPrefix(data, []byte(magic)) || len(data) < headerSize+8 {
		return nil, damaged(path, "it does not start like a hoptrail graph", reimport)
	}
	if version := int(order.Uint32(data[8:])); version > graphVersion {
		return nil, newer(path, version, graphVersion)
	}
	body, err := checkedBody(data)
	if err != nil {
		return nil, damaged(path, err.Error(), reimport)
	}
	at := headerSize + int(order.Uint32(body[12:]))
	var entries []sectionEntry
	if at > len(body) || json.Unmarshal(body[headerSize:at], &entries) != nil {
		return nil, damaged(path, "its directory is unreadable", reimport)
	}
	sections := flat.Sections{}
	for _, entry := range entries {
		at += padding(at)
		if entry.Size < 0 || entry.Size > len(body)-at {
			return nil, damaged(path, fmt.Sprintf("section %q runs past the end", entry.Name), reimport)
		}
		sections[entry.Name] = body[at : at+entry.Size : at+entry.Size]
		at += entry.Size
	}
	return sections, nil
}

// checkedBody compares each block with its checksum, on all cores, and returns data without them.
func checkedBody(data []byte) ([]byte, error) {
	size := int(min(order.Uint64(data[len(data)-8:]), uint64(len(data))))
	blocks := (size + blockSize - 1) / blockSize
	if size < headerSize || size+4*blocks+8 != len(data) {
		return nil, errors.New("it is cut short or has the wrong length")
	}
	var bad atomic.Bool
	var workers sync.WaitGroup
	n := min(blocks, runtime.GOMAXPROCS(0))
	for w := range n {
		workers.Go(func() {
			for i := blocks * w / n; i < blocks*(w+1)/n; i++ {
				if crc32.ChecksumIEEE(data[i*blockSize:min(size, (i+1)*blockSize)]) != order.Uint32(data[size+4*i:]) {
					bad.Store(true)
				}
			}
		})
	}
	workers.Wait()
	if bad.Load() {
		return nil, errors.New("its checksum does not match")
	}
	return data[:size], nil
}

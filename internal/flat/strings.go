package flat

import (
	"bytes"
	"slices"

	"github.com/cespare/xxhash/v2"
)

// Strings is a list of strings in one block of memory. The zero value is an empty list.
type Strings struct {
	ends []uint64
	text []byte
}

// Len returns the number of strings.
func (s *Strings) Len() int { return len(s.ends) }

// Size returns the bytes that the list takes.
func (s *Strings) Size() int { return 8*len(s.ends) + len(s.text) }

// At returns string i. It points into the list's memory, which may be a mapped file.
func (s *Strings) At(i int32) string {
	var start uint64
	if i > 0 {
		start = s.ends[i-1]
	}
	return String(s.text[start:s.ends[i]])
}

// Append adds a copy of v to the end.
func (s *Strings) Append(v string) {
	s.text = append(room(s.text, len(v)), v...)
	s.ends = append(room(s.ends, 1), uint64(len(s.text)))
}

// room doubles s if it cannot take n more. That leaves less garbage than append's small steps.
func room[T Number](s []T, n int) []T {
	if len(s)+n <= cap(s) {
		return s
	}
	return append(make([]T, 0, 2*(len(s)+n)), s...)
}

// Clone returns a copy with room to grow.
func (s *Strings) Clone() Strings { return Strings{clone(s.ends), clone(s.text)} }

func clone[T Number](s []T) []T { return append(make([]T, 0, len(s)+len(s)/8), s...) }

// Reset empties the list, and keeps its memory for what is appended next.
func (s *Strings) Reset() { s.ends, s.text = s.ends[:0], s.text[:0] }

// HasPrefix reports whether s starts with all the strings of prefix.
func (s *Strings) HasPrefix(prefix *Strings) bool {
	return bytes.HasPrefix(Bytes(s.ends), Bytes(prefix.ends)) && bytes.HasPrefix(s.text, prefix.text)
}

// Save adds the list to dst under name.
func (s *Strings) Save(dst Sections, name string) {
	dst[name+".ends"], dst[name+".text"] = Bytes(s.ends), s.text
}

// LoadStrings returns the list that Save stored under name, and whether its parts agree in length.
func LoadStrings(src Sections, name string) (Strings, bool) {
	s := Strings{View[uint64](src[name+".ends"]), slices.Clip(src[name+".text"])}
	return s, len(s.ends) == 0 || s.ends[len(s.ends)-1] == uint64(len(s.text))
}

// Dictionary numbers distinct strings in order of arrival. The zero value is empty.
type Dictionary struct {
	Strings
	// cells is a linearly probed table, at most half full. A cell has the upper half of
	// the string's XXH64 above its number plus one; zero is free.
	cells []uint64
}

const hashBits = uint64(0xffffffff) << 32

// Find returns the number of v.
func (d *Dictionary) Find(v string) (int32, bool) {
	if len(d.cells) == 0 {
		return 0, false
	}
	cell := d.cells[d.probe(v, xxhash.Sum64String(v)&hashBits)]
	if cell == 0 {
		return 0, false
	}
	return int32(uint32(cell) - 1), true
}

// Add returns the number of v, giving it the next one if it is new. It keeps no reference to v.
func (d *Dictionary) Add(v string) int32 { return d.add(v, xxhash.Sum64String(v)&hashBits) }

// AddAll appends the number of each string of list to dst, as Add would give it. On a large
// dictionary it is several times faster, because the cache misses of many strings overlap.
func (d *Dictionary) AddAll(dst []int32, list *Strings) []int32 {
	var hashes [128]uint64
	for from := 0; from < list.Len(); from += len(hashes) {
		batch := hashes[:min(len(hashes), list.Len()-from)]
		for i := range batch {
			batch[i] = xxhash.Sum64String(list.At(int32(from+i))) & hashBits
		}
		d.prefetch(batch)
		for i, hash := range batch {
			dst = append(dst, d.add(list.At(int32(from+i)), hash))
		}
	}
	return dst
}

// prefetch loads the cell, the offset and the text that each hash leads to. Within one loop no
// load waits for another. It returns their sum only so that they are not compiled away.
//
//go:noinline
func (d *Dictionary) prefetch(hashes []uint64) (sum uint64) {
	if len(d.text) == 0 {
		return 0
	}
	var buffer [128]uint64
	found, mask := buffer[:len(hashes)], uint64(len(d.cells)-1)
	for i, hash := range hashes {
		found[i] = d.cells[hash>>32&mask]
	}
	for i, hash := range hashes {
		for at := hash >> 32; found[i] != 0 && found[i]&hashBits != hash; {
			at++
			found[i] = d.cells[at&mask]
		}
	}
	for i, cell := range found {
		found[i] = d.ends[max(uint32(cell), 1)-1]
	}
	for _, end := range found {
		sum += uint64(d.text[max(end, 1)-1])
	}
	return sum
}

func (d *Dictionary) add(v string, hash uint64) int32 {
	if 2*d.Len() >= len(d.cells) {
		d.grow()
	}
	cell := &d.cells[d.probe(v, hash)]
	if *cell == 0 {
		d.Append(v)
		*cell = hash | uint64(d.Len())
	}
	return int32(uint32(*cell) - 1)
}

// probe returns the cell that holds v, or else the free cell where it belongs.
func (d *Dictionary) probe(v string, hash uint64) uint64 {
	mask := uint64(len(d.cells) - 1)
	for i := hash >> 32 & mask; ; i = (i + 1) & mask {
		cell := d.cells[i]
		if cell == 0 || cell&hashBits == hash && d.At(int32(uint32(cell)-1)) == v {
			return i
		}
	}
}

func (d *Dictionary) grow() {
	cells := make([]uint64, max(16, 2*len(d.cells)))
	mask := uint64(len(cells) - 1)
	for _, cell := range d.cells {
		if cell == 0 {
			continue
		}
		i := cell >> 32 & mask
		for cells[i] != 0 {
			i = (i + 1) & mask
		}
		cells[i] = cell
	}
	d.cells = cells
}

// Clone returns a copy that can grow without changing d.
func (d *Dictionary) Clone() Dictionary {
	return Dictionary{d.Strings.Clone(), slices.Clone(d.cells)}
}

// Save adds the dictionary to dst under name.
func (d *Dictionary) Save(dst Sections, name string) {
	d.Strings.Save(dst, name)
	dst[name+".cells"] = Bytes(d.cells)
}

// LoadDictionary returns the dictionary that Save stored under name, and whether its parts agree in length.
func LoadDictionary(src Sections, name string) (Dictionary, bool) {
	list, ok := LoadStrings(src, name)
	d := Dictionary{list, View[uint64](src[name+".cells"])}
	n := len(d.cells)
	return d, ok && n&(n-1) == 0 && 2*d.Len() <= n
}

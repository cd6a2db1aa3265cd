package face

import (
	"bytes"
	"encoding/binary"
)

var exifHeader = []byte("Exif\x00\x00")

// skip returns what follows the first n bytes, if anything does.
func skip(data []byte, n uint64) []byte { return data[min(n, uint64(len(data))):] }

// exifBlock returns a file from the start of its EXIF data, or nil.
func exifBlock(file []byte, format string) []byte {
	switch format {
	case "jpeg":
		const app1, startOfScan = 0xe1, 0xda
		for file = skip(file, 2); len(file) >= 4 && file[0] == 0xff && file[1] != startOfScan; {
			switch {
			case file[1] == 0xff: // a fill byte
				file = file[1:]
			case file[1] == app1 && bytes.HasPrefix(file[4:], exifHeader):
				return file[4:]
			default:
				file = skip(file, 2+uint64(binary.BigEndian.Uint16(file[2:])))
			}
		}
	case "png":
		for file = skip(file, 8); len(file) >= 8; file = skip(file, 12+uint64(binary.BigEndian.Uint32(file))) {
			if string(file[4:8]) == "eXIf" {
				return file[8:]
			}
		}
	case "webp":
		for file = skip(file, 12); len(file) >= 8; file = skip(file, 8+(uint64(binary.LittleEndian.Uint32(file[4:]))+1)&^1) {
			if string(file[:4]) == "EXIF" {
				return file[8:]
			}
		}
	}
	return nil
}

// orientation returns the EXIF orientation, from 1 to 8. Viewers take a missing or broken one as 1, upright.
func orientation(exif []byte) int {
	const orientationTag, entrySize = 0x0112, 12
	tiff := bytes.TrimPrefix(exif, exifHeader)
	if len(tiff) < 8 {
		return 1
	}
	var order binary.ByteOrder = binary.BigEndian
	if tiff[0] == 'I' {
		order = binary.LittleEndian
	}
	directory := skip(tiff, uint64(order.Uint32(tiff[4:])))
	for i, entry := 0, skip(directory, 2); len(entry) >= entrySize && i < int(order.Uint16(directory)); i, entry = i+1, entry[entrySize:] {
		if value := order.Uint16(entry[8:]); order.Uint16(entry) == orientationTag && value >= 1 && value <= 8 {
			return int(value)
		}
	}
	return 1
}

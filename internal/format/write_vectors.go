package format

import "strconv"

// AppendVectorRow appends a line of tab-separated cells: the id, quoted as WriteTSV would, and then the values.
func AppendVectorRow(dst []byte, id string, values []float32) []byte {
	dst = append(dst, tsvCell(id)...)
	for _, value := range values {
		dst = strconv.AppendFloat(append(dst, '\t'), float64(value), 'g', -1, 32)
	}
	return append(dst, '\n')
}

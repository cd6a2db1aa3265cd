package format

import (
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"
)

// MaxVectorWidth is the most numbers that a word vector may have.
const MaxVectorWidth = 4096

// ErrEnough stops ReadVectors without an error.
var ErrEnough = errors.New("enough")

// ReadVectors reads word vectors in the text form of GloVe, word2vec or fastText: a word and its numbers a line,
// after an optional line of two counts. It reuses the slice that it gives to visit.
func ReadVectors(path string, in Input, visit func(word string, vector []float32) error) error {
	var vector []float32
	err := eachLine(path, in, func(number int, line string, fault error) error {
		cells := strings.FieldsFunc(line, func(r rune) bool { return r == ' ' || r == '\t' })
		switch {
		case fault != nil && len(vector) == 0:
			return &Error{Path: path, Line: number, Err: fmt.Errorf("word vectors must be text, not binary: %w", fault)}
		case fault != nil:
			return &Error{Path: path, Line: number, Err: fault}
		case len(cells) == 0 || len(vector) == 0 && len(cells) == 2:
			return nil
		case len(vector) == 0:
			vector = make([]float32, min(len(cells)-1, MaxVectorWidth))
		}
		first := len(cells) - len(vector) // some words hold spaces
		if first < 1 || len(vector) == 0 || first > 1 && isNumber(cells[first-1]) {
			return &Error{Path: path, Line: number, Err: fmt.Errorf("want a word and %d numbers, as on the first line", max(len(vector), 2))}
		}
		for i, cell := range cells[first:] {
			x, err := strconv.ParseFloat(cell, 32)
			if err != nil || math.IsNaN(x) || math.IsInf(x, 0) {
				return &Error{Path: path, Line: number, Err: fmt.Errorf("%.40q is not a number: give word vectors in the text form of GloVe, word2vec or fastText", cell)}
			}
			vector[i] = float32(x)
		}
		return visit(strings.Join(cells[:first], " "), vector)
	})
	if errors.Is(err, ErrEnough) {
		return nil
	}
	if err == nil && len(vector) == 0 {
		return &Error{Path: path, Err: errors.New("it holds no word vectors")}
	}
	return err
}

func isNumber(cell string) bool {
	_, err := strconv.ParseFloat(cell, 32)
	return err == nil
}

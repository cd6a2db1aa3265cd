package qa

import (
	"cmp"
	"math"
	"slices"

	"github.com/hoptrail/hoptrail/internal/kernel"
	"github.com/hoptrail/hoptrail/internal/nn"
	"github.com/hoptrail/hoptrail/internal/store"
)

// Vectors are pretrained word vectors, one row for each folded word. The zero value has none.
type Vectors struct {
	Words []string
	Width int
	Data  []float32
}

// NewVectors centres the rows and gives them length 1, in place.
func NewVectors(words []string, width int, data []float32) Vectors {
	v, mean := Vectors{words, width, data}, make([]float32, width)
	for i := range words {
		kernel.Axpy(mean, 1/float32(len(words)), v.row(i))
	}
	for i := range words {
		row := v.row(i)
		kernel.Axpy(row, -1, mean)
		kernel.Scale(row, float32(1/math.Sqrt(float64(kernel.Dot(row, row))+1e-12)), row)
	}
	return v
}

func (v Vectors) row(i int) []float32 { return v.Data[i*v.Width:][:v.Width] }

func (v Vectors) tensor() store.Tensor {
	return store.Tensor{Shape: []int{len(v.Words), v.Width}, Data: v.Data}
}

// nearest returns the few words whose vectors are close to this one's.
func (v Vectors) nearest(word string) (near []string) {
	const most, close = 3, 0.72
	at := slices.Index(v.Words, word)
	if at < 0 {
		return nil
	}
	cosines := map[string]float32{}
	for i, other := range v.Words {
		if cosine := kernel.Dot(v.row(at), v.row(i)); cosine >= close && i != at {
			cosines[other], near = cosine, append(near, other)
		}
	}
	slices.SortStableFunc(near, func(a, b string) int { return cmp.Compare(cosines[b], cosines[a]) })
	return near[:min(len(near), most)]
}

// sumVectors sums bags of pretrained vectors, which are not trained.
func (l *lexicon) sumVectors(t *nn.Tape, bags *nn.Bags) *nn.Tensor {
	sums := t.SumBags(t.Wrap(l.vectors.Shape[0], l.vectors.Shape[1], l.vectors.Data), bags)
	return t.Wrap(sums.Rows, sums.Cols, sums.Data) // a new tensor, so that no gradient flows back
}

package nn

import (
	"math"
	"slices"

	"github.com/hoptrail/hoptrail/internal/kernel"
)

// Contrast is a sampled softmax over the rows of a table, for a group of queries that share their negatives.
// It keeps its scratch space, so that one group after another stays in the cache.
type Contrast struct {
	// Distance scores a row c by -|query - c|²/2, less a constant, in place of query·c.
	Distance bool
	// Fixed gives the table no gradient.
	Fixed bool
	// The ranking loss is RankWeight times the mean of max(0, Margin + a negative's score - the answer's).
	Margin, RankWeight float32
	// Negatives are rows of the table. Chances holds the log of the probability that each had of being drawn.
	Negatives []int32
	Chances   []float32
	// Each query has an answer, and a rival: a negative of its own, or -1.
	Answers, Rivals []int32
	// Exclude sets to Excluded the scores of those negatives that are not wrong for a query.
	Exclude func(query int, scores []float32)

	floats arena[float32]
}

// Excluded is the score of a negative that does not count.
const Excluded = -1e30

// Loss returns the summed loss of the queries from row first on, and adds to their gradients and the table's.
func (c *Contrast) Loss(t *Tape, queries *Tensor, first int, table *Param) (loss float64) {
	c.floats.create = kernel.Aligned
	c.floats.reset()
	rows, dRows := c.use(t, table)
	n, m := len(c.Answers), len(c.Negatives)
	q, dq := queries.Matrix().Block(first, 0, n, rows.Cols), t.Grad(queries).Matrix().Block(first, 0, n, rows.Cols)

	negatives, offsets := c.matrix(m, rows.Cols), c.matrix(1, m).Data
	for j, row := range c.Negatives {
		copy(negatives.Row(j), rows.Row(int(row)))
		offsets[j] = c.offset(negatives.Row(j))
	}
	// Transposing the scores is less work than transposing the negatives.
	byNegative, scores := c.matrix(m, n), c.matrix(n, m+2)
	t.Precision.MatMul(byNegative, negatives, q.T())
	kernel.Transpose(scores, byNegative)
	hinges := c.matrix(1, m+2).Data
	for i := range n {
		row, own := scores.Row(i), [2]int32{c.Rivals[i], c.Answers[i]}
		kernel.Add(row[:m], row, offsets)
		c.Exclude(i, row[:m])
		for k, e := range own {
			if row[m+k] = Excluded; e >= 0 {
				row[m+k] = kernel.Dot(q.Row(i), rows.Row(int(e))) + c.offset(rows.Row(int(e)))
			}
		}
		loss += c.rowLoss(row, hinges)
		for k, e := range own {
			if e >= 0 {
				kernel.Axpy(dq.Row(i), row[m+k], rows.Row(int(e)))
			}
			if e >= 0 && !c.Fixed {
				kernel.Axpy(dRows.Row(int(e)), row[m+k], q.Row(i))
				c.offsetGrad(dRows.Row(int(e)), rows.Row(int(e)), row[m+k])
			}
		}
	}

	dScores := scores.Block(0, 0, n, m)
	t.Precision.MatMulAdd(dq, dScores, negatives)
	if !c.Fixed {
		c.negativesGrad(t, dRows, negatives, dScores, q)
	}
	return loss
}

func (c *Contrast) use(t *Tape, table *Param) (rows, dRows *Tensor) {
	if c.Fixed {
		return t.Wrap(table.Rows, table.Cols, table.Data), nil
	}
	t.UseRows(table, c.Answers)
	t.UseRows(table, c.Rivals)
	rows = t.UseRows(table, c.Negatives)
	return rows, t.Grad(rows)
}

func (c *Contrast) negativesGrad(t *Tape, dRows *Tensor, negatives, dScores, q kernel.Matrix) {
	dNegatives, dOffsets := c.matrix(negatives.Rows, negatives.Cols), c.matrix(1, negatives.Rows).Data
	t.Precision.MatMul(dNegatives, dScores.T(), q)
	clear(dOffsets)
	for i := range dScores.Rows {
		kernel.Add(dOffsets, dOffsets, dScores.Row(i))
	}
	for j, row := range c.Negatives {
		c.offsetGrad(dNegatives.Row(j), negatives.Row(j), dOffsets[j])
		kernel.Add(dRows.Row(int(row)), dRows.Row(int(row)), dNegatives.Row(j))
	}
}

func (c *Contrast) matrix(rows, cols int) kernel.Matrix {
	return kernel.Dense(rows, cols, c.floats.take((rows*cols+15)&^15))
}

func (c *Contrast) offset(row []float32) float32 {
	if !c.Distance {
		return 0
	}
	return -kernel.Dot(row, row) / 2
}

func (c *Contrast) offsetGrad(dst, row []float32, d float32) {
	if c.Distance {
		kernel.Axpy(dst, -d, row)
	}
}

// rowLoss replaces one query's scores, of which the answer's is the last, with their gradient.
func (c *Contrast) rowLoss(scores, hinges []float32) float64 {
	last := len(scores) - 1
	answer, loss := scores[last], float32(0)
	if c.RankWeight > 0 {
		weight := c.RankWeight / float32(last)
		kernel.Affine(hinges, 1, scores, c.Margin-answer)
		kernel.Relu(hinges, hinges)
		loss = weight * kernel.Sum(hinges[:last])
		for j, hinge := range hinges {
			hinges[j] = weight * float32(min(math.Float32bits(hinge)<<1, 1)) // no branch: half of them would miss
		}
		hinges[last] = -kernel.Sum(hinges[:last])
	}
	kernel.Axpy(scores[:len(c.Chances)], -1, c.Chances)
	loss += kernel.Softmax(scores, scores) - answer
	scores[last]--
	if c.RankWeight > 0 {
		kernel.Add(scores, scores, hinges)
	}
	return float64(loss)
}

// Table scores queries against every row of a table whose weights no longer change, as Contrast does.
type Table struct {
	rows    kernel.Matrix
	offsets []float32
}

// NewTable reads the table once if distance is set.
func NewTable(p *Param, distance bool) Table {
	table, c := Table{rows: kernel.Dense(p.Rows, p.Cols, p.Data)}, Contrast{Distance: distance}
	table.offsets = slices.Grow(table.offsets, p.Rows)
	for i := range p.Rows {
		table.offsets = append(table.offsets, c.offset(p.Row(i)))
	}
	return table
}

// LogProbabilities sets each row of dst to the log softmax of a query's scores. Row i starts at i*stride.
func (table Table) LogProbabilities(t *Tape, dst []float32, stride int, queries *Tensor) {
	scores := kernel.Matrix{Data: dst, Rows: queries.Rows, Cols: table.rows.Rows, RowStride: stride, ColStride: 1}
	kernel.MatMul(scores, queries.Matrix(), table.rows.T())
	scratch := t.Floats(scores.Cols)
	for i := range scores.Rows {
		row := scores.Row(i)
		kernel.Add(row, row, table.offsets)
		kernel.Affine(row, 1, row, -kernel.Softmax(scratch, row))
	}
}

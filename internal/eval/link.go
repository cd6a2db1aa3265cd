package eval

import "math"

// Rank returns the rank of an answer that better candidates beat and tied others equal. Ties share
// their mean rank, so a scorer that says the same of everything scores at chance.
func Rank(better, tied int) float64 { return 1 + float64(better) + float64(tied)/2 }

// LinkMetrics sums up the ranks of true answers.
type LinkMetrics struct {
	Queries  int     `json:"queries"`
	MRR      float64 `json:"mrr"`
	Hits1    float64 `json:"hits1"`
	Hits3    float64 `json:"hits3"`
	Hits10   float64 `json:"hits10"`
	MeanRank float64 `json:"mean_rank"`
}

// Add counts one answer's rank.
func (m *LinkMetrics) Add(rank float64) { m.add(rank, 1/rank) }

// Miss counts an answer that could not be ranked at all among so many candidates.
func (m *LinkMetrics) Miss(candidates int) {
	mean := m.MeanRank
	m.add(math.Inf(1), 0)
	m.MeanRank = mean + (float64(candidates)-mean)/float64(m.Queries)
}

func (m *LinkMetrics) add(rank, reciprocal float64) {
	m.Queries++
	update := func(mean *float64, value float64) { *mean += (value - *mean) / float64(m.Queries) }
	update(&m.MRR, reciprocal)
	update(&m.Hits1, indicator(rank <= 1))
	update(&m.Hits3, indicator(rank <= 3))
	update(&m.Hits10, indicator(rank <= 10))
	update(&m.MeanRank, rank)
}

package eval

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
func (m *LinkMetrics) Add(rank float64) { m.add(rank, true) }

// Miss counts an answer that could not be ranked at all. For the mean rank it comes last of the candidates.
func (m *LinkMetrics) Miss(candidates int) { m.add(float64(max(candidates, 1)), false) }

func (m *LinkMetrics) add(rank float64, ranked bool) {
	m.Queries++
	update := func(mean *float64, value float64) { *mean += (value - *mean) / float64(m.Queries) }
	update(&m.MRR, indicator(ranked)/rank)
	update(&m.Hits1, indicator(ranked && rank <= 1))
	update(&m.Hits3, indicator(ranked && rank <= 3))
	update(&m.Hits10, indicator(ranked && rank <= 10))
	update(&m.MeanRank, rank)
}

package qa

import "github.com/hoptrail/hoptrail/internal/kernel"

// startAsCopier makes the untrained model favour the entities at which the longest walks end: the network carries
// their vectors to the decoder, whose weights for an answer start as that answer's vector.
func (p *paper) startAsCopier(m *meta) {
	const hiddenNoise, answerGain, hiddenRate, outputRate = 0.3, 2, 2, 5
	width := m.Network.Width
	columns := min(width, m.Width)
	p.network.StartAsCopier(2*m.Hops*m.Width, columns)
	p.network.Hasten()
	hidden, output := p.hidden.Weight, p.output.Weight
	kernel.Scale(hidden.Data, hiddenNoise, hidden.Data)
	hidden.AddDiagonal(0, columns, 1)
	hidden.AddDiagonal(width, columns, 1)
	p.hidden.SetRate(hiddenRate)
	p.output.SetRate(outputRate)
	clear(output.Data)
	if m.Decoder == Similarity {
		output.AddDiagonal(0, columns, answerGain)
		return
	}
	for answer := range m.Answers {
		for j, x := range p.table.Row(int(p.firstAnswer) + answer)[:columns] {
			output.Row(j)[answer] = answerGain * x
		}
	}
}

// startFromVectors sets each word and each named entity to its pretrained vector, as far as the widths allow.
func (t *trainer) startFromVectors(e *Engine) {
	table, pretrained := e.model.paper.table, numbered(t.Vectors.Words, 0)
	start := func(row int32, words ...string) {
		for _, word := range words {
			if i, ok := pretrained[word]; ok && row >= rowStems {
				for j, x := range t.Vectors.row(int(i))[:min(t.Vectors.Width, table.Cols)] {
					table.Row(int(row))[j] += x * share(len(words)) / 2
				}
			}
		}
	}
	started := map[int32]bool{}
	for _, word := range t.Vectors.Words {
		if row := e.model.lexicon.word(word).stem; !started[row] {
			started[row] = true
			start(row, word)
		}
	}
	for entity, row := range e.symbols.rows {
		last, rest := splitName(t.graph.Label(entity))
		start(row, append(rest, last...)...)
	}
}

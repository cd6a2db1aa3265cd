package train

// Footprint is an estimate of the bytes that a training holds, beside the graph.
type Footprint struct {
	// Weights counts one copy of them.
	Weights, Shared, PerWorker float64
}

// Peak adds it all up. The weights come with two moments, the best so far, and each worker's gradients.
func (f Footprint) Peak(workers int) float64 {
	return f.Shared + 4*f.Weights + float64(workers)*(f.Weights+f.PerWorker)
}

package hoptrail

import (
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"

	"github.com/KimMachineGun/automemlimit/memlimit"

	"github.com/hoptrail/hoptrail/internal/store"
)

// ErrTooLarge means that an import would not fit in memory.
var ErrTooLarge = errors.New("the graph is too large for memory")

const (
	// Peak memory of an import, measured on graphs with ten facts to an entity.
	bytesPerFact = 70
	bytesPerName = 150
	// minGaugeBytes of input are read before the rest is judged by them.
	minGaugeBytes = 4 << 20
)

// gauge follows the reading of an import's files, and projects from their start the memory that all will need.
type gauge struct {
	limit, stored  float64
	total, done    int64   // bytes of the files; standard input counts for none
	size           int64   // of the file being read
	spent, current float64 // memory for the files that are done, and for this one so far
	report         func(done, total int64)
}

func newGauge(dir string, files []string, options ImportOptions) *gauge {
	g := &gauge{limit: float64(options.MaxMemory), stored: float64(fileSize(filepath.Join(dir, store.GraphFile))), report: options.Progress}
	if g.limit == 0 {
		g.limit = machineMemory()
	}
	for _, file := range files {
		g.total += fileSize(file)
	}
	return g
}

func fileSize(path string) int64 {
	if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() {
		return info.Size()
	}
	return 0
}

// machineMemory returns the bytes of memory of the machine, or of the container if that is less.
func machineMemory() float64 {
	least := math.Inf(1)
	for _, provider := range []memlimit.Provider{memlimit.FromCgroup, memlimit.FromSystem} {
		if limit, err := provider(); err == nil && limit > 0 {
			least = min(least, float64(limit))
		}
	}
	return least
}

func (g *gauge) startFile(path string) {
	g.done, g.size = g.done+g.size, fileSize(path)
	g.spent, g.current = g.spent+g.current, 0
}

// observe takes the bytes, facts and names that have been read of the current file.
func (g *gauge) observe(bytes int64, facts, names int) error {
	g.current = float64(facts)*bytesPerFact + float64(names)*bytesPerName
	read, need := g.done+min(bytes, g.size), g.spent+g.current
	if g.report != nil && g.total > 0 {
		g.report(read, g.total)
	}
	if g.size > 0 && bytes >= minGaugeBytes { // only this file says how dense what follows is
		need += g.current * float64(g.total-read) / float64(bytes)
	}
	if need += g.stored; need > g.limit {
		return fmt.Errorf("%w: importing needs about %.1f GB and there are %.1f GB; import it in parts, or raise --max-memory to try anyway",
			ErrTooLarge, need/1e9, g.limit/1e9)
	}
	return nil
}

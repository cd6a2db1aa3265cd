package hoptrail

import (
	"os"
	"path/filepath"

	"github.com/hoptrail/hoptrail/internal/store"
)

const (
	// Peak memory of an import, measured on graphs with from one to hundreds of facts to an entity.
	bytesPerFact, bytesPerEntity, bytesPerName = 45, 350, 200
	bytesPerStoredByte                         = 1.4
	// minGaugeBytes of input are read before the rest is judged by them.
	minGaugeBytes = 4 << 20
)

// gauge follows the reading of an import's files, and projects from their start the memory that all will need.
type gauge struct {
	limit, stored  float64
	total, done    int64   // bytes of the files; standard input counts for none
	size           int64   // of the file being read
	spent, current float64 // memory for the files that are done, and for this one so far
	// entities counts those so far. They are not projected: at the start of any file most are new.
	entities func() int
	report   func(done, total int64)
}

func newGauge(dir string, files []string, entities func() int, options ImportOptions) *gauge {
	g := &gauge{limit: memoryLimit(options.MaxMemory), stored: float64(fileSize(filepath.Join(dir, store.GraphFile))), entities: entities, report: options.Progress}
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
	need += g.stored*bytesPerStoredByte + float64(g.entities())*bytesPerEntity
	return checkMemory("importing needs at least", need, g.limit, "import it in parts")
}

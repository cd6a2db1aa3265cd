package hoptrail

import (
	"errors"
	"fmt"
	"math"
	"time"

	"github.com/KimMachineGun/automemlimit/memlimit"

	"github.com/hoptrail/hoptrail/internal/train"
)

// ErrTooLarge means that an import or a training would not fit in memory.
var ErrTooLarge = errors.New("the graph is too large for memory")

// memoryLimit returns the chosen bytes or, for 0, those of the machine, or of the container if that has less.
func memoryLimit(chosen int64) float64 {
	if chosen != 0 {
		return float64(chosen)
	}
	least := math.Inf(1)
	for _, provider := range []memlimit.Provider{memlimit.FromCgroup, memlimit.FromSystem} {
		if limit, err := provider(); err == nil && limit > 0 {
			least = min(least, float64(limit))
		}
	}
	return least
}

// checkMemory refuses work that needs more bytes than the limit.
func checkMemory(needs string, need, limit float64, remedy string) error {
	if need <= limit {
		return nil
	}
	return fmt.Errorf("%w: %s %.3g GB and there are %.3g GB; %s, or raise --max-memory to try anyway",
		ErrTooLarge, needs, need/1e9, limit/1e9, remedy)
}

// makeRoom refuses a training that would not fit in memory. Otherwise it brings the deadline forward
// by the time that writing the last checkpoint and the model may take.
func (kb *KB) makeRoom(f train.Footprint, o TrainOptions, s *train.Settings) error {
	const program, writtenCopies, bytesASecond = 30e6, 5, 300e6
	remedy := "remove some facts"
	if o.Preset == PresetPaper {
		remedy = "use the default preset"
	}
	writing := time.Duration(writtenCopies * f.Weights / bytesASecond * float64(time.Second))
	s.Deadline = s.Deadline.Add(-min(writing, s.Left()/4))
	return checkMemory("training needs about", program+float64(kb.snapshot.Size)+f.Peak(s.Workers()), memoryLimit(o.MaxMemory), remedy)
}

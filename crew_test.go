package hoptrail

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/hoptrail/hoptrail/internal/train"
)

// A crew's machines build its jobs at different times, and must build the same ones.
func TestACrewsJobsDoNotDependOnTheRealClock(t *testing.T) {
	kb, err := Open(fixtureDir)
	if err != nil {
		t.Fatal(err)
	}
	defer kb.Close()
	plan := func(now time.Time) (jobs []string) {
		crew := &Crew{Machines: 4, Now: now, Deadline: now.Add(100 * time.Minute)}
		crew.Run = func(job train.Job, s train.Settings) (train.Report, error) {
			jobs = append(jobs, fmt.Sprint(job.Name, job.Identity, job.Batch, job.Noise, s.Left().Round(time.Minute)))
			return train.Report{Steps: 1}, nil
		}
		trained, err := kb.TrainLinkOn(t.Context(), crew, LinkOptions{})
		if err != nil || len(jobs) != 3 {
			t.Fatal(err, jobs)
		}
		return append(jobs, fmt.Sprintf("%.150s", trained.Stored.Meta))
	}
	if early, late := plan(time.Now()), plan(time.Now().Add(-24*time.Hour)); !slices.Equal(early, late) {
		t.Errorf("on time:\n%q\na day late:\n%q", early, late)
	}
}

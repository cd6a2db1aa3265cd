package train

import "time"

// schedule turns steps and time into the share of training that is done, and that into a learning rate.
type schedule struct {
	deadline time.Time
	steps    int  // 0 for as many as fit
	fixed    bool // time does not shape the schedule

	began     time.Time
	doneFirst float64 // share done before this run began
	// Once validation stalls, the rest of the schedule passes in the steps from windFrom to windTo.
	windFrom, windTo int
	windDone         float64
	// The latest cost of each; the schedule leaves room for one more of each.
	stepping, validating, saving time.Duration
}

func (s *schedule) start(done float64) { s.began, s.doneFirst = time.Now(), done }

// progress returns the share done before the step, and why to stop if it is time.
func (s *schedule) progress(step int) (done float64, stop string) {
	if s.steps > 0 {
		if done = float64(step) / float64(s.steps); done >= 1 {
			return 1, Finished
		}
	}
	if s.windTo > 0 {
		if step >= s.windTo {
			return 1, Converged
		}
		done = max(done, s.windDone+(1-s.windDone)*float64(step-s.windFrom)/float64(s.windTo-s.windFrom))
	}
	if s.deadline.IsZero() {
		return done, ""
	}
	allowed, used := s.deadline.Sub(s.began)-s.stepping-s.validating*3/2-s.saving*3/2, time.Since(s.began)
	switch {
	case used >= allowed && s.fixed:
		return done, OutOfTime
	case used >= allowed:
		return 1, OutOfTime
	case s.fixed:
		return done, ""
	}
	return max(done, s.doneFirst+(1-s.doneFirst)*used.Seconds()/allowed.Seconds()), ""
}

// windDown lets the learning rate reach 0 within a third as many steps again. Stopping outright would lose the
// gain that comes as the rate falls.
func (s *schedule) windDown(step int, done float64) {
	if s.windTo == 0 && !s.fixed {
		s.windFrom, s.windTo, s.windDone = step, step+step/3+1, done
	}
}

// rate rises over the first 3% of the schedule, or 200 steps if that is sooner, and then falls linearly.
func (s *schedule) rate(step int, done float64) float64 {
	return min(max(done/0.03, float64(step+1)/200), 1) * (1 - done)
}

func (s *schedule) left(done float64) time.Duration {
	if done <= s.doneFirst {
		return max(time.Until(s.deadline), 0)
	}
	left := time.Duration(float64(time.Since(s.began)) * (1 - done) / (done - s.doneFirst))
	if !s.deadline.IsZero() {
		left = min(left, time.Until(s.deadline))
	}
	return max(left, 0)
}

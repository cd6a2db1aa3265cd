package main

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"runtime/pprof"
	"slices"
	"time"
)

// jobVariable makes the program a worker. Each job has a process of its own, as peak memory cannot
// be reset and a new process starts with its parent's.
const jobVariable = "HOPTRAIL_BENCH_JOB"

// job is one feature through one interface or, with no interface, the writing of the input named Feature.
type job struct {
	Workload     workload
	Feature, Via string
}

// result is what a job measured.
type result struct {
	Graph   string `json:"graph"`
	Feature string `json:"feature"`
	Via     string `json:"via"`
	Calls   int    `json:"calls"`
	// Seconds is the median time of a call.
	Seconds float64 `json:"seconds"`
	Slowest float64 `json:"slowest_seconds"`
	// Cores is processor time over wall time, for a single call.
	Cores   float64            `json:"cores,omitempty"`
	Peak    int64              `json:"peak_bytes"`
	Figures map[string]float64 `json:"figures,omitempty"`
}

// prepareAndRun first makes the files that the feature needs and the folder lacks.
func (j job) prepareAndRun(ctx context.Context, log io.Writer) (result, error) {
	for _, need := range featureNamed(j.Feature).needs {
		if j.Workload.has(need) {
			continue
		}
		maker := job{j.Workload, need, ""}
		if i := slices.IndexFunc(features, func(f feature) bool { return f.makes == need }); i >= 0 {
			maker = job{j.Workload, features[i].name, viaCommand}
		}
		if _, err := maker.prepareAndRun(ctx, log); err != nil {
			return result{}, fmt.Errorf("making %s: %w", need, err)
		}
	}
	return j.spawn(ctx, log)
}

func (j job) spawn(ctx context.Context, log io.Writer) (r result, err error) {
	self, err := os.Executable()
	if err != nil {
		return r, err
	}
	worker := exec.CommandContext(ctx, self)
	worker.Env, worker.Stderr = append(os.Environ(), jobVariable+"="+string(encode(j))), log
	out, err := worker.Output()
	if err != nil {
		return r, err
	}
	return r, json.Unmarshal(out, &r)
}

// encode is for this program's own plain values, which cannot fail.
func encode(v any) []byte {
	data, _ := json.Marshal(v)
	return data
}

// work carries out a job in this process.
func work(ctx context.Context, encoded string, out io.Writer) error {
	var j job
	var r result
	err := json.Unmarshal([]byte(encoded), &j)
	switch {
	case err != nil:
	case j.Via == "":
		err = j.Workload.generate(j.Feature)
	default:
		r, err = j.measure(ctx)
	}
	if err != nil {
		return err
	}
	return json.NewEncoder(out).Encode(r)
}

func (j job) measure(ctx context.Context) (result, error) {
	const mostProcesses = 40
	f, w := featureNamed(j.Feature), j.Workload
	w.warm(append(f.needs, graphFile))
	calls, err := f.calls(ctx, w)
	if err != nil {
		return result{}, err
	}
	if j.Via == viaCommand {
		calls = calls[:min(len(calls), mostProcesses)]
	}
	if j.Via == viaLibrary && w.Profile != "" {
		file, err := os.Create(w.Profile)
		if err != nil {
			return result{}, err
		}
		defer file.Close()
		if err := pprof.StartCPUProfile(file); err != nil {
			return result{}, err
		}
		defer pprof.StopCPUProfile()
	}
	_, before := usage(j.Via != viaLibrary)
	times, replies, err := timeCalls(ctx, drivers[j.Via](w), calls)
	if err != nil {
		return result{}, err
	}
	slices.Sort(times)
	r := result{Graph: w.title(), Feature: f.name, Via: j.Via, Calls: len(calls), Seconds: times[len(times)/2], Slowest: times[len(times)-1]}
	peak, processor := usage(j.Via != viaLibrary)
	if r.Peak = peak; len(calls) == 1 {
		r.Cores = (processor - before).Seconds() / r.Seconds
	}
	if f.judge != nil {
		r.Figures, err = f.judge(outcome{w, calls, replies, r.Seconds})
	}
	return r, err
}

// timeCalls makes one call after another. Where there are many, one more goes first to load the models.
func timeCalls(ctx context.Context, d driver, calls []call) (times []float64, replies [][]byte, err error) {
	defer d.close()
	if len(calls) > 1 {
		if _, err := d.call(ctx, calls[0]); err != nil {
			return nil, nil, err
		}
	}
	for _, c := range calls {
		began := time.Now()
		reply, err := d.call(ctx, c)
		if err != nil {
			return nil, nil, err
		}
		times, replies = append(times, time.Since(began).Seconds()), append(replies, reply)
	}
	return times, replies, nil
}

package cluster

import (
	"crypto/rand"
	"fmt"
	"regexp"
	"strings"
	"time"

	"github.com/hoptrail/hoptrail"
)

// JobID names a job in Temporal and in the bucket.
type JobID string

var jobIDPattern = regexp.MustCompile(`^([a-z-]+)-\d{8}-\d{6}-[a-z2-7]{6}$`)

func newJobID(k kind) JobID {
	return JobID(fmt.Sprintf("%s-%s-%s", k, time.Now().UTC().Format("20060102-150405"), strings.ToLower(rand.Text()[:6])))
}

// Check refuses what is not a job's id, and so might name other files than the job's.
func (id JobID) Check() error {
	if !jobIDPattern.MatchString(string(id)) {
		return fmt.Errorf("%q is not the id of a job: `hoptrail-cluster status` lists them", string(id))
	}
	return nil
}

func (id JobID) kind() kind { return kind(jobIDPattern.ReplaceAllString(string(id), "$1")) }

const jobPrefix = "hoptrail."

// The files of a job. The first three outlast its workflow.
const (
	jobFile    = "job"
	resultFile = "result." // numbered
	doneFile   = "done"    // says that the result is whole
	inputFile  = "input"
	shardFile  = "shard."  // numbered lines of a batch
	marksFile  = "marks."  // numbered
	cachedFile = "cached." // a graph or model, by its checksum
	roundFile  = "round."  // numbered, and then named by its maker
	stageFile  = "stage."  // the same
)

func (id JobID) key(file string) string { return jobPrefix + string(id) + "." + file }

func (id JobID) numbered(file string, n int) string { return id.key(fmt.Sprintf("%s%08d", file, n)) }

func (id JobID) allNumbered(file string, count int) (keys []string) {
	for n := range count {
		keys = append(keys, id.numbered(file, n))
	}
	return keys
}

type kind string

const (
	trainLink kind = "train-link"
	predict   kind = "predict"
	ask       kind = "ask"
	evalLink  kind = "eval-link"
	evalQA    kind = "eval-qa"
)

// job is what a command asks for.
type job struct {
	ID      JobID
	Kind    kind
	Version string
	// KB is the knowledge base's folder on the client. Graph, Link and QA are checksums of its files.
	KB, Graph, Link, QA string
	JSON                bool
	Shards              int
	Predict             hoptrail.PredictOptions
	Ask                 hoptrail.AskOptions
	Train               training
	// Preparing is how long the client took until the workflow began.
	Preparing time.Duration
}

type training struct {
	Seed                     uint64
	Steps, Threads, Machines int
	Preset                   string
	Memory                   hoptrail.MemoryOptions
	MaxMemory                int64
	Round                    time.Duration
}

// input is what every worker needs whole.
type input struct {
	Valid, Test, Known []hoptrail.Fact
	Questions          []hoptrail.Question
}

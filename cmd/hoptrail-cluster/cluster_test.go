//go:build linux || darwin

package main

import (
	"encoding/json"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/hoptrail/hoptrail"
	"github.com/hoptrail/hoptrail/internal/cluster"
	"github.com/hoptrail/hoptrail/internal/testenv"
)

// numberedLines repeats a pattern with a number for each of its verbs.
func numberedLines(n int, pattern string) string {
	var text strings.Builder
	for i := range n {
		fmt.Fprintf(&text, pattern, i%26, i%7)
	}
	return text.String()
}

// Some of these lines name what the graph lacks, and some are no query or question at all.
var (
	queries   = numberedLines(8, "person%d\tcitizen_of\t?\n?\tborn_in\ttown%d\n") + "\nnonsense\nZoë Quill\tcitizn\t?\n\xff\x1b[2J\tborn_in\t?\n"
	questions = numberedLines(8, "where was person%d born?\nwho was born in [town%d]?\n") + "what is The Scribe a citizen of?\n\n{broken\n" +
		`{"question": "where was the person on the left born?", "scene": ["person3", null]}` + "\n" + `{"question": "who is this?", "image": "/absent.jpg"}` + "\n"
)

func TestOnRealServices(t *testing.T) {
	t.Parallel()
	server := startTemporal(t)
	for name, test := range map[string]func(*site){
		"results are one machine's":  resultsAreOneMachines,
		"photos":                     photosAreRecognisedByTheClient,
		"training outlives a worker": trainingOutlivesAWorker,
		"training keeps its options": trainingKeepsItsOptions,
		"jobs outlive their client":  jobsOutliveTheirClient,
		"cancel":                     cancelLeavesNothing,
		"misfit workers":             misfitWorkersAreNamed,
		"S3":                         s3CarriesAJob,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(newSite(t, server.address()))
		})
	}
}

func resultsAreOneMachines(s *site) {
	s.worker()
	s.worker()
	s.expectAsAlone(queries, "predict", "--batch", "-", "--top", "3", "--explain")
	s.expectAsAlone("", "predict", "--batch", "-")
	s.expectAsAlone(questions, "ask", "--batch", "-", "--top", "2")
	s.expectAsAlone(questions, "ask", "--batch", "-", "--json", "--infer", "--trails", "1")
	facts := numberedLines(20, "person%d\tborn_in\ttown%d\n")
	s.expectAsAlone(facts, "eval", "link", "--test", "-", "--known", s.write("known.tsv", "person1\tborn_in\ttown3\n"), "--json")
	s.expectAsAlone(numberedLines(20, `{"question": "where was person%d born?", "answers": ["town%d"]}`+"\n"), "eval", "qa", "--test", "-", "--json")

	model := filepath.Join(s.TempDir(), "other.safetensors")
	check(s.T, os.Rename(filepath.Join(s.kb, "link.safetensors"), model))
	s.expect(1, "run `hoptrail train link` first", queries, "predict", "--batch", "-")
	s.expectAsAlone(queries, "predict", "--batch", "-", "--json", "--trails", "0", "--model", model)
	s.expect(1, "absent.tsv", "", "predict", "--batch", "absent.tsv", "--model", model)
	s.expectEmptyBucket()
}

func photosAreRecognisedByTheClient(s *site) {
	models, photos := testenv.Data(s, "faces", "models"), testenv.Data(s, "faces", "photos", "Barack_Obama")
	kb, err := hoptrail.Open(s.kb)
	check(s.T, err)
	defer kb.Close()
	portraits, err := hoptrail.PortraitsOf("person3", filepath.Join(photos, "obama1.jpg"))
	check(s.T, err)
	faces := hoptrail.FaceOptions{Detector: filepath.Join(models, "yunet_n_dynamic.onnx"), Embedder: filepath.Join(models, "mobilefacenet_foamliu.onnx")}
	_, err = kb.AddFaces(s.Context(), portraits, hoptrail.EnrolOptions{FaceOptions: faces})
	check(s.T, err)
	s.worker()
	line := fmt.Sprintf(`{"question": "where was the person in the photo born?", "image": %q}`, filepath.Join(photos, "obama2.jpg"))
	if out := s.expectAsAlone(line, "ask", "--batch", "-", "--json"); !strings.Contains(out, `"person3"`) {
		s.Errorf("nobody was recognised: %s", out)
	}
}

// citizens replaces the site's graph by one with a planted rule, and returns a file of facts that it lacks.
func (s *site) citizens() string {
	facts, missing := testenv.Citizens("", 120)
	file := func(name string, triples [][3]string) string {
		var text strings.Builder
		for _, t := range triples {
			text.WriteString(strings.Join(t[:], "\t") + "\n")
		}
		return s.write(name, text.String())
	}
	check(s.T, os.RemoveAll(s.kb))
	_, err := hoptrail.Import(s.Context(), s.kb, []string{file("facts.tsv", facts)}, hoptrail.ImportOptions{})
	check(s.T, err)
	return file("valid.tsv", missing)
}

func (s *site) model() string {
	data, err := os.ReadFile(filepath.Join(s.kb, "link.safetensors"))
	check(s.T, err)
	return string(data)
}

func decode[T any](t *testing.T, text string) (value T) {
	t.Helper()
	check(t, json.Unmarshal([]byte(text), &value))
	return value
}

// killMidTask freezes the only worker again and again, until Temporal says that it has a task of a started stage.
func (s *site) killMidTask(worker *process, job string) {
	eventually(s.T, "a task in hand", func() bool {
		check(s.T, worker.Process.Signal(syscall.SIGSTOP))
		status := s.status(job).Jobs[0]
		if status.State != cluster.Running {
			s.Fatalf("the job got away: %+v", status)
		}
		caught := status.Tasks > 0 && status.Done > 0
		if !caught {
			check(s.T, worker.Process.Signal(syscall.SIGCONT))
		}
		return caught
	})
	worker.kill()
}

func trainingOutlivesAWorker(s *site) {
	valid, doomed := s.citizens(), s.worker()
	train := []string{"train", "link", "--valid", valid, "--steps", "120", "--seed", "5", "--workers", "2", "--patience", "3m", "--json"}
	client := s.start("", train...)
	s.killMidTask(doomed, s.jobOf(client))
	s.worker()
	s.worker()
	report := decode[hoptrail.TrainReport](s.T, s.finish(client, 0, ""))
	if len(report.Runs) != 3 || report.Runs[0].Steps/2 != 60 || report.Runs[2].Name != "memory" {
		s.Errorf("trained %+v", report.Runs)
	}
	if score := decode[hoptrail.LinkScore](s.T, s.alone("", "eval", "link", "--test", valid, "--json")); score.Tail.MRR < 0.9 {
		s.Errorf("the planted rule was not learned: %+v", score)
	}
	disturbed := s.model()
	if s.expect(0, "", "", train...); s.model() != disturbed {
		s.Error("the death of a worker changed the model")
	}
	s.expectEmptyBucket()
}

func trainingKeepsItsOptions(s *site) {
	s.worker()
	old := s.model()
	s.expect(1, "use ids, not names", "Ada\tknows\tBob\n", "train", "link", "--valid", "-")
	s.expect(1, "raise --budget", "", "train", "link", "--budget", "1ms")
	if s.model() != old {
		s.Error("a failed training replaced the model")
	}
	// With no --steps the clock shapes the rounds. So small a graph is learned long before its budget ends.
	report := decode[hoptrail.TrainReport](s.T, s.expect(0, "", "", "train", "link", "--preset", "paper", "--start-only", "--workers", "2", "--budget", "3m", "--json"))
	if len(report.Runs) != 1 || report.Runs[0].Name != "transe" || len(report.Runs[0].Curve) < 2 || s.model() == old {
		s.Errorf("trained %+v", report.Runs)
	}
	s.expectEmptyBucket()
}

func jobsOutliveTheirClient(s *site) {
	worker, predict := s.worker(), []string{"predict", "--batch", "-", "--json"}
	want := s.alone(queries, predict...)
	worker.kill() // Temporal goes on listing it
	said := s.start(queries, append(predict, "--patience", "1s")...)
	s.finish(said, 1, "no worker serves")
	waiting := s.status().Jobs
	if len(waiting) != 1 || waiting[0].State != cluster.Running || !strings.Contains(said.stderr.String(), "result "+string(waiting[0].ID)) {
		s.Fatalf("after %s the jobs are %+v", said.stderr.String(), waiting)
	}
	killed, interrupted := s.start(queries, predict...), s.start(queries, predict...)
	jobs := []string{string(waiting[0].ID), s.jobOf(killed), s.jobOf(interrupted)}
	killed.kill()
	check(s.T, interrupted.Process.Signal(os.Interrupt))
	s.finish(interrupted, 1, "The job is kept")
	training := strings.TrimSpace(s.expect(0, "", "", "train", "link", "--steps", "2", "--no-memory", "--detach"))

	s.worker()
	eventually(s.T, "the job's end", func() bool { return s.status(jobs[0]).Jobs[0].State == cluster.Finished })
	if files := s.files("*" + jobs[0] + "*"); len(files) != 3 {
		s.Errorf("a finished job keeps more than its result: %q", files)
	}
	s.with(asProgram+"=v2.0.0").expect(1, "made by version v1.0.0", "", "result", jobs[0])
	for _, job := range jobs {
		s.expectSame(s.expect(0, "", "", "result", job), want)
	}
	s.expect(1, "can be collected once", "", "result", jobs[0])
	s.expect(0, "collected", "", "status", jobs[0])

	other := newSite(s.T, "")
	other.citizens()
	s.with("HOPTRAIL_KB="+other.kb).expect(1, "say with --kb where it goes", "", "result", training)
	s.expect(0, "Trained in", "", "result", training)
	s.expectEmptyBucket()
}

func cancelLeavesNothing(s *site) {
	worker, endless := s.worker(), []string{"train", "link", "--steps", "100000000", "--budget", "1h", "--round", "50ms", "--patience", "3m"}
	client := s.start("", endless...)
	job := s.jobOf(client)
	eventually(s.T, "several rounds", func() bool {
		return s.files("*.round.0000000[4-9].*") != nil || s.files("*.round.000000[1-9]?.*") != nil
	})
	if old := s.files("*.round.0000000[01].*"); old != nil {
		s.Errorf("old rounds are kept: %q", old)
	}
	s.expect(0, "running, walker", "", "status")

	// A folder without its mark is what a worker sees of a share that is not mounted.
	mark, aside := filepath.Join(s.bucket, "hoptrail-bucket"), filepath.Join(s.bucket, "aside")
	check(s.T, os.Rename(mark, aside))
	eventually(s.T, "a notice", func() bool { return strings.Contains(client.stderr.String(), "no longer mounted") })
	stopped, before := worker, strings.Join(s.files("*.state.*"), "")
	check(s.T, os.Rename(aside, mark))
	worker = s.worker()
	check(s.T, stopped.Process.Signal(os.Interrupt))
	s.finish(stopped, 0, "")
	eventually(s.T, "more rounds", func() bool { return strings.Join(s.files("*.state.*"), "") != before })

	s.expect(0, "has ended", "", "cancel", job)
	s.finish(client, 1, "was cancelled")
	s.expect(0, "cancelled", "", "status", job)

	worker.kill()
	s.expect(0, "", "", "cancel", job) // it also takes what a task wrote in its last moment
	job = strings.TrimSpace(s.expect(0, "", "", append(endless, "--detach")...))
	s.expect(0, "has ended", "", "cancel", job, "--patience", "1s")
	s.expect(1, "was cancelled", "", "result", job)
	s.expect(1, "there is no job", "", "cancel", exampleJob)
	s.expectEmptyBucket()
}

func misfitWorkersAreNamed(s *site) {
	predict := []string{"predict", "--batch", "-", "--patience", "1ms"}
	s.expect(1, "start one with `hoptrail-cluster worker`", queries, predict...)
	s.with("TEMPORAL_NAMESPACE=absent").expect(1, "TEMPORAL_NAMESPACE", queries, predict...)
	s.with(asProgram + "=v2.0.0").worker()
	s.expect(1, "runs version v2.0.0, and this is version v1.0.0", queries, predict...)
	s.with("HOPTRAIL_BUCKET=" + s.TempDir()).worker()
	s.expect(1, "does not share the bucket", queries, predict...)
	s.expectEmptyBucket()
	s.worker()
	s.expectAsAlone(queries, "predict", "--batch", "-") // the others get none of its tasks
}

func s3CarriesAJob(s *site) {
	weed, bucket := startS3(s.T)
	s = s.with("HOPTRAIL_BUCKET=" + bucket)
	worker := s.worker()
	s.expect(0, "Trained in", "", "train", "link", "--steps", "4", "--workers", "2", "--start-only")
	s.expectAsAlone(queries, "predict", "--batch", "-", "--json")
	jobs := s.status().Jobs
	for _, job := range jobs {
		history := startProcess(s.T, s.env, "", service(s.T, "temporal"), "workflow", "show", "--workflow-id", string(job.ID), "--output", "json")
		if text := s.finish(history, 0, string(job.ID)); strings.Contains(text, accessKey) || strings.Contains(text, "s3://") || strings.Contains(text, "person1") {
			s.Errorf("the history of %s has the bucket's settings or the user's data", job.ID)
		}
		if job.Bytes > 0 {
			s.Errorf("left %+v", job)
		}
	}
	if said := worker.stderr.String(); len(jobs) == 0 || strings.Count(said, "\n") != 1 {
		s.Errorf("after %d jobs the worker has said:\n%s", len(jobs), said)
	}
	s.with("AWS_SECRET_ACCESS_KEY=wrong-"+secretKey).expect(1, "your right to read and write it", "", "status")
	weed.kill()
	s.expect(1, "cannot use the bucket s3://jobs", queries, "predict", "--batch", "-")
}

func TestARestartLosesNoLineAndRepeatsNone(t *testing.T) {
	t.Parallel()
	server := startTemporal(t)
	s := newSite(t, server.address())
	// With a line to a shard, the workflow has to continue as new.
	batch, predict := numberedLines(70, "person%d\tcitizen_of\t?\n?\tborn_in\ttown%d\n"), []string{"predict", "--batch", "-", "--json"}
	doomed := s.worker()
	s.worker()
	client := s.start(batch, append(predict, "--shard", "1", "--patience", "3m")...)
	job := s.jobOf(client)
	eventually(t, "some results", func() bool { return len(s.files("*.result.*")) >= 10 })
	server.kill()
	doomed.kill()
	if s.files("*.done") != nil {
		t.Fatal("the job got away")
	}
	s.expect(1, "cannot use Temporal at "+server.address(), "", "status", job)
	server.start()
	s.expectSame(s.finish(client, 0, ""), s.alone(batch, predict...))
	s.expectEmptyBucket()

	eventually(t, "the worker to be listed again", func() bool { return len(s.status().Workers) > 0 })
	client = s.start("", "train", "link", "--steps", "100000000", "--patience", "2s")
	s.jobOf(client)
	server.kill()
	s.finish(client, 1, "or your Temporal profile\nThe job is kept")
}

// hangingUp returns the address of a server that serves nobody.
func hangingUp(t *testing.T) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	check(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			_ = conn.Close()
		}
	}()
	return listener.Addr().String()
}

func TestFaultsThatNeedNoServer(t *testing.T) {
	address := hangingUp(t)
	s := newSite(t, address).with("TEMPORAL_API_KEY=" + secretKey)
	for _, c := range []struct {
		status     int
		line, want string
	}{
		{1, "worker", "cannot use Temporal at " + address},
		{1, "predict --batch -", "cannot use Temporal at " + address},
		{1, "status --bucket " + filepath.Join(s.bucket, "absent"), "Create or mount the folder"},
		{1, "status --bucket s3://key:" + secretKey + "@jobs?endpoint=http://" + address, "no credentials"},
		{1, "status --bucket s3://jobs?endpoint=http://key:" + secretKey + "@" + address, "no credentials"},
		{1, "status --bucket s3://jobs?secret=" + secretKey + "&endpoint=http://" + address, `unknown query parameter "secret"`},
		{2, "predict --head person1 --relation born_in", `"batch" not set`},
		{2, "train link --resume", "needs no --resume"},
		{2, "train link --workers 1000", "at most"},
		{2, "cancel ../" + exampleJob, "is not the id of a job"},
	} {
		s.expect(c.status, c.want, "", strings.Fields(c.line)...)
	}
	s.with("HOPTRAIL_BUCKET=").expect(2, "--bucket", "", "status")
}

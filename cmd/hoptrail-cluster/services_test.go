//go:build linux || darwin

package main

import (
	"bytes"
	"flag"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/service/s3"
)

// servicesVariable names the folder with the programs temporal and weed. Where it is set, they must be there.
const servicesVariable = "HOPTRAIL_TEST_SERVICES"

// asProgram makes the test binary be hoptrail-cluster, in the version that it holds.
const asProgram = "HOPTRAIL_TEST_AS_VERSION"

func TestMain(m *testing.M) {
	if v := os.Getenv(asProgram); v != "" {
		version = func() string { return v }
		main()
	}
	// These tests mostly wait, so they need not take turns on few cores.
	_ = flag.Set("test.parallel", "8")
	os.Exit(m.Run())
}

// output is a buffer that can be read while a process writes it.
type output struct {
	sync.Mutex
	text bytes.Buffer
}

func (o *output) Write(p []byte) (int, error) {
	o.Lock()
	defer o.Unlock()
	return o.text.Write(p)
}

func (o *output) String() string {
	o.Lock()
	defer o.Unlock()
	return o.text.String()
}

// process is a child that ends with its test at the latest.
type process struct {
	*exec.Cmd
	stdout, stderr output
	ended          chan struct{}
}

func startProcess(t *testing.T, env []string, stdin string, args ...string) *process {
	t.Helper()
	p := &process{Cmd: exec.Command(args[0], args[1:]...), ended: make(chan struct{})}
	p.Env, p.Dir, p.Stdin, p.Stdout, p.Stderr = env, t.TempDir(), strings.NewReader(stdin), &p.stdout, &p.stderr
	check(t, p.Start())
	go func() {
		_ = p.Wait()
		close(p.ended)
	}()
	t.Cleanup(func() {
		if p.kill(); t.Failed() {
			said := p.stderr.String()
			t.Logf("%s %q said:\n%s", filepath.Base(args[0]), args[1:], said[max(len(said)-2000, 0):])
		}
	})
	return p
}

func (p *process) kill() {
	_ = p.Process.Signal(syscall.SIGKILL)
	<-p.ended
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// longest is far above any wait on a loaded machine: it only keeps a broken test from hanging.
const longest = 3 * time.Minute

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for began := time.Now(); !holds(); time.Sleep(50 * time.Millisecond) {
		if time.Since(began) > longest {
			t.Fatal("gave up waiting for", what)
		}
	}
}

var ports = struct {
	sync.Mutex
	next int
}{next: 10000 + os.Getpid()%200*100}

// freePort picks from below the range that systems hand out, so that a port stays free while its server is down.
func freePort(t *testing.T) string {
	ports.Lock()
	defer ports.Unlock()
	for ; ports.next < 32000; ports.next++ {
		if listener, err := net.Listen("tcp", fmt.Sprint("127.0.0.1:", ports.next)); err == nil {
			check(t, listener.Close())
			ports.next++
			return fmt.Sprint(ports.next - 1)
		}
	}
	t.Fatal("no port is free")
	return ""
}

const (
	accessKey = "made-up-access-key"
	secretKey = "made-up-secret-key"
)

// plainEnv holds nothing of the user's own settings, so that no test can reach their servers.
func plainEnv(t *testing.T) []string {
	home := t.TempDir()
	return []string{
		"HOME=" + home, "TMPDIR=" + home, "TEMPORAL_VERSION_CHECK_DISABLED=1",
		"AWS_EC2_METADATA_DISABLED=true", "AWS_ACCESS_KEY_ID=" + accessKey, "AWS_SECRET_ACCESS_KEY=" + secretKey, "AWS_REGION=us-east-1",
	}
}

func service(t *testing.T, name string) string {
	t.Helper()
	dir := os.Getenv(servicesVariable)
	if dir == "" {
		t.Skipf("needs real services: set %s to a folder with the programs temporal and weed", servicesVariable)
	}
	path, err := exec.LookPath(filepath.Join(dir, name))
	check(t, err)
	return path
}

// temporalServer keeps its port and its database over a restart.
type temporalServer struct {
	*process
	t                       *testing.T
	program, port, database string
}

func startTemporal(t *testing.T) *temporalServer {
	s := &temporalServer{t: t, program: service(t, "temporal"), port: freePort(t), database: filepath.Join(t.TempDir(), "temporal.db")}
	s.start()
	return s
}

func (s *temporalServer) address() string { return "127.0.0.1:" + s.port }

func (s *temporalServer) start() {
	s.process = startProcess(s.t, plainEnv(s.t), "", s.program, "server", "start-dev", "--headless", "--ip", "127.0.0.1", "--port", s.port,
		"--db-filename", s.database, "--dynamic-config-value", "frontend.enableServerVersionCheck=false")
	eventually(s.t, "Temporal", func() bool {
		s.mustRun(s.t)
		return strings.Contains(s.stdout.String(), ":"+s.port)
	})
}

func (p *process) mustRun(t *testing.T) {
	t.Helper()
	select {
	case <-p.ended:
		t.Fatalf("%s has ended: %v", p.Path, p.ProcessState)
	default:
	}
}

// startS3 returns a SeaweedFS server that knows the made-up keys, and the URL of a bucket on it.
func startS3(t *testing.T) (*process, string) {
	port := freePort(t)
	args := []string{service(t, "weed"), "server", "-s3", "-ip=127.0.0.1", "-ip.bind=127.0.0.1", "-master.telemetry=false",
		"-dir=" + t.TempDir(), "-volume.max=32", "-volume.minFreeSpace=100MiB", "-s3.port.iceberg=0"}
	for i, name := range strings.Fields("s3.port s3.port.grpc master.port master.port.grpc volume.port volume.port.grpc filer.port filer.port.grpc") {
		own := port
		if i > 0 {
			own = freePort(t)
		}
		args = append(args, "-"+name+"="+own)
		t.Cleanup(func() { // a killed server leaves its sockets
			sockets, _ := filepath.Glob("/tmp/seaweedfs-*-" + own + ".sock")
			for _, socket := range sockets {
				_ = os.Remove(socket)
			}
		})
	}
	weed, endpoint := startProcess(t, plainEnv(t), "", args...), "http://127.0.0.1:"+port
	admin := s3.New(s3.Options{
		BaseEndpoint: &endpoint, UsePathStyle: true, Region: "us-east-1", RetryMaxAttempts: 1,
		Credentials: credentials.NewStaticCredentialsProvider(accessKey, secretKey, ""),
	})
	written := 0 // a new server takes one write, and holds the next until all its volumes are made
	eventually(t, "SeaweedFS", func() bool {
		weed.mustRun(t)
		_, _ = admin.CreateBucket(t.Context(), &s3.CreateBucketInput{Bucket: new("jobs")})
		if _, err := admin.PutObject(t.Context(), &s3.PutObjectInput{Bucket: new("jobs"), Key: new("ready"), Body: strings.NewReader("ready")}); err == nil {
			written++
		}
		return written == 3
	})
	return weed, "s3://jobs?use_path_style=true&prefix=team/&endpoint=" + endpoint
}

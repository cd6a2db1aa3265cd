package main

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"strings"

	"github.com/hoptrail/hoptrail"
)

const viaLibrary, viaCommand, viaHTTP = "library", "command", "http"

var interfaces = []string{viaLibrary, viaCommand, viaHTTP}

// call is one use of a feature, spelt for each interface that has it. They all reply with the same JSON.
type call struct {
	// Through the library it is one of these.
	onFolder func() (any, error)
	onKB     func(*hoptrail.KB) (any, error)

	args  []string
	route string
	body  []byte
	// right has the right answers, if the feature is judged by them.
	right []string
}

// A driver makes calls through one interface.
type driver interface {
	call(context.Context, call) (reply []byte, err error)
	close()
}

var drivers = map[string]func(workload) driver{
	viaLibrary: func(w workload) driver { return &library{workload: w} },
	viaCommand: func(w workload) driver { return command{w} },
	viaHTTP:    func(w workload) driver { return &server{command: command{w}} },
}

type library struct {
	workload
	kb *hoptrail.KB
}

func (l *library) call(_ context.Context, c call) (_ []byte, err error) {
	if c.onFolder != nil {
		return marshal(c.onFolder())
	}
	if l.kb == nil {
		if l.kb, err = hoptrail.Open(l.path(kbDir)); err != nil {
			return nil, err
		}
	}
	return marshal(c.onKB(l.kb))
}

func marshal(reply any, err error) ([]byte, error) { return encode(reply), err }

func (l *library) close() {
	if l.kb != nil {
		_ = l.kb.Close()
	}
}

// command starts a process for each call.
type command struct{ workload }

func (c command) process(ctx context.Context, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, c.Binary, append(args, "--json")...)
	cmd.Env = append(os.Environ(), "HOPTRAIL_KB="+c.path(kbDir), "HOPTRAIL_TOKEN=")
	return cmd
}

func (c command) call(ctx context.Context, call call) ([]byte, error) {
	var notices strings.Builder
	cmd := c.process(ctx, call.args...)
	cmd.Stderr = &notices
	reply, err := cmd.Output()
	if err != nil && len(reply) == 0 { // with a reply, it only declined to answer
		return nil, fmt.Errorf("%w: %s", err, &notices)
	}
	return reply, nil
}

func (command) close() {}

// server starts `hoptrail serve` on a free port of the loopback address at its first call.
type server struct {
	command
	running *exec.Cmd
	address struct{ URL string }
}

func (s *server) start(ctx context.Context) error {
	cmd := s.process(ctx, "serve", "--listen", "127.0.0.1:0", "--log-level", "warn")
	cmd.Stderr = os.Stderr
	out, err := cmd.StdoutPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		return err
	}
	s.running = cmd
	return json.NewDecoder(out).Decode(&s.address)
}

func (s *server) call(ctx context.Context, c call) ([]byte, error) {
	if s.running == nil {
		if err := s.start(ctx); err != nil {
			return nil, err
		}
	}
	response, err := http.Post(s.address.URL+c.route, "application/octet-stream", bytes.NewReader(c.body))
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	reply, err := io.ReadAll(response.Body)
	if err == nil && response.StatusCode != http.StatusOK {
		err = fmt.Errorf("%s: %s", response.Status, reply)
	}
	return reply, err
}

func (s *server) close() {
	if s.running != nil {
		_ = s.running.Process.Kill()
		_ = s.running.Wait()
	}
}

// Package server puts a knowledge base behind HTTP and the Model Context Protocol. Both only read it, and no request
// can name a file.
package server

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"runtime"
	"time"

	"github.com/hoptrail/hoptrail"
	"github.com/hoptrail/hoptrail/web"
)

// The defaults of Options.
const (
	DefaultTimeout     = 30 * time.Second
	DefaultMaxRequests = 512
)

const (
	maxBodyBytes   = 64 << 10
	maxPhotoBytes  = 32 << 20
	maxHeaderBytes = 32 << 10
	// maxPhotos is how many are held at once: a decoded one may take hundreds of megabytes.
	maxPhotos = 2
)

// Options are the settings of a Server. The zero value is ready for use on loopback.
type Options struct {
	// Token, if set, must come with each request for data. Without one, only requests addressed to loopback are served.
	Token string
	// Timeout bounds a request, from its headers to its answer.
	Timeout time.Duration
	// MaxRequests bounds the requests for data that are running or waiting.
	MaxRequests int
	Log         *slog.Logger
	Version     string
}

func (o Options) withDefaults() Options {
	o.Timeout, o.MaxRequests = cmp.Or(o.Timeout, DefaultTimeout), cmp.Or(o.MaxRequests, DefaultMaxRequests)
	o.Log, o.Version = cmp.Or(o.Log, slog.New(slog.DiscardHandler)), cmp.Or(o.Version, "(devel)")
	return o
}

// Server is the HTTP API with its page.
type Server struct {
	http.Handler
	*runner
	admitted, photos gate
	metrics          *metrics
}

// New returns the server for a knowledge base.
func New(live *hoptrail.Live, o Options) *Server {
	s := &Server{runner: newRunner(live, o), photos: make(gate, maxPhotos)}
	s.admitted = make(gate, s.MaxRequests)
	s.metrics = newMetrics(s.admitted)
	mux := http.NewServeMux()
	s.addAPI(mux)
	mux.Handle("GET /metrics", s.metrics.handler())
	web.Register(mux)
	s.Handler = s.observe(mux, s.guard(s.limit(mux)))
	return s
}

// ErrNeedsToken means that the address can be reached from other machines, and no token is set.
var ErrNeedsToken = errors.New("needs a token")

// Listen opens the address. Any but a loopback one needs a token.
func Listen(address, token string) (net.Listener, error) {
	resolved, err := net.ResolveTCPAddr("tcp", address)
	if err != nil {
		return nil, err
	}
	if token == "" && !resolved.IP.IsLoopback() {
		return nil, fmt.Errorf("%q can be reached from other machines, so it %w", address, ErrNeedsToken)
	}
	return net.ListenTCP("tcp", resolved)
}

// Serve answers requests and follows the knowledge base's folder. When ctx ends it finishes the requests that have
// begun, and returns nil.
func (s *Server) Serve(ctx context.Context, listener net.Listener) error {
	const grace = 5 * time.Second // to write an answer that took all of Timeout
	server := &http.Server{
		Handler: s, ErrorLog: slog.NewLogLogger(s.Log.Handler(), slog.LevelError), MaxHeaderBytes: maxHeaderBytes,
		ReadHeaderTimeout: min(s.Timeout, 10*time.Second), ReadTimeout: s.Timeout, WriteTimeout: s.Timeout + grace, IdleTimeout: 2 * time.Minute,
	}
	defer s.follow(ctx, s.metrics.reloaded)()
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(listener) }()
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
	}
	s.Log.Info("shutting down", "requests", len(s.admitted))
	ending, cancel := context.WithTimeout(context.WithoutCancel(ctx), s.Timeout+grace)
	defer cancel()
	return errors.Join(server.Shutdown(ending), server.Close())
}

// runner does the work of both protocols' requests.
type runner struct {
	Options
	live *hoptrail.Live
	// working keeps the models' scratch memory in proportion to the cores, not to the clients.
	working gate
}

func newRunner(live *hoptrail.Live, o Options) *runner {
	return &runner{o.withDefaults(), live, make(gate, 2*runtime.GOMAXPROCS(0))}
}

// request is a call on the root package, with arguments from a client.
type request[Out any] interface {
	answer(context.Context, *hoptrail.KB) (Out, error)
}

// run answers a request when its turn comes, unless ctx ends first.
func run[Out any](ctx context.Context, r *runner, q request[Out]) (out Out, err error) {
	if err := r.working.enter(ctx); err != nil {
		return out, err
	}
	defer r.working.leave()
	err = r.live.Use(func(kb *hoptrail.KB) (err error) {
		out, err = q.answer(ctx, kb)
		return err
	})
	return out, err
}

// follow reloads the knowledge base in the background until stop is called, and passes on each outcome.
func (r *runner) follow(ctx context.Context, outcome func(error)) (stop func()) {
	ctx, stop = context.WithCancel(ctx)
	go r.live.Watch(ctx, func(err error) {
		if outcome(err); err != nil {
			r.Log.Error("cannot reload, so the last good knowledge base stays in use", "error", err)
		} else {
			r.Log.Info("reloaded the knowledge base")
		}
	})
	return stop
}

// gate lets in as many at a time as its capacity.
type gate chan struct{}

func (g gate) enter(ctx context.Context) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	select {
	case g <- struct{}{}:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (g gate) tryEnter() bool {
	select {
	case g <- struct{}{}:
		return true
	default:
		return false
	}
}

func (g gate) leave() { <-g }

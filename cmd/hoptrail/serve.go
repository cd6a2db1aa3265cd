package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"os"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/pkg/browser"
	"github.com/spf13/cobra"

	"github.com/hoptrail/hoptrail"
	"github.com/hoptrail/hoptrail/internal/cli"
	"github.com/hoptrail/hoptrail/internal/server"
)

func init() {
	register(newServe)
	register(newMCP)
}

// serving holds the settings of a command that serves.
type serving struct {
	server.Options
	listen string
	level  slog.Level
	open   bool
}

func newServe(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "serve",
		Short: "Serve a web page and an HTTP API",
		Long: `Serve a web page and an HTTP API, which /openapi.json describes.

The server only reads the knowledge base, and picks up a new graph or model by itself. An address that other machines
can reach needs a token. Logs go to standard error, as JSON with --json.`,
		Example: `  hoptrail serve --open
  curl localhost:8080/v1/ask -d '{"question": "Where was the father of Ada Lovelace born?"}'
  HOPTRAIL_TOKEN=$(cat token.txt) hoptrail serve --listen :8080`,
		Args: cobra.NoArgs,
	}
	s, flags := serveFlags(cmd, false), cmd.Flags()
	flags.DurationVar(&s.Timeout, "timeout", s.Timeout, "the most time that a request may take")
	flags.IntVar(&s.MaxRequests, "max-requests", s.MaxRequests, "the most requests that may be running or waiting")
	flags.TextVar(&s.level, "log-level", slog.LevelInfo, "the lowest `level` to log: debug, info (each API request), warn or error")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		return a.serve(cmd.Context(), s, func() error { return nil })
	}
	return cmd
}

// serveFlags adds the flags that say where to serve.
func serveFlags(cmd *cobra.Command, open bool) *serving {
	s, flags := &serving{Options: server.Options{Timeout: server.DefaultTimeout, MaxRequests: server.DefaultMaxRequests}}, cmd.Flags()
	flags.StringVar(&s.listen, "listen", "127.0.0.1:8080", "the `address` to serve at; port 0 picks a free one")
	flags.StringVar(&s.Token, "token", "", "the `secret` that clients must send; prefer $HOPTRAIL_TOKEN, which other users cannot see")
	flags.BoolVar(&s.open, "open", open, "open the page in the browser")
	return s
}

// serve calls prepare once it has the address, so that no work is done in vain.
func (a *app) serve(ctx context.Context, s *serving, prepare func() error) error {
	listener, err := s.bind()
	if err != nil {
		return err
	}
	defer listener.Close()
	if err := prepare(); err != nil {
		return err
	}
	live, err := hoptrail.OpenLive(a.KB)
	if err != nil {
		return err
	}
	defer live.Close()
	s.Log, s.Version = a.Logger(s.level), cli.Version()
	address := *listener.Addr().(*net.TCPAddr)
	if !address.IP.IsLoopback() {
		s.Log.Warn("plain HTTP shows the token and the answers to the network: put a TLS proxy in front", "address", address.String())
	}
	if address.IP.IsUnspecified() {
		address.IP = net.IPv4(127, 0, 0, 1)
	}
	url := "http://" + address.String()
	if !a.JSON {
		a.Printf("Serving %s at %s (Ctrl-C stops it)", a.KB, url)
	} else if err := a.PrintJSON(map[string]string{"url": url}); err != nil {
		return err
	}
	if s.open {
		browser.Stdout, browser.Stderr = nil, nil
		go func() { _ = browser.OpenURL(url) }() // the address is on the screen either way
	}
	return server.New(live, s.Options).Serve(ctx, listener)
}

// bind checks the settings and opens the address.
func (s *serving) bind() (net.Listener, error) {
	if s.Timeout <= 0 || s.MaxRequests <= 0 {
		return nil, cli.Usagef("--timeout and --max-requests must be positive")
	}
	s.Token = strings.TrimSpace(cmp.Or(s.Token, os.Getenv("HOPTRAIL_TOKEN")))
	listener, err := server.Listen(s.listen, s.Token)
	_, malformed := errors.AsType[*net.AddrError](err)
	switch {
	case errors.Is(err, server.ErrNeedsToken):
		return nil, cli.Usagef("--listen %v: set $HOPTRAIL_TOKEN to a long random secret, or listen on 127.0.0.1", err)
	case malformed:
		return nil, cli.Usagef("--listen takes an address and a port, such as 127.0.0.1:8080 (%v)", err)
	case err != nil:
		return nil, fmt.Errorf("%w: choose another address with --listen, such as 127.0.0.1:0 for any free port", err)
	}
	return listener, nil
}

func newMCP(a *app) *cobra.Command {
	return &cobra.Command{
		Use:   "mcp",
		Short: "Offer the knowledge base to an LLM agent as MCP tools",
		Long: `Offer the knowledge base to an LLM agent, by the Model Context Protocol on standard input and output.

The tools are schema, search, neighbours, ask and predict. They only read. The agent's host starts this command, often
in another folder, so give --kb as a full path.`,
		Example: `  hoptrail mcp --kb /full/path/to/hoptrail.kb`,
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			live, err := hoptrail.OpenLive(a.KB)
			if err != nil {
				return err
			}
			defer live.Close()
			if cli.IsTerminal(a.Stdin) {
				a.Notef("Waiting for an MCP client on standard input (Ctrl-C stops it). To ask a question yourself, run `hoptrail ask`.")
			}
			transport := &mcp.IOTransport{Reader: io.NopCloser(a.Stdin), Writer: keptOpen{a.Stdout}}
			err = server.ServeMCP(cmd.Context(), live, server.Options{Log: a.Logger(slog.LevelInfo), Version: cli.Version()}, transport)
			if errors.Is(err, context.Canceled) { // a signal is how a host ends its servers
				return nil
			}
			return err
		},
	}
}

type keptOpen struct{ io.Writer }

func (keptOpen) Close() error { return nil }

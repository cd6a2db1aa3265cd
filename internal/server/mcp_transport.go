package server

import (
	"context"
	"errors"
	"io"
	"strings"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// patientTransport holds back the end of the input until the calls before it are answered. The SDK drops them, so
// requests piped in from a file would get nothing.
type patientTransport struct {
	mcp.Transport
	limit time.Duration
}

func (t patientTransport) Connect(ctx context.Context) (mcp.Connection, error) {
	connection, err := t.Transport.Connect(ctx)
	return &patientConnection{Connection: connection, limit: t.limit}, err
}

type patientConnection struct {
	mcp.Connection
	limit   time.Duration
	pending sync.Map // of a channel that is closed on the answer, by jsonrpc.ID
}

func (c *patientConnection) Read(ctx context.Context) (jsonrpc.Message, error) {
	message, err := c.Connection.Read(ctx)
	if call, ok := message.(*jsonrpc.Request); ok && call.IsCall() && !strings.HasPrefix(call.Method, "subscriptions/") { // those never end
		c.pending.Store(call.ID, make(chan struct{}))
	}
	if errors.Is(err, io.EOF) {
		ctx, cancel := context.WithTimeout(ctx, c.limit)
		defer cancel()
		for _, answered := range c.pending.Range {
			select {
			case <-answered.(chan struct{}):
			case <-ctx.Done():
			}
		}
	}
	return message, err
}

func (c *patientConnection) Write(ctx context.Context, message jsonrpc.Message) error {
	if response, ok := message.(*jsonrpc.Response); ok {
		defer c.answered(response.ID)
	}
	return c.Connection.Write(ctx, message)
}

func (c *patientConnection) answered(id jsonrpc.ID) {
	if waiting, ok := c.pending.LoadAndDelete(id); ok {
		close(waiting.(chan struct{}))
	}
}

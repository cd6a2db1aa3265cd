package main

import (
	"context"
	"encoding/json"
	"io"
	"net/http"
	"reflect"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// start runs a command until the test ends, and checks that it then exits with 0.
func start(t *testing.T, args ...string) (stdin io.WriteCloser, stdout io.ReadCloser) {
	in, stdin := io.Pipe()
	stdout, out := io.Pipe()
	ctx, stop := context.WithCancel(t.Context())
	status := make(chan int)
	go func() {
		defer close(status)
		code := program.Run(ctx, append(args, "--kb", servedKB), in, out, io.Discard)
		_ = out.Close()
		status <- code
	}()
	t.Cleanup(func() {
		if stop(); <-status != 0 {
			t.Errorf("%s did not end cleanly", args[0])
		}
	})
	return stdin, stdout
}

func TestAllFrontsGiveTheSameResults(t *testing.T) {
	t.Setenv("HOPTRAIL_TOKEN", "")
	var listening struct{ URL string }
	_, stdout := start(t, "serve", "--listen", "127.0.0.1:0", "--json")
	if err := json.NewDecoder(stdout).Decode(&listening); err != nil {
		t.Fatal(err)
	}
	stdin, stdout := start(t, "mcp")
	agent, err := mcp.NewClient(&mcp.Implementation{Name: "test"}, nil).Connect(t.Context(), &mcp.IOTransport{Reader: stdout, Writer: stdin}, nil)
	if err != nil {
		t.Fatal(err)
	}
	defer agent.Close()
	for line, request := range map[string]string{
		"ask where was zoe quill born?":                            `{"question": "where was zoe quill born?"}`,
		"ask where was nobody born?":                               `{"question": "where was nobody born?"}`,
		"ask what is person23 a citizen of? --infer --explain":     `{"question": "what is person23 a citizen of?", "infer": true, "explain": true}`,
		"predict --head person23 --relation citizen_of --explain":  `{"head": "person23", "relation": "citizen_of", "explain": true}`,
		"predict --tail land2 --relation citizen_of --trails 0":    `{"tail": "land2", "relation": "citizen_of", "trails": 0}`,
		"predict --head person23 --relation citizenship --top 100": `{"head": "person23", "relation": "citizenship", "top": 100}`,
	} {
		args := strings.Fields(line)
		var printed, served, told any
		if _, stdout, stderr := runOn(t, servedKB, "", append(args, "--json")...); json.Unmarshal([]byte(stdout), &printed) != nil {
			t.Fatalf("%s: %s", line, stderr)
		}
		response, err := http.Post(listening.URL+"/v1/"+args[0], "application/json", strings.NewReader(request))
		if err != nil {
			t.Fatal(err)
		}
		_, _ = json.NewDecoder(response.Body).Decode(&served), response.Body.Close()
		called, err := agent.CallTool(t.Context(), &mcp.CallToolParams{Name: args[0], Arguments: json.RawMessage(request)})
		if err != nil {
			t.Fatalf("%s: %v", line, err)
		}
		structured, _ := json.Marshal(called.StructuredContent)
		if _ = json.Unmarshal(structured, &told); !reflect.DeepEqual(served, printed) || !reflect.DeepEqual(told, printed) {
			t.Errorf("%s:\nprinted %v\nHTTP    %v\nMCP     %v", line, printed, served, told)
		}
	}
}

func TestServeRefusesBadSettings(t *testing.T) {
	t.Setenv("HOPTRAIL_TOKEN", "")
	for line, want := range map[string]string{
		"serve --listen :0":                        "needs a token",
		"serve --listen 0.0.0.0:0":                 "needs a token",
		"serve --listen [::]:0 --token=":           "needs a token",
		"demo --serve --listen :0":                 "needs a token",
		"serve --listen 8080":                      "an address and a port",
		"serve --listen 127.0.0.1:0 --timeout 0s":  "must be positive",
		"serve --listen 127.0.0.1:0 --log-level x": "log-level",
	} {
		if status, _, stderr := runOn(t, t.TempDir(), "", strings.Fields(line)...); status != 2 || !strings.Contains(stderr, want) {
			t.Errorf("%s: status %d, %s", line, status, stderr)
		}
	}
}

func TestVectorsCommand(t *testing.T) {
	_, rows, _ := runOn(t, servedKB, "", "vectors")
	_, records, _ := runOn(t, servedKB, "", "vectors", "--json")
	var first struct {
		ID     string
		Vector []json.Number
	}
	if err := json.NewDecoder(strings.NewReader(records)).Decode(&first); err != nil {
		t.Fatal(err)
	}
	row, _, _ := strings.Cut(rows, "\n")
	cells := strings.Split(row, "\t")
	if strings.Count(rows, "\n") != 35 || strings.Count(records, "\n") != 35 || cells[0] != first.ID || len(cells) != 1+len(first.Vector) {
		t.Errorf("the row %.80q does not go with the record %.80q", row, records)
	}
}

func TestMCPAnswersPipedRequests(t *testing.T) {
	status, stdout, stderr := runOn(t, servedKB, `{"jsonrpc":"2.0","id":1,"method":"initialize","params":{"protocolVersion":"2025-06-18","capabilities":{},"clientInfo":{"name":"test","version":"1"}}}
{"jsonrpc":"2.0","method":"notifications/initialized"}
{"jsonrpc":"2.0","id":2,"method":"tools/call","params":{"name":"search","arguments":{"text":"zoe"}}}
`, "mcp")
	if status != 0 || strings.Count(stdout, "\n") != 2 || !strings.Contains(stdout, "person23") {
		t.Errorf("status %d\n%s%s", status, stdout, stderr)
	}
}

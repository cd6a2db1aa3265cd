package server

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"image"
	"image/color"
	"image/draw"
	"image/png"
	"io"
	"log/slog"
	"mime/multipart"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/hoptrail/hoptrail"
)

const question = `{"question": "where was zoe quill born?"}`

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// newServer serves a copy of the stored knowledge base, less the named files.
func newServer(t *testing.T, o Options, without ...string) (s *Server, dir string) {
	dir = t.TempDir()
	must(0, os.CopyFS(dir, os.DirFS("../../testdata/v1.kb")))
	for _, name := range without {
		must(0, os.Remove(filepath.Join(dir, name)))
	}
	live := must(hoptrail.OpenLive(dir))
	t.Cleanup(func() { _ = live.Close() })
	return New(live, o), dir
}

// exchange is a request, as "METHOD PATH", with the status and a part of the body that it must get.
type exchange struct {
	line, body string
	status     int
	want       string
}

func (e exchange) check(ctx context.Context, t *testing.T, s *Server, headers ...string) *httptest.ResponseRecorder {
	t.Helper()
	method, path, _ := strings.Cut(e.line, " ")
	r, w := httptest.NewRequestWithContext(ctx, method, path, strings.NewReader(e.body)), httptest.NewRecorder()
	for _, header := range headers {
		name, value, _ := strings.Cut(header, ": ")
		r.Header.Set(name, value)
	}
	r.Host = cmp.Or(r.Header.Get("Host"), "localhost:8080")
	if s.ServeHTTP(w, r); w.Code != e.status || !strings.Contains(w.Body.String(), e.want) {
		t.Errorf("%.80s %.80q %q: got %d %.400s\nwant %d with %s", e.line, e.body, headers, w.Code, w.Body, e.status, e.want)
	}
	return w
}

func TestRoutes(t *testing.T) {
	var log bytes.Buffer
	s, _ := newServer(t, Options{Log: slog.New(slog.NewJSONHandler(&log, nil))})
	for _, e := range []exchange{
		{"POST /v1/ask", question, 200, `"answers":[{"id":"town5"`},
		{"POST /v1/ask", `{"question": "where was zoe quill born?", "answers": ["x", 1], "trails": 0}`, 200, `"trails":[]`},
		{"POST /v1/ask", `{"question": "where was he born?", "topics": ["nobody"]}`, 200, `"cause":"no_entity"`},
		{"POST /v1/ask", `{"question": " "}`, 422, "it is empty"},
		{"POST /v1/ask", `{"question": "` + strings.Repeat("a ", 300) + `"}`, 422, "longer than"},
		{"POST /v1/ask", `{"question": "who?", "top": 1001}`, 422, "body.top"},
		{"POST /v1/ask", `{"question": "who?", "top": -1}`, 422, "body.top"},
		{"POST /v1/ask", `{"question": "who?", "image": "photo.jpg"}`, 422, "reads no file"},
		{"POST /v1/ask", `{"question": "who?", "model": "qa.safetensors"}`, 422, "body.model: unexpected"},
		{"POST /v1/ask", `{"question":`, 400, "JSON"},
		{"POST /v1/ask", `null`, 422, ""},
		{"POST /v1/ask", ``, 400, "body is required"},
		{"POST /v1/ask", strings.Repeat(" ", maxBodyBytes) + question, 413, "too large"},
		{"GET /v1/ask", "", 405, ""},
		{"POST /v1/predict", `{"head": "The Scribe", "relation": "citizen of"}`, 200, `"answers":[{"id":"land2"`},
		{"POST /v1/predict", `{"relation": "citizen_of"}`, 422, "either a head or a tail"},
		{"POST /v1/identify", "text", 503, "faces add"},
		{"GET /v1/search?q=zo", "", 200, `"label":"Zoë Quill"`},
		{"GET /v1/search?q=qqqq", "", 200, `"matches":[]`},
		{"GET /v1/search?limit=101", "", 422, "query.limit"},
		{"GET /v1/search?q=" + strings.Repeat("a", 5000), "", 422, "longer than"},
		{"GET /v1/complete?q=where+was+zoe+q", "", 200, `"typed":"zoe q"`},
		{"GET /v1/neighbours?entity=town0&relation=born_in&limit=1", "", 200, `"incoming":true,"total":4,"entities":[{"id":"person0","label":"person0"}]`},
		{"GET /v1/neighbours?entity=zoe", "", 404, "near matches: person23"},
		{"GET /v1/neighbours", "", 422, "query.entity"},
		{"GET /v1/neighbourhood?entity=person23", "", 200, `"parent":0`},
		{"GET /v1/gaps?entity=person23", "", 200, `"answers":[{"id":"land2"`},
		{"GET /v1/schema?limit=1", "", 200, `"total_relations":4`},
		{"GET /v1/examples", "", 200, `?"`},
		{"GET /v1/training", "", 200, `"model":"link"`},
		{"GET /healthz", "", 200, `"ok"`},
		{"GET /openapi.json", "", 200, `"multipart/form-data"`},
		{"GET /", "", 200, "<title>hoptrail"},
		{"GET /lib/dagre.esm.js.LEGAL.txt", "", 200, "Copyright"},
		{"GET /graph.hoptrail", "", 404, ""},
		{"GET /metrics", "", 200, `hoptrail_requests_total{route="POST /v1/ask",status="200"} 3`},
	} {
		e.check(t.Context(), t, s, "Content-Type: application/x-www-form-urlencoded")
	}
	if logged := log.String(); !strings.Contains(logged, `"route":"GET /v1/neighbours","status":404`) || strings.Contains(logged, "zoe") {
		t.Errorf("the log must have routes and no names:\n%s", logged)
	}
}

func TestRefusalsStayShort(t *testing.T) {
	s, _ := newServer(t, Options{})
	body := `{"question": "who?"`
	for i := range 3000 {
		body += fmt.Sprintf(`,"k%d":0`, i)
	}
	if w := (exchange{"POST /v1/ask", body + "}", 422, "unexpected property"}).check(t.Context(), t, s); w.Body.Len() > 1000 {
		t.Errorf("the refusal has %d bytes", w.Body.Len())
	}
}

func TestMissingModelsAreNamed(t *testing.T) {
	s, _ := newServer(t, Options{}, "qa.safetensors", "link.safetensors")
	exchange{"POST /v1/ask", question, 503, "hoptrail train qa"}.check(t.Context(), t, s)
	exchange{"GET /v1/gaps?entity=town0", "", 503, "hoptrail train link"}.check(t.Context(), t, s)
	exchange{"GET /v1/schema", "", 200, `"can_ask":false,"can_predict":false`}.check(t.Context(), t, s)
}

func TestGuard(t *testing.T) {
	open, _ := newServer(t, Options{})
	locked, _ := newServer(t, Options{Token: "sesame"})
	const bearer = "Authorization: Bearer sesame"
	for _, c := range []struct {
		server  *Server
		path    string
		status  int
		headers []string
	}{
		{open, "/v1/schema", 200, []string{"Host: 127.0.0.1:9"}},
		{open, "/v1/schema", 200, []string{"Host: [::1]:9"}},
		{open, "/v1/schema", 200, []string{"Host: LocalHost"}},
		{open, "/v1/schema", 403, []string{"Host: other.test:8080"}},
		{open, "/", 403, []string{"Host: localhost.other.test"}},
		{open, "/v1/schema", 200, []string{"Origin: http://localhost:8080"}},
		{open, "/v1/schema", 403, []string{"Origin: http://localhost:9"}},
		{open, "/v1/schema", 403, []string{"Origin: null"}},
		{open, "/metrics", 403, []string{"Sec-Fetch-Site: cross-site"}},
		{open, "/", 200, []string{"Sec-Fetch-Site: cross-site"}},
		{locked, "/v1/schema", 401, nil},
		{locked, "/metrics", 401, nil},
		{locked, "/v1/schema", 401, []string{"Authorization: Bearer sesam"}},
		{locked, "/v1/schema", 401, []string{"Authorization: Basic sesame"}},
		{locked, "/v1/schema", 200, []string{bearer, "Host: graph.test"}},
		{locked, "/v1/schema", 403, []string{bearer, "Origin: https://other.test"}},
		{locked, "//v1/schema", 307, nil},
		{locked, "/%761/schema", 401, nil},
		{locked, "/healthz", 200, []string{"Host: graph.test"}},
		{locked, "/", 200, nil},
	} {
		w := exchange{"GET " + c.path, "", c.status, ""}.check(t.Context(), t, c.server, c.headers...)
		if w.Header().Get("Content-Security-Policy") == "" {
			t.Errorf("%s has no content policy", c.path)
		}
	}
}

func fill(g gate) {
	for g.tryEnter() {
	}
}

func TestLimits(t *testing.T) {
	s, _ := newServer(t, Options{Timeout: 20 * time.Millisecond})
	gone, cancel := context.WithCancel(t.Context())
	cancel()
	exchange{"POST /v1/ask", question, statusClientGone, ""}.check(gone, t, s)
	fill(s.working)
	late := exchange{"POST /v1/ask", question, 503, "not done within 20ms"}.check(t.Context(), t, s)
	if len(s.admitted) != 0 {
		t.Error("a request that ended still holds its place")
	}
	fill(s.admitted)
	full := exchange{"POST /v1/ask", question, 503, "at its limit"}.check(t.Context(), t, s)
	if late.Header().Get("Retry-After") == "" || full.Header().Get("Retry-After") == "" {
		t.Error("a 503 lacks Retry-After")
	}
	exchange{"GET /healthz", "", 200, "ok"}.check(t.Context(), t, s)
}

// toyPhoto draws squares, which the toy models take for faces, and their colours for people.
func toyPhoto(colours ...color.RGBA) string {
	img, file := image.NewRGBA(image.Rect(0, 0, 256, 256)), &strings.Builder{}
	for i, c := range colours {
		draw.Draw(img, image.Rect(40+96*i, 40, 88+96*i, 88), image.NewUniform(c), image.Point{}, draw.Src)
	}
	must(0, png.Encode(file, img))
	return file.String()
}

func TestIdentify(t *testing.T) {
	s, dir := newServer(t, Options{})
	red, blue, portrait := color.RGBA{R: 255, A: 255}, color.RGBA{B: 255, A: 255}, filepath.Join(t.TempDir(), "red.png")
	must(0, os.WriteFile(portrait, []byte(toyPhoto(red)), 0o666))
	kb := must(hoptrail.Open(dir))
	defer kb.Close()
	var options hoptrail.EnrolOptions
	options.Detector, options.Embedder = "../face/testdata/detector.onnx", "../face/testdata/embedder.onnx"
	must(kb.AddFaces(t.Context(), []hoptrail.Portrait{{Entity: "person23", Path: portrait}}, options))

	for _, e := range []exchange{
		{"POST /v1/identify", toyPhoto(blue, red), 200, `"scene":["","person23"]`},
		{"POST /v1/identify", toyPhoto(), 422, "no face"},
		{"POST /v1/identify", portrait, 415, ""},
		{"POST /v1/identify", strings.Repeat("x", maxPhotoBytes+1), 413, "32 MB"},
	} {
		e.check(t.Context(), t, s)
	}
	var body strings.Builder
	form := multipart.NewWriter(&body)
	must(0, form.WriteField("note", "not a file"))
	must(io.WriteString(must(form.CreateFormFile("photo", "red.png")), toyPhoto(red)))
	must(0, form.Close())
	exchange{"POST /v1/identify", body.String(), 200, `"label":"Zoë Quill"`}.check(t.Context(), t, s, "Content-Type: "+form.FormDataContentType())
	exchange{"POST /v1/identify", "", 400, "send a photo"}.check(t.Context(), t, s, "Content-Type: "+form.FormDataContentType())
}

// listen serves on a free loopback port. stop begins the shutdown, whose outcome comes on done.
func listen(t *testing.T, s *Server) (url string, stop func(), done chan error) {
	listener := must(Listen("127.0.0.1:0", ""))
	ctx, stop := context.WithCancel(t.Context())
	done = make(chan error, 1)
	go func() { done <- s.Serve(ctx, listener) }()
	return "http://" + listener.Addr().String(), stop, done
}

func send(url string, body io.Reader) string {
	response, err := http.Post(url, "application/json", body)
	if err != nil {
		return err.Error()
	}
	defer response.Body.Close()
	text, _ := io.ReadAll(response.Body)
	return response.Status + string(text)
}

func waitFor(t *testing.T, what string, met func() bool) {
	t.Helper()
	for began := time.Now(); !met(); time.Sleep(2 * time.Millisecond) {
		if time.Since(began) > time.Minute {
			t.Fatalf("gave up waiting for %s", what)
		}
	}
}

func TestShutdownFinishesRequests(t *testing.T) {
	s, _ := newServer(t, Options{})
	url, stop, done := listen(t, s)
	body, rest := io.Pipe()
	answer := make(chan string)
	go func() { answer <- send(url+"/v1/ask", body) }()
	must(io.WriteString(rest, question[:5]))
	waitFor(t, "the request", func() bool { return len(s.admitted) == 1 })
	stop()
	time.Sleep(20 * time.Millisecond)
	must(io.WriteString(rest, question[5:]))
	must(0, rest.Close())
	if got, err := <-answer, <-done; !strings.Contains(got, "town5") || err != nil {
		t.Errorf("got %s, and Serve returned %v", got, err)
	}
}

func TestStalledBodyTimesOut(t *testing.T) {
	s, _ := newServer(t, Options{Timeout: 300 * time.Millisecond})
	url, _, _ := listen(t, s)
	for _, path := range []string{"/v1/ask", "/v1/identify"} {
		body, rest := io.Pipe()
		go func() { _, _ = io.WriteString(rest, "{") }()
		if got := send(url+path, body); !strings.HasPrefix(got, "408") {
			t.Errorf("%s: %s", path, got)
		}
		_ = rest.Close()
	}
}

func TestReloadDropsNoRequest(t *testing.T) {
	s, dir := newServer(t, Options{})
	url, _, _ := listen(t, s)
	var finished atomic.Bool
	var clients sync.WaitGroup
	defer clients.Wait()
	defer finished.Store(true)
	for range 8 {
		clients.Go(func() {
			for !finished.Load() {
				if got := send(url+"/v1/ask", strings.NewReader(`{"question": "what is person23 a citizen of?", "infer": true}`)); !strings.Contains(got, "land2") {
					t.Error(got)
					return
				}
			}
		})
	}
	var options hoptrail.ImportOptions
	options.Stdin = strings.NewReader("newcomer\tborn_in\ttown3\n")
	must(hoptrail.Import(t.Context(), dir, []string{"-"}, options))
	waitFor(t, "the new fact", func() bool {
		return strings.Contains(send(url+"/v1/ask", strings.NewReader(`{"question": "where was newcomer born?"}`)), "town3")
	})
}

func TestTools(t *testing.T) {
	s, _ := newServer(t, Options{})
	near, far := mcp.NewInMemoryTransports()
	go func() { _ = ServeMCP(t.Context(), s.live, Options{}, far) }()
	agent := must(mcp.NewClient(&mcp.Implementation{Name: "test"}, nil).Connect(t.Context(), near, nil))
	defer agent.Close()
	tools := must(agent.ListTools(t.Context(), nil)).Tools
	for _, tool := range tools {
		if schema := fmt.Sprint(tool.InputSchema); len(tools) != 5 || !tool.Annotations.ReadOnlyHint || strings.Contains(schema, "$ref") || !strings.Contains(schema, "description") {
			t.Errorf("%s, one of %d: %s", tool.Name, len(tools), schema)
		}
	}
	type args = map[string]any
	for _, c := range []struct {
		tool   string
		args   args
		failed bool
		want   string
	}{
		{"schema", nil, false, `"id":"born_in"`},
		{"search", args{"text": "quil"}, false, "person23"},
		{"neighbours", args{"entity": "The Scribe"}, false, "town5"},
		{"neighbours", args{"entity": "zoe"}, true, "near matches"},
		{"ask", args{"question": "where was zoe quill born?"}, false, `"relation":"born_in"`},
		{"ask", args{"question": "who?", "image": "photo.jpg"}, true, "image"},
		{"ask", args{"question": "who?", "top": 5000}, true, "top"},
		{"ask", args{}, true, "question"},
		{"predict", args{"head": "person23", "relation": "citizen_of", "top": 1}, false, "land2"},
		{"predict", args{"relation": "citizen_of"}, true, "either a head or a tail"},
	} {
		result := must(agent.CallTool(t.Context(), &mcp.CallToolParams{Name: c.tool, Arguments: c.args}))
		if text := result.Content[0].(*mcp.TextContent).Text; result.IsError != c.failed || !strings.Contains(text, c.want) {
			t.Errorf("%s %v: %s", c.tool, c.args, text)
		}
	}
}

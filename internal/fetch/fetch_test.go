package fetch

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"net/http"
	"net/http/httptest"
	"os"
	"path"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/hoptrail/hoptrail/internal/testenv"
)

// mirror serves files by their base name, and counts the requests.
func mirror(t *testing.T, files map[string][]byte) (Options, *atomic.Int32) {
	var requests atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		requests.Add(1)
		if data, ok := files[path.Base(r.URL.Path)]; ok {
			_, _ = w.Write(data)
		} else {
			http.NotFound(w, r)
		}
	}))
	t.Cleanup(server.Close)
	return Options{Mirror: server.URL, Cache: t.TempDir()}, &requests
}

func archiveOf(name, content string) []byte {
	var archive bytes.Buffer
	packed := gzip.NewWriter(&archive)
	entries := tar.NewWriter(packed)
	_ = entries.WriteHeader(&tar.Header{Name: name, Size: int64(len(content))})
	_, _ = entries.Write([]byte(content))
	_ = entries.Close()
	_ = packed.Close()
	return archive.Bytes()
}

func TestFetchDownloadsOnceAndRepairs(t *testing.T) {
	plain, archive := []byte("plain"), archiveOf("./set/train.txt", "a\tr\tb\n")
	options, requests := mirror(t, map[string][]byte{"a.txt": plain, "b.tar.gz": archive})
	set := Set{Name: "toy", Files: []File{{Path: "o/r/c/a.txt", SHA256: checksum(plain)}, {"o/r/c/b.tar.gz", checksum(archive), []string{"train.txt"}}}}
	for _, step := range []struct {
		damage   string
		requests int32
	}{{"", 2}, {"", 2}, {"train.txt", 2}, {"a.txt", 3}} {
		if step.damage != "" {
			if err := os.WriteFile(filepath.Join(options.Cache, "toy", step.damage), []byte("x"), 0o600); err != nil {
				t.Fatal(err)
			}
		}
		dir, err := set.Fetch(t.Context(), options)
		if err != nil {
			t.Fatal(err)
		}
		a, _ := os.ReadFile(filepath.Join(dir, "a.txt"))
		train, _ := os.ReadFile(filepath.Join(dir, "train.txt"))
		if string(a) != "plain" || string(train) != "a\tr\tb\n" || requests.Load() != step.requests {
			t.Fatalf("after damaging %q: %q, %q, %d requests", step.damage, a, train, requests.Load())
		}
	}
}

func TestFetchKeepsNothingWrong(t *testing.T) {
	options, _ := mirror(t, map[string][]byte{"a.txt": []byte("altered")})
	for name, want := range map[string]string{"a.txt": "checksum", "gone.txt": "404"} {
		_, err := Set{Name: "toy", Files: []File{{Path: name, SHA256: checksum([]byte("plain"))}}}.Fetch(t.Context(), options)
		left, _ := os.ReadDir(filepath.Join(options.Cache, "toy"))
		if err == nil || !strings.Contains(err.Error(), want) || len(left) > 0 {
			t.Errorf("%s: %v, leaving %v", name, err, left)
		}
	}
}

func TestPinsMatchThePublicFiles(t *testing.T) {
	paths, _ := filepath.Glob(testenv.Data(t, "pathquestion", "*.txt"))
	files := map[string][]byte{}
	for _, p := range append(paths, testenv.Data(t, "faces", "models", "yunet_n_dynamic.onnx")) {
		files[filepath.Base(p)], _ = os.ReadFile(p)
	}
	files["MobileFaceNet.onnx"], _ = os.ReadFile(testenv.Data(t, "faces", "models", "mobilefacenet_foamliu.onnx"))
	options, _ := mirror(t, files)
	for _, name := range []string{"PathQuestion", "faces"} {
		set, err := Find(name)
		if err == nil {
			_, err = set.Fetch(t.Context(), options)
		}
		if err != nil {
			t.Error(err)
		}
	}
}

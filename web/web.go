// Package web holds the page that `hoptrail serve` shows. Its files are served as they are written, so the binary
// builds without Node.js; the folder check has their lint and browser test.
package web

import (
	"embed"
	"fmt"
	"io/fs"
	"net/http"
	"strings"

	"github.com/cespare/xxhash/v2"
)

//go:embed page
var files embed.FS

// Register adds a route for each of the page's files.
func Register(mux *http.ServeMux) {
	_ = fs.WalkDir(files, "page", func(name string, _ fs.DirEntry, _ error) error {
		data, err := files.ReadFile(name)
		if err != nil {
			return nil //nolint:nilerr // a folder
		}
		route := strings.Replace(strings.TrimPrefix(name, "page"), "index.html", "{$}", 1)
		tag := fmt.Sprintf(`"%x"`, xxhash.Sum64(data))
		mux.HandleFunc("GET "+route, func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("ETag", tag)
			w.Header().Set("Cache-Control", "no-cache")
			http.ServeFileFS(w, r, files, name)
		})
		return nil
	})
}

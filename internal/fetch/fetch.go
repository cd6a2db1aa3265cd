// Package fetch downloads pinned public data sets and models into the user's cache.
package fetch

import (
	"archive/tar"
	"bytes"
	"cmp"
	"compress/gzip"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/hoptrail/hoptrail/internal/store"
)

const (
	origin       = "https://raw.githubusercontent.com"
	maxFileBytes = 128 << 20
	stallLimit   = time.Minute
)

// Set is a group of files that are fetched together into one folder.
type Set struct {
	Name    string `json:"name"`
	Summary string `json:"summary"`
	// Terms gives its credit and licence.
	Terms string `json:"terms"`
	Files []File `json:"-"`
}

// File is a file at a fixed commit: Path is owner/repository/commit/path.
type File struct {
	Path, SHA256 string
	// Members names what to take out of it, if it is a gzipped tar archive.
	Members []string
}

// Options say where files come from and go.
type Options struct {
	// Mirror stands in for https://raw.githubusercontent.com. The default is $HOPTRAIL_MIRROR.
	Mirror string
	// Cache is the folder with one folder for each set. The default is $HOPTRAIL_CACHE, else hoptrail in the user's cache.
	Cache string
	// Progress, if set, is called as a download starts, with its size or -1. What it returns is sent each byte and then closed.
	Progress func(file string, size int64) io.WriteCloser
}

// Find returns the set with this name, in any letter case.
func Find(name string) (Set, error) {
	var names []string
	for _, set := range Sets {
		if strings.EqualFold(set.Name, name) {
			return set, nil
		}
		names = append(names, set.Name)
	}
	return Set{}, fmt.Errorf("there is no %q to fetch: choose from %s", name, strings.Join(names, ", "))
}

// Dir returns the folder of a set, whether or not it has been fetched.
func (o Options) Dir(set string) (string, error) {
	if cache := cmp.Or(o.Cache, os.Getenv("HOPTRAIL_CACHE")); cache != "" {
		return filepath.Join(cache, set), nil
	}
	cache, err := os.UserCacheDir()
	if err != nil {
		return "", fmt.Errorf("%w: set HOPTRAIL_CACHE to a folder", err)
	}
	return filepath.Join(cache, "hoptrail", set), nil
}

// Fetch downloads the files of the set that its folder lacks or has damaged, and returns the folder.
func (s Set) Fetch(ctx context.Context, o Options) (string, error) {
	dir, err := o.Dir(s.Name)
	if err != nil {
		return "", err
	}
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return "", err
	}
	for _, file := range s.Files {
		if err := file.fetch(ctx, dir, o); err != nil {
			return "", fmt.Errorf("cannot fetch %s: %w", path.Base(file.Path), err)
		}
	}
	return dir, nil
}

func checksum(data []byte) string { return fmt.Sprintf("%x", sha256.Sum256(data)) }

func (f File) fetch(ctx context.Context, dir string, o Options) error {
	local := filepath.Join(dir, path.Base(f.Path))
	data, err := os.ReadFile(local)
	if err != nil || checksum(data) != f.SHA256 {
		if data, err = f.download(ctx, o); err != nil {
			return err
		}
		if sum := checksum(data); sum != f.SHA256 {
			return fmt.Errorf("the download has the SHA-256 checksum %s and should have %s, so it was not kept: try again, or another --mirror", sum, f.SHA256)
		}
		if err := save(local, data); err != nil {
			return err
		}
	}
	if f.Members == nil {
		return nil
	}
	return f.unpack(dir, data)
}

// save writes data unless the file has it already.
func save(path string, data []byte) error {
	if old, err := os.ReadFile(path); err == nil && bytes.Equal(old, data) {
		return nil
	}
	return store.WriteFile(path, 0o666, func(w io.Writer) error {
		_, err := w.Write(data)
		return err
	})
}

// watchdog postpones a timer whenever bytes arrive.
type watchdog struct{ *time.Timer }

func (w watchdog) Write(p []byte) (int, error) {
	w.Reset(stallLimit)
	return len(p), nil
}

func (f File) download(ctx context.Context, o Options) ([]byte, error) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	stall := watchdog{time.AfterFunc(stallLimit, func() { cancel(errors.New("nothing arrived for a minute")) })}
	defer stall.Stop()
	address := strings.TrimRight(cmp.Or(o.Mirror, os.Getenv("HOPTRAIL_MIRROR"), origin), "/") + "/" + f.Path
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return nil, err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return nil, fmt.Errorf("%w; check the connection, or name another source with --mirror", err)
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("%s answers %s", request.URL.Redacted(), response.Status)
	}
	body := io.TeeReader(io.LimitReader(response.Body, maxFileBytes), stall)
	if o.Progress != nil {
		progress := o.Progress(path.Base(f.Path), response.ContentLength)
		defer progress.Close()
		body = io.TeeReader(body, progress)
	}
	return io.ReadAll(body)
}

// unpack writes the members beside the archive, by their own names: no path in the archive is used.
func (f File) unpack(dir string, archive []byte) error {
	plain, err := gzip.NewReader(bytes.NewReader(archive))
	if err != nil {
		return err
	}
	entries, wanted := tar.NewReader(plain), slices.Clone(f.Members)
	for len(wanted) > 0 {
		header, err := entries.Next()
		if err != nil {
			return fmt.Errorf("looking for %s in the archive: %w", wanted[0], err)
		}
		i := slices.Index(wanted, path.Base(header.Name))
		if i < 0 {
			continue
		}
		data, err := io.ReadAll(entries)
		if err != nil {
			return err
		}
		if err := save(filepath.Join(dir, wanted[i]), data); err != nil {
			return err
		}
		wanted = slices.Delete(wanted, i, i+1)
	}
	return nil
}

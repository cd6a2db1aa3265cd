package cluster

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"time"

	"github.com/hoptrail/hoptrail/internal/store"
)

// The names that files have in a knowledge base, and in the cache.
const (
	linkName = "link.safetensors"
	qaName   = "qa.safetensors"
)

// Cache keeps graphs and models on a worker's disk, each in a folder named by its SHA-256. Workers may share one.
type Cache struct {
	Dir string
	// Bytes bounds it, except that a job's own files always stay.
	Bytes int64
}

var checksumPattern = regexp.MustCompile(`^[0-9a-f]{64}$`)

// copyAndSum returns the checksum of what it copies.
func copyAndSum(to io.Writer, from io.Reader) (string, error) {
	sum := sha256.New()
	_, err := io.Copy(io.MultiWriter(to, sum), from)
	return hex.EncodeToString(sum.Sum(nil)), err
}

func checksumOf(path string) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	return copyAndSum(io.Discard, file)
}

// fetch returns a folder in which the file with this checksum lies, verified, under name.
func (c Cache) fetch(ctx context.Context, b *bucket, id JobID, checksum, name string) (dir string, err error) {
	if !checksumPattern.MatchString(checksum) {
		return "", damaged(id.key(jobFile))
	}
	dir = filepath.Join(c.Dir, checksum)
	path, key := filepath.Join(dir, name), id.key(cachedFile+checksum)
	if held, err := checksumOf(path); err == nil && held == checksum {
		_ = os.Chtimes(dir, time.Now(), time.Now()) // only the order of eviction depends on it
		return dir, nil
	}
	r, err := b.open(ctx, key)
	if err != nil {
		return "", err
	}
	defer r.Close()
	if err = os.MkdirAll(dir, 0o700); err == nil {
		err = store.WriteFile(path, 0o600, func(w io.Writer) error {
			got, err := copyAndSum(w, r)
			if err == nil && got != checksum {
				return damaged(key)
			}
			return err
		})
	}
	if err != nil && !errors.Is(err, store.ErrDamaged) {
		err = outage{fmt.Errorf("cannot fill the cache: %w", err)}
	}
	return dir, err
}

// trim removes the entries that were used longest ago until the rest fit. It touches nothing else in the folder.
func (c Cache) trim(keep ...string) {
	type entry struct {
		dir   string
		used  time.Time
		bytes int64
	}
	var spare []entry
	var total int64
	listed, _ := os.ReadDir(c.Dir)
	for _, e := range listed {
		info, err := e.Info()
		if err != nil || !e.IsDir() || !checksumPattern.MatchString(e.Name()) {
			continue
		}
		dir := filepath.Join(c.Dir, e.Name())
		bytes := folderSize(dir)
		if total += bytes; !slices.Contains(keep, e.Name()) {
			spare = append(spare, entry{dir, info.ModTime(), bytes})
		}
	}
	slices.SortFunc(spare, func(a, b entry) int { return a.used.Compare(b.used) })
	for _, e := range spare {
		if total > c.Bytes && os.RemoveAll(e.dir) == nil {
			total -= e.bytes
		}
	}
}

func folderSize(dir string) (bytes int64) {
	files, _ := os.ReadDir(dir)
	for _, file := range files {
		if info, err := file.Info(); err == nil {
			bytes += info.Size()
		}
	}
	return bytes
}

// Package store keeps a knowledge base's files. Each is versioned, checksummed and replaced
// atomically, so that a reader sees the old file or the new one, whole, and takes no lock.
package store

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"time"
)

// Errors that reading a stored file wraps. A missing file wraps fs.ErrNotExist.
var (
	ErrDamaged   = errors.New("damaged")
	ErrNewer     = errors.New("written by a newer hoptrail")
	ErrWrongKind = errors.New("wrong kind of file")
)

func damaged(path, cause, remedy string) error {
	return fmt.Errorf("%s is %w (%s): restore it from a copy, or %s", path, ErrDamaged, cause, remedy)
}

func newer(path string, version, known int) error {
	return fmt.Errorf("%s was %w: it has format version %d and this release reads up to version %d; upgrade hoptrail",
		path, ErrNewer, version, known)
}

// WriteFile replaces the file at path by what write produces. After an error, a crash or a power
// cut the file is the old one or the new one, whole. A file that exists stays as private as it was.
func WriteFile(path string, perm fs.FileMode, write func(io.Writer) error) error {
	removeLeftovers(path, time.Hour)
	if old, err := os.Stat(path); err == nil {
		perm &= old.Mode().Perm() | 0o600
	}
	temp := filepath.Join(filepath.Dir(path), fmt.Sprintf("%s%016x", tempPrefix(path), rand.Uint64()))
	err := writeSynced(temp, perm, write)
	if err == nil {
		err = os.Rename(temp, path)
	}
	if err != nil {
		_ = os.Remove(temp)
		if pathErr, ok := errors.AsType[*fs.PathError](err); ok && pathErr.Path == temp {
			err = pathErr.Err
		}
		return fmt.Errorf("cannot write %s, so it is unchanged: %w", path, err)
	}
	// Windows and some network file systems cannot sync a folder; the rename has happened either way.
	if dir, err := os.Open(filepath.Dir(path)); err == nil {
		_ = dir.Sync()
		_ = dir.Close()
	}
	return nil
}

func writeSynced(path string, perm fs.FileMode, write func(io.Writer) error) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, perm)
	if err != nil {
		return err
	}
	defer file.Close()
	buffer := bufio.NewWriterSize(file, 1<<16)
	if err := write(buffer); err != nil {
		return err
	}
	if err := buffer.Flush(); err != nil {
		return err
	}
	if err := file.Sync(); err != nil {
		return err
	}
	return file.Close()
}

func tempPrefix(path string) string { return "." + filepath.Base(path) + ".partial-" }

// removeLeftovers deletes what killed writers of path left behind, once it has lain idle that long.
func removeLeftovers(path string, idle time.Duration) {
	dir := filepath.Dir(path)
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if !strings.HasPrefix(entry.Name(), tempPrefix(path)) {
			continue
		}
		if info, err := entry.Info(); err == nil && time.Since(info.ModTime()) >= idle {
			_ = os.Remove(filepath.Join(dir, entry.Name()))
		}
	}
}

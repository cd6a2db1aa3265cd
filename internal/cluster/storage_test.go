package cluster

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/hoptrail/hoptrail/internal/store"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// shelf is a folder bucket with one job, and a cache.
type shelf struct {
	*testing.T
	*bucket
	id    JobID
	cache Cache
}

func newShelf(t *testing.T) shelf {
	b, err := openBucket(t.Context(), t.TempDir())
	check(t, err)
	return shelf{t, b, newJobID(predict), Cache{Dir: filepath.Join(t.TempDir(), "cache"), Bytes: 25}}
}

// offer stores text under the checksum of claimed.
func (s shelf) offer(claimed, text string) string {
	checksum, _ := copyAndSum(io.Discard, strings.NewReader(claimed))
	check(s.T, s.WriteAll(s.Context(), s.id.key(cachedFile+checksum), []byte(text), nil))
	return checksum
}

func (s shelf) fetch(checksum string) (string, error) {
	dir, err := s.cache.fetch(s.Context(), s.bucket, s.id, checksum, linkName)
	text, _ := os.ReadFile(filepath.Join(dir, linkName))
	return string(text), err
}

func TestTheCacheGivesOnlyWhatTheChecksumNames(t *testing.T) {
	s := newShelf(t)
	checksum := s.offer("weights", "weighty")
	if text, err := s.fetch(checksum); !errors.Is(err, store.ErrDamaged) || text != "" {
		t.Errorf("an altered file gave %q, %v", text, err)
	}
	s.offer("weights", "weights")
	for _, then := range []func() error{
		func() error {
			return os.WriteFile(filepath.Join(s.cache.Dir, checksum, linkName), []byte("rotten"), 0o600)
		},
		func() error { return s.discard(t.Context(), s.id) },
		func() error { return nil },
	} {
		if text, err := s.fetch(checksum); err != nil || text != "weights" {
			t.Errorf("fetched %q, %v", text, err)
		}
		check(t, then())
	}
}

func TestNoNameLeavesTheCache(t *testing.T) {
	s := newShelf(t)
	for _, name := range []string{"../outside", "/outside", `..\outside`, "..", strings.Repeat("a", 64) + "\n", strings.Repeat("a", 64) + "/../../outside"} {
		if _, err := s.fetch(name); !errors.Is(err, store.ErrDamaged) || JobID(name).Check() == nil || (s.id+JobID(name)).Check() == nil {
			t.Errorf("%q gave %v", name, err)
		}
	}
	if made, _ := os.ReadDir(filepath.Dir(s.cache.Dir)); len(made) > 0 {
		t.Errorf("made %v", made)
	}
}

func TestTheCacheDropsTheOldestAndNothingForeign(t *testing.T) {
	s := newShelf(t)
	var checksums []string
	for i, text := range []string{"in use....", "oldest....", "older.....", "newest...."} {
		checksums = append(checksums, s.offer(text, text))
		_, err := s.fetch(checksums[i])
		used := time.Now().Add(time.Duration(i-10) * time.Hour)
		check(t, errors.Join(err, os.Chtimes(filepath.Join(s.cache.Dir, checksums[i]), used, used)))
	}
	check(t, os.Mkdir(filepath.Join(s.cache.Dir, "notes"), 0o700))
	s.cache.trim(checksums[0])
	for name, stays := range map[string]bool{checksums[0]: true, checksums[1]: false, checksums[2]: false, checksums[3]: true, "notes": true} {
		if _, err := os.Stat(filepath.Join(s.cache.Dir, name)); (err == nil) != stays {
			t.Errorf("%s should stay: %v", name, stays)
		}
	}
}

func TestAFileIsWholeOrAbsent(t *testing.T) {
	s, key := newShelf(t), "file"
	failure := errors.New("the writer's own")
	err := s.put(t.Context(), key, func(w io.Writer) error { _, _ = w.Write([]byte("half")); return failure })
	if _, getErr := s.get(t.Context(), key); !errors.Is(err, failure) || !errors.Is(getErr, errGone) {
		t.Errorf("wrote with %v, and read with %v", err, getErr)
	}
	check(t, s.putValue(t.Context(), key, "an id\xff"))
	packed, err := s.get(t.Context(), key)
	var text string
	if check(t, errors.Join(err, decodeValue(key, packed, &text))); text != "an id\xff" {
		t.Errorf("read %q", text)
	}
	for size := range packed {
		if _, err := unpack(key, packed[:size]); !errors.Is(err, store.ErrDamaged) {
			t.Errorf("the first %d bytes gave %v", size, err)
		}
	}
	check(t, s.remove(t.Context(), markKey))
	if _, err := s.get(t.Context(), "absent"); !errors.As(err, new(outage)) {
		t.Errorf("a folder that is not mounted gave %v", err)
	}
}

func TestBuildsWithoutAVersionAreToldApart(t *testing.T) {
	if BuildVersion("v1.2.3") != "v1.2.3" || len(BuildVersion("(devel)")) != len("devel.12345678") || BuildVersion("v1+dirty") == "v1+dirty" {
		t.Errorf("versions %s and %s", BuildVersion("v1.2.3"), BuildVersion("(devel)"))
	}
}
